"""The share of the training rows at a new knot, which is estimated, since a model does not keep its rows."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.edits.grids import interpolation_matrix
from honam.kinds.compact.bands import is_jump

MIN_QUANTILE_KNOTS = 24  # training gives a feature fewer only if they are all its distinct values


def refined_density(knots: Floats, new_knots: Floats, shares: Floats, counts: Ints, total_rows: int) -> Floats:
    """[new knots]: the shares, if the rows between two old knots are spread evenly.

    A new knot takes its share from the two old ones around it, in the proportion that it is interpolated between them.
    The mean of any curve over the old knots is then unchanged, so a centred term stays centred.

    Args:
        knots: [knots]
        new_knots: [new knots], which include the old ones and have the same ends.
        shares: [knots], of all the training rows.
        counts: [knots], of the training rows nearest each.
        total_rows: All the training rows, including those with a missing value or a special code.
    """
    positions = np.interp(new_knots, knots, np.arange(len(knots)))
    segments = np.searchsorted(knots, new_knots[:-1], side="right") - 1
    between = _shares_between(knots, shares, counts, total_rows)[segments] * np.diff(positions)
    is_old = np.isin(new_knots, knots)
    refined: Floats = np.where(is_old, 0, np.append(between, 0) + np.append(0, between)) / 2
    refined[is_old] = np.maximum(shares - refined @ interpolation_matrix(positions, len(knots)), 0)
    return refined


def _shares_between(knots: Floats, shares: Floats, counts: Ints, total_rows: int) -> Floats:
    """[knots − 1]: the share of the rows that lie strictly between each knot and the next."""
    if np.count_nonzero(shares) < MIN_QUANTILE_KNOTS:
        return np.zeros(len(knots) - 1)
    # A row beside a knot adds a fraction to its share, but all or nothing to its count.
    has_rows_beside = np.abs(shares * total_rows - counts) > 1e-6
    has_rows = has_rows_beside[:-1] & has_rows_beside[1:] & ~is_jump(knots)
    sides = np.append(has_rows, 0) + np.append(0, has_rows)
    per_side = shares / np.maximum(sides, 1)
    # The lesser end, because the greater may be a spike of rows on the knot itself.
    return np.where(has_rows, 2 * np.minimum(per_side[:-1], per_side[1:]), 0)
