"""What a kernel is asked to compute from a batch's values, and what it gives back."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from honam.arrays import Floats, Ints

HIGHEST = -1
"""In place of an output: whichever has the row's highest score."""
MIN_ROWS_IN_ONE_BLOCK = 8192
CACHE_LINE = 64  # bytes

Layout = tuple[tuple[int, ...], type[np.generic]]


class Wanted(NamedTuple):
    """Scores and flags are always computed."""

    listed: int | None = None
    """How many interactions to list beside the main effects. With None, no term is given."""
    attributions: bool = False
    positions: bool = False
    output: int = 0
    """The one to explain, or `HIGHEST`."""


class Evaluation(NamedTuple):
    """An array that was not wanted has no rows. Fused kernels take the arrays as arguments, in this order."""

    flags: Ints
    """[rows, features], int8: what the knot search had to assume."""
    scores: Floats
    """[rows, outputs], without any offset."""
    outputs: Ints
    """[rows]: the one that is explained."""
    positions: Floats
    """[rows, features]"""
    mains: Floats
    """[rows, features]"""
    indices: Ints
    """[rows, listed]: the largest interactions, as indices into the function's."""
    interactions: Floats
    """[rows, listed]"""
    listed_sums: Floats
    """[rows]: of `mains` and `interactions`."""
    attributions: Floats
    """[rows, features]"""

    @classmethod
    def to_fill(cls, rows: int, features: int, outputs: int, wanted: Wanted) -> "Evaluation":
        term_rows, listed = (0, 0) if wanted.listed is None else (rows, wanted.listed)
        layouts: dict[str, Layout] = {
            "flags": ((rows, features), np.int8),
            "scores": ((rows, outputs), np.float64),
            "outputs": ((rows,), np.int64),
            "positions": ((rows if wanted.positions else 0, features), np.float64),
            "mains": ((term_rows, features), np.float64),
            "indices": ((term_rows, listed), np.int64),
            "interactions": ((term_rows, listed), np.float64),
            "listed_sums": ((term_rows,), np.float64),
            "attributions": ((rows if wanted.attributions else 0, features), np.float64),
        }
        allocate = _apart if rows < MIN_ROWS_IN_ONE_BLOCK else _in_one_block
        evaluation = cls(**allocate(layouts))
        evaluation.flags.fill(0)
        evaluation.outputs.fill(wanted.output)
        return evaluation

    def put(self, rows: Ints | slice, part: "Evaluation") -> None:
        """Overwrite some rows with an evaluation of those rows alone."""
        for array, own in zip(self, part, strict=True):
            if len(array):
                array[rows] = own


def _apart(layouts: dict[str, Layout]) -> dict[str, Any]:
    return {name: np.empty(shape, dtype) for name, (shape, dtype) in layouts.items()}


def _in_one_block(layouts: dict[str, Layout]) -> dict[str, Any]:
    """Empty arrays. One large block gets huge pages, where separate arrays would take a page fault every 4 kB."""
    sizes = {name: prod(shape) * np.dtype(dtype).itemsize for name, (shape, dtype) in layouts.items()}
    block = np.empty(sum(sizes.values()) + CACHE_LINE * len(sizes), np.uint8)
    arrays, start = {}, 0
    for name, (shape, dtype) in layouts.items():
        arrays[name] = block[start : start + sizes[name]].view(dtype).reshape(shape)
        start += sizes[name] + -sizes[name] % CACHE_LINE
    return arrays
