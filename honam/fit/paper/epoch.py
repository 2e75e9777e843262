"""Runs the fused epoch on a torch network's own parameters."""

import numpy as np
import torch
from torch import Tensor, nn

from honam.fit.paper import fused
from honam.fit.problem import Problem
from honam.fit.settings import CHOICES, FitSettings
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.simd import aligned_zeros
from honam.nn.crossnet import CrossNet
from honam.nn.honam import HONAM
from honam.nn.perceptrons import Perceptrons


class FusedEpoch:
    """Moves the network's parameters into one flat array, so that torch sees every step that the kernel takes."""

    def __init__(self, problem: Problem, settings: FitSettings, network: HONAM | CrossNet, rate: float) -> None:
        networks = next(module for module in network.modules() if isinstance(module, Perceptrons))
        outputs, order, width = network.weights.shape
        layers = list(networks.layers.parameters())
        maps = list(network.maps) if isinstance(network, CrossNet) else []
        codes = networks.codes if networks.codes is not None else nn.Parameter(torch.zeros(1, width))
        shapes = [*(tuple(p.shape) for p in (*layers, codes)), (outputs * order + 1, width), (len(maps), width, width)]
        edges = np.cumsum([np.prod(shape) for shape in shapes])
        self._state = aligned_zeros((4, edges[-1]), np.float32)
        self._now, self._gradient = (
            fused.Parameters(*map(np.reshape, np.split(flat, edges[:-1]), shapes)) for flat in self._state[:2]
        )
        homes = [*self._now[:-2], self._now.head[:-1], self._now.head[-1, :outputs], *self._now.maps]
        for parameter, home in zip([*layers, codes, network.weights, network.bias, *maps], homes, strict=True):
            parameter.data = torch.from_numpy(home).view_as(parameter).copy_(parameter.data)
        unit, fixed = CHOICES["unit"].index(settings.unit), (networks.inputs.numpy(), problem.schema.starts)
        self._layout = fused.Layout(*fixed, networks.code_of.numpy(), unit, float(settings.relu_n), settings.joint)
        self._tables = aligned_zeros((2, len(problem.density), width), np.float32)
        self._data, self._rate, self._steps = TrainingArrays.of(problem), rate, 0

    def __call__(self, batches: tuple[Tensor, ...]) -> None:
        rows, edges = torch.cat(batches).numpy(), np.cumsum([0, *map(len, batches)])
        arrays = self._state, self._tables, self._now, self._gradient
        fused.train(self._layout, self._data, rows, edges, self._steps, self._rate, *arrays)
        self._steps += len(batches)
