"""Finds each row's largest interactions, and what they leave of its score."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined

INSERTION_LIMIT = 64  # for a longer list, sorting all the terms is faster than inserting them


def largest_terms(terms: Floats, count: int) -> tuple[Ints, Floats]:
    """[rows, terms] to the index and value of the `count` largest in magnitude, both [rows, count]."""
    if count <= INSERTION_LIMIT:
        indices, values = np.empty((len(terms), count), np.int64), np.empty((len(terms), count))
        largest_by_insertion(terms, indices, values)
        return indices, values
    indices = np.argsort(-np.abs(terms), axis=1, kind="stable")[:, :count]
    return indices, np.take_along_axis(terms, indices, axis=1)


@inlined
def insert_term(indices: Ints, values: Floats, row: int, term: int, value: float) -> float:
    """One step of an insertion sort into a row of `indices` and `values`, which are [rows, count].

    Terms must come in order, and ties go to the earlier one. Returns the magnitude that the next term must exceed.
    """
    last = values.shape[1] - 1
    place = min(term, last)
    while place > 0 and abs(values[row, place - 1]) < abs(value):
        indices[row, place], values[row, place] = indices[row, place - 1], values[row, place - 1]
        place -= 1
    indices[row, place], values[row, place] = term, value
    return abs(values[row, last]) if term >= last else -1.0


@compiled
def largest_by_insertion(terms: Floats, indices: Ints, values: Floats) -> None:
    """As `largest_terms`, into `indices` and `values`."""
    if values.shape[1] == 0:
        return
    for row in range(len(terms)):
        floor = -1.0
        for term in range(terms.shape[1]):
            if abs(terms[row, term]) > floor:
                floor = insert_term(indices, values, row, term, terms[row, term])


@compiled
def remainders(totals: Floats, mains: Floats, terms: Floats) -> Floats:
    """[rows]: what the listed terms leave of each total."""
    rest = totals.copy()
    for row in range(len(rest)):
        rest[row] -= mains[row].sum() + terms[row].sum()
    return rest
