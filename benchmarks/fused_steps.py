"""The hand-written training steps beside torch's autograd, on one CPU thread: `python -m benchmarks.fused_steps`."""

import time
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from statistics import median

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_table
from honam.fit.default.bag import initial_state, sample_batches
from honam.fit.default.basis import make_basis
from honam.fit.default.families import SHARP
from honam.fit.default.trainers import DeviceData, FusedTrainer, TorchTrainer
from honam.fit.epochs import Trainer
from honam.fit.fitting import prepare_problem
from honam.fit.paper.fused_epoch import FusedEpoch
from honam.fit.paper.recipe import BATCHES, LEARNING_RATE, build_network
from honam.fit.problem import Problem
from honam.fit.settings import FitSettings
from honam.fit.training_arrays import TrainingArrays
from honam.schema.target import Target
from honam_training.simulated import simulated_credit

ROWS = (2_000, 20_000)
TURNS = 5

Step = Callable[[], None]


def credit_problem(rows: int, settings: FitSettings) -> Problem:
    table = simulated_credit(rows)
    outcomes = (table.pop("outcome") == "default").to_numpy(float)
    return prepare_problem(table, outcomes, Target("outcome", "log-odds", (0, 1), 0.5), settings)


def default_round(rows: int) -> tuple[Step, Step]:
    """One round of one estimator at order 2: fused, and by autograd."""
    problem, rng = credit_problem(rows, FitSettings()), np.random.default_rng(0)
    basis = make_basis(problem.schema, problem.density, SHARP.basis, monotone={}, isolated=())
    initial, data = initial_state(problem, basis, SHARP, order=2, rng=rng), TrainingArrays.of(problem)
    batches, penalties = sample_batches(np.arange(rows), rng), np.full_like(initial.parameters, 0.01)
    fused, autograd = FusedTrainer(data, initial), TorchTrainer(DeviceData(data, "cpu"), initial)
    return partial(fused.train, batches, penalties), partial(autograd.train, batches, penalties)


def paper_epoch(rows: int) -> tuple[Step, Step]:
    """One epoch at order 2: fused, and by autograd."""
    settings = FitSettings(recipe="paper", order=2)
    problem = credit_problem(rows, settings)
    trainer = Trainer(problem, seed=0, device="cpu")
    network = build_network(problem, settings, trainer.generator)
    autograd = trainer.adam(deepcopy(network), LEARNING_RATE)
    fused = FusedEpoch(problem, settings, network, LEARNING_RATE)
    batches = trainer.batches(trainer.training_rows // BATCHES)
    return partial(fused, batches), partial(autograd, batches)


def cpu_seconds(step: Step) -> float:
    started = time.process_time()
    step()
    return time.process_time() - started


def main() -> None:
    torch.set_num_threads(1)
    table = []
    with threadpool_limits(1):
        for name, make_steps in (("Default recipe, a round", default_round), ("Paper recipe, an epoch", paper_epoch)):
            for rows in ROWS:
                steps = make_steps(rows)
                _warm_up, *turns = ([cpu_seconds(step) for step in steps] for _ in range(1 + TURNS))
                fused, autograd = map(median, zip(*turns, strict=True))
                table.append(
                    [name, f"{rows:,}", f"{fused * 1000:.1f}", f"{autograd * 1000:.1f}", f"{autograd / fused:.1f}"]
                )
    print_table(f"CPU milliseconds, the median of {TURNS} turns", ["Work", "Rows", "Fused", "Autograd", "Ratio"], table)


if __name__ == "__main__":
    main()
