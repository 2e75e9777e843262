"""What a kernel is asked to compute from a batch's values, and what it gives back."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints

HIGHEST = -1
"""In place of an output: whichever has the row's highest score."""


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
        return cls(
            flags=np.zeros((rows, features), np.int8),
            scores=np.empty((rows, outputs)),
            outputs=np.full(rows, wanted.output, np.int64),
            positions=np.empty((rows if wanted.positions else 0, features)),
            mains=np.empty((term_rows, features)),
            indices=np.empty((term_rows, listed), np.int64),
            interactions=np.empty((term_rows, listed)),
            listed_sums=np.empty(term_rows),
            attributions=np.empty((rows if wanted.attributions else 0, features)),
        )

    def put(self, rows: Ints | slice, part: "Evaluation") -> None:
        """Overwrite some rows with an evaluation of those rows alone."""
        for array, own in zip(self, part, strict=True):
            if len(array):
                array[rows] = own
