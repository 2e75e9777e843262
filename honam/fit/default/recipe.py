"""Fits the bags, weighs them by out-of-fold loss, and joins them into one HONAM."""

from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from honam.arrays import Floats, Ints
from honam.fit.default.bag import Bag, Family, Folds, Workshop
from honam.fit.default.basis import Shape
from honam.fit.default.join import join
from honam.fit.default.members import DeviceData, FusedMember, TorchMember
from honam.fit.interaction_step import MAX_FUSED_ORDER
from honam.fit.problem import Problem, Progress
from honam.fit.settings import FitSettings
from honam.fit.steps import Data
from honam.kernels.compiler import core_count
from honam.model.tables import TableFunction

KNOTS = 128
MEMBERS = 8
CHECKED_ROWS = 100_000
SMALLEST_WEIGHT = 0.05
TYPICAL_ROUNDS = 25

FAMILIES = (
    Family("smooth", Shape(finest=32, decay=1.0, line=0.3, level=1.0)),
    Family("sharp", Shape(finest=128, decay=0.5, line=0.3, level=1.0)),
)


def make_workshop(problem: Problem, seed: int, device: str, order: int, pool: Executor) -> Workshop:
    rng, count = np.random.default_rng(seed), min(MEMBERS, problem.rows)
    fold_of = problem.folds(count, rng)
    checking = [np.sort(rng.permutation(np.flatnonzero(fold_of == k))[: CHECKED_ROWS // count]) for k in range(count)]
    folds = Folds([np.flatnonzero(fold_of != k) for k in range(count)], checking)
    data = Data.of(problem)
    if device == "cpu" and order <= MAX_FUSED_ORDER:
        return Workshop(problem, folds, partial(FusedMember, data), pool)
    return Workshop(problem, folds, partial(TorchMember, DeviceData(data, device)), pool)


def fit_default(problem: Problem, settings: FitSettings, progress: Progress) -> tuple[TableFunction, dict[str, Any]]:
    order = 2 if settings.order == "auto" else settings.order
    seeds = np.random.SeedSequence(settings.seed).spawn(len(FAMILIES))
    bags: list[Bag] = []

    def tick(rounds: int) -> bool:
        progress((len(bags) + rounds / (rounds + TYPICAL_ROUNDS / 2)) / len(FAMILIES))
        return True

    with ThreadPoolExecutor(core_count()) as pool:
        workshop = make_workshop(problem, settings.seed, settings.device, order, pool)
        for family, seed in zip(FAMILIES, seeds, strict=True):
            bags.append(workshop.fit(family, order, seed, tick))
    weights = weigh(problem, bags, np.concatenate(workshop.folds.checking))
    summary = [
        {"family": bag.family.name, "order": bag.order, "rounds": bag.rounds, "loss": bag.loss, "weight": weight}
        for bag, weight in zip(bags, weights.tolist(), strict=True)
    ]
    return join(problem, bags, weights), {"bags": summary}


def weigh(problem: Problem, bags: list[Bag], checked: Ints) -> Floats:
    """[bags]: the mixture with the least out-of-fold loss, less any bag that would hardly count."""
    scores = np.stack([bag.scores for bag in bags], axis=-1).astype(np.float64)

    def loss(logits: Floats) -> float:
        return float(problem.losses(scores @ softmax(logits), checked).mean())

    weights = softmax(minimize(loss, np.zeros(len(bags)), method="L-BFGS-B", options={"gtol": 1e-7, "maxiter": 30}).x)
    kept: Floats = np.where(weights >= SMALLEST_WEIGHT, weights, 0)
    return kept / float(kept.sum())
