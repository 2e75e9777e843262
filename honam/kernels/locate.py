"""Knot search: from each value to its position in the model's table."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, over_rows

CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY = 1, 2, 3
ABSENT = np.inf  # an optional feature that was not sent; it gets the average row, with no flag
LARGEST_NUMBER = float(np.finfo(np.float64).max)
BLOCK = 128  # rows that go through each step together, and stay in cache until the next


class Grid(NamedTuple):
    points: Floats
    """[table rows]: the knot or special code of each row that has one."""
    layout: Ints
    """[features, 5]: first row, knots, special codes, the missing value's row from the first, and whether training
    had missing values."""


def locate(grid: Grid, values: Floats) -> tuple[Floats, Ints]:
    """From values as [slots, rows]: positions and flags, both [rows, features]."""
    shape = values.shape[1], len(grid.layout)
    positions, flags = np.empty(shape), np.zeros(shape, np.int8)
    over_rows(locate_rows, shape[0], grid.points, grid.layout, values, positions, flags)
    return positions, flags


@compiled
def locate_rows(
    first: int, stop: int, points: Floats, layout: Ints, values: Floats, positions: Floats, flags: Ints
) -> None:
    size = min(BLOCK, stop - first)
    located, lows = np.empty((len(layout), size)), np.empty(size, np.uint64)
    for start in range(first, stop, BLOCK):
        count = min(BLOCK, stop - start)
        locate_block(start, count, points, layout, values, lows, located, flags)
        copy_block(start, count, located, positions)


@compiled
def copy_block(start: int, count: int, block: Floats, rows: Floats) -> None:
    """From [columns, block] into [rows, columns], at the row `start`."""
    for row in range(count):
        for column in range(len(block)):
            rows[np.uint64(start + row), column] = block[column, row]


@compiled
def locate_block(
    start: int, count: int, points: Floats, layout: Ints, values: Floats, lows: Ints, located: Floats, flags: Ints
) -> None:
    """Fills `located`, [features, block], and the zeros of `flags`, [rows, features], for `count` rows from `start`.

    `lows` is [block], to work in. Indices are unsigned, which spares Numba a check for a negative one at every read.
    """
    first = np.uint64(start)
    for feature in range(len(layout)):
        first_row, knots, codes = layout[feature, 0], layout[feature, 1], layout[feature, 2]
        missing_row, had_missing = first_row + layout[feature, 3], layout[feature, 4]
        least, greatest = (points[first_row], points[first_row + knots - 1]) if knots else (0.0, LARGEST_NUMBER)

        # Every value is first placed as if it were in range, in loops that have no branch to mispredict.
        if knots > 1:
            lows[:count] = first_row
            span = knots - 1
            while span > 1:  # one step of a binary search for all the rows, so that their reads overlap
                half = np.uint64(span // 2)
                for row in range(np.uint64(count)):
                    lows[row] += half * np.uint64(points[lows[row] + half] <= values[feature, first + row])
                span -= span // 2
            for row in range(np.uint64(count)):
                below, above = points[lows[row]], points[lows[row] + np.uint64(1)]
                located[feature, row] = np.int64(lows[row]) + (values[feature, first + row] - below) / (above - below)
        else:
            for row in range(np.uint64(count)):
                located[feature, row] = first_row + (values[feature, first + row] - least)
        has_exceptions = False
        for row in range(np.uint64(count)):
            value = values[feature, first + row]
            has_exceptions |= not ((value >= least) & (value <= greatest))

        if has_exceptions:
            for row in range(np.uint64(count)):
                value = values[feature, first + row]
                if least <= value <= greatest:
                    continue
                if np.isnan(value):
                    position, flag = (missing_row, 0) if had_missing else (missing_row + 1, UNEXPECTED_MISSING)
                elif np.isinf(value):
                    position, flag = missing_row + 1, 0 if value == ABSENT else UNSEEN_CATEGORY
                else:
                    position, flag = first_row if value < least else first_row + knots - 1, CLAMPED
                    for code_row in range(first_row + knots, first_row + knots + codes):
                        flag = 0 if value == points[code_row] else flag
                located[feature, row] = position
                flags[first + row, feature] = flag
        for code_row in range(first_row + knots, first_row + knots + codes):
            code = points[code_row]
            for row in range(np.uint64(count)):
                located[feature, row] = code_row if values[feature, first + row] == code else located[feature, row]


def density_of(positions: Floats, weights: Floats, size: int) -> Floats:
    """[size]: the share of the rows at each table row. A row between two knots is shared between them."""
    density = np.zeros(size + 1)
    for column in positions.T:
        low = column.astype(np.int64)
        above = (column - low) * weights
        density += np.bincount(low, weights - above, size + 1) + np.bincount(low + 1, above, size + 1)
    return density[:-1] / float(weights.sum())
