"""The default recipe: fit a dense HONAM, distil it into a compact one, and put intervals on the main effects."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from honam.errors import DataWarning, InputError, quoted
from honam.fit.compact.refit import refit
from honam.fit.deadline import Deadline
from honam.fit.default.constraints import Constraints, constraints_of
from honam.fit.default.dense import assign_folds
from honam.fit.default.distil import distil
from honam.fit.default.intervals import main_effect_intervals
from honam.fit.default.teacher import fit_teacher
from honam.fit.problem import Bagged, Problem, Progress, RecipeResult
from honam.fit.settings import FitSettings
from honam.kinds.compact.function import CompactFunction
from honam.kinds.interface import ScoreFunction
from honam.kinds.terms import Term

TEACHER_SHARE = 0.8  # of the time budget and of the progress bar
MAX_AUTO_TERM_SIZE = 3


def knots_for(rows: int) -> int:
    """The most knots that a numeric feature gets."""
    return int(np.clip(rows // 16, 32, 256))


def fit_default(problem: Problem, settings: FitSettings, progress: Progress) -> RecipeResult:
    # The matrices are small, and the model must not depend on how many threads shared them.
    with threadpool_limits(1, "blas"):
        return (
            _refit(problem, settings.kept, settings, progress) if settings.kept else _fit(problem, settings, progress)
        )


def _fit(problem: Problem, settings: FitSettings, progress: Progress) -> RecipeResult:
    deadline, constraints = Deadline(settings.time_budget), constraints_of(problem.schema, problem.outputs, settings)
    interactions = _resolve_interactions(problem, settings, constraints)
    forced = {problem.schema.index(name) for name in settings.force or ()}
    required = {*constraints.directions, *forced}
    if isinstance(interactions, list):
        required.update(*interactions)
    if settings.select is not None and len(required) > settings.select:
        message = f"Named interactions, force and monotone need {len(required)} features, more than select allows."
        raise InputError("invalid_option", message)

    share = 1.0 if interactions == "all" else TEACHER_SHARE
    teacher = fit_teacher(
        problem,
        settings,
        _teacher_constraints(problem, settings, constraints),
        required=required,
        deadline=deadline.for_fraction(share),
        progress=lambda done: progress(share * done),
    )
    function: ScoreFunction = teacher.function
    full = function
    summary: dict[str, Any] = {"bags": teacher.bags}
    if interactions != "all":
        order = teacher.function.order
        if settings.order == "auto" and not isinstance(interactions, list):
            order = min(order, MAX_AUTO_TERM_SIZE)
        function, full, summary["compact"] = distil(
            teacher,
            interactions=interactions,
            order=max(order, settings.min_order),  # the teacher's can be lower, if few features may interact
            directions=constraints.directions,
            max_size=settings.max_size,
            forced=forced,
            seed=settings.seed,
            deadline=deadline,
            progress=lambda done: progress(share + (1 - share) * done),
        )
    return RecipeResult(
        function,
        summary | {"unselected": list(function.schema.optional)},
        intervals=main_effect_intervals(teacher.sample, full, function),
        dense=None if interactions == "all" else teacher.on_all_features.function,
        was_cut_short=deadline.has_stopped_work,
        bag=Bagged(full, assign_folds(problem, settings.seed)),
    )


def _refit(problem: Problem, old: CompactFunction, settings: FitSettings, progress: Progress) -> RecipeResult:
    deadline, constraints = Deadline(settings.time_budget), constraints_of(problem.schema, problem.outputs, settings)
    named = [[problem.schema.names[feature] for feature in term] for term in old.terms if len(term) > 1]
    teacher = fit_teacher(
        problem,
        replace(settings, interactions=named or 0, select=None),
        constraints._replace(directions={}),
        required=old.used_features,
        deadline=deadline.for_fraction(TEACHER_SHARE),
        progress=lambda done: progress(TEACHER_SHARE * done),
    )
    function, bagged = refit(old, teacher.sample, teacher.ensemble, constraints.directions, settings.seed, deadline)
    return RecipeResult(
        function,
        {"bags": teacher.bags, "unselected": list(function.schema.optional)},
        intervals=main_effect_intervals(teacher.sample, bagged, function),
        was_cut_short=deadline.has_stopped_work,
    )


def _resolve_interactions(
    problem: Problem, settings: FitSettings, constraints: Constraints
) -> Literal["auto", "all"] | int | list[Term]:
    """The option, with any names turned into feature indices."""
    wanted = settings.wanted_interactions
    if isinstance(wanted, str | int):
        return wanted
    return list(dict.fromkeys(_named_term(problem, names, constraints) for names in wanted))


def _named_term(problem: Problem, names: Sequence[str], constraints: Constraints) -> Term:
    term = tuple(sorted({problem.schema.index(name) for name in names}))
    if len(term) < len(names):
        raise InputError("invalid_option", f"The interaction {quoted(names)} names a feature twice.")
    if isolated := [problem.schema.names[feature] for feature in term if feature in constraints.isolated]:
        raise InputError("invalid_option", f"{quoted(isolated[0])} is in a named interaction, and in no_interactions.")
    return term


def _teacher_constraints(problem: Problem, settings: FitSettings, constraints: Constraints) -> Constraints:
    """A teacher is free, and its student is made monotone. A dense model is monotone only in isolated features."""
    if settings.interactions != "all":
        return constraints._replace(directions={})
    if (joined := constraints.directions.keys() - constraints.isolated) and settings.order != 1:
        names = [problem.schema.names[feature] for feature in sorted(joined)]
        message = (
            f"A dense model keeps the monotone features {quoted(names)} out of interactions, which can cost accuracy. "
            "The default, compact model keeps them in."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    return constraints._replace(isolated=constraints.isolated.union(constraints.directions))
