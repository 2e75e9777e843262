"""Finds the features that show an effect on rows that the teacher did not see."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from honam.arrays import Bools, Floats
from honam.fit.default.sample import DistillationSample
from honam.kinds.dense.ensemble import Ensemble

CLEAR_Z_SCORE, HARMFUL_Z_SCORE = 2.5, -1.0
MAX_JOINT_GAIN, MIN_SIZE = 0.001, 1e-5  # as shares of the loss


class _Effects(NamedTuple):
    """Each is [features]."""

    gains: Floats
    """The out-of-fold loss that taking the feature's attribution out of the score would add, as a share."""
    z_scores: Floats
    """Each gain over its standard error."""
    sizes: Floats
    """The gain to expect if the attribution were the truth."""


def select_features(
    sample: DistillationSample, teacher: Ensemble, *, limit: int | None, required: Collection[int]
) -> list[int]:
    """The required features and those with an effect, at most `limit` and at least one, strongest first.

    Weak effects add up though none is clear alone, and on small data dropping them costs several percent of the loss.
    So the unclear features are dropped if they gain nothing together, and otherwise only where they do harm.
    """
    effects = _measure_effects(sample, teacher)
    # The square root is about the largest z-score that so many features of pure noise would reach.
    is_clear = effects.z_scores > max(CLEAR_Z_SCORE, np.sqrt(2 * np.log(len(effects.gains))))
    if _joint_gain(sample, teacher, ~is_clear) <= MAX_JOINT_GAIN:
        has_effect = is_clear
    else:
        has_effect = (effects.z_scores > HARMFUL_Z_SCORE) & (effects.sizes > MIN_SIZE)
    strongest_first = np.argsort(-effects.gains, kind="stable").tolist()
    ranked = [
        *sorted(required),
        *(feature for feature in strongest_first if has_effect[feature] and feature not in required),
    ]
    return ranked[:limit] or strongest_first[:1]


def _measure_effects(sample: DistillationSample, teacher: Ensemble) -> _Effects:
    """To second order, which takes one pass over the rows for all the features."""
    problem = sample.problem
    gradients, curvatures = sample.derivatives(sample.out_of_fold(sample.teacher_scores))
    weights = problem.weights[sample.rows, None]
    gradients, curvatures = weights * gradients, weights * curvatures
    sums, squares, sizes = np.zeros((3, sample.positions.shape[1]))
    for fold, kernel in enumerate(teacher.kernels):
        rows = np.flatnonzero(sample.fold_of == fold)
        positions = sample.positions[rows]
        gains = np.zeros(positions.shape)
        for output in range(problem.outputs):
            attributions = kernel.attributions(positions, np.full(len(rows), output)) / problem.scale
            second_order = curvatures[rows, output, None] * attributions**2 / 2
            gains += second_order - gradients[rows, output, None] * attributions
            sizes += second_order.sum(axis=0)
        sums += gains.sum(axis=0)
        squares += (gains**2).sum(axis=0)
    errors = np.sqrt(np.maximum(squares - sums**2 / len(sample.rows), 1e-300))
    total_loss = float(sample.losses(sample.teacher_scores).sum()) or 1.0
    return _Effects(gains=sums / total_loss, z_scores=sums / errors, sizes=sizes / total_loss)


def _joint_gain(sample: DistillationSample, teacher: Ensemble, is_masked: Bools) -> float:
    """How far masking these features together raises the out-of-fold loss, as a share."""
    if not is_masked.any():
        return 0.0
    positions = np.where(is_masked, teacher.schema.average_rows, sample.positions)
    masked_loss = sample.reported_loss(sample.losses(sample.on_problem_scale(teacher.scores(positions))))
    return masked_loss / sample.teacher_loss - 1 if sample.teacher_loss else 0.0
