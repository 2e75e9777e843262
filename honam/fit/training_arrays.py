"""Training rows as the fused steps read them."""

from typing import Any, NamedTuple

import numpy as np
from numba.core.types import WrapperAddressProtocol, float32, float64

from honam.arrays import Floats, Ints
from honam.fit.problem import Problem
from honam.kernels.compiler import compiled_callback
from honam.schema.distributions import Distribution


class CompiledGradient(WrapperAddressProtocol):
    """A loss's `gradient`, which a kernel receives as a function that it can call."""

    def __init__(self, loss: Distribution) -> None:
        self.loss = loss
        self._callback = compiled_callback(type(loss).gradient, self.signature())

    def __call__(self, score: float, outcome: float, power: float) -> float:
        return self.loss.gradient(score, outcome, power)

    def __wrapper_address__(self) -> int:
        return int(self._callback.address)

    def signature(self) -> Any:
        return float64(float32, float32, float64)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledGradient, (self.loss,)  # an address holds only within one process


class TrainingArrays(NamedTuple):
    """A `Problem` in the types that the steps use."""

    lows: Ints
    """[rows, features]: the table row at or below each position."""
    fractions: Floats
    """[rows, features]: how far each position lies towards the next table row."""
    outcomes: Floats
    offsets: Floats
    weights: Floats
    outputs: int
    gradient: CompiledGradient
    power: float

    @classmethod
    def of(cls, problem: Problem) -> "TrainingArrays":
        lows = problem.positions.astype(np.int32)
        fractions = np.subtract(problem.positions, lows, out=np.empty(lows.shape, np.float32))
        outcomes, offsets, weights = (
            a.astype(np.float32) for a in (problem.outcomes, problem.offsets, problem.weights)
        )
        return cls(
            lows=lows,
            fractions=fractions,
            outcomes=outcomes,
            offsets=offsets,
            weights=weights,
            outputs=problem.outputs,
            gradient=CompiledGradient(problem.loss),
            power=problem.loss.power,
        )
