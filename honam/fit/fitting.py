"""From typed rows to a `Model`: the one path that estimators and training jobs share."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.errors import DataWarning, InputError
from honam.fit import nit
from honam.fit.default import recipe
from honam.fit.derived import with_formulas, with_implied_directions
from honam.fit.hazards import (
    PILOT_SHARE,
    warn_of_changing_effects,
    warn_of_short_follow_up,
    with_baseline_hazards,
    with_exposures,
)
from honam.fit.options import Method
from honam.fit.paper import recipe as paper
from honam.fit.prepare import make_problem
from honam.fit.problem import Problem, Progress, RecipeResult
from honam.fit.round_knots import with_round_knots
from honam.fit.screening import (
    as_targets,
    leaking_durations,
    leaking_features,
    screen_constants,
    screen_labels,
    warn_of_leaks,
)
from honam.fit.settings import FitSettings
from honam.fit.steps import find_steps, with_step_knots
from honam.fit.suggestions import out_of_fold_loss, suggest_formulas
from honam.fit.training_schema import infer_schema
from honam.formulas.syntax import Formula
from honam.kernels.devices import training_device
from honam.kinds.interface import ScoreFunction
from honam.model.model import Model
from honam.reports.holdout import Holdout
from honam.schema.follow_up import check_follow_up
from honam.schema.infer import ColumnType
from honam.schema.inputs import Schema
from honam.schema.series import plain_frame
from honam.schema.target import Target
from honam.scoring.reference_stats import MAX_REFERENCE_ROWS


class Recipe(NamedTuple):
    fit: Callable[[Problem, FitSettings, Progress], RecipeResult]
    max_knots: Callable[[int, FitSettings], int]
    """The most knots that a numeric feature gets, given the number of rows."""


RECIPES: dict[Method, Recipe] = {
    "default": Recipe(recipe.fit_default, lambda rows, settings: recipe.knots_for(rows)),
    "paper": Recipe(paper.fit_paper, lambda rows, settings: paper.knots_for(settings)),
    "nit": Recipe(nit.fit_nit, lambda rows, settings: nit.KNOTS),
}


class Fitted(NamedTuple):
    model: Model
    summary: dict[str, Any]
    """What the recipe chose, for the record."""
    dense: Model | None
    """For a compact model, the dense one that it was distilled from."""


def fit_model(
    frame: pd.DataFrame,
    outcomes: Floats,
    target: Target,
    settings: FitSettings,
    progress: Progress | None = None,
    weights: Floats | None = None,
    groups: Ints | None = None,
    types: Mapping[str, ColumnType] | None = None,
    people: Ints | None = None,
    check_schema: Callable[[Schema], None] | None = None,
    on_leaks: Callable[[list[str]], None] = warn_of_leaks,
) -> Fitted:
    """Fit a model.

    Args:
        frame: The features, the columns that formulas read, and the offset or exposure column if there is one.
        outcomes: [rows], numbers for a regression, indices into the target's classes, or those of `follow_up`.
        target: What is predicted.
        settings: How to fit.
        progress: Called with the share of the work that is done.
        weights: [rows], sample weights. Rows of weight 0 are left out.
        groups: [rows], codes of the groups to keep whole in the validation folds.
        types: How each column was written, if its cells have been parsed already, and so no longer show that.
        people: [rows], a code for each row's person, if one person can have several rows. A category is rare if few
            people hold it.
        check_schema: Called once the features' types and levels are known, before the long part of the work.
        on_leaks: Called just before that, with the features that give away the target.
    """
    settings, frame = replace(settings, device=training_device(settings.device, len(frame))), plain_frame(frame)
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        frame, outcomes, weights = frame.iloc[kept], outcomes[kept], weights[kept]
        groups = None if groups is None else groups[kept]
        people = None if people is None else people[kept]
    if len(frame) < 2:
        raise InputError(
            "too_few_rows", f"Fitting needs 2 samples with a weight above zero, got {len(frame)} sample(s)."
        )
    problem = prepare_problem(frame, outcomes, target, settings, weights, types, people, on_leaks)
    problem = replace(problem, groups=groups)
    if check_schema:
        check_schema(problem.schema)
    if settings.monotone and problem.schema.formulas:
        settings = replace(settings, monotone=with_implied_directions(settings.monotone, problem.schema, frame))

    own_offsets, budget = problem.offsets, settings.time_budget
    if target.horizons:
        problem = with_exposures(problem, outcomes, settings)
        settings = replace(settings, time_budget=settings.time_budget and (1 - PILOT_SHARE) * settings.time_budget)

    def encode(formulas: Sequence[Formula]) -> Problem:
        knots = RECIPES[settings.method].max_knots(len(frame), settings)
        schema = with_formulas(problem.schema, formulas, frame, knots)
        wider = _on_final_knots(schema, frame, target, target.without_durations(outcomes), settings, weights, people)
        return replace(wider, groups=groups, offsets=problem.offsets)

    problem, result = _fit(problem, frame, settings, progress or (lambda share: None), encode)
    summary = result.summary
    if result.was_cut_short:
        summary = summary | {"cut_short": True}
        message = (
            f"The time budget of {budget:g} s cut the fit short. The model may be weaker than with more "
            "time, and another run will not give the same one."
        )
        warnings.warn(message, DataWarning, stacklevel=2)

    def finished(function: ScoreFunction) -> Model:
        if target.horizons:
            rows = problem.positions, own_offsets, outcomes, problem.weights
            return with_baseline_hazards(Model(function, target, problem.density), *rows)
        return Model(function, replace(target, tweedie_power=problem.loss.power or None), problem.density)

    model = replace(finished(result.function), intervals=result.intervals)
    if result.function.is_explainable:
        sample = np.sort(np.random.default_rng(settings.seed).permutation(len(frame))[:MAX_REFERENCE_ROWS])
        model = model.with_population(frame.iloc[sample], problem.weights[sample])
        if target.horizons:
            rows = Holdout(frame[list(model.schema.inputs)], outcomes, frame[[]], problem.weights).take(sample)
            summary = summary | {"changing_effects": warn_of_changing_effects(model, rows)}
    return Fitted(model, summary, None if result.dense is None else finished(result.dense))


def _fit(
    problem: Problem,
    frame: pd.DataFrame,
    settings: FitSettings,
    progress: Progress,
    with_more_formulas: Callable[[Sequence[Formula]], Problem],
) -> tuple[Problem, RecipeResult]:
    """Fit, and look for formulas. If they are to be adopted, fit again, and keep the better model out of fold."""
    fit, share = RECIPES[settings.method].fit, 0.5 if settings.adopts_suggestions else 1.0
    settings = replace(settings, time_budget=settings.time_budget and share * settings.time_budget)
    first = fit(problem, settings, lambda done: progress(share * done))
    if first.bag is None or first.was_cut_short:
        return problem, first
    formulas = suggest_formulas(problem, first.bag, frame, settings)
    texts = {formula.name: formula.text for formula in formulas}
    if not (formulas and settings.adopts_suggestions):
        return problem, first._replace(summary=first.summary | {"suggested": texts})
    wider = with_more_formulas(formulas)
    second = fit(wider, settings, lambda done: progress(share + share * done))
    if second.bag and out_of_fold_loss(wider, second.bag) < out_of_fold_loss(problem, first.bag):
        return wider, second._replace(summary=second.summary | {"suggested": {}, "adopted": texts})
    return problem, first._replace(summary=first.summary | {"suggested": {}})


def prepare_problem(
    frame: pd.DataFrame,
    outcomes: Floats,
    target: Target,
    settings: FitSettings,
    weights: Floats | None = None,
    types: Mapping[str, ColumnType] | None = None,
    people: Ints | None = None,
    on_leaks: Callable[[list[str]], None] = warn_of_leaks,
) -> Problem:
    """Infer the schema, encode the rows, and warn of suspect columns."""
    if target.duration:
        check_follow_up(outcomes, target.horizons, target.duration)
        warn_of_short_follow_up(outcomes, target.horizons)
    timed, outcomes = outcomes, target.without_durations(outcomes)
    targets, knots = (
        as_targets(outcomes, bool(target.classes)),
        RECIPES[settings.method].max_knots(len(frame), settings),
    )
    if settings.kept:
        schema = replace(settings.kept.schema, optional=())
        problem = replace(make_problem(schema, frame, target, outcomes, settings, weights), people=people)
    else:
        schema = infer_schema(frame, targets, settings, max_knots=knots, types=types or {}, people=people)
        problem = _on_final_knots(schema, frame, target, outcomes, settings, weights, people)
    screen_constants(problem)
    leaks = leaking_features(problem) + (leaking_durations(problem, frame, timed) if target.horizons else [])
    on_leaks(list(dict.fromkeys(leaks)))
    screen_labels(target, outcomes, people)
    return problem


def _on_final_knots(
    schema: Schema,
    frame: pd.DataFrame,
    target: Target,
    outcomes: Floats,
    settings: FitSettings,
    weights: Floats | None,
    people: Ints | None,
) -> Problem:
    """The default recipe rounds the quantiles, and adds a knot on each side of a step."""
    if settings.has_round_knots:
        schema = with_round_knots(schema, frame, recipe.knots_for(len(frame)), people)
    steps = find_steps(schema, frame, outcomes) if settings.method == "default" and target.outputs == 1 else {}
    problem = make_problem(with_step_knots(schema, steps), frame, target, outcomes, settings, weights)
    return replace(problem, people=people, steps=steps)
