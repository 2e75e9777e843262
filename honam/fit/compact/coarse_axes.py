"""The cheapest cells for one axis of a table, where each cell has a price: a few knots, or groups of categories.

Along the axis, a table is `values` and `weights`, both [cells, slices]. A slice is one choice of the other axes' cells
and of the output. An error is a weighted sum of squares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.fit.round_knots import least_rows
from honam.kernels.compiler import compiled
from honam.kinds.compact.tables import TableAxis

DIGIT_PRICE = 0.3  # of a knot's, for each digit that it has over the roundest
MAX_RUNS = 256  # more categories than this are first joined to those of the nearest effect


@dataclass(frozen=True, eq=False)
class CoarseAxis(TableAxis):
    """An axis while it is fitted, whose cells can hold several of a finer one's.

    Its `levels` are the kept knots, past which it is flat, or the first category of each group. A code or a missing
    value with no effect of its own lies on the last cell, which is the average.
    """

    fine: TableAxis
    of_fine: Floats
    """[the finer axis's cells]: each one's cell, plus the fraction of the way to the next."""

    @property
    def size(self) -> int:
        return int(self.of_fine[-1]) + 1

    @cached_property
    def cell_positions(self) -> Floats:
        return np.interp(self.fine.cell_positions, np.arange(self.fine.size), self.of_fine)

    @cached_property
    def rows(self) -> Ints:
        others = [np.argmax(self.cell_positions == cell) for cell in range(len(self.levels), self.size - 1)]
        return np.array([*self.levels, *others, self.column.size - 1], np.int64)

    @property
    def stored(self) -> TableAxis:
        """A file keeps a curve's two ends, and gives each category of a group the same value."""
        if not self.column.is_continuous:
            return self.fine
        bends = self.levels if len(self.levels) > 1 else self.levels[:0]
        return TableAxis(self.column, np.union1d(bends, [0, self.column.levels - 1]))


def cheapest_axis(
    fine: TableAxis, values: Floats, weights: Floats, people: Floats, price: float, required: Ints
) -> tuple[CoarseAxis, float]:
    """The axis with the least error plus `price` for each cell, and that error.

    Args:
        people: [cells], how many lie at each.
        required: Of an ordered feature, the cells that must be knots, start groups, or stay codes of their own.
    """
    quotas = people / (least_rows(people.sum()) - 1e-6)  # a cell needs a whole one
    if not fine.column.type.is_ordered:
        return _grouped_freely(fine, values, weights, quotas, price)
    count = len(fine.levels)
    if fine.column.is_continuous:
        knots = np.array(fine.column.knots)[fine.levels]
        digits = fine.column.knot_digits[fine.levels]
        places = (knots - knots[0]) / (knots[-1] - knots[0] or 1.0)
        errors = _line_errors(places, values[:count], weights[:count])
        # A last stretch with only a few rows would give their outcomes away.
        errors[1, 2:-1][quotas[: count - 1].cumsum() < 1] = np.inf
        errors[1:count, count][quotas[1:count][::-1].cumsum()[::-1] < 1] = np.inf
        nodes, error = _cheapest_path(errors, price * (1 + DIGIT_PRICE * (digits - digits.min())))
        kept = np.union1d(nodes - 1, required[required < count])
        of_levels = np.interp(knots, knots[kept], np.arange(len(kept)))
    else:
        starts, error = _cheapest_groups(values[:count], weights[:count], quotas[:count], price)
        kept = np.union1d(starts, required)
        of_levels = np.searchsorted(kept, np.arange(count), "right") - 1.0
    effects = (weights[count:] * values[count:] ** 2).sum(axis=1)
    is_own: Bools = ((effects > price) | np.isin(np.arange(count, fine.size), required)) & (quotas[count:] >= 1)
    of_others = len(kept) + np.where(is_own, is_own.cumsum() - 1, is_own.sum())
    axis = CoarseAxis(fine.column, fine.levels[kept], fine, np.append(of_levels, of_others))
    return axis, error + float(effects[~is_own].sum())


def _grouped_freely(
    fine: TableAxis, values: Floats, weights: Floats, quotas: Floats, price: float
) -> tuple[CoarseAxis, float]:
    """Categories and the missing value are put in order by their first principal component, and then cut into runs."""
    seen = np.flatnonzero(quotas > 0)
    scaled = values[seen] * np.sqrt(weights.sum(axis=0))
    component = np.linalg.svd(scaled * np.sqrt(quotas[seen, None]), full_matrices=False)[2][0]
    order = seen[np.argsort(scaled @ component, kind="stable")]
    runs = np.unique(np.linspace(0, len(order), MAX_RUNS, endpoint=False).astype(np.int64))
    run_weights, run_sums, run_quotas = (
        np.add.reduceat(each[order], runs) for each in (weights, weights * values, quotas)
    )
    starts, error = _cheapest_groups(run_sums / run_weights, run_weights, run_quotas, price)
    of_fine = np.full(fine.size, float(len(starts)))
    of_fine[order] = np.searchsorted(runs[starts], np.arange(len(order)), "right") - 1
    return CoarseAxis(fine.column, fine.rows[order[runs[starts]]], fine, of_fine), error


def _cheapest_groups(values: Floats, weights: Floats, quotas: Floats, price: float) -> tuple[Ints, float]:
    """The first cell of each run, and their error."""
    errors, passed = _group_errors(values, weights), np.append(0, quotas.cumsum())
    is_too_small = passed - passed[:, None] < min(1, passed[-1])
    cuts, error = _cheapest_path(np.where(is_too_small, np.inf, errors), np.full(len(values) - 1, price))
    return np.append(0, cuts), error


def _group_errors(values: Floats, weights: Floats) -> Floats:
    """[cells + 1, cells + 1]: of giving the cells from `i` until `j` their mean."""
    mass, sums, squares = (np.pad((weights * values**power).cumsum(axis=0), ((1, 0), (0, 0))) for power in range(3))
    explained = (sums - sums[:, None]) ** 2 / np.maximum(mass - mass[:, None], 1e-12)
    return np.asarray(np.maximum((squares - squares[:, None] - explained).sum(axis=2), 0))


@compiled
def _line_errors(places: Floats, values: Floats, weights: Floats) -> Floats:
    """[knots + 2, knots + 2]: of a straight line between two knots, which count from 1.

    The first row and the last column are of a curve that is flat before a knot, or after it.
    """
    knots, slices = values.shape
    errors = np.zeros((knots + 2, knots + 2))
    errors[0, -1] = np.inf
    for first in range(knots):
        for own in range(slices):
            runs, products, rises = 0.0, 0.0, 0.0
            for last in range(first + 1, knots):
                run, rise = places[last] - places[first], values[last, own] - values[first, own]
                slope = rise / run if run > 1e-100 else 0.0
                errors[first + 1, last + 1] += rises - 2 * slope * products + slope * slope * runs
                errors[0, last + 1] += weights[first, own] * rise * rise
                runs += weights[last, own] * run * run
                products += weights[last, own] * run * rise
                rises += weights[last, own] * rise * rise
            errors[first + 1, -1] += rises
    return errors


@compiled
def _cheapest_path(errors: Floats, prices: Floats) -> tuple[Ints, float]:
    """The nodes between the first and the last that give the least errors plus prices, and those errors."""
    count = len(errors)
    totals, previous = np.full(count, np.inf), np.zeros(count, np.int64)
    totals[0] = 0.0
    for last in range(1, count):
        for first in range(last):
            if totals[first] + errors[first, last] < totals[last]:
                totals[last], previous[last] = totals[first] + errors[first, last], first
        if last < count - 1:
            totals[last] += prices[last - 1]
    is_visited, node, error = np.zeros(count, np.bool_), count - 1, 0.0
    while node:
        error += errors[previous[node], node]
        node = previous[node]
        is_visited[node] = node > 0
    return np.flatnonzero(is_visited), error
