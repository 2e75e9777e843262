"""One row in one compiled call, since for a single row each call into Numba costs more than the sums do.

Results come back in one flat buffer, which is cheaper than returning arrays. `pack_row` writes it, and `RowKernel`
reads it.
"""

from collections.abc import Callable
from struct import unpack_from
from typing import Any

import msgspec
import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import direct, inlined
from honam.kernels.logistic import probabilities_of_rows
from honam.kernels.ranking import INSERTION_LIMIT

HEADER = 4  # the number of flags and the explained output, as integers, then its score and the listed terms' sum
DETAILS = 3  # the flags, the positions and the attributions, which most requests never read


class RowTerms(msgspec.Struct, gc=False):
    """One row's `Evaluation`. A struct is several times quicker to make than a named tuple."""

    flag_count: int
    output: int
    score: float
    """With the offset."""
    listed_sum: float
    probabilities: tuple[float, ...]
    """These have meaning only for a classifier."""
    mains: tuple[float, ...]
    interactions: tuple[float, ...]
    indices: tuple[int, ...]
    buffer: Floats

    def details(self) -> Floats:
        """[3, features]: the flags, the positions, and the attributions if they were wanted."""
        return self.buffer[-DETAILS * len(self.mains) :].reshape(DETAILS, -1)


class RowKernel:
    """Evaluates one row.

    Args:
        explain_row: Compiled, as `explain_row(values, offset, output, count, wants_attributions, buffer, *tables)`. It
            ends in `pack_row`.
        tables: The kind's own arrays.
        features: How many the model has, as with `outputs`.
    """

    def __init__(self, explain_row: Callable[..., None], tables: tuple[Any, ...], features: int, outputs: int) -> None:
        self._explain_row, self._tables, self._details = direct(explain_row), tables, DETAILS * features
        self._mains_at = HEADER + max(2, outputs)
        self._interactions_at = self._mains_at + features
        # For each count of interactions, the part of the buffer that is always read.
        self._formats = [f"2q{self._interactions_at - 2 + count}d{count}q" for count in range(INSERTION_LIMIT + 1)]

    def explain(self, values: Floats, offset: float, output: int, count: int, wants_attributions: bool) -> RowTerms:
        """From values as [slots], with the `count` largest interactions of an `output`, which may be `HIGHEST`."""
        mains_at, interactions_at = self._mains_at, self._interactions_at
        indices_at = interactions_at + count
        buffer: Any = np.empty(indices_at + count + self._details)
        self._explain_row(values, offset, output, count, wants_attributions, buffer, *self._tables)
        cells = unpack_from(self._formats[count], buffer)
        return RowTerms(
            cells[0],
            cells[1],
            cells[2],
            cells[3],
            cells[HEADER:mains_at],
            cells[mains_at:interactions_at],
            cells[interactions_at:indices_at],
            cells[indices_at:],
            buffer,
        )


@inlined
def pack_row(
    buffer: Floats, offset: float, flags: Ints, scores: Floats, output: int, positions: Floats, mains: Floats,
    indices: Ints, interactions: Floats, listed_sum: float, attributions: Floats,
) -> None:  # fmt: skip
    """From the arrays of an `Evaluation` of one row, and its one explained output and sum of listed terms."""
    features, count, classes = mains.shape[1], indices.shape[1], max(2, scores.shape[1])
    for each in range(scores.shape[1] if offset else 0):
        scores[0, each] += offset
    integers = buffer.view(np.int64)
    integers[0], integers[1], buffer[2], buffer[3] = 0, output, scores[0, output], listed_sum
    probabilities_of_rows(0, 1, scores, buffer[HEADER : HEADER + classes].reshape(1, classes))
    mains_at, details_at = HEADER + classes, len(buffer) - DETAILS * features
    for feature in range(features):
        integers[0] += flags[0, feature] != 0
        buffer[mains_at + feature] = mains[0, feature]
        buffer[details_at + feature] = flags[0, feature]
        buffer[details_at + features + feature] = positions[0, feature]
        buffer[details_at + 2 * features + feature] = attributions[0, feature] if len(attributions) else 0
    for rank in range(count):
        buffer[mains_at + features + rank] = interactions[0, rank]
        integers[mains_at + features + count + rank] = indices[0, rank]
