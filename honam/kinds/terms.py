"""Lists of interactions, held as [interactions, order] arrays of feature indices padded with −1."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from math import comb

import numpy as np

from honam.arrays import Ints

MAX_RANKED = 5000


def count_interactions(features: int, order: int) -> int:
    return sum(comb(features, size) for size in range(2, order + 1))


def as_array(feature_sets: Iterable[Sequence[int]], order: int) -> Ints:
    rows = [[*members, *[-1] * (order - len(members))] for members in feature_sets]
    return np.array(rows, np.int64).reshape(len(rows), order)


def as_tuples(interactions: Ints) -> list[tuple[int, ...]]:
    return [tuple(feature for feature in members if feature >= 0) for members in interactions.tolist()]


def every_interaction(features: Ints, order: int) -> Ints:
    """By size and then in schema order, which is how ties are broken."""
    return as_array((group for size in range(2, order + 1) for group in combinations(features.tolist(), size)), order)


def interactions_without(interactions: Ints, features: Collection[int]) -> Ints:
    """Those that hold none of `features`, renumbered for a schema without them."""
    kept = interactions[~np.isin(interactions, list(features)).any(axis=1)]
    return kept - np.searchsorted(sorted(features), kept)
