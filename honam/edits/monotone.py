"""Makes the whole score monotone in a feature, and measures how far it is from that.

Between two knots, the score changes by the main effect's step plus each interaction's. If the main effect's step makes
up for the worst step of every interaction, the score is monotone whatever the other features are.
"""

from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression

from honam.arrays import Floats, Ints
from honam.edits.draft import Draft
from honam.edits.grids import EMPTY_WEIGHT, axis_of, cell_shares, weighted_sums
from honam.edits.operations import Monotone
from honam.edits.selection import for_output, own_cells, range_rows
from honam.kinds.compact.tables import Table


def make_monotone(draft: Draft, feature: int, edit: Monotone, output: int) -> None:
    column, direction = draft.columns[feature], edit.sign
    rows = range_rows(draft, feature, edit) if column.is_continuous else range(column.levels)
    weights = draft.densities[feature][rows] + EMPTY_WEIGHT
    blocks = _isotonic_blocks(direction * draft.tables[feature,].values[rows, output], weights)
    members = (blocks == np.arange(blocks[-1] + 1)[:, None]) * weights
    members /= members.sum(axis=1, keepdims=True)

    def pooled(values: Floats) -> Floats:
        values[rows] = weighted_sums(members, values[rows])[blocks]
        return values

    draft.change((feature,), feature, for_output(output, pooled))
    if not edit.keep_interactions:
        _damp_interactions(draft, feature, rows, direction, output)


def trend(draft: Draft, feature: int) -> int:
    """1 or −1: the direction that changes the feature's curve less."""
    levels = draft.columns[feature].levels
    curve, weights = draft.tables[feature,].values[:levels, 0], draft.densities[feature][:levels] + EMPTY_WEIGHT
    return min(
        (1, -1), key=lambda sign: weights @ (isotonic_regression(sign * curve, weights=weights).x - sign * curve) ** 2
    )


def _isotonic_blocks(curve: Floats, weights: Floats) -> Ints:
    """[knots]: the block of each. The nearest rising curve is the weighted mean over each block."""
    # Runs of equal values go in as one point, so that rounding cannot part a band.
    is_start = np.append(True, curve[1:] != curve[:-1])
    starts = np.flatnonzero(is_start)
    first_runs = isotonic_regression(curve[starts], weights=np.add.reduceat(weights, starts)).blocks
    blocks: Ints = np.searchsorted(first_runs, is_start.cumsum() - 1, side="right") - 1
    return blocks


def _damp_interactions(draft: Draft, feature: int, rows: range, direction: int, output: int) -> None:
    """Scale down the interactions' steps wherever they could outweigh the main effect's."""
    main, *interactions = draft.terms_with(feature)
    rises = worst_steps(draft.tables[main], feature, direction, output)
    falls = np.zeros(len(rises))
    for term in interactions:
        falls -= worst_steps(draft.tables[term], feature, direction, output)
    too_steep = np.flatnonzero(falls > np.maximum(rises, 0) + draft.tolerance)
    too_steep = too_steep[(too_steep >= rows[0]) & (too_steep < rows[-1])]
    if not len(too_steep):
        return
    factors = np.ones(len(rises))
    factors[too_steep] = np.maximum(rises[too_steep], 0) / falls[too_steep]
    for term in interactions:
        cells = own_cells(draft, term, feature, rows)
        axis = axis_of(draft.tables[term], feature)
        # One step of the table can span several of the main effect's, and must suit them all.
        own_factors = np.minimum.reduceat(factors[: rows[-1]], axis.levels[cells][:-1])
        weights = cell_shares(axis, draft.densities[feature])[cells] + EMPTY_WEIGHT
        damp = partial(_damped, cells=cells, factors=own_factors, weights=weights / weights.sum())
        draft.change(term, feature, for_output(output, damp))


def _damped(values: Floats, cells: slice, factors: Floats, weights: Floats) -> Floats:
    """Scale the steps between `cells`, and keep their weighted mean."""
    old = values[cells]
    steps = np.diff(old, axis=0) * factors.reshape(-1, *[1] * (old.ndim - 1))
    new = np.concatenate([np.zeros_like(old[:1]), steps.cumsum(axis=0)])
    values[cells] = new + weighted_sums(weights[None], old - new)
    return values


def worst_steps(table: Table, feature: int, direction: int, output: int) -> Floats:
    """[knots − 1]: the least that a table moves in `direction` from each of the feature's knots to the next."""
    axis = axis_of(table, feature)
    values = np.moveaxis(table.values[..., output], table.features.index(feature), 0)[: len(axis.levels)]
    steps = direction * np.diff(values.reshape(len(values), -1), axis=0)
    worst_curve = np.append(0, steps.min(axis=1).cumsum())
    at_knots: Floats = np.interp(axis.cell_positions[: axis.column.levels], np.arange(len(values)), worst_curve)
    return np.diff(at_knots)


def reversals(draft: Draft, feature: int, direction: int) -> Floats:
    """[knots − 1]: the most that a single score can move against `direction` from each knot to the next."""
    steps = np.zeros(draft.columns[feature].levels - 1)
    for term in draft.terms_with(feature):
        steps += worst_steps(draft.tables[term], feature, direction, output=0)
    return np.where(steps < -draft.tolerance, -steps, 0)
