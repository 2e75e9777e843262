"""The dense HONAM's torch kernel, with the tables kept on the device. `KernelTables` gives the shapes."""

import torch
from torch import Tensor

from honam.kinds.dense.layout import KernelTables
from honam.kinds.torch_kernel import TorchKernel, interpolate, select_output


class DenseTorchKernel(TorchKernel):
    def __init__(self, tables: KernelTables, device: str) -> None:
        super().__init__(device)
        self.baseline, self.interaction_count = tables.baseline, len(tables.term_features)
        self._vectors, self._centres = self._to_device(tables.vectors), self._to_device(tables.centres)
        self._weights, self._constant = self._to_device(tables.weights), self._to_device(tables.constant)
        self._linear, self._mains = self._to_device(tables.linear.T), self._to_device(tables.mains.T)
        self._term_features = self._to_device(tables.term_features)
        self._coefficients = self._to_device(tables.coefficients)
        self._coefficient_of = self._to_device(tables.coefficient_of)
        self._quadrature = tables.quadrature.tolist()

    def _elements_per_row(self, with_terms: bool) -> int:
        features, channels = self._centres.shape
        terms = max(features, self.interaction_count) if with_terms else features
        return terms * max(channels, len(self.baseline))

    def _scores(self, positions: Tensor) -> Tensor:
        sums = _symmetric_sums(interpolate(self._vectors, positions), self._weights.shape[1] + 1)
        interactions = torch.einsum("rdc,odc->ro", sums[:, 1:], self._weights)
        return self._constant + interpolate(self._linear, positions).sum(dim=1) + interactions

    def _contributions(self, positions: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
        centred = interpolate(self._vectors, positions) - self._centres
        # The padding index, −1, picks this row of ones.
        centred = torch.cat([centred, torch.ones_like(centred[:, :1])], dim=1)
        products = self._coefficients[outputs[:, None], self._coefficient_of]
        for features in self._term_features.T:
            products *= centred[:, features]
        return select_output(interpolate(self._mains, positions), outputs), products.sum(dim=2)

    def _attributions(self, positions: Tensor, outputs: Tensor) -> Tensor:
        centred = interpolate(self._vectors, positions) - self._centres
        weights = self._weights[outputs]
        attributions = select_output(interpolate(self._linear, positions), outputs)
        for along, node_weight in self._quadrature:
            points = self._centres + along * centred
            sums = _symmetric_sums(points, weights.shape[1])
            others = torch.ones_like(points)
            for degree in range(weights.shape[1]):
                others = sums[:, degree, None] - points * others
                attributions += node_weight * (centred * others * weights[:, degree, None]).sum(dim=2)
        return attributions


def _symmetric_sums(vectors: Tensor, order: int) -> Tensor:
    """[rows, features, channels] to e_1 … e_order as [rows, order, channels], by the running product."""
    sums = vectors.new_empty((len(vectors), order, vectors.shape[2]))
    earlier = torch.ones_like(vectors)
    for degree in range(order):
        running = (vectors * earlier).cumsum(dim=1)
        sums[:, degree] = running[:, -1]
        earlier = torch.nn.functional.pad(running[:, :-1], (0, 0, 1, 0))
    return sums
