"""Runs the fused epoch on a torch network's own parameters."""

from math import prod

import numpy as np
import torch
from torch import Tensor, nn

from honam.arrays import Floats
from honam.fit.options import UNITS
from honam.fit.paper import kernels
from honam.fit.problem import Problem
from honam.fit.settings import FitSettings
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.simd import aligned_zeros
from honam.nn.honam import HONAM
from honam.nn.perceptrons import Perceptrons


class FusedEpoch:
    """Moves the network's parameters into one flat array, so that torch sees every step that the kernel takes."""

    def __init__(self, problem: Problem, settings: FitSettings, network: HONAM, learning_rate: float) -> None:
        networks = network.networks
        assert isinstance(networks, Perceptrons)
        outputs, order, channels = network.weights.shape
        layers = list(networks.layers.parameters())
        codes = networks.codes if networks.codes is not None else nn.Parameter(torch.zeros(1, channels))
        shapes = [tuple(parameter.shape) for parameter in (*layers, codes)] + [(outputs * order + 1, channels)]
        self._state = aligned_zeros((4, sum(map(prod, shapes))), np.float32)
        self._parameters = _unflatten(self._state[0], shapes)
        self._gradient = _unflatten(self._state[1], shapes)
        *views, head = self._parameters
        views += [head[:-1], head[-1, :outputs]]
        for parameter, view in zip([*layers, codes, network.weights, network.bias], views, strict=True):
            parameter.data = torch.from_numpy(view).view_as(parameter).copy_(parameter.data)
        self._layout = kernels.NetworkLayout(
            inputs=networks.inputs.numpy(),
            starts=problem.schema.starts,
            code_of=networks.code_of.numpy(),
            unit=UNITS.index(settings.unit),
            cap=float(settings.relu_n),
            joint=settings.joint,
        )
        self._tables = aligned_zeros((2, len(problem.density), channels), np.float32)
        self._data, self._learning_rate, self._steps = TrainingArrays.of(problem), learning_rate, 0

    def __call__(self, batches: tuple[Tensor, ...]) -> None:
        """Take one Adam step for each batch of row numbers."""
        kernels.train(
            layout=self._layout,
            data=self._data,
            rows=torch.cat(batches).numpy(),
            edges=np.cumsum([0, *map(len, batches)]),
            steps_done=self._steps,
            learning_rate=self._learning_rate,
            state=self._state,
            tables=self._tables,
            parameters=self._parameters,
            gradient=self._gradient,
        )
        self._steps += len(batches)


def _unflatten(flat: Floats, shapes: list[tuple[int, ...]]) -> kernels.Parameters:
    """Consecutive views into a flat array, with these shapes."""
    parts = np.split(flat, np.cumsum([prod(shape) for shape in shapes])[:-1])
    return kernels.Parameters(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))
