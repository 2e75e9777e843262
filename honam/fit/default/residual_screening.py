"""A second look at dropped features. Among hundreds, the dense model misses one that acts only through another."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import chi2

from honam.arrays import Floats, Ints
from honam.fit.compact.sample import DistillationSample

BINS = 4
MAX_PARTNERS = 20
FALSE_ALARM_RATE = 0.01  # over all the pairs that are tested


def find_interacting_features(sample: DistillationSample, partners: Sequence[int], dropped: Sequence[int]) -> list[int]:
    """The dropped features that explain the out-of-fold residuals within the quartiles of one of the first partners."""
    partners, outputs = partners[:MAX_PARTNERS], sample.problem.outputs
    gradients, _ = sample.derivatives(sample.out_of_fold(sample.teacher_scores))
    residuals = gradients * sample.problem.weights[sample.rows, None]
    threshold = chi2.isf(FALSE_ALARM_RATE / (len(partners) * len(dropped)), BINS * (BINS - 1) * outputs)
    bins = {feature: _quartiles(sample.positions[:, feature]) for feature in (*partners, *dropped)}
    found = set()
    for partner in partners:
        centred = [_less_bin_means(residual, bins[partner]) for residual in residuals.T]
        for feature in dropped:
            cells = bins[partner] * BINS + bins[feature]
            if sum(_score_statistic(residual, cells) for residual in centred) > threshold:
                found.add(feature)
    return sorted(found)


def _quartiles(positions: Floats) -> Ints:
    return np.searchsorted(np.quantile(positions, np.arange(1, BINS) / BINS), positions)


def _less_bin_means(values: Floats, bins: Ints) -> Floats:
    return values - (np.bincount(bins, values) / np.maximum(np.bincount(bins), 1))[bins]


def _score_statistic(residuals: Floats, cells: Ints) -> float:
    """Chi-squared where every cell's mean residual is zero. Each cell uses its own variance."""
    return float((np.bincount(cells, residuals) ** 2 / (np.bincount(cells, residuals**2) + 1e-300)).sum())
