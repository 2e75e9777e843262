"""One row in one compiled call, since for a single row each call into Numba costs more than the sums do.

Results come back in one flat buffer, which is cheaper than returning arrays. `pack_row` writes it, and `RowKernel`
reads it.
"""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled
from honam.kernels.logistic import two_class_probabilities
from honam.kernels.ranking import remainders

HEADER = 4  # the score, the remainder and two probabilities


class RowTerms(msgspec.Struct):
    """A struct, which is several times quicker to make than a named tuple."""

    score: float
    remainder: float
    negative_probability: float
    positive_probability: float
    """These two have meaning only if the score is in log-odds."""
    mains: list[float]
    interaction_values: list[float]
    interaction_indices: list[float]
    """Whole numbers, which index the function's `interactions`."""


class RowKernel:
    """Explains one row of a model that has one output.

    Args:
        explain_row: Compiled, as `explain_row(values, count, buffer, *tables) -> bool`. It ends in `pack_row`, or
            returns False if a value needs a warning.
        tables: The kind's own arrays.
    """

    def __init__(self, explain_row: Callable[..., bool], tables: tuple[Any, ...]) -> None:
        self._explain_row, self._tables = explain_row, tables

    def explain(self, values: Floats, count: int) -> RowTerms | None:
        """From values as [features], with the `count` largest interactions. None if a value needs a warning."""
        values_at = HEADER + len(values)
        indices_at = values_at + count
        buffer = np.empty(indices_at + count)
        if not self._explain_row(values, count, buffer, *self._tables):
            return None
        cells = buffer.tolist()
        mains, interactions, indices = cells[HEADER:values_at], cells[values_at:indices_at], cells[indices_at:]
        return RowTerms(cells[0], cells[1], cells[2], cells[3], mains, interactions, indices)


@compiled
def pack_row(buffer: Floats, baseline: float, scores: Floats, mains: Floats, indices: Ints, values: Floats) -> None:
    """From a batch of one: scores [1, 1], mains [1, features], and the top interactions, both [1, count]."""
    values_at, count = HEADER + mains.shape[1], values.shape[1]
    buffer[0] = scores[0, 0]
    buffer[1] = remainders(scores[0] - baseline, mains, values)[0]
    buffer[2:HEADER] = two_class_probabilities(scores)[0]
    buffer[HEADER:values_at] = mains[0]
    for rank in range(count):
        buffer[values_at + rank] = values[0, rank]
        buffer[values_at + count + rank] = indices[0, rank]
