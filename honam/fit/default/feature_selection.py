"""Finds the features that show an effect on rows that the teacher did not see."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.fit.default.sample import DistillationSample
from honam.kinds.dense.ensemble import Ensemble

MIN_Z_SCORE = 2.5
MAX_JOINT_GAIN = 0.0025


class FeatureEffects(NamedTuple):
    gains: Floats
    """[features]: how far each lowers the out-of-fold loss, as a share of it."""
    z_scores: Floats
    """[features]: each gain over its standard error."""


def measure_effects(sample: DistillationSample, teacher: Ensemble) -> FeatureEffects:
    """A feature's gain is the loss that taking its attribution out of the score would add, to second order."""
    problem = sample.problem
    gradients, curvatures = sample.derivatives(sample.out_of_fold(sample.teacher_scores))
    sums, squares = np.zeros((2, sample.positions.shape[1]))
    for fold, kernel in enumerate(teacher.kernels):
        rows = np.flatnonzero(sample.fold_of == fold)
        positions = sample.positions[rows]
        gains = np.zeros(positions.shape)
        for output in range(problem.outputs):
            attributions = kernel.attributions(positions, np.full(len(rows), output)) / problem.scale
            gains += attributions * (curvatures[rows, output, None] * attributions / 2 - gradients[rows, output, None])
        gains *= problem.weights[sample.rows[rows], None]
        sums += gains.sum(axis=0)
        squares += (gains**2).sum(axis=0)
    errors = np.sqrt(np.maximum(squares - sums**2 / len(sample.rows), 1e-300))
    return FeatureEffects(sums / (sample.losses(sample.teacher_scores).sum() or 1), sums / errors)


def select_features(effects: FeatureEffects, *, limit: int | None, required: Collection[int]) -> list[int]:
    """The required features and those with an effect, at most `limit` and at least one, in schema order.

    Many weak effects can add up though none is clear alone. So the unclear features are all dropped only if they gain
    nothing together, and otherwise just those that gain nothing alone.
    """
    # The largest of p z-scores of pure noise is about this.
    is_clear = effects.z_scores > max(MIN_Z_SCORE, np.sqrt(2 * np.log(len(effects.gains))))
    has_effect = is_clear if effects.gains[~is_clear].sum() <= MAX_JOINT_GAIN else effects.gains > 0
    strongest_first = np.argsort(-effects.gains, kind="stable").tolist()
    ranked = [*required, *(feature for feature in strongest_first if has_effect[feature] and feature not in required)]
    return sorted(ranked[:limit] or strongest_first[:1])
