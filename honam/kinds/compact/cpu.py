"""The compact HONAM's CPU kernel."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import over_rows
from honam.kernels.locate import Grid
from honam.kernels.ranking import INSERTION_LIMIT
from honam.kinds.compact import loops
from honam.kinds.compact.layout import KernelTables
from honam.kinds.compact.one_row import explain_row, packed_tables
from honam.kinds.evaluation import Evaluation, Wanted
from honam.kinds.interface import Kernel
from honam.kinds.row_kernel import RowKernel

SKIPPED = np.empty((0, 0))
NO_GRID = Grid(np.empty(0), np.empty((0, 5), np.int64))


class CompactCpuKernel(Kernel):
    """Every method for a batch runs the one loop, so that they all give the same bits."""

    backend = "cpu"

    def __init__(self, tables: KernelTables) -> None:
        self.baseline, self.interaction_count = tables.baseline, len(tables.terms)
        self._tables = tables

    def evaluate(self, grid: Grid, values: Floats, wanted: Wanted) -> Evaluation:
        if (wanted.listed or 0) > INSERTION_LIMIT:
            return super().evaluate(grid, values, wanted)
        rows = values.shape[1]
        evaluation = Evaluation.to_fill(rows, len(grid.layout), len(self.baseline), wanted)
        over_rows(loops.evaluate_rows, rows, values, *grid, *self._tables, *evaluation, SKIPPED)
        return evaluation

    def scores(self, positions: Floats) -> Floats:
        return self._from_positions(positions, Wanted()).scores

    def contributions(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        interactions = np.empty((len(positions), self.interaction_count))
        return self._from_positions(positions, Wanted(listed=0), outputs, interactions).mains, interactions

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        return self._from_positions(positions, Wanted(attributions=True), outputs).attributions

    def row_kernel(self, grid: Grid) -> RowKernel:
        return RowKernel(explain_row, packed_tables(grid, self._tables), len(grid.layout), len(self.baseline))

    def _from_positions(
        self, positions: Floats, wanted: Wanted, outputs: Ints | None = None, every_interaction: Floats = SKIPPED
    ) -> Evaluation:
        """Given the `outputs` to explain, it computes no scores."""
        rows, features = positions.shape
        evaluation = Evaluation.to_fill(rows, features, len(self.baseline), wanted)
        evaluation = evaluation._replace(positions=np.require(positions, np.float64, ["C", "W"]))
        if outputs is not None:
            evaluation = evaluation._replace(scores=SKIPPED, outputs=np.array(outputs, np.int64))
        over_rows(loops.evaluate_rows, rows, SKIPPED, *NO_GRID, *self._tables, *evaluation, every_interaction)
        return evaluation
