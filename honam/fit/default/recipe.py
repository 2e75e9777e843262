"""The default recipe: fit a bag of each family, try higher orders, blend the bags and merge them into one model."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from honam.arrays import Ints
from honam.fit.deadline import Deadline
from honam.fit.default.bag import Bag, BagTrainer, Folds
from honam.fit.default.blending import blend_weights, is_significantly_better
from honam.fit.default.constraints import constraints_of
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


def knots_for(rows: int) -> int:
    """The most knots that a numeric feature gets."""
    return int(np.clip(rows // 16, 32, 256))


def make_bag_trainer(problem: Problem, settings: FitSettings, pool: Executor) -> BagTrainer:
    return BagTrainer(
        problem=problem,
        folds=_make_folds(problem, settings.seed),
        constraints=constraints_of(problem.schema, problem.outputs, settings),
        make_trainer=_trainer_factory(TrainingArrays.of(problem), settings),
        pool=pool,
    )


def _make_folds(problem: Problem, seed: int) -> Folds:
    rng, count = np.random.default_rng(seed), min(ESTIMATORS_PER_BAG, problem.rows)
    fold_of = problem.folds(count, rng)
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


def fit_default(problem: Problem, settings: FitSettings, progress: Progress) -> tuple[DenseFunction, dict[str, Any]]:
    """Return the merged function, and a summary that gives each bag's loss and weight."""
    with ThreadPoolExecutor(ESTIMATORS_PER_BAG if settings.remote_trainer_factory else core_count()) as pool:
        bag_trainer = make_bag_trainer(problem, settings, pool)
        bags, rejected = _fit_bags(bag_trainer, settings, progress)
    weights = blend_weights(problem, bags, bag_trainer.folds.validation_rows)
    summary = [
        {"family": bag.family.name, "order": bag.order, "rounds": bag.rounds, "loss": bag.loss, "weight": weight}
        for bag, weight in zip(bags + rejected, weights.tolist() + [0.0] * len(rejected), strict=True)
    ]
    order = None if settings.order == "auto" else settings.fixed_order
    return merge_bags(problem, bags, weights, bag_trainer.constraints, order), {"bags": summary}


def _fit_bags(bag_trainer: BagTrainer, settings: FitSettings, progress: Progress) -> tuple[list[Bag], list[Bag]]:
    """Return the bags to blend, and any of a higher order that were rejected for showing no gain."""
    problem, deadline = bag_trainer.problem, Deadline(settings.time_budget)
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
