"""Makes the whole score monotone in a feature, interactions included.

Between two neighbouring knots, the score changes by the main effect's step plus each interaction's. Summing the main
effect's steps and every interaction's worst ones gives the feature's worst-case curve. If that is monotone, so is the
score, whatever the other features are.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.optimize import isotonic_regression, minimize

from honam.arrays import Floats
from honam.fit.compact.design import TermDesign
from honam.fit.compact.student import Student
from honam.fit.deadline import Deadline
from honam.kinds.terms import Term

PENALTY = 3.0  # relative to the rows' total weight
# A p-norm stands for the worst step, which alone would pass a gradient to one cell at a time. It sharpens by stages.
NORMS = (4, 8, 16)
SMOOTHING = 0.03  # of the score's standard deviation
MAX_STAGES, ITERATIONS = 20, 40
MIN_LOSS_CHANGE = 0.002
MIN_INTERACTION_GAIN = 0.0002


def solve_monotone(student: Student, directions: Mapping[int, int], deadline: Deadline) -> None:
    """Refit under the constraints, by the augmented Lagrangian method, which leaves `repair` little to do."""
    directions = _with_curves(student.designs, directions)
    columns = student.used_columns
    scales = student.diagonal[:, :columns] ** -0.5
    smoothing = SMOOTHING * float(student.scores().std()) + 1e-6
    multipliers: dict[int, Floats | float] = dict.fromkeys(directions, 0.0)

    def curves(cells: Floats, norm: int) -> dict[int, _WorstCaseCurve]:
        tables = student.split(cells)[1]
        return {
            i: _WorstCaseCurve(student.designs, tables, i, direction, (norm, smoothing))
            for i, direction in directions.items()
        }

    def objective(scaled: Floats, penalty: float, norm: int) -> tuple[float, Floats]:
        student.coefficients[:, :columns] = scaled.reshape(scales.shape) * scales
        cells = student.cells(student.coefficients)
        cell_gradient, total = np.zeros_like(cells), 0.0
        for feature, curve in curves(cells, norm).items():
            excess = curve.excess(multipliers[feature])
            weighted = penalty * curve.density[:, None, None] * excess
            total += float((weighted * excess).sum()) / 2
            curve.add_gradient(weighted, student.split(cell_gradient)[1])
        loss, gradient = student.objective_and_gradient(student.coefficients, cells, cell_gradient)
        return loss + total, (gradient[:, :columns] * scales).ravel().astype(np.float64)

    losses = []
    for stage in range(MAX_STAGES):
        student.reweight()
        norm = NORMS[min(stage, len(NORMS) - 1)]
        start, arguments = (student.coefficients[:, :columns] / scales).ravel(), (PENALTY * student.total_weight, norm)
        result = minimize(
            objective, start, arguments, "L-BFGS-B", jac=True, options={"maxiter": ITERATIONS, "maxcor": 5}
        )
        student.coefficients[:, :columns] = result.x.reshape(scales.shape) * scales
        cells = student.cells(student.coefficients)
        multipliers = {feature: curve.excess(multipliers[feature]) for feature, curve in curves(cells, norm).items()}
        losses.append(_repaired_loss(student, cells, directions))
        has_settled = np.ptp(losses[-len(NORMS) :]) <= MIN_LOSS_CHANGE * losses[-1]
        if len(losses) >= len(NORMS) and (has_settled or deadline.has_passed):
            break


def idle_interactions(student: Student, directions: Mapping[int, int]) -> set[Term]:
    """Those that the constraints have left with nothing to add.

    A feature's terms are also tried without each other. Where its constraint goes against the data, the solver is slow
    to flatten a curve and interactions that cancel, and no one of them can go alone.
    """
    terms = [design.term for design in student.designs]

    def loss_without(left_out: Collection[Term]) -> float:
        cells = student.cells(student.coefficients)
        for term in left_out:
            student.split(cells)[1][terms.index(term)][:] = 0
        return _repaired_loss(student, cells, directions)

    trials = [[term] for term in terms if len(term) > 1 and not directions.keys().isdisjoint(term)]
    trials += [[term for term in terms if feature in term] for feature in directions]
    allowed = (1 + MIN_INTERACTION_GAIN) * loss_without([])
    return {term for trial in trials if loss_without(trial) <= allowed for term in trial if len(term) > 1}


def _repaired_loss(student: Student, cells: Floats, directions: Mapping[int, int]) -> float:
    for feature, direction in directions.items():
        repair(student.designs, student.split(cells)[1], feature, direction)
    return student.out_of_fold_loss(cells)


def repair(designs: Sequence[TermDesign], tables: Sequence[Floats], feature: int, direction: int) -> None:
    """Move the main effect in place, by the least that makes the worst-case curve monotone. It stays centred.

    Args:
        tables: One for each design, as [*cells, estimators, outputs].
    """
    if _with_curves(designs, {feature: direction}):
        curve = _WorstCaseCurve(designs, tables, feature, direction)
        tables[curve.main][: len(curve.density)] -= direction * curve.excess()


def _with_curves(designs: Sequence[TermDesign], directions: Mapping[int, int]) -> dict[int, int]:
    """A small model has no curve for a feature that its constraint left flat."""
    terms = {design.term for design in designs}
    return {feature: direction for feature, direction in directions.items() if (feature,) in terms}


class _WorstCaseCurve:
    """It is multiplied by the direction, so it must rise. Its arrays are [knots, estimators, outputs]."""

    def __init__(
        self,
        designs: Sequence[TermDesign],
        tables: Sequence[Floats],
        feature: int,
        direction: int,
        smooth_norm: tuple[int, float] | None = None,
    ) -> None:
        """With `smooth_norm`, a p and a smoothing, it is differentiable. Without, it is exact."""
        self.main = next(index for index, design in enumerate(designs) if design.term == (feature,))
        levels = designs[self.main].axes[0].levels
        knots = len(levels)
        self.density = designs[self.main].densities[0][:knots]
        self._values = direction * tables[self.main][:knots].astype(np.float64)
        self._direction = direction
        self._interactions: list[tuple[int, int, Floats, Floats]] = []
        for index, (design, table) in enumerate(zip(designs, tables, strict=True)):
            if feature not in design.term or index == self.main:
                continue
            place = design.term.index(feature)
            axis = design.axes[place]
            if len(axis.levels) == 1:
                continue
            steps = direction * np.diff(np.moveaxis(table, place, 0)[: len(axis.levels)], axis=0)
            falls = np.maximum(-steps, 0).reshape(len(steps), -1, *table.shape[-2:])
            worst, derivatives = _smooth_worst(falls, *smooth_norm) if smooth_norm else (falls.max(axis=1), falls)
            # [knots, the table's steps]: how much of each step lies below each knot.
            passed = np.clip(axis.cell_positions[levels, None] - np.arange(len(steps)), 0, 1)
            self._values -= np.tensordot(passed, worst, 1)
            self._interactions.append((index, place, passed, derivatives))

    def excess(self, shift: Floats | float = 0.0) -> Floats:
        """The shifted curve less the nearest rising one, weighted by the training rows. Its weighted mean is zero."""
        values = self._values + shift
        curves, weights = values.reshape(len(self.density), -1).T, self.density + 1e-15
        rising = np.column_stack([isotonic_regression(curve, weights=weights).x for curve in curves])
        return np.asarray(values - rising.reshape(values.shape))

    def add_gradient(self, curve_gradient: Floats, table_gradients: Sequence[Floats]) -> None:
        """Backpropagate a gradient in the curve to the tables."""
        table_gradients[self.main][: len(curve_gradient)] += self._direction * curve_gradient
        for index, place, passed, derivatives in self._interactions:
            gradient = np.moveaxis(table_gradients[index], place, 0)
            by_step = self._direction * np.tensordot(passed.T, curve_gradient, 1)
            steps = (by_step[:, None] * derivatives).reshape(len(by_step), *gradient.shape[1:])
            gradient[1 : len(steps) + 1] += steps
            gradient[: len(steps)] -= steps


def _smooth_worst(falls: Floats, norm: int, smoothing: float) -> tuple[Floats, Floats]:
    """The norm of [steps, other cells, estimators, outputs] over the other cells, and its derivative in each."""
    # One more small fall rounds off the norm's corner at zero, where the optimiser would stall.
    extra = smoothing / len(falls)
    largest = np.maximum(falls.max(axis=1, keepdims=True), extra)
    norms = largest * (((falls / largest) ** norm).sum(axis=1, keepdims=True) + (extra / largest) ** norm) ** (1 / norm)
    return norms[:, 0] - extra, (falls / norms) ** (norm - 1)
