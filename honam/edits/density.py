"""How many training rows lie at a new knot, which is estimated, since a model does not keep its rows."""

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.edits.grids import interpolation_matrix
from honam.kinds.compact.bands import is_jump
from honam.schema.columns import Column
from honam.schema.inputs import Schema

MIN_QUANTILE_KNOTS = 24  # unless they are rounded, a feature has fewer only if they are all its distinct values
ROUNDING = 1e-6  # of one row


def features_on_knots(schema: Schema, row_counts: Floats | None) -> set[int]:
    """The features whose rows all lie on knots, as the unweighted `row_counts` of [table rows] show.

    A weighted density cannot show it, since it differs from the counts wherever the rows lie.
    """
    if row_counts is None:
        return set()
    by_feature = enumerate(row_counts[schema.rows_of(feature)] for feature in range(len(schema.columns)))
    return {
        feature
        for feature, own in by_feature
        if (schema.columns[feature].has_round_knots or np.count_nonzero(own) >= MIN_QUANTILE_KNOTS)
        and not _is_fractional(own).any()
    }


def shares_between(column: Column, density: Floats, counts: Ints, *, is_on_knots: bool) -> Floats:
    """[knots − 1]: the share of the training rows that lies strictly between each knot and the next.

    Args:
        density: [the column's table rows]: the share of the training rows at each.
        counts: The same shape: how many lie nearest each.
        is_on_knots: Whether it is known that no row lies between two knots.
    """
    # A row beside a knot adds a fraction to its density, but all or nothing to its count.
    differs = np.abs(density * counts.sum() - counts) > ROUNDING
    return _amounts_between(column, density, differs & (not is_on_knots))


def refined_row_counts(old: Schema, new: Schema, row_counts: Floats) -> Floats:
    """[table rows]: the same for the rows that drift compares with, which knots also share in fractions."""
    parts = []
    for feature, (old_column, new_column) in enumerate(zip(old.columns, new.columns, strict=True)):
        own = row_counts[old.rows_of(feature)]
        if new_column.knots != old_column.knots:
            own = refined(old_column, new_column, own, _amounts_between(old_column, own, _is_fractional(own)))
        parts.append(own)
    return np.concatenate(parts)


def _is_fractional(row_counts: Floats) -> Bools:
    is_fractional: Bools = np.abs(row_counts - np.rint(row_counts)) > ROUNDING
    return is_fractional


def refined(old: Column, new: Column, amounts: Floats, amounts_between: Floats) -> Floats:
    """From the old column's table rows to the new one's, with the rows between two old knots spread evenly.

    A new knot takes its amount from the two old ones around it, in the proportion that it is interpolated between them.
    The mean of any curve over the old knots is then unchanged, so a centred term stays centred.
    """
    knots, new_knots = np.array(old.knots), np.array(new.knots)
    at_knots = amounts[: len(knots)]
    positions = np.interp(new_knots, knots, np.arange(len(knots)))
    segments = np.searchsorted(knots, new_knots[:-1], side="right") - 1
    between = amounts_between[segments] * np.diff(positions)
    is_old = np.isin(new_knots, knots)
    at_new = np.where(is_old, 0, np.append(between, 0) + np.append(0, between)) / 2
    at_new[is_old] = np.maximum(at_knots - at_new @ interpolation_matrix(positions, len(knots)), 0)
    return np.append(at_new, amounts[len(knots) :])


def _amounts_between(column: Column, amounts: Floats, has_rows_beside: Bools) -> Floats:
    """[knots − 1]: how much lies strictly between each knot and the next."""
    knots, amounts, has_rows_beside = np.array(column.knots), amounts[: column.levels], has_rows_beside[: column.levels]
    if np.count_nonzero(amounts) < MIN_QUANTILE_KNOTS and not column.has_round_knots:
        return np.zeros(len(knots) - 1)
    has_rows = has_rows_beside[:-1] & has_rows_beside[1:] & ~is_jump(knots)
    sides = np.append(has_rows, 0) + np.append(0, has_rows)
    per_side = amounts / np.maximum(sides, 1)
    # The lesser end, because the greater may be a spike of rows on the knot itself.
    return np.where(has_rows, 2 * np.minimum(per_side[:-1], per_side[1:]), 0)
