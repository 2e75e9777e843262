"""The compact model while it is fitted: a ridge regression on the teacher's scores.

Each table is the teacher's own term plus a penalised correction, which takes up what the omitted terms explained. Where
there are no rows, a table therefore stays as the teacher had it. Every estimator and output has the same design matrix,
so all are solved at once, as the columns of one array.
"""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from math import ceil, prod

import numpy as np
from scipy import sparse

from honam.arrays import Bools, Floats
from honam.fit.compact import loops
from honam.fit.compact.design import TermDesign, design_term
from honam.fit.compact.sample import DistillationSample
from honam.kernels.simd import LANES, aligned_zeros
from honam.kinds.dense.ensemble import Ensemble
from honam.kinds.terms import Term

RIDGE = 6.0  # in rows
FINAL_ROUNDS, FINAL_ITERATIONS = 2, 9
TINY = np.float32(1e-30)


class Student:
    """Cell 0 and coefficient 0 are the intercept. After it come the tables, in the order that they were added."""

    def __init__(self, sample: DistillationSample, teacher: Ensemble, monotone: Collection[int]) -> None:
        self.sample, self._teacher, self._monotone = sample, teacher, frozenset(monotone)
        is_training = sample.fold_of[:, None] != np.arange(sample.teacher_scores.shape[1])
        self._start(sample.teacher_scores, is_training)

    def _start(self, targets: Floats, is_training: Bools) -> None:
        """With no tables. The arrays are [rows, estimators, outputs] and [rows, estimators]."""
        rows, self._estimators, self._outputs = targets.shape
        self.used_columns = self._estimators * self._outputs
        """The rest are padding."""
        self._is_training = is_training[..., None]
        self._weights = self._as_columns(self._is_training * self.sample.weights[:, None])
        self._targets = self._as_columns(targets)
        self.designs: list[TermDesign] = []
        self._interpolation = sparse.csr_array(np.ones((rows, 1), np.float32))
        self._basis = sparse.csr_array(np.ones((1, 1), np.float32))
        self._initial_cells = self._as_columns(targets.mean(axis=0, keepdims=True))
        self.coefficients = np.zeros_like(self._initial_cells)
        self.diagonal = self._weights.sum(axis=0, keepdims=True) + np.float32(RIDGE)
        """[coefficients, columns]: roughly the Hessian's diagonal, as a preconditioner."""
        self._lay_out_axes()

    def as_teacher(self) -> "Student":
        """A student with no tables, which learns this one's scores."""
        sample = replace(self.sample, teacher_scores=self.scores().astype(np.float64))
        pupil = Student(sample, self._teacher, self._monotone)
        pupil._initial_cells = self.cells(self.coefficients)[:1]
        return pupil

    def of_noise(self, noise: Floats) -> "Student":
        """One with the same cells, all zero, which learns [rows, draws, outputs] from every row."""
        empty = copy(self)
        empty._start(noise, np.ones(noise.shape[:2], bool))
        return empty.with_tables(self.designs, [np.zeros((*design.shape, *noise.shape[1:])) for design in self.designs])

    def with_terms(self, terms: list[Term]) -> "Student":
        """A copy with more tables, which start as the teacher's. It starts from this one's solution."""
        problem, positions = self.sample.problem, self.sample.positions
        designs = [
            design_term(problem, term, positions, is_constrained=not self._monotone.isdisjoint(term)) for term in terms
        ]
        return self.with_designs(designs)

    def with_designs(self, designs: list[TermDesign]) -> "Student":
        """The same for tables whose cells are chosen already."""
        return self.with_tables(designs, list(map(self._teacher_cells, designs)))

    def with_tables(self, designs: list[TermDesign], tables: list[Floats]) -> "Student":
        """The same for tables that start as these, each [*cells, estimators, outputs]."""
        grown = copy(self)
        grown.designs = self.designs + designs
        grown._interpolation = sparse.hstack([self._interpolation, *(d.interpolation for d in designs)], format="csr")
        grown._basis = sparse.block_diag([self._basis, *(design.basis for design in designs)], format="csr")
        cells = [self._as_columns(table.reshape(-1, self.used_columns)) for table in tables]
        grown._initial_cells = np.concatenate([self._initial_cells, *cells])
        grown.diagonal = np.concatenate([self.diagonal, *map(self._diagonal, designs)])
        grown.coefficients = np.zeros_like(grown.diagonal)
        grown.coefficients[: len(self.coefficients)] = self.coefficients
        grown._lay_out_axes()
        return grown

    def converge(self) -> None:
        for _ in range(FINAL_ROUNDS):
            self.reweight()
            self.solve(FINAL_ITERATIONS)

    def solve(self, iterations: int) -> None:
        """Improve the coefficients by preconditioned conjugate gradients."""
        residual = -self.objective_and_gradient(self.coefficients, self.cells(self.coefficients))[1]
        direction, previous = np.zeros_like(residual), np.ones(residual.shape[1], np.float32)
        for _ in range(iterations):
            preconditioned = residual / self.diagonal
            size = np.einsum("pc,pc->c", residual, preconditioned)
            direction *= size / (previous + TINY)
            direction += preconditioned
            curved = self._hessian_times(direction)
            step = size / (np.einsum("pc,pc->c", direction, curved) + TINY)
            self.coefficients += step * direction
            residual -= step * curved
            previous = size

    def reweight(self) -> None:
        """Linearise the loss again at the current solution. A squared loss is quadratic already."""
        if not self.sample.problem.loss.is_quadratic:
            weights, targets = self.sample.working_response(self.scores())
            self._weights, self._targets = self._as_columns(self._is_training * weights), self._as_columns(targets)

    def cells(self, coefficients: Floats) -> Floats:
        """[cells, columns]: the centred tables."""
        cells = _multiply(self._basis, coefficients)
        cells += self._initial_cells
        loops.centre(self._axes, self._densities, self._ones, cells)
        return cells

    def objective_and_gradient(
        self, coefficients: Floats, cells: Floats, penalty_gradient: Floats | None = None
    ) -> tuple[float, Floats]:
        """Half the penalised squared error, and its gradient, plus that of any further penalty on `cells`."""
        errors = _multiply(self._interpolation, cells) - self._targets
        weighted = errors * self._weights
        cell_gradient = _multiply_transposed(self._interpolation, weighted)
        if penalty_gradient is not None:
            cell_gradient += penalty_gradient
        objective = (errors * weighted).sum(dtype=np.float64) + RIDGE * (coefficients**2).sum(dtype=np.float64)
        return float(objective) / 2, self._to_coefficients(cell_gradient) + np.float32(RIDGE) * coefficients

    def scores(self) -> Floats:
        """[rows, estimators, outputs]"""
        return self._from_columns(_multiply(self._interpolation, self.cells(self.coefficients)))

    def out_of_fold_loss(self, cells: Floats) -> float:
        scores = self._from_columns(_multiply(self._interpolation, cells))
        return self.sample.reported_loss(self.sample.losses(scores))

    @property
    def total_weight(self) -> float:
        """Of the rows, for one column."""
        return float(self._weights.sum() / self.used_columns)

    def split(self, cells: Floats) -> tuple[Floats, list[Floats]]:
        """Views of the intercept as [estimators, outputs], and of each table as [*cells, estimators, outputs]."""
        shapes = [design.shape for design in self.designs]
        intercept, *tables = np.split(self._from_columns(cells), np.cumsum([1, *map(prod, shapes)])[:-1])
        return intercept[0], [
            table.reshape(*shape, *table.shape[1:]) for table, shape in zip(tables, shapes, strict=True)
        ]

    def _hessian_times(self, direction: Floats) -> Floats:
        cells = _multiply(self._basis, direction)
        loops.centre(self._axes, self._densities, self._ones, cells)
        scores = _multiply(self._interpolation, cells)
        scores *= self._weights
        curved = self._to_coefficients(_multiply_transposed(self._interpolation, scores))
        curved += np.float32(RIDGE) * direction
        return curved

    def _to_coefficients(self, cell_gradient: Floats) -> Floats:
        loops.centre(self._axes, self._ones, self._densities, cell_gradient)
        return _multiply_transposed(self._basis, cell_gradient)

    def _lay_out_axes(self) -> None:
        """The arrays that `loops.centre` takes. A cell with no rows, such as an average, is in neither weight."""
        axes, first_cell = [], 1
        densities: list[float] = []
        for design in self.designs:
            count = prod(design.shape)
            for place, density in enumerate(design.densities):
                axes.append((first_cell, count, len(density), prod(design.shape[place + 1 :]), len(densities)))
                densities += density.tolist()
            first_cell += count
        self._axes = np.array(axes, np.int64).reshape(-1, 5)
        self._densities = np.array(densities, np.float32)
        self._ones = (self._densities > 0).astype(np.float32)

    def _teacher_cells(self, design: TermDesign) -> Floats:
        rows = [axis.rows.copy() for axis in design.axes]
        for axis, density, own_rows in zip(design.axes, design.densities, rows, strict=True):
            average = axis.column.size - 1
            own_rows[density == 0] = average
            if axis.has_shared_cell:
                own_rows[len(axis.levels)] = average  # no one of its categories speaks for the rest
        values = self._teacher.term_values(design.term, rows) / self.sample.problem.scale
        return values.reshape(self._estimators, self._outputs, -1).transpose(2, 0, 1)

    def _diagonal(self, design: TermDesign) -> Floats:
        cell_weights = _multiply_transposed(design.interpolation, self._weights)
        return _multiply_transposed(design.basis.power(2), cell_weights) + np.float32(RIDGE)

    def _as_columns(self, array: Floats) -> Floats:
        """[length, estimators, outputs] to [length, columns]."""
        used = self.used_columns
        columns = aligned_zeros((len(array), ceil(used / LANES) * LANES), np.float32)
        columns[:, :used] = array.reshape(len(array), used)
        return columns

    def _from_columns(self, columns: Floats) -> Floats:
        return columns[:, : self.used_columns].reshape(len(columns), self._estimators, self._outputs)


def _multiply(matrix: sparse.csr_array, dense: Floats) -> Floats:
    result = aligned_zeros((matrix.shape[0], dense.shape[1]), np.float32)
    loops.multiply(matrix.indptr, matrix.indices, matrix.data, dense, result)
    return result


def _multiply_transposed(matrix: sparse.csr_array, dense: Floats) -> Floats:
    result = aligned_zeros((matrix.shape[1], dense.shape[1]), np.float32)
    loops.add_transposed_product(matrix.indptr, matrix.indices, matrix.data, dense, result)
    return result
