"""Chooses the device, without importing torch on a machine that has no NVIDIA driver."""

import ctypes
import logging
import os
import sys
from functools import cache
from importlib.util import find_spec
from typing import Literal

from honam.environment import optional_whole_number_setting
from honam.errors import InputError, UnavailableError

Device = Literal["auto", "cpu", "cuda"]

NO_DRIVER = "it takes an NVIDIA driver and a CUDA build of torch."

log = logging.getLogger(__name__)


def resolve_device(device: str) -> Literal["cpu", "cuda"]:
    """`cuda` only for a card that has just worked. Raises `UnavailableError` if that was asked for and none has."""
    if device not in ("auto", "cpu", "cuda"):
        raise InputError("invalid_device", f"The device must be auto, cpu or cuda, got {device!r}.")
    if device == "cpu":
        return "cpu"
    if not has_driver():
        return without_gpu(device, NO_DRIVER, is_expected=True)
    problem = cuda_problem()
    return without_gpu(device, problem) if problem else "cuda"


def without_gpu(device: str, cause: str, *, is_expected: bool = False) -> Literal["cpu"]:
    """What follows when the GPU cannot be used: an error under `cuda`, and the CPU under `auto`."""
    if device == "cuda":
        message = f"The device 'cuda' was asked for, but no CUDA GPU is usable: {cause}"
        raise UnavailableError("no_cuda", f"{message} Choose 'auto' or 'cpu' to run without one.")
    if not is_expected:
        log.warning("The CPU is used, since the GPU is not usable: %s", cause)
    return "cpu"


@cache
def has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def has_triton(device: str) -> bool:
    """Whether Triton is installed and can target a torch device. Its interpreter runs on the CPU, for tests."""
    return (device.startswith("cuda") or os.environ.get("TRITON_INTERPRET") == "1") and find_spec("triton") is not None


def cuda_problem(device: str = "cuda") -> str | None:
    """Why a small sum fails on the card, or None if it works.

    `torch.cuda.is_available` is also true of a card that is full, or older than torch's kernels.
    """
    try:
        import torch

        total = torch.arange(4, dtype=torch.float64, device=device).square().sum().item()
    except Exception as error:  # a build without CUDA raises AssertionError, and a driver RuntimeError
        return describe_failure(error)
    return None if total == 0 + 1 + 4 + 9 else "it gave a wrong sum."


def describe_failure(error: Exception) -> str:
    """One sentence. The lines after the first are advice on debugging torch."""
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {first_line}."


def gpu_min_rows() -> int | None:
    """The smallest batch that goes to the GPU, if it is set. Otherwise it is measured for each model."""
    return optional_whole_number_setting("HONAM_GPU_MIN_ROWS", minimum=0)


def gpu_min_training_rows() -> int | None:
    """The smallest table that `auto` trains on the GPU, if it is set. `make gpu` measures it for a machine."""
    return optional_whole_number_setting("HONAM_GPU_MIN_TRAINING_ROWS", minimum=0)


def training_device(device: str, rows: int) -> Literal["cpu", "cuda"]:
    """As `resolve_device`, but `auto` is the CPU unless CUDA was measured to be faster for so many rows."""
    if device == "auto":
        least = gpu_min_training_rows()
        if least is None or rows < least:
            return "cpu"
    return resolve_device(device)
