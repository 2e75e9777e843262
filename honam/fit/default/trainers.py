"""Trains one estimator of a bag: by the fused kernel on a CPU, or by autograd on any device."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from honam.arrays import Floats, Ints
from honam.fit.default import fused_step
from honam.fit.default.basis import Basis
from honam.fit.default.fused_step import BETA1, BETA2, EMA_RATE, EPSILON
from honam.fit.interaction_step import score
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.simd import aligned_zeros
from honam.nn.hats import HatNetworks
from honam.nn.honam import HONAM


class InitialState(NamedTuple):
    """`parameters` and `learning_rates` are [units + outputs × order + 1, channels]; see `fused_step`."""

    basis: Basis
    density: Floats
    parameters: Floats
    learning_rates: Floats

    @property
    def lower_bounds(self) -> Floats:
        head = len(self.parameters) - len(self.basis.lower_bounds)
        return np.concatenate([self.basis.lower_bounds, np.full(head, -np.inf, np.float32)])


class EstimatorTrainer(ABC):
    """Holds one estimator's parameters and optimiser state between rounds."""

    @abstractmethod
    def train_round(self, batches: Ints, penalties: Floats, validation: Ints) -> tuple[Floats, Floats]:
        """Train for one round.

        Args:
            batches: [steps, batch size], row numbers.
            penalties: The L2 weights, shaped like the parameters.
            validation: [rows], the row numbers to score.

        Returns:
            The parameters' moving average, and its scores as [rows, outputs].
        """


class LocalTrainer(EstimatorTrainer):
    """A trainer that runs in this process."""

    def train_round(self, batches: Ints, penalties: Floats, validation: Ints) -> tuple[Floats, Floats]:
        self.train(batches, penalties)
        return self.average(), self.score(validation)

    @abstractmethod
    def train(self, batches: Ints, penalties: Floats) -> None:
        """One step for each of `batches`, [steps, rows], with an L2 penalty for each parameter."""

    @abstractmethod
    def average(self) -> Floats:
        """A copy of the parameters' running average, which is what gets scored and stored."""

    @abstractmethod
    def score(self, rows: Ints) -> Floats:
        """[rows, outputs], without offsets."""


class FusedTrainer(LocalTrainer):
    """Trains by the Numba kernels. `state` resumes from another trainer's `state`."""

    def __init__(
        self, data: TrainingArrays, initial: InitialState, state: tuple[int, Floats, Floats] | None = None
    ) -> None:
        self._data, self._initial, self._lower_bounds, self._steps = data, initial, initial.lower_bounds, 0
        self._state = aligned_zeros((5, *initial.parameters.shape), np.float32)
        self._state[0] = initial.parameters
        self._tables = aligned_zeros((2, len(initial.density), initial.parameters.shape[1]), np.float32)
        if state:
            self._steps, self._state[:], self._tables[:] = state

    @property
    def state(self) -> tuple[int, Floats, Floats]:
        """What another process needs to go on from here."""
        return self._steps, self._state, self._tables

    def train(self, batches: Ints, penalties: Floats) -> None:
        fused_step.train(
            basis=self._initial.basis,
            data=self._data,
            batches=batches,
            steps_done=self._steps,
            state=self._state,
            tables=self._tables,
            learning_rates=self._initial.learning_rates,
            penalties=penalties,
            lower_bounds=self._lower_bounds,
        )
        self._steps += len(batches)

    def average(self) -> Floats:
        average: Floats = self._state[-1].copy()
        return average

    def score(self, rows: Ints) -> Floats:
        fused_step.build_table(self._initial.basis, self._state[-1], self._tables[0])
        return score(self._data, rows, self._tables[0], self._state[-1, len(self._initial.basis.means) :])


class DeviceData:
    """The training rows on a device, shared by all estimators."""

    def __init__(self, data: TrainingArrays, device: str) -> None:
        self.device, self.loss, self.outputs = device, data.gradient.loss, data.outputs
        self.positions = self.to_device(data.lows) + self.to_device(data.fractions).double()
        self.outcomes, self.offsets = self.to_device(data.outcomes), self.to_device(data.offsets)
        self.weights = self.to_device(data.weights)

    def to_device(self, array: Floats | Ints) -> Tensor:
        return torch.tensor(array, device=self.device)


class TorchTrainer(LocalTrainer):
    """Trains by autograd: on CUDA, or past the orders that the fused kernel covers."""

    SCORING_ROWS = 8192

    def __init__(self, data: DeviceData, initial: InitialState) -> None:
        self._data, self._steps, self._units = data, 0, len(initial.basis.means)
        self._parameters = data.to_device(initial.parameters).requires_grad_()
        self._exp_avg, self._exp_avg_sq, self._average = (torch.zeros_like(self._parameters) for _ in range(3))
        self._learning_rates, self._lower_bounds = (
            data.to_device(initial.learning_rates),
            data.to_device(initial.lower_bounds)[:, None],
        )
        basis = initial.basis
        feature_of = np.repeat(np.arange(len(basis.row_starts) - 1), np.diff(basis.row_starts))
        coefficients, weights, bias = self._split(self._parameters.detach()).values()
        networks = HatNetworks(
            coefficients=coefficients,
            pointers=data.to_device(basis.pointers),
            units=data.to_device(basis.units),
            heights=data.to_device(basis.heights),
            density=data.to_device(initial.density.astype(np.float32)),
            feature_of=data.to_device(feature_of),
        )
        self._network = HONAM(networks, weights, bias)

    def train(self, batches: Ints, penalties: Floats) -> None:
        data, penalty = self._data, self._data.to_device(penalties)
        for batch in data.to_device(batches):
            scores = self._forward(self._parameters, batch) + data.offsets[batch, None]
            loss = (data.weights[batch] * data.loss.per_row(scores, data.outcomes[batch])).mean()
            self._adam_step(torch.autograd.grad(loss, self._parameters)[0], penalty)

    def average(self) -> Floats:
        return self._average.cpu().numpy().copy()

    def score(self, rows: Ints) -> Floats:
        parts = self._data.to_device(rows).split(self.SCORING_ROWS)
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
    def _adam_step(self, gradient: Tensor, penalties: Tensor) -> None:
        """Adam is written out because torch's has neither a rate nor a penalty for each parameter."""
        self._steps += 1
        grad = gradient.addcmul_(penalties, self._parameters)
        self._exp_avg.lerp_(grad, 1 - BETA1)
        self._exp_avg_sq.lerp_(grad.square(), 1 - BETA2)
        correction = (1 - BETA2**self._steps) ** 0.5 / (1 - BETA1**self._steps)
        self._parameters.addcdiv_(
            self._learning_rates * self._exp_avg, self._exp_avg_sq.sqrt() + EPSILON, value=-correction
        )
        self._parameters.clamp_(min=self._lower_bounds)
        self._average.lerp_(self._parameters, max(1 / self._steps, EMA_RATE))
