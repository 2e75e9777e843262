"""A HONAM's sums in torch, with the tables kept on the device. `KernelTables` gives the shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from honam.arrays import Floats, Ints
from honam.kernels.locate import Grid
from honam.kernels.torch_locate import TorchGrid
from honam.kinds.dense.layout import KernelTables
from honam.kinds.interface import Kernel

CHUNK_ELEMENTS = 2**24  # of the largest temporary, so 128 MiB


class DenseTorchKernel(Kernel):
    def __init__(self, tables: KernelTables, device: str) -> None:
        self.backend = f"torch-{device}"
        self.baseline, self.interaction_count = tables.baseline, len(tables.members)
        self._device = torch.device(device)
        self._vectors, self._centres = self._place(tables.vectors), self._place(tables.centres)
        self._weights, self._constant = self._place(tables.weights), self._place(tables.constant)
        self._linear, self._mains = self._place(tables.linear.T), self._place(tables.mains.T)
        self._members = self._place(tables.members)
        self._coefficients = self._place(tables.coefficients)
        self._coefficient_of = self._place(tables.coefficient_of)
        self._quadrature = tables.quadrature.tolist()
        self._grid: TorchGrid | None = None

    def locate(self, grid: Grid, values: Floats) -> tuple[Any, Ints, int]:
        self._grid = self._grid or TorchGrid(grid, self._device)
        values, step = values[: len(grid.layout)], max(1, CHUNK_ELEMENTS // (8 * len(grid.layout)))
        starts = range(0, max(1, values.shape[1]), step)
        positions, flags = zip(
            *(self._grid.locate(self._place(values[:, at : at + step])) for at in starts), strict=True
        )
        raised = torch.cat(flags).cpu().numpy()
        return torch.cat(positions), raised, int(np.count_nonzero(raised))

    def on_host(self, positions: Any) -> Floats:
        return np.ascontiguousarray(torch.as_tensor(positions).cpu().numpy())

    def scores(self, positions: Floats) -> Floats:
        scores: Floats = self._in_chunks(self._scores, 0, positions)[0]
        return scores

    def terms(self, positions: Floats, outputs: Ints) -> tuple[Floats, Floats]:
        mains, interactions = self._in_chunks(self._terms, self.interaction_count, positions, outputs)
        return mains, interactions

    def attributions(self, positions: Floats, outputs: Ints) -> Floats:
        attributions: Floats = self._in_chunks(self._attributions, 0, positions, outputs)[0]
        return attributions

    def _strongest(self, positions: Floats, outputs: Ints, count: int) -> tuple[Floats, Ints, Floats]:
        def select(positions: Tensor, outputs: Tensor) -> tuple[Tensor, ...]:
            mains, interactions = self._terms(positions, outputs)
            indices = interactions.abs().argsort(dim=1, descending=True, stable=True)[:, :count]
            return mains, indices, interactions.gather(1, indices)

        mains, indices, values = self._in_chunks(select, self.interaction_count, positions, outputs)
        return mains, indices, values

    def _place(self, array: Floats | Ints | Tensor) -> Tensor:
        return array if isinstance(array, Tensor) else torch.tensor(np.ascontiguousarray(array), device=self._device)

    def _in_chunks(self, compute: Callable[..., tuple[Tensor, ...]], terms: int, *arrays: Floats | Ints) -> list[Any]:
        features, channels = self._centres.shape
        step = max(1, CHUNK_ELEMENTS // (max(features, terms) * max(channels, len(self.baseline))))
        parts = []
        for first in range(0, max(1, len(arrays[0])), step):
            results = compute(*(self._place(array[first : first + step]) for array in arrays))
            parts.append([result.cpu().numpy() for result in results])
        return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]

    def _scores(self, positions: Tensor) -> tuple[Tensor]:
        sums = _symmetric_sums(_interpolate(self._vectors, positions), self._weights.shape[1] + 1)
        interactions = torch.einsum("rdc,odc->ro", sums[:, 1:], self._weights)
        return (self._constant + _interpolate(self._linear, positions).sum(dim=1) + interactions,)

    def _terms(self, positions: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
        centred = _interpolate(self._vectors, positions) - self._centres
        # The padding index, −1, picks this row of ones.
        centred = torch.cat([centred, torch.ones_like(centred[:, :1])], dim=1)
        products = self._coefficients[outputs[:, None], self._coefficient_of]
        for member in self._members.T:
            products *= centred[:, member]
        return _chosen(_interpolate(self._mains, positions), outputs), products.sum(dim=2)

    def _attributions(self, positions: Tensor, outputs: Tensor) -> tuple[Tensor]:
        centred = _interpolate(self._vectors, positions) - self._centres
        weights = self._weights[outputs]
        attributions = _chosen(_interpolate(self._linear, positions), outputs)
        for along, node_weight in self._quadrature:
            points = self._centres + along * centred
            sums = _symmetric_sums(points, weights.shape[1])
            others = torch.ones_like(points)
            for degree in range(weights.shape[1]):
                others = sums[:, degree, None] - points * others
                attributions += node_weight * (centred * others * weights[:, degree, None]).sum(dim=2)
        return (attributions,)


def _interpolate(table: Tensor, positions: Tensor) -> Tensor:
    """[table rows, width] at [rows, features], to [rows, features, width] in float64."""
    low = positions.floor()
    return table[low.long()].double().lerp(table[positions.ceil().long()].double(), (positions - low)[..., None])


def _symmetric_sums(vectors: Tensor, order: int) -> Tensor:
    """[rows, features, channels] to e_1 … e_order as [rows, order, channels], by the running product."""
    sums = vectors.new_empty((len(vectors), order, vectors.shape[2]))
    earlier = torch.ones_like(vectors)
    for degree in range(order):
        running = (vectors * earlier).cumsum(dim=1)
        sums[:, degree] = running[:, -1]
        earlier = torch.nn.functional.pad(running[:, :-1], (0, 0, 1, 0))
    return sums


def _chosen(values: Tensor, outputs: Tensor) -> Tensor:
    """[rows, features, outputs] to [rows, features]."""
    return values[torch.arange(len(values), device=values.device), :, outputs]
