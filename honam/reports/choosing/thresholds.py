"""The thresholds at which a set of rows can be split, and the share that each approves."""

import math

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError
from honam.schema.target import Target

TIE_TOLERANCE = 1e-9


class Splits:
    """Every place between two distinct predictions, in ascending order of threshold.

    Args:
        target: Binary or a regression, with a favourable outcome.
        scores: [rows, 1]
        weights: [rows]

    Attributes:
        predictions: [rows]: what a threshold is compared with.
        order: [rows]: the rows, by ascending prediction.
        starts: [splits]: the place in `order` of the first row above each.
        approval_rates: [splits]
    """

    def __init__(self, target: Target, scores: Floats, weights: Floats) -> None:
        self.predictions = target.probabilities(scores)[:, 1] if target.classes else target.inverse_link(scores)
        self._is_high_favourable = target.direction > 0
        self.order: Ints = np.argsort(self.predictions)
        self._sorted = ascending = self.predictions[self.order]
        self.starts: Ints = 1 + np.flatnonzero(np.diff(ascending) > TIE_TOLERANCE * np.abs(ascending[1:]))
        below = np.cumsum(weights[self.order])[self.starts - 1] / weights.sum()
        self.approval_rates: Floats = 1 - below if self._is_high_favourable else below

    def __len__(self) -> int:
        return len(self.starts)

    def nearest(self, approval_rate: float) -> int:
        """The split that comes closest. Raises an `InputError` if there is none."""
        if not len(self):
            raise InputError("invalid_threshold", "Every row has the same prediction, so no threshold divides them.")
        return int(np.abs(self.approval_rates - approval_rate).argmin())

    def threshold(self, split: int) -> float:
        """A number of few digits, well inside the split's gap, so that it is also no one's own prediction."""
        low, high = self._sorted[self.starts[split] - 1], self._sorted[self.starts[split]]
        middle, gap = float(low + high) / 2, float(high - low)
        digits = -math.ceil(math.log10(gap)) - 2
        while abs(round(middle, digits) - middle) > 0.4 * gap:
            digits += 1
        return round(middle, digits)

    def approved(self, split: int) -> Bools:
        """[rows]"""
        return self.approved_at(self._sorted[self.starts[split]])

    def approved_at(self, threshold: float) -> Bools:
        """[rows]"""
        return np.asarray((self.predictions >= threshold) == self._is_high_favourable)


def require_approvals(target: Target, advice: str) -> None:
    """Refuse a model that has no threshold to move, or no favourable side of it. `advice` says how to name one."""
    if target.task == "multiclass":
        raise InputError("invalid_threshold", "A multiclass model predicts its likeliest class, and has no threshold.")
    if target.favourable is None:
        choices = " or ".join(map(repr, target.classes or ("high", "low")))
        raise InputError("invalid_favourable", f"The model does not say whether {choices} is favourable. {advice}")


def checked_rate(approval_rate: float) -> float:
    if not 0 < approval_rate < 1:
        raise InputError("invalid_option", f"A favourable rate lies between 0 and 1, such as 0.7; got {approval_rate}.")
    return float(approval_rate)
