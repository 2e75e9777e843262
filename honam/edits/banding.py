"""Makes a feature constant within bands, in every term that holds it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from honam.arrays import Floats, Ints
from honam.edits.band_search import band_shares, choose_edges
from honam.edits.draft import Draft
from honam.edits.grids import EMPTY_WEIGHT, axis_of, changed_along, interpolation_matrix, weighted_sums
from honam.edits.monotone import make_monotone, trend
from honam.edits.operations import MIN_SHARE, SIGNS, Band, Monotone
from honam.edits.selection import jump_at, outside_training, refusal
from honam.kinds.compact.bands import edges_in_tables


def band_all(draft: Draft, edit: Band) -> None:
    """Features that are banded already keep their bands."""
    for feature, column in enumerate(draft.columns):
        if column.is_continuous and edges_in_tables(draft.tables.values(), feature) is None:
            band(draft, feature, edit)


def band(draft: Draft, feature: int, edit: Band) -> None:
    column = draft.columns[feature]
    if edit.direction:
        # With no `feature`, one that training made monotone keeps its own direction.
        is_free = edit.direction == "auto" or (edit.feature is None and feature in draft.directions)
        sign = (draft.directions.get(feature) or trend(draft, feature)) if is_free else SIGNS[edit.direction]
        direction = next(name for name in SIGNS if SIGNS[name] == sign)
        make_monotone(draft, feature, Monotone(feature=column.name, direction=direction), output=0)
    if edit.count is not None:
        edges = choose_edges(draft, feature, edit.count, MIN_SHARE if edit.min_share is None else edit.min_share)
    else:
        # Any other edge would part numbers that are scored alike, as the nearer end of the range.
        edges = [edge for edge in edit.edges or () if column.knots[0] < edge <= column.knots[-1]]
        if not edges:
            raise outside_training(column, "every edge leaves a band")
    _average_within(draft, feature, edges)
    if edit.edges and edit.min_share:
        bounds = [0, *np.searchsorted(draft.knots(feature), edges), draft.columns[feature].levels]
        if (least := band_shares(draft, feature)[bounds[:-1], bounds[1:]].min()) < edit.min_share:
            raise refusal(
                column, f"would have a band with about {least:.1%} of the rows, which is under the minimum share."
            )


def _average_within(draft: Draft, feature: int, edges: Sequence[float]) -> None:
    """Each band gets its mean over the training rows, so a centred term stays centred."""
    jumps = [knot for edge in edges for knot in jump_at(edge)]
    draft.add_knots(feature, jumps)
    knots = draft.knots(feature)
    bands = np.searchsorted(edges, knots, side="right")
    members = (bands == np.arange(len(edges) + 1)[:, None]) * (draft.densities[feature][: len(knots)] + EMPTY_WEIGHT)
    members /= members.sum(axis=1, keepdims=True)
    band_ends = np.unique(np.searchsorted(knots, [knots[0], *jumps, knots[-1]]))
    for term in draft.terms_with(feature):
        table = draft.tables[term]
        old = axis_of(table, feature)
        weights = members @ interpolation_matrix(old.cell_positions[: len(knots)], old.size)
        # A main effect keeps every knot, and with them the feature's density in full.
        new = draft.set_levels(term, feature, old.levels if len(term) == 1 else band_ends)
        means = partial(_band_means, weights=weights, bands=bands[new.levels], old_knots=len(old.levels))
        draft.set_values(term, changed_along(table, feature, means))


def _band_means(values: Floats, weights: Floats, bands: Ints, old_knots: int) -> Floats:
    """From the old cells to the new. `weights` is [bands, old cells], and `bands` is [new knots]."""
    return np.concatenate([weighted_sums(weights, values)[bands], values[old_knots:]])
