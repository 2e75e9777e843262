"""Trains one family's members side by side, each blind to its own fold, until the out-of-fold loss stops falling."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.default.basis import Basis, make_basis
from honam.fit.default.constraints import Constraints
from honam.fit.default.families import Family
from honam.fit.default.members import Member, Start
from honam.fit.default.penalties import penalties_for
from honam.fit.problem import Problem
from honam.kernels.simd import LANES

STEPS_A_ROUND = 32
MAX_ROUNDS = 100
SMALLEST_GAIN = 2e-4  # as a share of the loss
SMALLEST_TOTAL_GAIN = 0.1  # summed over the rows; without it, a few separable rows would improve for ever


class Folds(NamedTuple):
    training: list[Ints]
    """For each member, the rows that it learns from."""
    checking: list[Ints]
    """For each member, the rows that it is scored on."""

    @property
    def checked(self) -> Ints:
        return np.concatenate(self.checking)


@dataclass(frozen=True)
class Bag:
    family: Family
    order: int
    basis: Basis
    parameters: list[Floats]
    scores: Floats
    """[checked rows, outputs], out of fold, in the order of `Folds.checked`."""
    loss: float
    rounds: int


@dataclass(frozen=True)
class Workshop:
    """What all the bags of one fit share."""

    problem: Problem
    folds: Folds
    constraints: Constraints
    make_member: Callable[[Start], Member]
    pool: Executor

    def fit(self, family: Family, order: int, seed: np.random.SeedSequence, tick: Callable[[int], bool]) -> Bag:
        """`tick` is told of each finished round, and answers whether to go on."""
        problem, folds = self.problem, self.folds
        basis = make_basis(problem.schema, problem.density, family.shape, *self.constraints)
        rngs = [np.random.default_rng(child) for child in seed.spawn(len(folds.training))]
        starts = [_start(problem, basis, family, order, rng) for rng in rngs]
        members = [self.make_member(start) for start in starts]

        averages = [start.parameters for start in starts]
        checked, best = folds.checked, None

        def advance(index: int) -> Floats:
            penalties = penalties_for(problem, basis, family, done, averages[index])
            batches = _batches(folds.training[index], rngs[index])
            averages[index], own_scores = members[index].advance(batches, penalties, folds.checking[index])
            return own_scores

        for done in range(MAX_ROUNDS):
            scores = np.concatenate(list(self.pool.map(advance, range(len(members)))))
            loss = float(problem.losses(scores, checked).mean())
            if best is None or best.loss - loss > max(SMALLEST_GAIN * best.loss, SMALLEST_TOTAL_GAIN / len(checked)):
                best = Bag(family, order, basis, list(averages), scores, loss, done + 1)
            if not tick(done + 1) or done + 1 - best.rounds >= family.patience:
                break
        assert best is not None
        return best


def _start(problem: Problem, basis: Basis, family: Family, order: int, rng: np.random.Generator) -> Start:
    """The first `outputs` channels are the main effects, one for each output. The rest only interact."""
    outputs, units = problem.outputs, len(basis.means)
    wanted = outputs if order == 1 else outputs + family.channels - 1
    channels = -(-wanted // LANES) * LANES
    parameters, rates = np.zeros((2, units + outputs * order + 1, channels), np.float32)
    weights, weight_rates = (array[units:-1].reshape(outputs, order, channels) for array in (parameters, rates))
    weights[:, 0, :outputs] = np.eye(outputs)
    parameters[-1, :outputs] = problem.start
    rates[:units, :outputs] = rates[-1, :outputs] = family.rate
    if order > 1:
        spread = family.first_spread / np.sqrt(len(problem.schema.columns)) * basis.interacts[:, None]
        parameters[:units, outputs:] = spread * rng.standard_normal((units, channels - outputs))
        weights[:, 1:, outputs:] = rng.choice([-1, 1], (outputs, order - 1, channels - outputs)) / np.sqrt(outputs)
        rates[:units, outputs:] = family.rate * basis.interacts[:, None]
        weight_rates[:, 1:, outputs:] = family.rate
    return Start(basis, problem.density, parameters, rates)


def _batches(rows: Ints, rng: np.random.Generator) -> Ints:
    """[steps, rows a step]: a round is one pass over the rows, or several over a small set, or part of a huge one."""
    size = min(len(rows), int(np.clip(len(rows) // STEPS_A_ROUND, 256, 2048)))
    steps = max(STEPS_A_ROUND, len(rows) // (4 * size))
    passes = rng.permuted(np.tile(rows, (-(-size * steps // len(rows)), 1)), axis=1)
    return np.sort(passes.ravel()[: size * steps].reshape(steps, size))
