"""Adds interactions one at a time, measures what each buys out of fold, and decides how many to keep."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.fit.compact.sample import DistillationSample
from honam.fit.compact.student import Student
from honam.kinds.terms import Term

TOLERANCE = 0.0025  # of the out-of-fold loss: what `auto` gives up to be short
MAX_AUTO_INTERACTIONS = 40
STEP_ITERATIONS = 5
MAX_ROUNDS, FIRST_ROUND_GAIN, LATER_ROUND_GAIN = 5, 0.02, 0.001
LOOKAHEAD = 2
PLATEAU_STEPS, PLATEAU_GAIN = 6, 0.0005
STANDARD_ERRORS = 3


class Step(NamedTuple):
    term: Term
    """The interaction that was added, or nothing for the main effects alone."""
    loss: float
    is_clear_gain: bool
    """Whether it lowered the loss by more than `TOLERANCE`, and by more than chance."""
    coefficients: Floats


class Path:
    """`steps[k]` is the student with k interactions."""

    def __init__(self, sample: DistillationSample, student: Student) -> None:
        self._sample, self.student = sample, student
        self.dense_loss = sample.teacher_loss
        self._converge(np.inf)
        self.steps = [Step((), self._loss, False, student.coefficients)]

    def add(self, term: Term) -> None:
        losses_before, loss_before = self._losses, self._loss
        self.student = self.student.with_terms([term])
        self._converge(loss_before)
        gains = losses_before - self._losses
        is_significant = gains.mean() > STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
        is_clear_gain = bool(is_significant) and self._loss < (1 - TOLERANCE) * loss_before
        self.steps.append(Step(term, self._loss, is_clear_gain, self.student.coefficients))

    def _converge(self, previous_loss: float) -> None:
        """A round that gains much leaves more to gain, which must not be credited to the next term."""
        for round_number in range(MAX_ROUNDS):
            self.student.solve(STEP_ITERATIONS)
            self.student.reweight()
            self.scores = self.student.scores()
            self._losses = self._sample.losses(self.scores)
            self._loss = self._sample.reported_loss(self._losses)
            if self._loss >= (1 - (LATER_ROUND_GAIN if round_number else FIRST_ROUND_GAIN)) * previous_loss:
                break
            previous_loss = self._loss

    def has_levelled_off(self) -> bool:
        if len(self.steps) <= PLATEAU_STEPS:
            return False
        best_before = min(step.loss for step in self.steps[:-PLATEAU_STEPS])
        return min(step.loss for step in self.steps[-PLATEAU_STEPS:]) > (1 - PLATEAU_GAIN) * best_before

    def has_passed_enough(self) -> bool:
        """Whether the dense model's loss has been matched, and the next few terms added nothing clear."""
        is_matched = self._first_within_tolerance(self.dense_loss) is not None
        return is_matched and len(self.steps) > self.enough() + LOOKAHEAD

    def enough(self) -> int:
        """The fewest interactions within `TOLERANCE` of the dense model, or failing that of the path's best.

        A term with a clear gain is kept even so, since the dense model's false interactions cost it some loss.
        """
        count = self._first_within_tolerance(self.dense_loss)
        if count is None:
            count = self._first_within_tolerance(self.steps[self.best()].loss)
        clear_gains = [index for index, step in enumerate(self.steps) if step.is_clear_gain]
        return max([count or 0, *clear_gains])

    def best(self) -> int:
        """The number of interactions with the lowest loss."""
        return int(np.argmin([step.loss for step in self.steps]))

    def _first_within_tolerance(self, loss: float) -> int | None:
        return next((count for count, step in enumerate(self.steps) if step.loss <= (1 + TOLERANCE) * loss), None)
