"""One member of the ensemble while it trains: by the fused kernel on a CPU, or by torch on any device."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from honam.arrays import Floats, Ints
from honam.fit.default import fused
from honam.fit.default.basis import Basis
from honam.fit.default.fused import AVERAGING, EPSILON, MOMENTUM, SMOOTHING
from honam.fit.interaction_step import score
from honam.fit.losses import Loss
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.simd import aligned_zeros
from honam.nn.hats import HatNetworks
from honam.nn.honam import HONAM


class Start(NamedTuple):
    """`parameters` and `rates` are [units + outputs × order + 1, channels], laid out as `fused` describes."""

    basis: Basis
    density: Floats
    parameters: Floats
    rates: Floats

    @property
    def floors(self) -> Floats:
        head = len(self.parameters) - len(self.basis.floors)
        return np.concatenate([self.basis.floors, np.full(head, -np.inf, np.float32)])


class Member(ABC):
    @abstractmethod
    def advance(self, batches: Ints, penalties: Floats, checking: Ints) -> tuple[Floats, Floats]:
        """Train for a round, and give the averaged parameters and their scores for the `checking` rows."""


class LocalMember(Member):
    def advance(self, batches: Ints, penalties: Floats, checking: Ints) -> tuple[Floats, Floats]:
        self.train(batches, penalties)
        return self.average(), self.score(checking)

    @abstractmethod
    def train(self, batches: Ints, penalties: Floats) -> None:
        """One step for each of `batches`, [steps, rows], with an L2 penalty for each parameter."""

    @abstractmethod
    def average(self) -> Floats:
        """A copy of the parameters' running average, which is what gets scored and stored."""

    @abstractmethod
    def score(self, rows: Ints) -> Floats:
        """[rows, outputs], without offsets."""


class FusedMember(LocalMember):
    def __init__(self, data: TrainingArrays, start: Start, state: tuple[int, Floats, Floats] | None = None) -> None:
        self._data, self._start, self._floors, self._steps = data, start, start.floors, 0
        self._state = aligned_zeros((5, *start.parameters.shape), np.float32)
        self._state[0] = start.parameters
        self._tables = aligned_zeros((2, len(start.density), start.parameters.shape[1]), np.float32)
        if state:
            self._steps, self._state[:], self._tables[:] = state

    @property
    def state(self) -> tuple[int, Floats, Floats]:
        """What another process needs to go on from here."""
        return self._steps, self._state, self._tables

    def train(self, batches: Ints, penalties: Floats) -> None:
        basis, _, _, rates = self._start
        fused.train(basis, self._data, batches, self._steps, self._state, self._tables, rates, penalties, self._floors)
        self._steps += len(batches)

    def average(self) -> Floats:
        average: Floats = self._state[-1].copy()
        return average

    def score(self, rows: Ints) -> Floats:
        fused.build_table(self._start.basis, self._state[-1], self._tables[0])
        return score(self._data, rows, self._tables[0], self._state[-1, len(self._start.basis.means) :])


class DeviceData:
    """The training rows on a device, shared by all members."""

    def __init__(self, data: TrainingArrays, device: str) -> None:
        self.device, self.loss, self.outputs = device, Loss(data.loss, data.power), data.outputs
        self.positions = self.place(data.lows) + self.place(data.fractions).double()
        self.outcomes, self.offsets = self.place(data.outcomes), self.place(data.offsets)
        self.weights = self.place(data.weights)

    def place(self, array: Floats | Ints) -> Tensor:
        return torch.tensor(array, device=self.device)


class TorchMember(LocalMember):
    SCORING_ROWS = 8192

    def __init__(self, data: DeviceData, start: Start) -> None:
        self._data, self._steps, self._units = data, 0, len(start.basis.means)
        self._parameters = data.place(start.parameters).requires_grad_()
        self._momentum, self._squares, self._average = (torch.zeros_like(self._parameters) for _ in range(3))
        self._rates, self._floors = data.place(start.rates), data.place(start.floors)[:, None]
        basis = start.basis
        owners = np.repeat(np.arange(len(basis.row_starts) - 1), np.diff(basis.row_starts))
        fixed: tuple[Floats | Ints, ...] = (
            basis.pointers,
            basis.units,
            basis.heights,
            start.density.astype(np.float32),
            owners,
        )
        coefficients, weights, bias = self._split(self._parameters.detach()).values()
        self._network = HONAM(HatNetworks(coefficients, *map(data.place, fixed)), weights, bias)

    def train(self, batches: Ints, penalties: Floats) -> None:
        data, penalty = self._data, self._data.place(penalties)
        for batch in data.place(batches):
            scores = self._forward(self._parameters, batch) + data.offsets[batch, None]
            loss = (data.weights[batch] * data.loss.each(scores, data.outcomes[batch])).mean()
            self._update(torch.autograd.grad(loss, self._parameters)[0], penalty)

    def average(self) -> Floats:
        return self._average.cpu().numpy().copy()

    def score(self, rows: Ints) -> Floats:
        parts = self._data.place(rows).split(self.SCORING_ROWS)
        return torch.cat([self._forward(self._average, part) for part in parts]).cpu().numpy()

    def _split(self, parameters: Tensor) -> dict[str, Tensor]:
        outputs = self._data.outputs
        return {
            "networks.coefficients": parameters[: self._units],
            "weights": parameters[self._units : -1].unflatten(0, (outputs, -1)),
            "bias": parameters[-1, :outputs],
        }

    def _forward(self, parameters: Tensor, rows: Tensor) -> Tensor:
        scores: Tensor = torch.func.functional_call(self._network, self._split(parameters), self._data.positions[rows])
        return scores

    @torch.no_grad()
    def _update(self, gradient: Tensor, penalties: Tensor) -> None:
        """Adam is written out because torch's has neither a rate nor a penalty for each parameter."""
        self._steps += 1
        slope = gradient.addcmul_(penalties, self._parameters)
        self._momentum.lerp_(slope, 1 - MOMENTUM)
        self._squares.lerp_(slope.square(), 1 - SMOOTHING)
        correction = (1 - SMOOTHING**self._steps) ** 0.5 / (1 - MOMENTUM**self._steps)
        self._parameters.addcdiv_(self._rates * self._momentum, self._squares.sqrt() + EPSILON, value=-correction)
        self._parameters.clamp_(min=self._floors)
        self._average.lerp_(self._parameters, max(1 / self._steps, AVERAGING))
