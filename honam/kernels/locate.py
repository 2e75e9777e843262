"""Knot search: from each value to its position in the model's table."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined, over_rows

CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY = 1, 2, 3
ABSENT = np.inf  # an optional feature that was not sent; it gets the average row, with no flag
BLOCK = 256  # rows whose positions stay in cache while each feature's knots pass over them


class Grid(NamedTuple):
    points: Floats
    """[table rows]: the knot or special code of each row that has one."""
    layout: Ints
    """[features, 5]: first row, knots, special codes, the missing value's row from the first, and whether training
    had missing values."""


def locate(grid: Grid, values: Floats) -> tuple[Floats, Ints, int]:
    """From values as [inputs, rows]: positions and flags, both [rows, features], and the number of flags raised."""
    shape = values.shape[1], len(grid.layout)
    positions, flags = np.empty(shape), np.zeros(shape, np.int8)
    return positions, flags, sum(over_rows(locate_rows, shape[0], grid.points, grid.layout, values, positions, flags))


@compiled
def locate_rows(
    first: int, stop: int, points: Floats, layout: Ints, values: Floats, positions: Floats, flags: Ints
) -> int:
    flagged = 0
    for block in range(first, stop, BLOCK):
        for feature in range(len(layout)):
            start, knots, codes, missing_row, had_missing = layout[feature]
            for row in range(block, min(block + BLOCK, stop)):
                value, flag = values[feature, row], 0
                if np.isnan(value):
                    position, flag = (
                        (start + missing_row, 0) if had_missing else (start + missing_row + 1, UNEXPECTED_MISSING)
                    )
                elif value == -np.inf:
                    position, flag = start + missing_row + 1, UNSEEN_CATEGORY
                elif value == ABSENT:
                    position = start + missing_row + 1
                elif knots == 0:
                    position = start + value
                else:
                    position, flag = _search_knots(points, start, knots, codes, value)
                positions[row, feature] = position
                if flag:
                    flags[row, feature] = flag
                    flagged += 1
    return flagged


@inlined
def _search_knots(points: Floats, start: int, knots: int, codes: int, value: float) -> tuple[float, int]:
    last = start + knots - 1
    for row in range(last + 1, last + 1 + codes):
        if points[row] == value:
            return float(row), 0
    if value >= points[last]:
        return float(last), CLAMPED if value > points[last] else 0
    if value < points[start]:
        return float(start), CLAMPED
    low, span = start, knots - 1
    while span > 1:
        half = span // 2
        low += half * (points[np.uint64(low + half)] <= value)
        span -= half
    return low + (value - points[low]) / (points[low + 1] - points[low]), 0


def density_of(positions: Floats, weights: Floats, size: int) -> Floats:
    """[size]: the share of the rows at each table row. A row between two knots is shared between them."""
    density = np.zeros(size + 1)
    for column in positions.T:
        low = column.astype(np.int64)
        above = (column - low) * weights
        density += np.bincount(low, weights - above, size + 1) + np.bincount(low + 1, above, size + 1)
    return density[:-1] / float(weights.sum())
