"""Makes the whole score monotone in a feature, interactions included.

Between two neighbouring knots, the score changes by the main effect's step plus each interaction's. Summing the main
effect's steps and every interaction's worst ones gives the feature's worst-case curve. If that is monotone, so is the
score, whatever the other features are.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import isotonic_regression, minimize

from honam.arrays import Floats
from honam.fit.compact.design import TermDesign
from honam.fit.compact.student import Student

# Each stage's penalty for each row, and the p-norm that stands for the worst step. The worst itself would pass a
# gradient to only one cell at a time, and a stiff penalty converges slowly, so both are eased in.
STAGES = ((2.0, 8), (10.0, 32))
ITERATIONS = 50


def solve_monotone(student: Student, directions: Mapping[int, int], rows: int) -> None:
    """Refit with a penalty on each worst-case curve's distance from monotone, which leaves `repair` little to do."""
    columns = student.used_columns
    scales = student.diagonal[:, :columns] ** -0.5

    def objective(scaled: Floats, penalty: float, norm: int) -> tuple[float, Floats]:
        student.coefficients[:, :columns] = scaled.reshape(scales.shape) * scales
        cells = student.cells(student.coefficients)
        cell_gradient, total = np.zeros_like(cells), 0.0
        tables, table_gradients = student.split(cells)[1], student.split(cell_gradient)[1]
        for feature, direction in directions.items():
            curve = _WorstCaseCurve(student.designs, tables, feature, direction, norm)
            excess = curve.excess()
            weighted = penalty * curve.density[:, None, None] * excess
            total += float((weighted * excess).sum()) / 2
            curve.add_gradient(weighted, table_gradients)
        loss, gradient = student.objective_and_gradient(student.coefficients, cells, cell_gradient)
        return loss + total, (gradient[:, :columns] * scales).ravel().astype(np.float64)

    for penalty, norm in STAGES:
        start, options = (student.coefficients[:, :columns] / scales).ravel(), {"maxiter": ITERATIONS, "maxcor": 5}
        result = minimize(objective, start, (penalty * rows, norm), "L-BFGS-B", jac=True, options=options)
        student.coefficients[:, :columns] = result.x.reshape(scales.shape) * scales


def repair(designs: Sequence[TermDesign], tables: Sequence[Floats], feature: int, direction: int) -> None:
    """Move the main effect in place, by the least that makes the worst-case curve monotone. It stays centred.

    Args:
        tables: One for each design, as [*cells, estimators, outputs].
    """
    curve = _WorstCaseCurve(designs, tables, feature, direction, norm=np.inf)
    tables[curve.main][: len(curve.density)] -= direction * curve.excess()


class _WorstCaseCurve:
    """It is multiplied by the direction, so it must rise. Its arrays are [knots, estimators, outputs]."""

    def __init__(
        self, designs: Sequence[TermDesign], tables: Sequence[Floats], feature: int, direction: int, norm: float
    ) -> None:
        self.main = next(index for index, design in enumerate(designs) if design.term == (feature,))
        knots = designs[self.main].axes[0].column.levels
        self.density = designs[self.main].densities[0][:knots]
        self._values = direction * tables[self.main][:knots].astype(np.float64)
        self._direction, self._norm = direction, norm
        self._interactions: list[tuple[int, int, Floats, Floats]] = []
        for index, (design, table) in enumerate(zip(designs, tables, strict=True)):
            if feature not in design.term or index == self.main or knots == 1:
                continue
            place = design.term.index(feature)
            axis = design.axes[place]
            steps = direction * np.diff(np.moveaxis(table, place, 0)[: len(axis.levels)], axis=0)
            falls = np.maximum(-steps, 0).reshape(len(steps), -1, *table.shape[-2:])
            largest = falls.max(axis=1, keepdims=True)
            relative = falls / np.maximum(largest, 1e-30)  # so that a high power cannot underflow for all of them
            relative_norms = np.linalg.norm(relative, norm, axis=1, keepdims=True)
            # [knots, the table's steps]: how much of each step lies below each knot.
            passed = np.clip(axis.cell_positions[:knots, None] - np.arange(len(steps)), 0, 1)
            self._values -= np.tensordot(passed, (largest * relative_norms)[:, 0], 1)
            self._interactions.append((index, place, passed, relative / np.maximum(relative_norms, 1)))

    def excess(self) -> Floats:
        """The curve less the nearest rising one, weighted by the training rows. Its weighted mean is zero."""
        curves, weights = self._values.reshape(len(self.density), -1).T, self.density + 1e-15
        rising = np.column_stack([isotonic_regression(curve, weights=weights).x for curve in curves])
        return self._values - rising.reshape(self._values.shape)

    def add_gradient(self, curve_gradient: Floats, table_gradients: Sequence[Floats]) -> None:
        """Backpropagate a gradient in the curve to the tables."""
        table_gradients[self.main][: len(curve_gradient)] += self._direction * curve_gradient
        for index, place, passed, normalised_falls in self._interactions:
            gradient = np.moveaxis(table_gradients[index], place, 0)
            by_step = self._direction * np.tensordot(passed.T, curve_gradient, 1)
            steps = (by_step[:, None] * normalised_falls ** (self._norm - 1)).reshape(len(by_step), *gradient.shape[1:])
            gradient[1 : len(steps) + 1] += steps
            gradient[: len(steps)] -= steps
