"""The dense HONAM's CPU kernel."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import over_rows
from honam.kernels.locate import Grid
from honam.kernels.ranking import INSERTION_LIMIT
from honam.kinds.dense import loops
from honam.kinds.dense.layout import KernelTables
from honam.kinds.dense.one_row import explain_row
from honam.kinds.interface import Kernel
from honam.kinds.row_kernel import RowKernel


class DenseCpuKernel(Kernel):
    backend = "cpu"

    def __init__(self, tables: KernelTables) -> None:
        self.baseline, self.interaction_count = tables.baseline, len(tables.term_features)
        # Arrays are passed one by one, since Numba takes far longer to unpack a tuple of them.
        self._vectors = tables.vectors
        self._score_tables = tables.weights, tables.linear, tables.constant
        self._term_tables = (
            tables.centres,
            tables.mains,
            tables.term_features,
            tables.coefficients,
            tables.coefficient_of,
        )
        self._attribution_tables = tables.centres, tables.weights, tables.linear, tables.quadrature
        self._quadrature = tables.quadrature
        self._largest_coefficients = np.abs(tables.coefficients).max(axis=(0, 1))

    def scores(self, positions: Floats) -> Floats:
        scores = np.empty((len(positions), len(self.baseline)))
        over_rows(loops.score_rows, len(positions), positions, self._vectors, *self._score_tables, scores)
        return scores

    def contributions(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        mains, interactions = np.empty(positions.shape), np.empty((len(positions), self.interaction_count))
        tables = self._vectors, *self._term_tables
        over_rows(loops.terms_of_rows, len(positions), positions, outputs, *tables, mains, interactions)
        return mains, interactions

    def top_terms(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        if count > INSERTION_LIMIT:
            return super().top_terms(positions, outputs, count)
        rows = len(positions)
        mains, indices, values = np.empty(positions.shape), np.empty((rows, count), np.int64), np.empty((rows, count))
        tables = self._vectors, *self._term_tables, self._largest_coefficients
        over_rows(loops.top_terms_of_rows, rows, positions, outputs, *tables, mains, indices, values)
        return mains, indices, values

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        attributions = np.empty(positions.shape)
        tables = self._vectors, *self._attribution_tables
        over_rows(loops.attributions_of_rows, len(positions), positions, outputs, *tables, attributions)
        return attributions

    def row_kernel(self, grid: Grid) -> RowKernel:
        tables = self._vectors, *self._score_tables, *self._term_tables, self._largest_coefficients
        return RowKernel(explain_row, (*grid, *tables, self._quadrature), len(grid.layout), len(self.baseline))
