"""Jumps and bands in a compact model's tables.

A table is linear between knots, so a jump at `e` is stored as two knots with no number between them:
`np.nextafter(e, -np.inf)` and `e`. A feature is banded if every table that holds it changes only at jumps. Its bands
then include their lower edge, and exclude their upper one.
"""

from collections.abc import Iterable

import numpy as np

from honam.arrays import Bools, Floats
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table


def is_jump(knots: Floats) -> Bools:
    """[knots − 1]: whether no number lies between each knot and the next."""
    adjacent: Bools = np.nextafter(knots[1:], -np.inf) == knots[:-1]
    return adjacent


def band_edges(function: CompactFunction, feature_index: int) -> tuple[float, ...] | None:
    """The ascending values at which a banded feature's terms change.

    Returns:
        One edge fewer than there are bands, so none for a number with no effect. None if the feature is not numeric, or
        if any of its tables slopes.
    """
    if not function.schema.columns[feature_index].is_continuous:
        return None
    return edges_in_tables(function.tables.values(), feature_index)


def edges_in_tables(tables: Iterable[Table], feature_index: int) -> tuple[float, ...] | None:
    """As `band_edges`, for a numeric feature."""
    edges: set[float] = set()
    for table in tables:
        if feature_index not in table.features:
            continue
        dimension = table.features.index(feature_index)
        axis = table.axes[dimension]
        knots = np.array(axis.column.knots)[axis.levels]
        at_knots = np.moveaxis(table.values, dimension, 0)[: len(knots)].reshape(len(knots), -1)
        changes = (at_knots[1:] != at_knots[:-1]).any(axis=1)
        if (changes & ~is_jump(knots)).any():
            return None
        edges.update(knots[1:][changes].tolist())
    return tuple(sorted(edges))
