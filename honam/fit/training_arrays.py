"""Training rows as the fused steps read them."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.problem import Problem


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
    loss: int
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
            loss=problem.loss.kind,
            power=problem.loss.power,
        )
