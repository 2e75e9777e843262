"""The compact HONAM's CPU kernel."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import over_rows
from honam.kernels.locate import Grid
from honam.kernels.ranking import INSERTION_LIMIT
from honam.kinds.compact import loops
from honam.kinds.compact.layout import KernelTables
from honam.kinds.interface import Kernel
from honam.kinds.row_kernel import RowKernel


class CompactCpuKernel(Kernel):
    backend = "cpu"

    def __init__(self, tables: KernelTables) -> None:
        self.baseline, self.interaction_count = tables.baseline, len(tables.terms)
        self._tables = (
            tables.main_features,
            tables.mains,
            tables.axes,
            tables.cell_positions,
            tables.terms,
            tables.cells,
        )

    def scores(self, positions: Floats) -> Floats:
        scores = np.empty((len(positions), len(self.baseline)))
        over_rows(loops.score_rows, len(positions), positions, self.baseline, *self._tables, scores)
        return scores

    def contributions(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        mains, interactions = np.empty(positions.shape), np.empty((len(positions), self.interaction_count))
        over_rows(loops.terms_of_rows, len(positions), positions, outputs, *self._tables, mains, interactions)
        return mains, interactions

    def top_terms(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        if count > INSERTION_LIMIT:
            return super().top_terms(positions, outputs, count)
        rows = len(positions)
        mains, indices, values = np.empty(positions.shape), np.empty((rows, count), np.int64), np.empty((rows, count))
        over_rows(loops.top_terms_of_rows, rows, positions, outputs, *self._tables, mains, indices, values)
        return mains, indices, values

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        attributions = np.empty(positions.shape)
        over_rows(loops.attributions_of_rows, len(positions), positions, outputs, *self._tables, attributions)
        return attributions

    def row_kernel(self, grid: Grid) -> RowKernel:
        return RowKernel(loops.explain_row, (float(self.baseline[0]), *grid, *self._tables))
