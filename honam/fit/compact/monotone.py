"""Makes the whole score monotone in a feature, interactions included.

Between two neighbouring knots, the score changes by the main effect's step plus each interaction's. The feature is
monotone if the main effect's step makes up for the worst step of every interaction. That margin is its slack.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from honam.arrays import Floats, Ints
from honam.fit.compact.design import TermDesign
from honam.fit.compact.student import Student

PENALTIES = (1.0, 30.0)  # for each row, on a squared negative slack; eased in, as a stiff one converges slowly
ITERATIONS = 60


def solve_monotone(student: Student, directions: Mapping[int, int], rows: int) -> None:
    """Refit with a penalty on negative slack, which leaves `repair` little to do."""
    scales = student.diagonal**-0.5
    for penalty in PENALTIES:
        start = (student.coefficients / scales).ravel()
        arguments = student, scales, directions, penalty * rows
        result = minimize(_objective, start, arguments, "L-BFGS-B", jac=True, options={"maxiter": ITERATIONS})
        student.coefficients = (result.x.reshape(scales.shape) * scales).astype(np.float32)


def repair(designs: Sequence[TermDesign], tables: Sequence[Floats], feature: int, direction: int) -> Floats:
    """Steepen the main effect in place, just enough that no slack is negative, and keep it centred.

    Args:
        tables: One for each design, as [*cells, estimators, outputs].

    Returns:
        [estimators, outputs]: what to add to the intercept.
    """
    slack = _Slack(designs, tables, feature, direction)
    main, (density,) = tables[slack.main], designs[slack.main].densities
    lift = np.zeros_like(main)
    lift[1 : len(slack.values) + 1] = direction * np.maximum(-slack.values, 0).cumsum(axis=0)
    mean = np.tensordot(density, lift, 1)
    main[:-1] += lift[:-1] - mean
    return mean


def _objective(
    scaled: Floats, student: Student, scales: Floats, directions: Mapping[int, int], penalty: float
) -> tuple[float, Floats]:
    coefficients = (scaled.reshape(scales.shape) * scales).astype(np.float32)
    cells = student.cells(coefficients)
    cell_gradient, violation = np.zeros_like(cells), 0.0
    tables, gradients = student.split(cells)[1], student.split(cell_gradient)[1]
    for feature, direction in directions.items():
        slack = _Slack(student.designs, tables, feature, direction)
        shortfall = np.minimum(slack.values, 0)
        violation += penalty * float((shortfall**2).sum()) / 2
        slack.add_gradient(penalty * shortfall, gradients)
    objective, gradient = student.objective_and_gradient(coefficients, cells, cell_gradient)
    return objective + violation, (gradient * scales).ravel().astype(np.float64)


class _Slack:
    """`values` is [steps between the feature's knots, estimators, outputs]."""

    def __init__(self, designs: Sequence[TermDesign], tables: Sequence[Floats], feature: int, direction: int) -> None:
        self.main = next(index for index, design in enumerate(designs) if design.term == (feature,))
        knots = designs[self.main].axes[0].column.levels
        self.values: Floats = np.zeros((knots - 1, *tables[self.main].shape[1:]))
        self._direction = direction
        self._parts: list[tuple[int, int, Floats, Ints]] = []
        for index, (design, table) in enumerate(zip(designs, tables, strict=True)):
            if feature not in design.term or knots == 1:
                continue
            place = design.term.index(feature)
            axis = design.axes[place]
            steps = direction * np.diff(np.moveaxis(table, place, 0)[: len(axis.levels)], axis=0)
            steps = steps.reshape(len(steps), -1, *table.shape[-2:])
            # [knot steps, the table's steps]: a table has fewer knots, so one of its steps spans several.
            climbed = np.clip(axis.cell_positions[:knots, None] - np.arange(len(steps)), 0, 1)
            shares = np.diff(climbed, axis=0)
            self.values += np.tensordot(shares, steps.min(axis=1), 1)
            self._parts.append((index, place, shares, steps.argmin(axis=1)))

    def add_gradient(self, slack_gradient: Floats, table_gradients: Sequence[Floats]) -> None:
        """Backpropagate a gradient in `values` to the tables' worst steps."""
        for index, place, shares, worst in self._parts:
            gradient = np.moveaxis(table_gradients[index], place, 0)
            other_cells = gradient.shape[1:-2]
            steps = np.zeros((len(worst), int(np.prod(other_cells)), *gradient.shape[-2:]), np.float32)
            step_gradient = self._direction * np.tensordot(shares.T, slack_gradient, 1)
            np.put_along_axis(steps, worst[:, None], step_gradient[:, None], axis=1)
            steps = steps.reshape(len(worst), *gradient.shape[1:])
            gradient[1 : len(steps) + 1] += steps
            gradient[: len(steps)] -= steps
