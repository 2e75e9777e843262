"""Trains a bag: one estimator for each cross-validation fold, with early stopping on the out-of-fold loss."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.default.basis import Basis, make_basis
from honam.fit.default.constraints import Constraints
from honam.fit.default.families import Family
from honam.fit.default.penalties import penalties_for
from honam.fit.default.trainers import EstimatorTrainer, InitialState
from honam.fit.problem import Problem
from honam.kernels.simd import LANES

STEPS_PER_ROUND = 32
MAX_ROUNDS = 100
MIN_RELATIVE_GAIN = 2e-4  # as a share of the loss
MIN_TOTAL_GAIN = 0.1  # summed over the rows; without it, a few separable rows would improve for ever


class Folds(NamedTuple):
    """For each estimator, the numbers of its training rows and of its validation rows."""

    training: list[Ints]
    validation: list[Ints]

    @property
    def validation_rows(self) -> Ints:
        return np.concatenate(self.validation)


@dataclass(frozen=True)
class Bag:
    """One family's estimators at their best round, with one array of `parameters` for each."""

    family: Family
    order: int
    basis: Basis
    parameters: list[Floats]
    scores: Floats
    """[validation rows, outputs], out of fold, in the order of `Folds.validation_rows`."""
    loss: float
    rounds: int


@dataclass(frozen=True)
class BagTrainer:
    """Trains bags on one problem. They share its folds, so their out-of-fold losses can be compared."""

    problem: Problem
    folds: Folds
    constraints: Constraints
    make_trainer: Callable[[InitialState], EstimatorTrainer]
    pool: Executor

    def fit(self, family: Family, order: int, seed: np.random.SeedSequence, on_round: Callable[[int], bool]) -> Bag:
        """Train one bag. `on_round` gets the number of finished rounds, and returns whether to continue."""
        problem, folds = self.problem, self.folds
        basis = make_basis(
            schema=problem.schema,
            density=problem.density,
            config=family.basis,
            monotone=self.constraints.directions,
            isolated=self.constraints.isolated,
            rows=problem.rows,
            step_levels=list(map(problem.step_levels, range(len(problem.schema.columns)))),
        )
        rngs = [np.random.default_rng(child) for child in seed.spawn(len(folds.training))]
        states = [initial_state(problem, basis, family, order, rng) for rng in rngs]
        trainers = [self.make_trainer(state) for state in states]
        parameters = [state.parameters for state in states]
        validation_rows, best = folds.validation_rows, None

        def train_round(index: int, rounds_done: int) -> Floats:
            penalties = penalties_for(problem, basis, family, rounds_done, parameters[index])
            batches = sample_batches(folds.training[index], rngs[index])
            parameters[index], scores = trainers[index].train_round(batches, penalties, folds.validation[index])
            return scores

        for rounds in range(1, MAX_ROUNDS + 1):
            fold_scores = self.pool.map(partial(train_round, rounds_done=rounds - 1), range(len(trainers)))
            scores = np.concatenate(list(fold_scores))
            loss = float(problem.losses(scores, validation_rows).mean())
            if best is None or _has_improved(loss, best.loss, len(validation_rows)):
                best = Bag(
                    family=family,
                    order=order,
                    basis=basis,
                    parameters=list(parameters),
                    scores=scores,
                    loss=loss,
                    rounds=rounds,
                )
            if not on_round(rounds) or rounds - best.rounds >= family.patience:
                break
        assert best is not None
        return best


def _has_improved(loss: float, best_loss: float, rows: int) -> bool:
    return best_loss - loss > max(MIN_RELATIVE_GAIN * best_loss, MIN_TOTAL_GAIN / rows)


def initial_state(problem: Problem, basis: Basis, family: Family, order: int, rng: np.random.Generator) -> InitialState:
    """Draw an estimator's initial parameters, and set each one's learning rate.

    The first `outputs` channels are the main effects, one for each output. The rest only interact.
    """
    outputs, units = problem.outputs, len(basis.means)
    wanted = outputs if order == 1 else outputs + family.channels - 1
    channels = ceil(wanted / LANES) * LANES
    parameters, learning_rates = np.zeros((2, units + outputs * order + 1, channels), np.float32)
    weights, weight_learning_rates = (
        array[units:-1].reshape(outputs, order, channels) for array in (parameters, learning_rates)
    )
    weights[:, 0, :outputs] = np.eye(outputs)
    parameters[-1, :outputs] = problem.intercept
    learning_rates[:units, :outputs] = learning_rates[-1, :outputs] = family.learning_rate
    if order > 1:
        spread = family.init_scale / np.sqrt(len(problem.schema.columns)) * basis.interacts[:, None]
        parameters[:units, outputs:] = spread * rng.standard_normal((units, channels - outputs))
        weights[:, 1:, outputs:] = rng.choice([-1, 1], (outputs, order - 1, channels - outputs)) / np.sqrt(outputs)
        learning_rates[:units, outputs:] = family.learning_rate * basis.interacts[:, None]
        weight_learning_rates[:, 1:, outputs:] = family.learning_rate
    return InitialState(basis, problem.density, parameters, learning_rates)


def sample_batches(rows: Ints, rng: np.random.Generator) -> Ints:
    """Row numbers as [steps, batch size]. A round is one epoch, several of a small set, or part of a huge one."""
    size = min(len(rows), int(np.clip(len(rows) // STEPS_PER_ROUND, 256, 2048)))
    steps = max(STEPS_PER_ROUND, len(rows) // (4 * size))
    epochs = rng.permuted(np.tile(rows, (ceil(size * steps / len(rows)), 1)), axis=1)
    return np.sort(epochs.ravel()[: size * steps].reshape(steps, size))
