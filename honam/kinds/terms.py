"""Terms as tuples of feature indices, and lists of them as [terms, order] arrays padded with −1 for the kernels."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np

from honam.arrays import Ints

Term = tuple[int, ...]
"""Feature indices, ascending."""

MAX_RANKED = 5000


def subsets(features: Sequence[int]) -> Iterator[Term]:
    """Smallest first, from the empty one to the whole."""
    return (subset for size in range(len(features) + 1) for subset in combinations(features, size))


def sorted_terms(terms: Iterable[Term]) -> tuple[Term, ...]:
    """By size and then in schema order, which is also how ties between interactions are broken."""
    return tuple(sorted(terms, key=lambda term: (len(term), term)))


def count_interactions(features: int, order: int) -> int:
    return sum(comb(features, size) for size in range(2, order + 1))


def every_interaction(features: Ints, order: int) -> list[Term]:
    """In the order of `sorted_terms`."""
    return [term for size in range(2, order + 1) for term in combinations(features.tolist(), size)]


def as_array(terms: Iterable[Sequence[int]], order: int) -> Ints:
    rows = [[*term, *[-1] * (order - len(term))] for term in terms]
    return np.array(rows, np.int64).reshape(len(rows), order)


def as_tuples(terms: Ints) -> list[Term]:
    return [tuple(feature for feature in padded if feature >= 0) for padded in terms.tolist()]


def interactions_without(interactions: Ints, features: Collection[int]) -> Ints:
    """Those that hold none of `features`, renumbered for a schema without them."""
    kept = interactions[~np.isin(interactions, list(features)).any(axis=1)]
    return kept - np.searchsorted(sorted(features), kept)
