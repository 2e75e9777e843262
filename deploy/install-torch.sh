#!/bin/sh
# Installs the tested release of torch with the pip given, as a `cpu` or a `cuda` build. Run it from the checkout.
set -eu
case $2 in
    # Without dependencies, as PyTorch's index lacks their tested versions. They come with the project.
    cpu) "$1" install --quiet --constraint constraints.txt --no-deps \
        --index-url "${TORCH_CPU_INDEX:-https://download.pytorch.org/whl/cpu}" torch ;;
    # PyPI's build for Linux brings CUDA with it, and also runs without a GPU.
    cuda) "$1" install --quiet --constraint constraints.txt torch ;;
    *) echo "TORCH must be cpu or cuda, got '$2'." >&2; exit 2 ;;
esac
