"""Gives several categories one effect, in every term that holds their feature."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from honam.arrays import Floats, Ints
from honam.edits.band_search import choose_groups
from honam.edits.draft import Draft
from honam.edits.grids import EMPTY_WEIGHT, weighted_sums
from honam.edits.operations import MIN_SHARE, Group
from honam.edits.selection import level_rows, refusal


def group_all(draft: Draft, edit: Group) -> None:
    for feature, column in enumerate(draft.columns):
        if column.type.is_text and draft.terms_with(feature):
            group(draft, feature, edit)


def group(draft: Draft, feature: int, edit: Group) -> None:
    column = draft.columns[feature]
    if edit.count is None:
        groups = [np.unique([level_rows(draft, feature, level)[0] for level in each]) for each in edit.groups]
        if len(set(np.concatenate(groups))) < sum(map(len, groups)):
            raise refusal(column, "has a level in two of the groups.")
    elif column.is_continuous:
        raise refusal(column, "is a number, so band it to cut it by a count. Only its codes can be grouped, as levels.")
    else:
        groups = choose_groups(draft, feature, edit.count, MIN_SHARE if edit.min_share is None else edit.min_share)
    _average_within(draft, feature, groups)


def _average_within(draft: Draft, feature: int, groups: Sequence[Ints]) -> None:
    """Each group, as table rows, gets its mean over the training rows, so a centred term stays centred."""
    rows, levels = np.concatenate(groups), draft.columns[feature].levels
    shares = [draft.densities[feature][group] + EMPTY_WEIGHT for group in groups]
    for term in draft.terms_with(feature):
        axis = draft.add_levels(term, feature, rows[rows < levels])
        cells = [axis.cell_positions[group].astype(np.int64) for group in groups]
        draft.change(term, feature, partial(_group_means, cells=cells, shares=shares))


def _group_means(values: Floats, cells: Sequence[Ints], shares: Sequence[Floats]) -> Floats:
    for own_cells, own_shares in zip(cells, shares, strict=True):
        values[own_cells] = weighted_sums(own_shares[None] / own_shares.sum(), values[own_cells])
    return values
