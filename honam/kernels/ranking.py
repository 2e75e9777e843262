"""Finds each row's largest interactions."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.simd import LANES, exceeds, load, maximum, splat, store

COUNTING_LIMIT = 128  # terms, as the work of counting ranks grows with their square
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
def largest_in_block(start: int, count: int, terms: Floats, indices: Ints, values: Floats) -> None:
    """As `largest_terms`, from the first `count` rows of [terms, block] into the rows from `start`.

    A term's rank is the number that come before it. Counting those takes more comparisons than an insertion sort, but
    it needs no branch, and so serves `LANES` rows at once.
    """
    listed, block = values.shape[1], terms.shape[1]
    counted = count - count % LANES if 0 < listed <= len(terms) <= COUNTING_LIMIT else 0
    if counted:
        sizes, ranks = np.empty((len(terms), LANES)), np.empty((len(terms), LANES))
        by_rank = np.zeros((LANES, len(terms)), np.uint64)
        for first in range(0, counted, LANES):
            for term in range(len(terms)):
                value = load(terms, term * block + first)
                size, rank = maximum(value, splat(0.0) - value), splat(float(term))
                for earlier in range(term):
                    overtakes = exceeds(size, load(sizes, earlier * LANES))
                    rank = rank - overtakes
                    store(ranks, earlier * LANES, load(ranks, earlier * LANES) + overtakes)
                store(sizes, term * LANES, size)
                store(ranks, term * LANES, rank)
            for term in range(len(terms)):
                for lane in range(LANES):
                    by_rank[lane, np.uint64(np.int64(ranks[term, lane]))] = term
            for lane in range(LANES):
                row = np.uint64(start + first + lane)
                for place in range(listed):
                    chosen = by_rank[lane, place]
                    indices[row, place], values[row, place] = chosen, terms[chosen, np.uint64(first + lane)]
    for row_in_block in range(counted, count if listed else 0):
        floor = -1.0
        for term in range(len(terms)):
            if abs(terms[term, row_in_block]) > floor:
                floor = insert_term(indices, values, start + row_in_block, term, terms[term, row_in_block])


@compiled
def listed_sums(mains: Floats, terms: Floats) -> Floats:
    """[rows]: the sum of the main effects and the listed interactions, in the order that every CPU kernel adds them."""
    sums = np.empty(len(mains))
    for row in range(len(sums)):
        sums[row] = mains[row].sum() + terms[row].sum()
    return sums
