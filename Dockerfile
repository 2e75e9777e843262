FROM python:3.12-slim

# `cuda` serves with and without a GPU. `cpu` leaves out several gigabytes of CUDA libraries.
ARG TORCH=cuda
ARG TORCH_CPU_INDEX
ARG PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY constraints.txt ./
COPY deploy/install-torch.sh deploy/
RUN sh deploy/install-torch.sh pip "$TORCH"
# Triton builds a small C module when it first runs.
RUN if [ "$TORCH" = cuda ]; then \
        apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*; \
    fi
COPY . .
# The home is the working folder, so any other user id must be able to enter it.
RUN pip install --constraint constraints.txt '.[sql,onnx,xlsx]' \
    && useradd --create-home --uid 10001 honam \
    && chmod 755 /home/honam \
    && install -d -o honam -g honam -m 700 /secrets

USER 10001
WORKDIR /home/honam
ENV NUMBA_CACHE_DIR=/home/honam/.cache/numba TRITON_CACHE_DIR=/tmp/triton
# Stays writable under --read-only, for Matplotlib's font list, Triton's kernels and the workers' metrics.
VOLUME /tmp
EXPOSE 8000
CMD ["honam", "serve", "--host", "0.0.0.0"]
