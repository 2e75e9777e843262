"""Finds the features that show an effect on rows that the teacher did not see."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from honam.arrays import Bools, Floats
from honam.fit.compact.sample import DistillationSample
from honam.kinds.dense.ensemble import Ensemble

CLEAR_Z_SCORE, HARMFUL_Z_SCORE = 2.5, -1.0
MAX_JOINT_GAIN, MIN_SIZE = 0.001, 1e-5  # as shares of the loss
DROPPED_SHARE = 0.25  # of the features over the limit, in one round


class _Effects(NamedTuple):
    """Each is [features]."""

    gains: Floats
    """The out-of-fold loss that taking the feature's attribution out of the score would add, as a share."""
    z_scores: Floats
    """Each gain over its standard error."""
    sizes: Floats
    """The gain to expect if the attribution were the truth."""


def select_features(
    sample: DistillationSample, teacher: Ensemble, *, limit: int | None, required: Collection[int], is_additive: bool
) -> list[int]:
    """The required features and those with an effect, at most `limit` and at least one, strongest first.

    Weak effects add up though none is clear alone, and on small data dropping them costs several percent of the loss.
    So the unclear features are dropped if they gain nothing together, and otherwise only where they do harm.

    Args:
        is_additive: Whether the model will have no interactions, so that under a limit only main effects count.
    """
    effects = _measure_effects(sample, teacher)
    # The square root is about the largest z-score that so many features of pure noise would reach.
    is_clear = effects.z_scores > max(CLEAR_Z_SCORE, np.sqrt(2 * np.log(len(effects.gains))))
    if _masked(sample, teacher, ~is_clear).teacher_loss <= (1 + MAX_JOINT_GAIN) * sample.teacher_loss:
        has_effect = is_clear
    else:
        has_effect = (effects.z_scores > HARMFUL_Z_SCORE) & (effects.sizes > MIN_SIZE)
    ranked = _strongest_first(effects, range(len(has_effect)), required)
    kept = [feature for feature in ranked if has_effect[feature] or feature in required] or ranked[:1]
    # Backward elimination. A feature's gain is measured again as others go, since its partners may be among them.
    while limit is not None and len(kept) > limit:
        remaining = _masked(sample, teacher, ~np.isin(np.arange(len(has_effect)), kept))
        effects = _measure_effects(remaining, teacher, main_effects_only=is_additive or limit == 1)
        dropped = ceil(DROPPED_SHARE * (len(kept) - limit))
        kept = _strongest_first(effects, kept, required)[:-dropped]
    return kept


def _strongest_first(effects: _Effects, features: Iterable[int], required: Collection[int]) -> list[int]:
    return sorted(features, key=lambda feature: (feature not in required, -effects.gains[feature]))


def _masked(sample: DistillationSample, teacher: Ensemble, is_masked: Bools) -> DistillationSample:
    """The sample with these features averaged out of the teacher."""
    if not is_masked.any():
        return sample
    positions = np.where(is_masked, teacher.schema.average_rows, sample.positions)
    return replace(sample, positions=positions, teacher_scores=sample.on_problem_scale(teacher.scores(positions)))


def _measure_effects(sample: DistillationSample, teacher: Ensemble, *, main_effects_only: bool = False) -> _Effects:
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
            outputs = np.full(len(rows), output)
            if main_effects_only:
                attributions = kernel.contributions(positions, outputs)[0] / problem.scale
            else:
                attributions = kernel.attributions(positions, outputs) / problem.scale
            second_order = curvatures[rows, output, None] * attributions**2 / 2
            gains += second_order - gradients[rows, output, None] * attributions
            sizes += second_order.sum(axis=0)
        sums += gains.sum(axis=0)
        squares += (gains**2).sum(axis=0)
    errors = np.sqrt(np.maximum(squares - sums**2 / len(sample.rows), 1e-300))
    total_loss = float(sample.losses(sample.teacher_scores).sum()) or 1.0
    return _Effects(gains=sums / total_loss, z_scores=sums / errors, sizes=sizes / total_loss)
