"""Fits a bag of each family, tries higher orders, weighs the bags by out-of-fold loss, and joins them."""

from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from honam.fit.clock import Clock
from honam.fit.default.bag import Bag, Folds, Workshop
from honam.fit.default.constraints import constraints_of
from honam.fit.default.families import ADDITIVE, BOLD, FAMILIES, Family
from honam.fit.default.join import join
from honam.fit.default.members import DeviceData, FusedMember, TorchMember
from honam.fit.default.weighing import is_clearly_better, weigh
from honam.fit.interaction_step import MAX_FUSED_ORDER
from honam.fit.problem import Problem, Progress
from honam.fit.settings import FitSettings
from honam.fit.training_arrays import TrainingArrays
from honam.kernels.compiler import core_count
from honam.kinds.dense.function import DenseFunction

MEMBERS = 8
CHECKED_ROWS = 100_000
HIGHEST_AUTO_ORDER = 4
TYPICAL_ROUNDS = 20


def knots_for(rows: int) -> int:
    return int(np.clip(rows // 16, 32, 256))


def make_workshop(problem: Problem, settings: FitSettings, pool: Executor) -> Workshop:
    rng, count = np.random.default_rng(settings.seed), min(MEMBERS, problem.rows)
    fold_of = problem.folds(count, rng)
    checking = [np.sort(rng.permutation(np.flatnonzero(fold_of == k))[: CHECKED_ROWS // count]) for k in range(count)]
    folds = Folds([np.flatnonzero(fold_of != k) for k in range(count)], checking)
    data, constraints = TrainingArrays.of(problem), constraints_of(problem.schema, problem.outputs, settings)
    if settings.crew:
        return Workshop(problem, folds, constraints, settings.crew(data), pool)
    if settings.device != "cuda" and settings.fixed_order <= MAX_FUSED_ORDER:
        return Workshop(problem, folds, constraints, partial(FusedMember, data), pool)
    return Workshop(problem, folds, constraints, partial(TorchMember, DeviceData(data, settings.device)), pool)


def fit_default(problem: Problem, settings: FitSettings, progress: Progress) -> tuple[DenseFunction, dict[str, Any]]:
    with ThreadPoolExecutor(MEMBERS if settings.crew else core_count()) as pool:
        workshop = make_workshop(problem, settings, pool)
        bags, tried = _fit_bags(workshop, settings, progress)
    weights = weigh(problem, bags, workshop.folds.checked)
    summary = [
        {"family": bag.family.name, "order": bag.order, "rounds": bag.rounds, "loss": bag.loss, "weight": weight}
        for bag, weight in zip(bags + tried, weights.tolist() + [0.0] * len(tried), strict=True)
    ]
    order = None if settings.order == "auto" else settings.fixed_order
    return join(problem, bags, weights, workshop.constraints, order), {"bags": summary}


def _fit_bags(workshop: Workshop, settings: FitSettings, progress: Progress) -> tuple[list[Bag], list[Bag]]:
    """The bags to mix, and any of a higher order that showed no gain."""
    problem, clock, is_auto = workshop.problem, Clock(settings.time_budget), settings.order == "auto"
    interacting = len(problem.schema.columns) - len(workshop.constraints.isolated)
    order = max(1, min(settings.fixed_order, interacting))
    plan = [(family, order) for family in FAMILIES] + [(ADDITIVE, 1)]
    expected, seeds = len(plan) + is_auto, np.random.SeedSequence(settings.seed)
    bags: list[Bag] = []

    def fit(family: Family, order: int) -> Bag:
        left = max(1, expected - len(bags))
        allowed = clock.share(1 / left)

        def tick(rounds: int) -> bool:
            progress((len(bags) + rounds / (rounds + TYPICAL_ROUNDS / 2)) / (len(bags) + left))
            return not allowed.is_up

        return workshop.fit(family, order, seeds.spawn(1)[0], tick)

    for family, bag_order in plan:
        if not (bags and clock.is_up):
            bags.append(fit(family, bag_order))
    best = min(bags[: len(FAMILIES)], key=lambda bag: bag.loss)
    while is_auto and best.order < min(HIGHEST_AUTO_ORDER, interacting) and not clock.is_up:
        rival, tried = min(bags, key=lambda bag: bag.loss), []
        for family in dict.fromkeys([best.family, BOLD]):
            tried.append(fit(family, best.order + 1))
            if is_clearly_better(problem, tried[-1], rival, workshop.folds.checked):
                break
        else:
            return bags, tried
        bags.append(best := tried[-1])
    return bags, []
