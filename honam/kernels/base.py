"""What every kind of model computes on every device."""

from abc import ABC, abstractmethod

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.locate import Grid, locate

CHUNK_TERMS = 2**21  # bounds the memory that one call spends on terms


class Kernel(ABC):
    """`positions` is always [rows, features], and `outputs` is [rows]: which output to explain for each row."""

    backend: str
    baseline: Floats
    """[outputs]"""
    interaction_count: int

    def locate(self, grid: Grid, values: Floats) -> tuple[Floats, Ints, int]:
        """As `locate`. The positions may stay on the kernel's device; `on_host` fetches them."""
        return locate(grid, values)

    def on_host(self, positions: Floats) -> Floats:
        return positions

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


@inlined
def insert(indices: Ints, values: Floats, row: int, term: int, value: float) -> float:
    """Put a term among a row's largest, which start as the first terms, and give the size that the next must beat.

    Ties go to the earlier term.
    """
    last = values.shape[1] - 1
    place = min(term, last)
    while place > 0 and abs(values[row, place - 1]) < abs(value):
        indices[row, place], values[row, place] = indices[row, place - 1], values[row, place - 1]
        place -= 1
    indices[row, place], values[row, place] = term, value
    return abs(values[row, last]) if term >= last else -1.0


@compiled
def _insert_largest(terms: Floats, count: int) -> tuple[Ints, Floats]:
    indices, values = np.empty((len(terms), count), np.int64), np.empty((len(terms), count))
    for row in range(len(terms) if count else 0):
        floor = -1.0
        for term in range(terms.shape[1]):
            if abs(terms[row, term]) > floor:
                floor = insert(indices, values, row, term, terms[row, term])
    return indices, values


@compiled
def remainders(totals: Floats, mains: Floats, terms: Floats) -> Floats:
    """[rows]: what the listed terms leave of each total."""
    rest = totals.copy()
    for row in range(len(rest)):
        rest[row] -= mains[row].sum() + terms[row].sum()
    return rest
