"""Moves the baseline, so that the mean prediction is a known base rate."""

from scipy.optimize import brentq

from honam.arrays import Floats
from honam.errors import InputError
from honam.kinds.compact.function import CompactFunction
from honam.schema.links import NUMPY
from honam.schema.precision import number_text
from honam.schema.target import Target


def calibrated(function: CompactFunction, target: Target, mean: float, population: Floats | None) -> CompactFunction:
    """`population` is the `score_means` of the people whose predictions are to have this `mean`."""
    link = target.link
    if target.outputs > 1:
        raise InputError("invalid_edit", "A multiclass model has no one mean. Shift a class instead.")
    if (target.classes and not 0 < mean < 1) or (link.multiplies and mean <= 0):
        expected = "a probability above 0 and under 1, such as 0.04" if target.classes else "above 0"
        raise InputError("invalid_edit", f"The mean must be {expected}; got {number_text(mean)}.")
    if population is None:
        advice = "Give the edit rows to calibrate on, or register the model with held-out rows."
        raise InputError("invalid_edit", f"Calibrating has no scores to go by, as after another change. {advice}")
    scores, weights = population

    def excess(shift: float) -> float:
        return float(weights @ link.inverse(NUMPY, scores + shift) / weights.sum()) - mean

    # At one end every prediction is under the mean, and at the other every one is over it.
    low, high = link.score(mean) - scores.max(), link.score(mean) - scores.min()
    shift = brentq(excess, low, high, xtol=1e-14 * (high - low)) if excess(low) < 0 < excess(high) else low
    return function.shifted(shift)
