"""Layers that hold many separate networks in one tensor. All map [networks, points, inputs] to [..., outputs]."""

from itertools import pairwise

import torch
from torch import Tensor, nn


def uniform(generator: torch.Generator, bound: float, *shape: int) -> Tensor:
    """Every draw takes a generator, so that fitting neither reads nor disturbs torch's global one."""
    return torch.empty(shape).uniform_(-bound, bound, generator=generator)


class Linears(nn.Module):
    """A separate linear layer for each of `networks`."""

    def __init__(self, networks: int, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = nn.Parameter(uniform(generator, inputs**-0.5, networks, inputs, outputs))
        self.bias = nn.Parameter(uniform(generator, inputs**-0.5, networks, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values, self.weight)


def linear_stack(networks: int, widths: tuple[int, ...], generator: torch.Generator) -> list[Linears]:
    return [Linears(networks, inputs, outputs, generator) for inputs, outputs in pairwise(widths)]


class ExU(nn.Module):
    """ReLU-n((x − b) · exp(W)), for one input. The slope is always positive, so below `b` nothing is learned."""

    def __init__(self, networks: int, outputs: int, cap: float, generator: torch.Generator) -> None:
        super().__init__()
        self.cap = cap
        self.weight = nn.Parameter(torch.randn(networks, 1, outputs, generator=generator) / 2)
        self.bias = nn.Parameter((torch.randn(networks, 1, 1, generator=generator) / 2).clamp(-0.9, 0.9))

    def slopes(self) -> Tensor:
        return self.weight.exp()

    def forward(self, values: Tensor) -> Tensor:
        return nn.functional.hardtanh((values - self.bias) * self.slopes(), 0, self.cap)


class ExpDive(ExU):
    """ReLU-n((x − b) · (exp(W) − exp(−W))), whose slope can have either sign."""

    def slopes(self) -> Tensor:
        return 2 * self.weight.sinh()
