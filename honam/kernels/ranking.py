"""Finds each row's largest interactions."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.simd import LANES, borrowed, load, maximum, minimum, store

KEYED_LIMIT = 128  # terms, whose number takes the last seven bits of a key
TERM_BITS = KEYED_LIMIT - 1
ZERO_KEY, LARGEST_KEY = 0x00800000, 0x7F000000  # the bits of float32s that are normal, and so compare in any mode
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
    indices, values = borrowed(indices), borrowed(values)
    for row in range(len(terms)):
        floor = -1.0
        for term in range(terms.shape[1]):
            if abs(terms[row, term]) > floor:
                floor = insert_term(indices, values, row, term, terms[row, term])


@inlined
def _key(value: float, term: int) -> np.uint32:
    """The bits of a float32 that sorts by rounded magnitude, and then with the earlier term first.

    Only an exact zero has the least magnitude, so that a tie there needs no second look.
    """
    least = np.uint32(ZERO_KEY + KEYED_LIMIT if value else ZERO_KEY)
    size = min(max(np.float32(abs(value)).view(np.uint32), least), np.uint32(LARGEST_KEY))
    return np.uint32((size | TERM_BITS) ^ term)


@compiled
def _largest_keys(count: int, terms: Floats, places: int) -> Ints:
    """[places, block], in falling order, from the first `count` rows of [terms, block]. They are whole vectors."""
    keys, largest = np.empty(count, np.uint32), np.zeros((places, count), np.uint32)
    key_floats, largest_floats = keys.view(np.float32), largest.view(np.float32)
    for term in range(len(terms)):
        for row in range(count):
            keys[row] = _key(terms[term, row], term)
        for first in range(0, count, LANES):
            key = load(key_floats, first)
            falling = key
            for place in range(min(term + 1, places)):
                held = load(largest_floats, place * count + first)
                store(largest_floats, place * count + first, maximum(held, falling))
                falling = minimum(held, key)
    return largest


@compiled
def largest_in_block(start: int, count: int, terms: Floats, indices: Ints, values: Floats) -> None:
    """As `largest_terms`, from the first `count` rows of [terms, block] into the rows from `start`.

    Short keys are sorted with no branch, `LANES` rows at once. The rare row in which two of the largest round to the
    same magnitude is then sorted exactly, as are the rows that fill no vector.
    """
    listed = values.shape[1]
    if not listed:
        return
    keyed = count - count % LANES if listed <= len(terms) <= KEYED_LIMIT else 0
    is_unsure = np.ones(count, np.bool_)
    if keyed:
        largest = _largest_keys(keyed, terms, listed + 1)  # one more, to show a tie for the last place
        is_unsure[:keyed] = False
        for place in range(listed):
            for row in range(keyed):
                key, next_key = largest[place, row], largest[place + 1, row]
                is_unsure[row] |= ((key ^ next_key) <= TERM_BITS) & (key >= ZERO_KEY + KEYED_LIMIT)
        for row in range(keyed):
            for place in range(listed):
                chosen = np.uint64(~largest[place, row] & TERM_BITS)
                indices[np.uint64(start + row), place] = chosen
                values[np.uint64(start + row), place] = terms[chosen, row]
    for row in range(count):
        floor = -1.0
        for term in range(len(terms) if is_unsure[row] else 0):
            if abs(terms[term, row]) > floor:
                floor = insert_term(indices, values, start + row, term, terms[term, row])


@compiled
def listed_sums(mains: Floats, terms: Floats) -> Floats:
    """[rows]: the sum of the main effects and the listed interactions, in the order that every CPU kernel adds them."""
    sums = np.empty(len(mains))
    for row in range(len(sums)):
        sums[row] = mains[row].sum() + terms[row].sum()
    return sums
