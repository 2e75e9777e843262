"""Turns an edit that searched for its bands or groups into edits that state those it found."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from honam.kinds.compact.bands import band_edges
from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import gather_alike
from honam.schema.levels import MISSING, RARE

Edit = dict[str, Any]


def pinned(edit: Edit, before: CompactFunction, after: CompactFunction) -> list[Edit]:
    """`before` and `after` are the parent and the variant of the change that the edit was in."""
    if edit.get("count") is None:
        return [edit]
    features = after.used_features if edit.get("feature") is None else [after.schema.index(edit["feature"])]
    pin = _bands if edit["op"] == "band" else _groups
    return [own for feature in features for own in pin(edit, before, after, feature)]


def _bands(edit: Edit, before: CompactFunction, after: CompactFunction, feature: int) -> Iterator[Edit]:
    column, is_for_all = after.schema.columns[feature], edit.get("feature") is None
    if not column.is_continuous or (is_for_all and band_edges(before, feature) is not None):
        return
    direction = edit.get("direction")
    if direction and is_for_all and feature in after.directions:
        direction = "auto"  # which keeps training's
    own = {"op": "band", "feature": column.name} | ({"direction": direction} if direction else {})
    # It has no edges if a later edit made it slope again.
    edges = band_edges(after, feature)
    yield own | {"edges": list(edges)} if edges else edit | own


def _groups(edit: Edit, before: CompactFunction, after: CompactFunction, feature: int) -> Iterator[Edit]:
    column = after.schema.columns[feature]
    if column.is_continuous or not (column.type.is_text or edit.get("feature")):
        return
    names = [*column.values, *[RARE] * bool(column.pooled_count), *[MISSING] * column.has_gaps]
    effects = after.term_values((feature,), [np.arange(len(names))])
    alike = gather_alike(effects, 1, ordered=column.levels if column.type.is_ordered else 0)
    if groups := [[names[row] for row in group] for group in alike if len(group) > 1]:
        yield {"op": "group", "feature": column.name, "levels": groups}
