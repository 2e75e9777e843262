"""What every kind of model computes on every device."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined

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
