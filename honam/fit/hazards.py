"""Proportional hazards around any recipe.

Given the baseline hazard, Cox's model is a Poisson one whose offset is the hazard that each row was exposed to. A pilot
fit gives that hazard, the recipe then runs as for any count, and the hazard is estimated again from its scores.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from threadpoolctl import threadpool_limits

from honam.arrays import Floats
from honam.errors import DataWarning
from honam.fit.deadline import Deadline
from honam.fit.default.constraints import Constraints
from honam.fit.default.dense import make_bag_trainer
from honam.fit.default.families import SMOOTH
from honam.fit.default.merging import merge_bags
from honam.fit.problem import Problem
from honam.fit.settings import FitSettings
from honam.kernels.compiler import core_count
from honam.kinds.compact.function import CompactFunction
from honam.model.model import Model
from honam.reports.holdout import Holdout
from honam.reports.performance.proportional import changing_effects
from honam.reports.rows.sample import Sample
from honam.schema.precision import number_text

PILOTS = 2  # quick fits in turn, each of which gives the next a better baseline hazard
PILOT_SHARE = 0.15  # of the time budget
SLOPES = 0.0, 4.0  # the least and the most by which a pilot's scores are multiplied
LEAST_EXPOSURE = 1e-9  # of a row that was censored before the first event, and so says nothing
FEW_FOLLOWED = 20


class BaselineHazard:
    """Breslow's estimate, with Efron's correction for ties. Each argument is [rows].

    Attributes:
        exposures: [rows]: the baseline hazard that each was exposed to.
        loss: The negative log partial likelihood.
    """

    def __init__(self, outcomes: Floats, scores: Floats, weights: Floats) -> None:
        self._times, time_of = np.unique(np.abs(outcomes), return_inverse=True)
        events = np.flatnonzero(outcomes > 0)
        events = events[np.argsort(time_of[events], kind="stable")]
        at, risks = time_of[events], weights * np.exp(scores)

        def by_time(of_events: Floats) -> Floats:
            return np.bincount(at, of_events, len(self._times)).astype(float)

        # Tied events are taken to leave the risk set one by one, in an order that is not known.
        tied = by_time(np.ones(len(events)))[at]
        share_gone = (np.arange(len(events)) - np.searchsorted(at, at)) / tied
        at_risk = np.bincount(time_of, risks)[::-1].cumsum()[::-1][at] - share_gone * by_time(risks[events])[at]
        mean_weights = by_time(weights[events])[at] / tied
        self._cumulative = by_time(mean_weights / at_risk).cumsum()
        self.exposures = self._cumulative[time_of]
        self.exposures[events] -= by_time(share_gone * mean_weights / at_risk)[at]
        self.loss = float(mean_weights @ np.log(at_risk) - weights[events] @ scores[events])

    def by(self, time: float) -> float:
        return float(self._cumulative[np.searchsorted(self._times, time, side="right") - 1])


def with_exposures(problem: Problem, outcomes: Floats, settings: FitSettings) -> Problem:
    """With each row's exposure in its offset. `outcomes` is [rows], with their durations."""
    deadline = Deadline(settings.time_budget and PILOT_SHARE * settings.time_budget)

    def exposed(scores: Floats) -> Problem:
        exposures = BaselineHazard(outcomes, problem.offsets + scores, problem.weights).exposures
        return replace(problem, offsets=problem.offsets + np.log(np.maximum(exposures, LEAST_EXPOSURE)))

    scores: Floats = np.zeros(problem.rows)
    with threadpool_limits(1, "blas"):
        for _ in range(PILOTS):
            scores = _pilot_scores(exposed(scores), outcomes, problem.offsets, settings.seed, deadline)
    return exposed(scores)


def _pilot_scores(problem: Problem, outcomes: Floats, own_offsets: Floats, seed: int, deadline: Deadline) -> Floats:
    """[rows]. A baseline hazard from weaker scores shrinks these, so they get the slope that is best out of fold."""
    free = Constraints({}, frozenset())
    with ThreadPoolExecutor(core_count()) as pool:
        trainer = make_bag_trainer(problem, FitSettings(seed=seed, device="cpu"), free, pool)
        order = min(2, len(problem.schema.columns))
        bag = trainer.fit(SMOOTH, order, np.random.SeedSequence(seed), lambda rounds: not deadline.has_passed)
    rows = trainer.folds.validation_rows

    def loss(slope: float) -> float:
        return BaselineHazard(outcomes[rows], own_offsets[rows] + slope * bag.scores[:, 0], problem.weights[rows]).loss

    kernel = merge_bags(problem, [bag], np.ones(1), free, None).kernel("cpu", "centred")
    scores = kernel.scores(problem.positions)[:, 0] - kernel.baseline[0]
    return np.asarray(minimize_scalar(loss, bounds=SLOPES).x * scores)


def with_baseline_hazards(model: Model, positions: Floats, offsets: Floats, outcomes: Floats, weights: Floats) -> Model:
    """From the training rows. A compact model's baseline becomes 0, so that its score compares with the average row."""
    function = model.function
    if isinstance(function, CompactFunction):
        function = function.shifted(-float(function.baseline[0]))
    hazard = BaselineHazard(outcomes, function.kernel("cpu", "centred").scores(positions)[:, 0] + offsets, weights)
    target = replace(model.target, baseline_hazards=tuple(map(hazard.by, model.target.horizons)))
    return replace(model, function=function, target=target)


def warn_of_short_follow_up(outcomes: Floats, horizons: tuple[float, ...]) -> None:
    for horizon in horizons:
        if (followed := int((np.abs(outcomes) >= horizon).sum())) < FEW_FOLLOWED:
            finding = f"Only {followed} training row(s) were followed to the horizon {number_text(horizon)}"
            warnings.warn(f"{finding}, so the risks by then are rough.", DataWarning, stacklevel=2)


def warn_of_changing_effects(model: Model, rows: Holdout) -> dict[str, str]:
    """Returns the warnings by feature, for the record."""
    found = changing_effects(Sample.of(model, rows))
    for message in found.values():
        warnings.warn(message, DataWarning, stacklevel=2)
    return found
