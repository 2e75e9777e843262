"""Keeps reports from showing one person's values: a figure must average over several people."""

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.schema.columns import MIN_DISCLOSED_PEOPLE

MAX_WEIGHT_SHARE = 0.5  # past this, a weighted mean is mostly one person's value


class People:
    """Whose each row is.

    Args:
        weights: [rows].
        codes: [rows], shared by one person's rows. With None, each row is a person.
    """

    def __init__(self, weights: Floats, codes: Ints | None = None) -> None:
        self._weights = weights
        self._codes = np.arange(len(weights)) if codes is None else np.unique(codes, return_inverse=True)[1]

    def can_disclose(self, rows: Bools) -> bool:
        """Whether a weighted mean over the rows in a mask hides each person's own value."""
        totals = np.bincount(self._codes[rows], self._weights[rows])
        if np.count_nonzero(totals) < MIN_DISCLOSED_PEOPLE:
            return False
        return bool(totals.max() <= MAX_WEIGHT_SHARE * totals.sum())

    def among(self, rows: Bools) -> Ints:
        """The codes of those who have any weight in the rows of a mask."""
        return np.unique(self._codes[rows & (self._weights > 0)])

    def rows_of(self, codes: Ints) -> Bools:
        """[rows]: true for these people's."""
        return np.isin(self._codes, codes)
