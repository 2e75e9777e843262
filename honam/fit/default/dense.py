"""Fits a dense HONAM: a bag of each family, then higher orders, blended and merged into one model."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import TypedDict

import numpy as np

from honam.arrays import Ints
from honam.fit.deadline import Deadline
from honam.fit.default.bag import Bag, BagTrainer, Folds
from honam.fit.default.blending import blend_weights, is_significantly_better
from honam.fit.default.constraints import Constraints
from honam.fit.default.families import ADDITIVE, BOLD, FAMILIES, Family
from honam.fit.default.merging import merge_bags
from honam.fit.default.trainers import DeviceData, EstimatorTrainer, FusedTrainer, InitialState, TorchTrainer
from honam.fit.interaction_step import MAX_FUSED_ORDER
from honam.fit.problem import Problem, Progress
from honam.fit.settings import FitSettings
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.compiler import core_count
from honam.kinds.dense.function import DenseFunction

ESTIMATORS_PER_BAG = 8
MAX_VALIDATION_ROWS = 100_000
MAX_AUTO_ORDER = 4
TYPICAL_ROUNDS = 20


class BagSummary(TypedDict):
    family: str
    order: int
    rounds: int
    loss: float
    weight: float


def make_bag_trainer(problem: Problem, settings: FitSettings, constraints: Constraints, pool: Executor) -> BagTrainer:
    return BagTrainer(
        problem=problem,
        folds=_make_folds(problem, settings.seed),
        constraints=constraints,
        make_trainer=_trainer_factory(TrainingArrays.of(problem), settings),
        pool=pool,
    )


def assign_folds(problem: Problem, seed: int) -> Ints:
    """[rows]: the estimator that does not see each."""
    return _draw_folds(problem, np.random.default_rng(seed))


def _draw_folds(problem: Problem, rng: np.random.Generator) -> Ints:
    return problem.folds(min(ESTIMATORS_PER_BAG, problem.rows), rng)


def _make_folds(problem: Problem, seed: int) -> Folds:
    rng = np.random.default_rng(seed)
    fold_of = _draw_folds(problem, rng)
    count = int(fold_of.max()) + 1
    training: list[Ints] = []
    validation: list[Ints] = []
    for fold in range(count):
        training.append(np.flatnonzero(fold_of != fold))
        held_out = rng.permutation(np.flatnonzero(fold_of == fold))
        validation.append(np.sort(held_out[: MAX_VALIDATION_ROWS // count]))
    return Folds(training=training, validation=validation)


def _trainer_factory(data: TrainingArrays, settings: FitSettings) -> Callable[[InitialState], EstimatorTrainer]:
    if settings.remote_trainer_factory:
        return settings.remote_trainer_factory(data)
    if settings.device != "cuda" and settings.fixed_order <= MAX_FUSED_ORDER:
        return partial(FusedTrainer, data)
    return partial(TorchTrainer, DeviceData(data, settings.device))


def fit_dense(
    problem: Problem, settings: FitSettings, constraints: Constraints, deadline: Deadline, progress: Progress
) -> tuple[DenseFunction, list[BagSummary]]:
    """Return the merged function, and a summary that gives each bag's loss and weight."""
    with ThreadPoolExecutor(ESTIMATORS_PER_BAG if settings.remote_trainer_factory else core_count()) as pool:
        bag_trainer = make_bag_trainer(problem, settings, constraints, pool)
        bags, rejected = _fit_bags(bag_trainer, settings, deadline, progress)
    weights = blend_weights(problem, bags, bag_trainer.folds.validation_rows)
    summary = [
        BagSummary(family=bag.family.name, order=bag.order, rounds=bag.rounds, loss=bag.loss, weight=weight)
        for bag, weight in zip(bags + rejected, weights.tolist() + [0.0] * len(rejected), strict=True)
    ]
    order = None if settings.order == "auto" else settings.fixed_order
    return merge_bags(problem, bags, weights, constraints, order), summary


def _fit_bags(
    bag_trainer: BagTrainer, settings: FitSettings, deadline: Deadline, progress: Progress
) -> tuple[list[Bag], list[Bag]]:
    """Return the bags to blend, and any of a higher order that were rejected for showing no gain."""
    problem = bag_trainer.problem
    is_auto = settings.order == "auto"
    interacting = len(problem.schema.columns) - len(bag_trainer.constraints.isolated)
    order = max(1, min(settings.fixed_order, interacting))
    plan = [(family, order) for family in FAMILIES] + [(ADDITIVE, 1)]
    expected_bags = len(plan) + 1 if is_auto else len(plan)
    seeds = np.random.SeedSequence(settings.seed)
    bags: list[Bag] = []

    def fit(family: Family, order: int) -> Bag:
        bags_left = max(1, expected_bags - len(bags))
        bag_deadline = deadline.for_fraction(1 / bags_left)

        def on_round(rounds: int) -> bool:
            progress((len(bags) + rounds / (rounds + TYPICAL_ROUNDS / 2)) / (len(bags) + bags_left))
            return not bag_deadline.has_passed

        return bag_trainer.fit(family, order, seeds.spawn(1)[0], on_round)

    for family, bag_order in plan:
        if not bags or not deadline.has_passed:
            bags.append(fit(family, bag_order))
    best = min(bags[: len(FAMILIES)], key=lambda bag: bag.loss)
    while is_auto and best.order < min(MAX_AUTO_ORDER, interacting) and not deadline.has_passed:
        incumbent, rejected = min(bags, key=lambda bag: bag.loss), []
        for family in dict.fromkeys([best.family, BOLD]):
            candidate = fit(family, best.order + 1)
            if is_significantly_better(problem, candidate, incumbent, bag_trainer.folds.validation_rows):
                break
            rejected.append(candidate)
        else:
            return bags, rejected
        best = candidate
        bags.append(best)
    return bags, []
