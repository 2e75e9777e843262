"""Suggests a loss that suits a skewed target better than the squared one."""

import numpy as np

from honam.arrays import Floats
from honam.errors import quoted

MIN_ROWS = 100  # with fewer, skewness is mostly chance
MIN_SKEWNESS = 2.0  # an exponential distribution's
MAX_MEAN_COUNT = 10  # whole numbers that are larger, zeros aside, are likelier amounts than counts


def loss_advice(outcomes: Floats, name: str) -> str | None:
    """A line for the log if `outcomes`, [rows], are never negative and have a long right tail. NaN is ignored."""
    outcomes = outcomes[~np.isnan(outcomes)]
    if len(outcomes) < MIN_ROWS or outcomes.min() < 0 or outcomes.min() == outcomes.max():
        return None
    scaled = outcomes / outcomes.max()  # so that cubes cannot overflow
    skewness = np.mean(((scaled - scaled.mean()) / scaled.std()) ** 3)
    if skewness < MIN_SKEWNESS:
        return None
    return (
        f"The target {quoted(name)} is never negative and has a long tail (skewness {skewness:.1f}). The squared loss "
        f"lets its largest values steer the fit, and can predict below 0. Try --loss {_log_link_loss(outcomes)}."
    )


def _log_link_loss(outcomes: Floats) -> str:
    positive = outcomes[outcomes > 0]
    if len(positive) == len(outcomes):
        return "gamma"
    are_counts = (positive == positive.round()).all() and positive.mean() <= MAX_MEAN_COUNT
    return "poisson" if are_counts else "tweedie"
