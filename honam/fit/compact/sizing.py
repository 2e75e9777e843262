"""Finds the fewest numbers that a compact model needs.

Each number has a price, in loss. At a given price, every table takes the cells that are worth it, and all are fitted
again to the full model's scores. The price falls until the out-of-fold loss is near the full model's.
"""

from collections.abc import Collection, Sequence
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.fit.compact.coarse_axes import CoarseAxis, cheapest_axis
from honam.fit.compact.design import TermDesign, count_people, design_on
from honam.fit.compact.path import TOLERANCE
from honam.fit.compact.student import Student
from honam.fit.deadline import Deadline
from honam.kinds.compact.tables import Table
from honam.kinds.terms import Term

HIGHEST_PRICE, LOWEST_PRICE, HURRIED_PRICE = 2e-3, 1e-9, 2e-5  # as shares of the loss
PRICE_STEP, PATIENCE, MIN_GAIN = 2.5, 2, 0.0005
# That a term has an effect is likelier to be true than any one bend in it, so a bend or a further group costs more. In
# a curve, which is what people read, it must also stand out from the noise, until the price is very low.
DETAIL_PRICE, MAX_DETAIL_PRICE, CURVE_CHI_SQUARE = 3.0, 300.0, 4.0
FEW_ROWS = 5000
MAX_DISTANCE = 0.01  # from the full model's scores, as a share of the loss. About half of it is lost on new rows.
SWEEPS, BISECTIONS, MAX_FORCED_TRIES = 2, 24, 20
TINY_WEIGHT = 1e-9  # of a row's, so that a mean over cells with no rows exists
NO_CELLS = np.empty(0, np.int64)

Cells = dict[Term, list[CoarseAxis]]


class Sized(NamedTuple):
    student: Student
    size: int
    loss: float
    distance: float
    """The loss that it would add if the full model were the truth, as a share of that model's."""


class Sizing:
    """Smaller versions of a fitted student.

    Args:
        forced: Terms that are kept whatever they gain.
        monotone: Features whose curve must have every knot that their interactions have, to make up for their steps.
    """

    def __init__(self, full: Student, forced: Collection[Term], monotone: Collection[int]) -> None:
        self._full, self._monotone = full, monotone
        self._empty = full.as_teacher()
        tables = full.split(full.cells(full.coefficients).astype(np.float64))[1]
        sample, scores = full.sample, full.scores()
        noise = float((sample.pulls(sample.out_of_fold(scores)) ** 2).sum() / sample.weights.sum())
        self._tables = [_FineTable(full, *pair, noise) for pair in zip(full.designs, tables, strict=True)]
        self._forced = {*forced} or {max(self._tables, key=lambda table: table.effect).design.term}
        self.full_loss = full.out_of_fold_loss(full.cells(full.coefficients))
        # Where the rows are fitted exactly, prices go by the size of the effects.
        effects = sum(table.effect for table in self._tables)
        self._total_loss = max(sample.as_squared_error(sample.losses(scores)), 1e-6 * effects, 1e-30)
        self._noisy_price = CURVE_CHI_SQUARE * noise / MAX_DETAIL_PRICE / self._total_loss
        """Below this, curves get bends that do not stand out from the noise."""
        self.tried: dict[int, Sized] = {}

    def enough(self, deadline: Deadline) -> Sized:
        """The smallest whose loss is within `TOLERANCE` of the full model's, and is about the lowest.

        Where none is that near, as on rows with no noise, it is the one with the lowest loss.

        The cells are chosen on all the rows, which flatters a small model's out-of-fold loss. Most of that passes
        by the size at which the loss stops falling. On few rows it does not, so the scores must be near too.
        """
        price, idle_steps = HIGHEST_PRICE, 0
        chosen = self._fitted(price)
        while price > LOWEST_PRICE and (idle_steps < PATIENCE or not self._is_near_full(chosen)):
            if deadline.has_passed:
                return self._fitted(min(price, HURRIED_PRICE))
            price, tried = price / PRICE_STEP, len(self.tried)
            larger = self._fitted(price)
            idle_steps += len(self.tried) - tried  # a price that adds no number is no step
            gains = larger.loss < (1 - MIN_GAIN) * chosen.loss
            if self._is_near_full(chosen):
                is_better = gains and price >= self._noisy_price
            else:
                is_better = gains or self._is_near_full(larger)
            if is_better:
                chosen, idle_steps = larger, 0
        return chosen

    def within(self, max_size: int) -> Sized:
        """The largest that has no more numbers than this."""
        low, high = LOWEST_PRICE, 1 / LOWEST_PRICE
        if (least := self._size(self._cells(high))) > max_size:
            message = f"A max_size of {max_size} is too small: the terms that must be kept need {least} numbers."
            raise InputError("invalid_option", message)
        for _ in range(BISECTIONS):
            middle = sqrt(low * high)
            low, high = (low, middle) if self._size(self._cells(middle)) <= max_size else (middle, high)
        return self._fitted(high)

    def _is_near_full(self, sized: Sized) -> bool:
        # A constrained model's finest detail works against its constraints, and is not worth coming near to.
        must_be_near = self._full.sample.problem.rows <= FEW_ROWS and not self._monotone
        scores_are_near = sized.distance <= MAX_DISTANCE or not must_be_near
        return scores_are_near and sized.loss <= (1 + TOLERANCE) * self.full_loss

    def _size(self, cells: Cells) -> int:
        return sum(map(_count, cells.values())) * self._full.sample.problem.outputs

    def _cells(self, price: float) -> Cells:
        cells: Cells = {}
        for table in reversed(self._tables):  # interactions first
            term, required = table.design.term, table.code_cells
            # A feature that interacts keeps a curve, which is where a reader looks first.
            own_axes = [axes[other.index(term[0])] for other, axes in cells.items() if term[0] in other]
            is_forced = term in self._forced or (len(term) == 1 and bool(own_axes))
            if len(term) == 1 and term[0] in self._monotone:
                required = np.concatenate([required, *(axis.levels for axis in own_axes)])
            if axes := table.cheapest(price * self._total_loss, required, is_forced=is_forced):
                cells[term] = axes
        return cells

    def _fitted(self, price: float) -> Sized:
        cells, sample = self._cells(price), self._full.sample
        if (size := self._size(cells)) not in self.tried:
            kept = [(table, cells[table.design.term]) for table in self._tables if table.design.term in cells]
            student = self._empty.with_tables(
                [design_on(sample.problem, table.design.term, tuple(axes), sample.positions) for table, axes in kept],
                [table.estimators_on(axes) for table, axes in kept],
            )
            student.converge()
            loss = student.out_of_fold_loss(student.cells(student.coefficients))
            gaps = (student.scores() - student.sample.teacher_scores).mean(axis=1)
            self.tried[size] = Sized(student, size, loss, float((sample.weights * gaps**2).sum()) / self._total_loss)
        return self.tried[size]


def _count(axes: Sequence[CoarseAxis]) -> int:
    return prod(axis.size - 1 for axis in axes)


class _FineTable:
    """One of the full model's tables, from `estimators` as [*cells, estimators, outputs].

    `noise` is the error that fitting one number to pure noise would seem to save.
    """

    def __init__(self, student: Student, design: TermDesign, estimators: Floats, noise: float) -> None:
        self._least_detail = CURVE_CHI_SQUARE * noise if len(design.term) == 1 else 0.0
        self.design, self._estimators, self._values = design, estimators, estimators.mean(axis=-2)
        self._weights = (design.interpolation.T @ student.sample.weights).reshape(self._values.shape) + TINY_WEIGHT
        self._people = [
            count_people(student.sample.problem, *each) for each in zip(design.term, design.axes, strict=True)
        ]
        column = design.axes[0].column
        self.code_cells = np.arange(column.levels, column.missing_row) if len(design.term) == 1 else NO_CELLS
        """A special code was named because it means something, and a reason may have to name it."""
        self.effect = float((self._weights * self._values**2).sum())
        """The error of leaving it out."""

    def cheapest(self, price: float, required: Ints, *, is_forced: bool) -> list[CoarseAxis] | None:
        """None if the table is not worth its cells."""
        per_cell = price * self._values.shape[-1]
        if not is_forced and self.effect <= per_cell * 2 ** len(self.design.term):
            return None
        # A single cell is zero once it is centred, so a table that has no more is tried at a lower price.
        detail = min(float(np.clip(self._least_detail, DETAIL_PRICE * price, MAX_DETAIL_PRICE * price)), self.effect)
        for _ in range(MAX_FORCED_TRIES):
            axes, error = self._sweep(detail, required)
            if all(axis.size > 2 for axis in axes):
                return axes if is_forced or error + per_cell * _count(axes) < self.effect else None
            detail /= DETAIL_PRICE
            if detail <= price / DETAIL_PRICE and not is_forced:
                break
        return None

    def _sweep(self, price: float, required: Ints) -> tuple[list[CoarseAxis], float]:
        """Choose each axis in turn, given the others. At first those are guessed to have few cells."""
        fine, outputs = self.design.axes, self._values.shape[-1]
        chosen: dict[int, CoarseAxis] = {}
        errors = np.zeros(len(fine))
        for place in list(range(len(fine))) * (SWEEPS if len(fine) > 1 else 1):
            others = {own: axis for own, axis in chosen.items() if own != place}
            weights = self._gathered(self._weights, others) + TINY_WEIGHT
            values = self._gathered(self._weights * self._values, others) / weights
            slices = prod(chosen[own].size - 1 if own in chosen else 2 for own in range(len(fine)) if own != place)
            values, weights = (
                np.moveaxis(each, place, 0).reshape(fine[place].size, -1).copy() for each in (values, weights)
            )
            chosen[place], errors[place] = cheapest_axis(
                fine[place], values, weights, self._people[place], price * outputs * slices, required
            )
        return list(chosen.values()), float(errors.sum())

    @staticmethod
    def _gathered(array: Floats, axes: dict[int, CoarseAxis]) -> Floats:
        """Sums over the fine cells of each coarse one, along these axes."""
        for place, axis in axes.items():
            shares = np.maximum(1 - np.abs(axis.of_fine - np.arange(axis.size)[:, None]), 0)
            array = np.moveaxis(np.tensordot(shares, array, (1, place)), 0, place)
        return array

    def estimators_on(self, axes: Sequence[CoarseAxis]) -> Floats:
        """[*coarse cells, estimators, outputs], to start from: the values at the knots, and the groups' means."""
        groups = {place: axis for place, axis in enumerate(axes) if not axis.column.is_continuous}
        weights = self._weights[..., None, :]
        means = self._gathered(weights * self._estimators, groups) / self._gathered(weights, groups)
        cells = [
            np.arange(float(axis.size)) if place in groups else axis.fine.cell_positions[axis.rows]
            for place, axis in enumerate(axes)
        ]
        return Table.at_cells(means, cells)
