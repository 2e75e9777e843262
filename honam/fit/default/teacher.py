"""Fits the dense model that a compact one learns from, and selects its features."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from honam.fit.compact.sample import DistillationSample
from honam.fit.deadline import Deadline
from honam.fit.default.constraints import Constraints
from honam.fit.default.dense import BagSummary, assign_folds, fit_dense
from honam.fit.default.feature_selection import select_features
from honam.fit.default.residual_screening import find_interacting_features
from honam.fit.problem import Problem, Progress
from honam.fit.settings import FitSettings
from honam.kinds.dense.ensemble import Ensemble
from honam.kinds.dense.function import DenseFunction
from honam.schema.inputs import Schema

MIN_DROPPED_FOR_REFIT, MAX_KEPT_SHARE_FOR_REFIT = 20, 1 / 3
FIRST_FIT_SHARE = 0.8  # of the time, where a second fit may follow


class Teacher(NamedTuple):
    function: DenseFunction
    ensemble: Ensemble
    sample: DistillationSample
    selected: list[int]
    bags: list[BagSummary]
    first_fit: "Teacher | None" = None
    """If this one was refitted on the selected features, the fit on all of them."""

    @property
    def on_all_features(self) -> "Teacher":
        return self.first_fit or self


def fit_teacher(
    problem: Problem,
    settings: FitSettings,
    constraints: Constraints,
    *,
    required: Collection[int],
    deadline: Deadline,
    progress: Progress,
) -> Teacher:
    """`required` features are selected whatever their effect."""
    everything = list(range(len(problem.schema.columns)))
    may_refit = settings.select is not None or len(everything) > MIN_DROPPED_FOR_REFIT
    share = FIRST_FIT_SHARE if may_refit else 1.0
    first = _fit(
        problem, settings, constraints, everything, deadline.for_fraction(share), lambda done: progress(share * done)
    )
    if settings.interactions == "all" and settings.select is None:
        return first
    is_additive = settings.order == 1 or settings.wanted_interactions in (0, [])
    select = partial(select_features, limit=settings.select, required=required, is_additive=is_additive)
    selected = select(first.sample, first.ensemble)
    dropped = sorted(set(everything) - set(selected))
    is_mostly_noise = _is_mostly_noise(len(selected), len(dropped))
    if not (dropped and (is_mostly_noise or settings.select is not None)):
        return first._replace(selected=sorted(selected))
    if is_mostly_noise and settings.interactions != "all":
        selected += find_interacting_features(first.sample, selected, dropped)
    second = _fit(
        problem, settings, constraints, sorted(selected), deadline, lambda done: progress(share + (1 - share) * done)
    )
    if settings.interactions == "all":
        return second
    selected = select(second.sample, second.ensemble)
    return second._replace(selected=sorted(selected), first_fit=first)


def _is_mostly_noise(selected: int, dropped: int) -> bool:
    """Features with no effect hide the others' from the dense model, so where they abound it is worth fitting again."""
    return dropped >= MIN_DROPPED_FOR_REFIT and selected <= MAX_KEPT_SHARE_FOR_REFIT * (selected + dropped)


def _fit(
    problem: Problem,
    settings: FitSettings,
    constraints: Constraints,
    features: list[int],
    deadline: Deadline,
    progress: Progress,
) -> Teacher:
    """Fit on some features. The result has the whole schema, with zeros for the others."""
    if len(features) == len(problem.schema.columns):
        function, bags = fit_dense(problem, settings, constraints, deadline, progress)
    else:
        narrow, bags = fit_dense(
            problem.with_features(features), settings, constraints.of(features), deadline, progress
        )
        function = _widened(narrow, problem.schema.with_optional_except(features), features)
    assert function.ensemble is not None
    sample = DistillationSample.draw(problem, function.ensemble, assign_folds(problem, settings.seed), settings.seed)
    return Teacher(function, function.ensemble, sample, features, bags)


def _widened(narrow: DenseFunction, schema: Schema, features: list[int]) -> DenseFunction:
    """A feature whose vectors are zero takes no part in any term."""
    assert narrow.ensemble is not None
    rows = schema.rows_without(set(range(len(schema.columns))) - set(features))
    vectors, ensemble_vectors = (
        np.zeros((schema.starts[-1], each.vectors.shape[1]), np.float32) for each in (narrow, narrow.ensemble)
    )
    vectors[rows], ensemble_vectors[rows] = narrow.vectors, narrow.ensemble.vectors
    shortlist = np.where(narrow.interactions >= 0, np.array(features)[narrow.interactions], -1)
    ensemble = replace(narrow.ensemble, schema=schema, vectors=ensemble_vectors)
    return DenseFunction(schema, vectors, narrow.weights, shortlist, ensemble)
