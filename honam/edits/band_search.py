"""Chooses band edges that change the score little, and are round numbers, and likewise groups of categories."""

from functools import reduce
from itertools import pairwise

import numpy as np

from honam.arrays import Floats, Ints
from honam.edits.draft import Draft
from honam.edits.grids import EMPTY_WEIGHT, cell_shares, interpolation_matrix
from honam.errors import LimitError, quoted
from honam.schema.precision import roundest

DIGIT_COST = 0.25  # what one more digit in an edge must save, as a share of a band's mean squared error
MAX_GROUPED = 2048
EDGE_COST = 1e-9  # of the terms' mean square, so that no edge is spent on rounding


def choose_edges(draft: Draft, feature: int, bands: int, min_share: float) -> list[float]:
    """At most `bands` − 1 edges, which minimise the squared change in the feature's terms plus a cost for digits."""
    knots = draft.knots(feature)
    if len(knots) == 1:
        return []
    edges, units = zip(*(roundest(low, high) for low, high in pairwise(knots.tolist())), strict=True)
    digits = max(units) - np.array(units)
    errors = _band_errors(draft, feature, np.arange(len(knots)), band_shares(draft, feature), min_share)
    least_error, _ = _best_cuts(errors, np.zeros(len(edges)), bands)
    costs = DIGIT_COST * least_error / bands * digits + EDGE_COST * errors[0, -1]
    return [edges[cut] for cut in _best_cuts(errors, costs, bands)[1]]


def choose_groups(draft: Draft, feature: int, count: int, min_share: float) -> list[Ints]:
    """The table rows of at most `count` groups. Each is a run in the categories' order, or their effects'."""
    column, density = draft.columns[feature], draft.densities[feature]
    if column.levels > MAX_GROUPED:
        message = (
            f"{quoted(column.name)} has {column.levels:,} categories, and grouping by a count takes {MAX_GROUPED:,}."
        )
        raise LimitError("limit_exceeded", message, feature=column.name)
    order = np.arange(column.levels)
    if not column.type.is_ordered:
        effects = draft.tables[feature,].values[: column.levels + column.has_gaps]  # a missing value is one more
        order = np.argsort(effects @ np.linalg.svd(effects, full_matrices=False)[2][0], kind="stable")
    passed = np.append(0, density[order].cumsum())
    errors = _band_errors(draft, feature, order, passed - passed[:, None], min_share)
    cuts = _best_cuts(errors, np.full(len(order) - 1, EDGE_COST * errors[0, -1]), count)[1]
    return np.split(order, [cut + 1 for cut in cuts])


def band_shares(draft: Draft, feature: int) -> Floats:
    """[knots + 1, knots + 1]: the share of the training rows from knot `i` to the one before `j`.

    Rows between those and the knots outside are left out, since an edge may fall anywhere among them.
    """
    passed = np.append(0, draft.densities[feature][: draft.columns[feature].levels].cumsum())
    doubtful = np.pad(draft.shares_between(feature), 1) / 2
    return np.asarray(passed - doubtful - (passed + doubtful)[:, None])


def _band_errors(draft: Draft, feature: int, order: Ints, shares: Floats, min_share: float) -> Floats:
    """[levels + 1, levels + 1]: the weighted squared error of a band from the `i`th in `order` until the `j`th.

    It is infinite where `shares`, of the same shape, is too small, unless the band holds them all.
    """
    products = _inner_products(draft, feature, len(order))[np.ix_(order, order)]
    weights = draft.densities[feature][order]
    mass, squares = (np.append(0, array.cumsum()) for array in (weights, weights * products.diagonal()))
    sums = np.pad((weights[:, None] * products * weights).cumsum(axis=0).cumsum(axis=1), (1, 0))
    squared_totals = sums.diagonal()[:, None] + sums.diagonal() - 2 * sums
    band_mass = mass - mass[:, None]
    errors = np.maximum(squares - squares[:, None] - squared_totals / np.maximum(band_mass, EMPTY_WEIGHT), 0)
    is_allowed = (band_mass > EMPTY_WEIGHT) & (shares >= min_share - 1e-12 if min_share else True)
    is_allowed[0, -1] = True
    return np.where(is_allowed, errors, np.inf)


def _inner_products(draft: Draft, feature: int, knots: int) -> Floats:
    """[knots, knots]: the mean over the other features of a term at one knot times at another, summed over terms."""
    products = np.zeros((knots, knots))
    for term in draft.terms_with(feature):
        table, place = draft.tables[term], term.index(feature)
        shares = [cell_shares(axis, draft.densities[own]) for own, axis in zip(term, table.axes, strict=True)]
        axis = table.axes[place]
        shares[place] = np.ones(axis.size)
        scaled = table.values * np.sqrt(reduce(np.multiply.outer, shares))[..., None]
        by_cell = np.moveaxis(scaled, place, 0).reshape(axis.size, -1)
        at_knots = interpolation_matrix(axis.cell_positions[:knots], axis.size)
        products += at_knots @ (by_cell @ by_cell.T) @ at_knots.T
    return products


def _best_cuts(errors: Floats, costs: Floats, bands: int) -> tuple[float, list[int]]:
    """The least total of errors and costs, by dynamic programming, and its cuts. Cut `i` follows knot `i`."""
    with_costs = errors + np.concatenate([[0], costs, [0]])
    # Staying at a boundary is free, which allows fewer bands.
    np.fill_diagonal(with_costs, 0)
    totals, previous = with_costs[0], []
    for _ in range(bands - 1):
        options = totals[:, None] + with_costs
        totals = options.min(axis=0)
        previous.append(options.argmin(axis=0))
    boundaries = [len(errors) - 1]
    for choices in reversed(previous):
        boundaries.append(int(choices[boundaries[-1]]))
    return float(totals[-1]), sorted({boundary - 1 for boundary in boundaries if 0 < boundary < len(errors) - 1})
