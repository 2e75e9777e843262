"""Finds each row's largest interactions."""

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
def largest_in_block(count: int, terms: Floats, indices: Ints, values: Floats) -> None:
    """As `largest_terms`, for the first `count` rows of a block: from [terms, block] into two of [listed, block].

    Each step of the insertion sort is taken for all the rows at once, which needs no branch and so is vectorised.
    """
    for term in range(len(terms) if len(values) else 0):
        if term < len(values):
            indices[term, :count] = term
            values[term, :count] = terms[term, :count]
        last = min(term, len(values) - 1)
        for place in range(last, -1, -1):
            above = max(place - 1, 0)
            for row in range(count):
                value, value_here, value_above = terms[term, row], values[place, row], values[above, row]
                index_here, index_above = indices[place, row], indices[above, row]
                goes_here, goes_above = abs(value) > abs(value_here), (abs(value) > abs(value_above)) & (place > 0)
                values[place, row] = value_above if goes_above else value if goes_here else value_here
                indices[place, row] = index_above if goes_above else term if goes_here else index_here


@compiled
def listed_sums(mains: Floats, terms: Floats) -> Floats:
    """[rows]: the sum of the main effects and the listed interactions, in the order that every CPU kernel adds them."""
    sums = np.empty(len(mains))
    for row in range(len(sums)):
        sums[row] = mains[row].sum() + terms[row].sum()
    return sums
