"""Sixteen channels, or rows, as one value in Numba code.

LLVM will not vectorise the short, aliasing loops of a table lookup by itself. A value of this type is an LLVM vector,
which becomes whatever registers the processor has. Arrays must be C-contiguous, and offsets count elements from the
start of the array and are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from honam.arrays import Floats
from honam.kernels.compiler import Deferred
from honam.kernels.lanes import LANES as LANES

Vector = Any
"""[LANES]: it exists only inside a kernel."""


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[np.floating] | type[np.floating]) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    first = -buffer.ctypes.data % 64
    return buffer[first : first + size].view(dtype).reshape(shape)


def _intrinsic(name: str) -> Callable[..., Any]:
    """One of those in `intrinsics.py`, which imports Numba."""

    def make() -> Any:
        from honam.kernels import intrinsics

        return getattr(intrinsics, name)

    return Deferred(make, {})


load = _intrinsic("load")
store = _intrinsic("store")
gather = _intrinsic("gather")
splat = _intrinsic("splat")
widen = _intrinsic("widen")
total = _intrinsic("total")
fma = _intrinsic("fma")
sqrt = _intrinsic("sqrt")
floor = _intrinsic("floor")
maximum = _intrinsic("maximum")
minimum = _intrinsic("minimum")
borrowed = _intrinsic("borrowed")
