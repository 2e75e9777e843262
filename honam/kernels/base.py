"""What every kind of model computes on every device."""

from abc import ABC, abstractmethod

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled

CHUNK_TERMS = 2**21  # bounds the memory that one call spends on terms


class Kernel(ABC):
    """`positions` is always [rows, features], and `outputs` is [rows]: which output to explain for each row."""

    backend: str
    baseline: Floats
    """[outputs]"""
    interaction_count: int

    @abstractmethod
    def scores(self, positions: Floats) -> Floats:
        """[rows, outputs]"""

    @abstractmethod
    def terms(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        """Main effects as [rows, features], and the ranked interactions as [rows, interactions]."""

    @abstractmethod
    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        """Shapley values, as [rows, features]."""

    def strongest(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        """Main effects, and the index and value of the `count` largest interactions, both [rows, count]."""
        step = max(1, CHUNK_TERMS // max(1, self.interaction_count))
        if len(positions) <= step:
            return self._strongest(positions, outputs, count)
        starts = range(0, len(positions), step)
        parts = [self._strongest(positions[at : at + step], outputs[at : at + step], count) for at in starts]
        mains, indices, values = zip(*parts, strict=True)
        return np.concatenate(mains), np.concatenate(indices), np.concatenate(values)

    def _strongest(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        mains, interactions = self.terms(positions, outputs)
        if count <= INSERTION_LIMIT:
            return mains, *_insert_largest(interactions, count)
        indices = np.argsort(-np.abs(interactions), axis=1, kind="stable")[:, :count]
        return mains, indices, np.take_along_axis(interactions, indices, axis=1)


INSERTION_LIMIT = 64


@compiled
def _insert_largest(terms: Floats, count: int) -> tuple[Ints, Floats]:
    """Ties go to the earlier term."""
    indices, values = np.empty((len(terms), count), np.int64), np.empty((len(terms), count))
    for row in range(len(terms) if count else 0):
        floor = -1.0
        for term in range(terms.shape[1]):
            size = abs(terms[row, term])
            if size <= floor:
                continue
            place = min(term, count - 1)
            while place > 0 and abs(values[row, place - 1]) < size:
                indices[row, place], values[row, place] = indices[row, place - 1], values[row, place - 1]
                place -= 1
            indices[row, place], values[row, place] = term, terms[row, term]
            if term >= count - 1:
                floor = abs(values[row, count - 1])
    return indices, values
