"""The compact HONAM's torch kernel, with the tables kept on the device. `KernelTables` gives the shapes."""

from itertools import product

import numpy as np
from torch import Tensor

from honam.kinds.compact.layout import FIRST_AXIS, FIRST_CELL, FIRST_STRIDE, SIZE, KernelTables
from honam.kinds.torch_kernel import TorchKernel, interpolate, select_output


class CompactTorchKernel(TorchKernel):
    """All the interactions are read at once. A smaller one has strides of 0, so its extra axes change nothing."""

    def __init__(self, tables: KernelTables, features: int, device: str) -> None:
        super().__init__(device)
        self.baseline, self.interaction_count = tables.baseline, len(tables.terms)
        order = int(tables.terms[:, SIZE].max(initial=0))
        term_axes = tables.terms[:, FIRST_AXIS : FIRST_AXIS + order]
        self._baseline, self._mains = self._to_device(tables.baseline), self._to_device(tables.mains.T)
        self._axis_features, self._axis_shifts = self._to_device(tables.axes.T)
        self._cell_positions, self._cells = self._to_device(tables.cell_positions), self._to_device(tables.cells.T)
        self._first_cells, self._term_axes = self._to_device(tables.terms[:, FIRST_CELL]), self._to_device(term_axes)
        self._strides = self._to_device(tables.terms[:, FIRST_STRIDE : FIRST_STRIDE + order])
        self._corners = self._to_device(np.array(list(product((0, 1), repeat=order)), np.int64))
        shares = np.zeros((len(tables.terms), features))
        for term, size in enumerate(tables.terms[:, SIZE]):
            shares[term, tables.axes[term_axes[term, :size], 0]] = 1 / size
        self._shares = self._to_device(shares)

    def _elements_per_row(self, with_terms: bool) -> int:
        return max(self._shares.shape[1], self._term_axes.numel()) * len(self.baseline)

    def _scores(self, positions: Tensor) -> Tensor:
        mains = interpolate(self._mains, positions)
        return self._baseline + mains.sum(dim=1) + self._interactions(positions).sum(dim=1)

    def _contributions(self, positions: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
        mains = interpolate(self._mains, positions)
        return select_output(mains, outputs), select_output(self._interactions(positions), outputs)

    def _attributions(self, positions: Tensor, outputs: Tensor) -> Tensor:
        mains, interactions = self._contributions(positions, outputs)
        return mains + interactions @ self._shares

    def _interactions(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, interactions, outputs], as a weighted sum over the corners of each row's cell."""
        own = positions[:, self._axis_features]
        table_rows = own.long() + self._axis_shifts
        on_axes = self._cell_positions[table_rows].lerp(self._cell_positions[table_rows + 1], own.frac())
        on_terms = on_axes[:, self._term_axes]
        lows, fractions = on_terms.long(), on_terms.frac()
        values = self._cells.new_zeros((len(positions), self.interaction_count, len(self.baseline)))
        for corner in self._corners:
            weights = fractions.where(corner == 1, 1 - fractions).prod(dim=2)
            cells = self._first_cells + ((lows + corner) * self._strides).sum(dim=2)
            values += weights[..., None] * self._cells[cells]
        return values
