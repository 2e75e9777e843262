"""Chooses the device, without importing torch on a machine that has no NVIDIA driver."""

import ctypes
import sys
from functools import cache
from typing import Literal

from honam.environment import whole_number_setting
from honam.errors import InputError, UnavailableError

Device = Literal["auto", "cpu", "cuda"]


def resolve_device(device: str) -> Literal["cpu", "cuda"]:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError("invalid_device", f"The device must be auto, cpu or cuda, got {device!r}.")
    if device != "cpu" and cuda_is_available():
        return "cuda"
    if device == "cuda":
        message = (
            "The device 'cuda' was asked for, but no CUDA GPU is usable: it takes an NVIDIA driver and a CUDA build "
            "of torch. Choose 'auto' or 'cpu' to run without one."
        )
        raise UnavailableError("no_cuda", message)
    return "cpu"


@cache
def cuda_is_available() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def gpu_min_rows() -> int:
    """Under `auto`, smaller batches stay on the CPU. `make gpu` measures the right figure for a machine."""
    return whole_number_setting("HONAM_GPU_MIN_ROWS", default=4096, minimum=0)
