"""Chooses band edges that change the score little, and are round numbers."""

import math
from decimal import Decimal
from functools import reduce
from itertools import count, pairwise

import numpy as np

from honam.arrays import Floats
from honam.edits.draft import Draft
from honam.edits.grids import EMPTY_WEIGHT, cell_shares, interpolation_matrix

DIGIT_COST = 0.25  # what one more digit in an edge must save, as a share of a band's mean squared error
EDGE_COST = 1e-9  # of the terms' mean square, so that no edge is spent on rounding


def choose_edges(draft: Draft, feature: int, bands: int) -> list[float]:
    """At most `bands` − 1 edges, which minimise the squared change in the feature's terms plus a cost for digits."""
    knots = draft.knots(feature)
    if len(knots) == 1:
        return []
    edges, units = zip(*(roundest(low, high) for low, high in pairwise(knots.tolist())), strict=True)
    digits = max(units) - np.array(units)
    errors = _band_errors(draft, feature)
    least_error, _ = _best_cuts(errors, np.zeros(len(edges)), bands)
    costs = DIGIT_COST * least_error / bands * digits + EDGE_COST * errors[0, -1]
    return [edges[cut] for cut in _best_cuts(errors, costs, bands)[1]]


def roundest(low: float, high: float) -> tuple[float, float]:
    """The roundest number over `low` and up to `high`, and the logarithm of the unit that it is a multiple of.

    The units are the powers of ten and their halves.
    """
    top = Decimal(repr(high))
    first_exponent = Decimal(repr(max(abs(low), abs(high)))).adjusted() + 1
    if low < 0 <= high:
        return 0.0, max(first_exponent, 1)
    units = (Decimal(factor).scaleb(exponent) for exponent in count(first_exponent, -1) for factor in ("1", "0.5"))
    multiples = ((float(math.floor(top / unit) * unit), float(unit.log10())) for unit in units)
    return next(pair for pair in multiples if pair[0] > low)


def _band_errors(draft: Draft, feature: int) -> Floats:
    """[knots + 1, knots + 1]: the weighted squared error of a band from knot `i` until knot `j`, or else infinity."""
    products = _inner_products(draft, feature)
    weights = draft.densities[feature][: len(products)]
    mass, squares = (np.append(0, array.cumsum()) for array in (weights, weights * products.diagonal()))
    sums = np.pad((weights[:, None] * products * weights).cumsum(axis=0).cumsum(axis=1), (1, 0))
    squared_totals = sums.diagonal()[:, None] + sums.diagonal() - 2 * sums
    band_mass = mass - mass[:, None]
    errors = np.maximum(squares - squares[:, None] - squared_totals / np.maximum(band_mass, EMPTY_WEIGHT), 0)
    return np.where(band_mass > EMPTY_WEIGHT, errors, np.inf)


def _inner_products(draft: Draft, feature: int) -> Floats:
    """[knots, knots]: the mean over the other features of a term at one knot times at another, summed over terms."""
    knots = draft.columns[feature].levels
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
