"""CrossNet, and HONAM*, which is CrossNet on top of feature networks. Their terms hold powers of a feature."""

import torch
from torch import Tensor, nn

from honam.nn.honam import FeatureNetworks, interpolate
from honam.nn.layers import uniform


class ScalarInputs(nn.Module):
    """[rows, features] positions to one number for each feature, from `inputs` as [table rows]."""

    inputs: Tensor

    def __init__(self, inputs: Tensor) -> None:
        super().__init__()
        self.register_buffer("inputs", inputs[:, None])

    def forward(self, positions: Tensor) -> Tensor:
        return interpolate(self.inputs, positions)[..., 0]


class SummedNetworks(nn.Module):
    """[rows, features] positions to the sum of the features' vectors, as [rows, channels]."""

    def __init__(self, networks: FeatureNetworks) -> None:
        super().__init__()
        self.networks = networks

    def forward(self, positions: Tensor) -> Tensor:
        vectors: Tensor = self.networks(positions)
        return vectors.sum(dim=1)


class CrossNet(nn.Module):
    """g_1 = x·W_1 and g_t = (g_1 ⊙ g_{t−1})·W_t, where x is `encoder`'s [rows, inputs].

    Args:
        weights: [outputs, order, channels]
        bias: [outputs]
    """

    def __init__(
        self, encoder: nn.Module, inputs: int, weights: Tensor, bias: Tensor, generator: torch.Generator
    ) -> None:
        super().__init__()
        _, order, channels = weights.shape
        self.encoder, self.weights, self.bias = encoder, nn.Parameter(weights), nn.Parameter(bias)
        self.maps = nn.ParameterList(
            uniform(generator, n**-0.5, n, channels) for n in [inputs] + [channels] * (order - 1)
        )

    def forward(self, positions: Tensor) -> Tensor:
        """[rows, features] to [rows, outputs]."""
        first, *later = self.maps
        crossed = [self.encoder(positions) @ first]
        for matrix in later:
            crossed.append((crossed[0] * crossed[-1]) @ matrix)
        return torch.addmm(self.bias, torch.cat(crossed, dim=1), self.weights.flatten(1).T)
