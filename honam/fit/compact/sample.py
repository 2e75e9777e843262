"""The rows that a compact model is distilled on, with each of the teacher's estimators' scores for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.problem import Problem
from honam.kinds.dense.ensemble import Ensemble

MAX_ROWS = 40_000  # the teacher's scores have no label noise, so more rows add little
MIN_RELATIVE_CURVATURE = 0.02  # rows that the teacher is sure of must still hold the tables in place
MAX_NEWTON_STEP = 2.0  # for one row, on the scale of the link


@dataclass(frozen=True)
class DistillationSample:
    """Estimator k of the teacher never saw fold k, and nor will estimator k of the compact model.

    Both models therefore have an out-of-fold loss on the same rows. Scores are on the problem's scale, without offsets.
    """

    problem: Problem
    rows: Ints
    """[rows]: indices into the problem's."""
    positions: Floats
    """[rows, features]"""
    fold_of: Ints
    """[rows]"""
    teacher_scores: Floats
    """[rows, estimators, outputs]"""

    @classmethod
    def draw(cls, problem: Problem, teacher: Ensemble, fold_of: Ints, seed: int) -> "DistillationSample":
        """`fold_of` is [the problem's rows]."""
        rows = np.sort(np.random.default_rng(seed).permutation(problem.rows)[:MAX_ROWS])
        positions = problem.positions[rows]
        return cls(problem, rows, positions, fold_of[rows], _on_problem_scale(problem, teacher.scores(positions)))

    def on_problem_scale(self, estimator_scores: Floats) -> Floats:
        """From a function's `estimator_scores` for these rows, to [rows, estimators, outputs]."""
        return _on_problem_scale(self.problem, estimator_scores)

    @cached_property
    def weights(self) -> Floats:
        """[rows, outputs]: the loss's curvature, so that squared distance from the teacher stands for added loss."""
        return (self._teacher_curvatures / self._mean_curvature + MIN_RELATIVE_CURVATURE) * self._row_weights

    def working_response(self, scores: Floats) -> tuple[Floats, Floats]:
        """The weights and targets of a Newton step from `scores`. All three are [rows, estimators, outputs].

        Repeated, it minimises the loss against the teacher's predictions. Least squares on its scores does that only
        while the student is close, which one with too few terms or a binding constraint is not.
        """
        gradients, curvatures = self.problem.loss.derivatives(
            scores + self._offsets[:, None], self._teacher_predictions
        )
        # Halfway to the teacher's curvature is a safer step. Classes are coupled, which can double a diagonal one.
        curvatures = (curvatures + self._teacher_curvatures[:, None]) * (1.0 if self.problem.outputs > 1 else 0.5)
        weights = curvatures / self._mean_curvature + MIN_RELATIVE_CURVATURE
        gradients = gradients / self._mean_curvature + MIN_RELATIVE_CURVATURE * (scores - self.teacher_scores)
        # A confidently wrong row has a gradient and next to no curvature, and its full step would diverge.
        weights = np.maximum(weights, np.abs(gradients) / MAX_NEWTON_STEP)
        return weights * self._row_weights[:, None], scores - gradients / weights

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """The loss's gradient and curvature against the true outcomes, at scores. All are [rows, outputs]."""
        problem = self.problem
        observed = problem.outcomes[self.rows, None]
        if problem.outputs > 1:
            observed = (observed == np.arange(problem.outputs)).astype(np.float64)
        return problem.loss.derivatives(scores + self._offsets, observed)

    def pulls(self, scores: Floats) -> Floats:
        """[rows, outputs]: how hard each true outcome pulls on its score, in the units of `weights`."""
        return -self.derivatives(scores)[0] * self._row_weights / self._mean_curvature

    def as_squared_error(self, losses: Floats) -> float:
        """The sum of some rows' losses, in the units of a sum of squares under `weights`."""
        return 2 * float(losses.sum()) / self._mean_curvature

    @cached_property
    def _offsets(self) -> Floats:
        return self.problem.offsets[self.rows, None]

    @cached_property
    def _row_weights(self) -> Floats:
        return self.problem.weights[self.rows, None]

    @cached_property
    def _teacher_predictions(self) -> Floats:
        return self.problem.loss.expected(self.teacher_scores + self._offsets[:, None])

    @cached_property
    def _teacher_curvatures(self) -> Floats:
        return self.derivatives(self.teacher_scores.mean(axis=1))[1]

    @cached_property
    def _mean_curvature(self) -> float:
        return float((self._teacher_curvatures * self._row_weights).mean()) + 1e-12

    def out_of_fold(self, scores: Floats) -> Floats:
        """[rows, estimators, outputs] to [rows, outputs], each row from the estimator that did not see it."""
        return scores[np.arange(len(scores)), self.fold_of]

    def losses(self, scores: Floats) -> Floats:
        """[rows]: the weighted out-of-fold losses of scores as [rows, estimators, outputs]."""
        return self.problem.losses(self.out_of_fold(scores), self.rows)

    @cached_property
    def teacher_loss(self) -> float:
        return self.reported_loss(self.losses(self.teacher_scores))

    def reported_loss(self, losses: Floats) -> float:
        """Per-row training losses as one figure, of the kind that the loss's `title` names, in the target's units."""
        problem = self.problem
        mean = max(0.0, float(losses.sum() / problem.weights[self.rows].sum()))
        return problem.loss.reported(mean, problem.outcome_scale)


def _on_problem_scale(problem: Problem, estimator_scores: Floats) -> Floats:
    return np.ascontiguousarray((estimator_scores.transpose(1, 0, 2) - problem.shift) / problem.scale)
