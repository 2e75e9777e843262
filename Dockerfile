FROM python:3.12-slim

# PyPI's torch for Linux bundles CUDA, so this one image serves with and without a GPU.
WORKDIR /src
COPY constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt torch
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home --uid 10001 honam \
    && install -d -o honam -g honam -m 700 /secrets

USER 10001
WORKDIR /home/honam
ENV NUMBA_CACHE_DIR=/home/honam/.cache/numba
EXPOSE 8000
CMD ["honam", "serve", "--host", "0.0.0.0"]
