"""HONAM: one network for each feature, evaluated on its knots, and a weighted sum of their interactions."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from honam.nn.interactions import running_product


class FeatureNetworks(nn.Module, ABC):
    """Every feature's network at once."""

    @abstractmethod
    def table(self) -> Tensor:
        """The networks' values at every knot, category and missing value, as [table rows, channels]."""

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, features, channels]."""
        return interpolate(self.table(), positions)


def interpolate(table: Tensor, positions: Tensor) -> Tensor:
    """[table rows, channels] at [rows, features], to [rows, features, channels]."""
    low = positions.floor()
    fraction = (positions - low).to(table.dtype)[..., None]
    return embedding(low.long(), table).lerp(embedding(positions.ceil().long(), table), fraction)


class HONAM(nn.Module):
    """score = bias + Σ_t weights_t · e_t, where e_t sums the products of every t features' vectors.

    Args:
        networks: Give each feature's vector of [channels].
        weights: [outputs, order, channels]
        bias: [outputs]
    """

    def __init__(self, networks: FeatureNetworks, weights: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.networks = networks
        self.weights, self.bias = nn.Parameter(weights), nn.Parameter(bias)

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, outputs]."""
        sums = running_product(self.networks(positions), self.weights.shape[1])
        return torch.addmm(self.bias, sums.flatten(1), self.weights.flatten(1).T)
