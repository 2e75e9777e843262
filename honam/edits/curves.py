"""The edits that redraw part of a curve: cap, flatten, set, shift and smooth."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import UNSET

from honam.arrays import Floats
from honam.edits.draft import Draft
from honam.edits.grids import EMPTY_WEIGHT, interpolation_matrix, weighted_sums
from honam.edits.operations import Cap, Flatten, Set, Shift, Smooth
from honam.edits.selection import for_output, level_rows, outside_training, own_cells, range_rows, refusal
from honam.kinds.compact.bands import edges_in_tables, is_jump
from honam.schema.precision import number_text

WINDOW = 0.03  # of the knots: the standard deviation of the moving average at strength 1


def cap(draft: Draft, feature: int, edit: Cap) -> None:
    column = draft.columns[feature]
    first, last = column.knots[0], column.knots[-1]
    low = first if edit.below is None else edit.below
    high = last if edit.above is None else edit.above
    if low > last or high < first:
        raise outside_training(column, f"the cap at {number_text(low if low > last else high)} is")
    ends_given = {"above": edit.above, "below": edit.below}
    caps: Any = tuple(end for end, value in ends_given.items() if value is not None or end in (column.caps or ()))
    draft.columns[feature] = replace(column, caps=caps)
    if low <= first and high >= last:
        return  # it is flat past its ends already
    draft.add_knots(feature, [low, high])
    ends = np.searchsorted(draft.knots(feature), [max(low, first), min(high, last)])
    for term in [(feature,)] if edit.keep_interactions else draft.terms_with(feature):
        axis = draft.add_levels(term, feature, ends)
        sources = np.arange(axis.size)
        sources[: len(axis.levels)] = sources[: len(axis.levels)].clip(*np.searchsorted(axis.levels, ends))
        draft.change(term, feature, partial(np.take, indices=sources, axis=0))


def flatten(draft: Draft, feature: int, edit: Flatten) -> None:
    """Each term takes its mean over the range, or its value at the one end that the curve continues past.

    So that no cliff appears, the change fades out over half the range's width beyond each end. Bands keep their jumps.
    """
    is_banded = edges_in_tables(draft.tables.values(), feature) is not None
    rows = range_rows(draft, feature, edit, with_jumps=is_banded)
    knots = draft.knots(feature)
    low, high = knots[rows[0]], knots[rows[-1]]
    inner_ends = [end for end in (low, high) if knots[0] < end < knots[-1]]
    fades = len(inner_ends) == 2 and low < high and not is_banded
    reach = [low - (high - low) / 2, high + (high - low) / 2] if fades else [low, high]
    reach = np.clip([float(f"{end:.12g}") if fades else end for end in reach], knots[0], knots[-1]).tolist()
    draft.add_knots(feature, reach)
    knots = draft.knots(feature)
    is_inside = (low <= knots) & (knots <= high)
    weights = is_inside * (draft.densities[feature][: len(knots)] + EMPTY_WEIGHT)
    if len(inner_ends) == 1 and not is_banded:
        weights = 1.0 * (knots == inner_ends[0])
    for term in draft.terms_with(feature):
        if is_banded:
            own_cells(draft, term, feature, rows)
        axis = draft.add_levels(term, feature, np.searchsorted(knots, [low, high, *reach]))
        mean = weights[None] / weights.sum() @ interpolation_matrix(axis.cell_positions[: len(knots)], axis.size)
        own = knots[axis.levels]
        first, last = np.searchsorted(own, [low, high])
        fading = np.interp(own, [reach[0], low, high, reach[1]], [0, 1, 1, 0]) * fades
        draft.change(term, feature, partial(_flattened, mean=mean, first=first, last=last, fading=fading))


def _flattened(values: Floats, mean: Floats, first: int, last: int, fading: Floats) -> Floats:
    """`mean` is the weights of the cells, as [1, cells], and `fading` each knot's share of the nearer end's change."""
    level = weighted_sums(mean, values)[0]
    values[:first] += np.multiply.outer(fading[:first], level - values[first])
    values[last + 1 : len(fading)] += np.multiply.outer(fading[last + 1 :], level - values[last])
    values[first : last + 1] = level
    return values


def set_value(draft: Draft, feature: int, edit: Set, output: int) -> None:
    rows = _rows(draft, feature, edit)
    for term in [(feature,)] if edit.keep_interactions else draft.terms_with(feature):
        cells, value = own_cells(draft, term, feature, rows), edit.value if len(term) == 1 else 0.0
        draft.change(term, feature, for_output(output, partial(_filled, cells=cells, value=value)))


def _filled(values: Floats, cells: slice, value: float) -> Floats:
    values[cells] = value
    return values


def shift(draft: Draft, feature: int, edit: Shift, output: int) -> None:
    rows = _rows(draft, feature, edit)

    def shifted(values: Floats) -> Floats:
        values[rows] += edit.value
        return values

    draft.change((feature,), feature, for_output(output, shifted))


def _rows(draft: Draft, feature: int, edit: Set | Shift) -> range:
    if edit.level is not UNSET:
        return level_rows(draft, feature, edit.level)
    if not draft.columns[feature].is_continuous:
        raise refusal(draft.columns[feature], "is not a number, so it takes a level and no range.")
    return range_rows(draft, feature, edit)


def smooth(draft: Draft, feature: int, edit: Smooth) -> None:
    """A Gaussian moving average over the knots' ranks, weighted by the training rows.

    Knots are quantiles, so ranks treat a skewed feature as they do any other. The window narrows to nothing at an end
    of the range that the curve continues past, so that no jump appears there.
    """
    rows = range_rows(draft, feature, edit, with_jumps=False)
    knots = draft.knots(feature)
    ranks = np.append(0, np.cumsum(~is_jump(knots)))
    own_ranks = ranks[rows]
    widths = np.full(len(rows), WINDOW * edit.strength * int(ranks[-1]))
    if rows[0] > 0:
        widths = np.minimum(widths, (own_ranks - own_ranks[0]) / 2)
    if rows[-1] < len(knots) - 1:
        widths = np.minimum(widths, (own_ranks[-1] - own_ranks) / 2)
    moves = widths > 0.01  # a narrower window holds no other knot
    distances = (own_ranks[moves, None] - own_ranks) / widths[moves, None]
    weights = np.exp(-(distances**2) / 2) * (draft.densities[feature][rows] + EMPTY_WEIGHT)
    weights /= weights.sum(axis=1, keepdims=True)

    def smoothed(values: Floats) -> Floats:
        values[np.array(rows)[moves]] = np.tensordot(weights, values[rows], 1)
        return values

    draft.change((feature,), feature, smoothed)
