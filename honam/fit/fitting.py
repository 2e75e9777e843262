"""From typed rows to a `Model`: the one path that estimators and training jobs share."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.environment import max_features
from honam.errors import DataWarning, InputError, LimitError, quoted
from honam.fit import nit
from honam.fit.default import recipe
from honam.fit.options import Method
from honam.fit.paper import recipe as paper
from honam.fit.prepare import make_problem
from honam.fit.problem import Problem, Progress, RecipeResult
from honam.fit.screening import (
    MIN_CATEGORY_ROWS,
    as_targets,
    leaking_features,
    screen_codes,
    screen_columns,
    screen_constants,
    screen_labels,
    screen_personal_columns,
    warn_of_leaks,
)
from honam.fit.settings import FitSettings
from honam.kernels.devices import training_device
from honam.model.model import Model
from honam.schema.infer import infer_columns, infer_type
from honam.schema.inputs import Offset, Schema, find_name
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
    units: Mapping[str, str] | None = None,
    people: Ints | None = None,
    check_schema: Callable[[Schema], None] | None = None,
    on_leaks: Callable[[list[str]], None] = warn_of_leaks,
) -> Fitted:
    """Fit a model.

    Args:
        frame: The features, and the offset or exposure column if there is one.
        outcomes: [rows], numbers for a regression, or else indices into the target's classes.
        target: What is predicted.
        settings: How to fit.
        progress: Called with the share of the work that is done.
        weights: [rows], sample weights. Rows of weight 0 are left out.
        groups: [rows], codes of the groups to keep whole in the validation folds.
        units: The unit sign of each column whose numbers have been parsed already, and so no longer show it.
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
    problem = prepare_problem(frame, outcomes, target, settings, weights, units, people, on_leaks)
    problem = replace(problem, groups=groups)
    if check_schema:
        check_schema(problem.schema)
    result = RECIPES[settings.method].fit(problem, settings, progress or (lambda share: None))
    summary = result.summary
    if result.was_cut_short:
        summary = summary | {"cut_short": True}
        message = (
            f"The time budget of {settings.time_budget:g} s cut the fit short. The model may be weaker than with more "
            "time, and another run will not give the same one."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    target = replace(target, tweedie_power=problem.loss.power or None)
    model = Model(result.function, target, problem.density, intervals=result.intervals)
    if result.function.is_explainable:
        sample = np.sort(np.random.default_rng(settings.seed).permutation(len(frame))[:MAX_REFERENCE_ROWS])
        model = model.with_population(frame.iloc[sample], problem.weights[sample])
    dense = None if result.dense is None else Model(result.dense, target, problem.density)
    return Fitted(model, summary, dense)


def prepare_problem(
    frame: pd.DataFrame,
    outcomes: Floats,
    target: Target,
    settings: FitSettings,
    weights: Floats | None = None,
    units: Mapping[str, str] | None = None,
    people: Ints | None = None,
    on_leaks: Callable[[list[str]], None] = warn_of_leaks,
) -> Problem:
    """Infer the schema, encode the rows, and warn of suspect columns."""
    schema = _schema(frame, as_targets(outcomes, bool(target.classes)), settings, units or {}, people)
    problem = make_problem(schema, frame, target, outcomes, settings, weights)
    screen_constants(problem)
    on_leaks(leaking_features(problem))
    screen_labels(target, outcomes, people)
    return problem


def _offset(frame: pd.DataFrame, settings: FitSettings, units: Mapping[str, str]) -> Offset | None:
    if not (wanted := settings.exposure or settings.offset):
        return None
    name = find_name(wanted, frame.columns)
    return Offset(name, bool(settings.exposure), units.get(name) or infer_type(frame[name], name).unit)


def _schema(
    frame: pd.DataFrame, targets: Floats, settings: FitSettings, units: Mapping[str, str], people: Ints | None
) -> Schema:
    offset = _offset(frame, settings, units)
    features = frame.drop(columns=offset.name) if offset else frame
    limit = max_features()
    if features.shape[1] > limit:
        message = f"{features.shape[1]:,} features is past the limit of {limit:,} (HONAM_MAX_FEATURES)."
        raise LimitError("limit_exceeded", message)
    knots = RECIPES[settings.method].max_knots(len(frame), settings)
    categorical_names = () if settings.categorical is None else settings.categorical
    categorical = {find_name(name, features.columns, "feature") for name in categorical_names}
    codes = special_codes_by_column(list(features.columns), settings)
    columns = infer_columns(features, knots, categorical, codes, MIN_CATEGORY_ROWS, people)
    if people is not None:
        screen_personal_columns(columns, features)
    columns = tuple(replace(column, unit=units.get(column.name, column.unit)) for column in columns)
    if isinstance(settings.special_codes, Mapping):
        for column in (column for column in columns if column.name in codes):
            if not column.is_continuous:
                raise InputError("invalid_option", f"Special codes are for numbers, and {quoted(column.name)} is not.")
            screen_codes([column], codes[column.name])
    elif settings.special_codes is not None:
        screen_codes(columns, settings.special_codes)
    numeric = () if settings.numeric is None else settings.numeric
    amounts = {find_name(name, features.columns, "feature") for name in [*numeric, *(settings.monotone or ())]}
    return replace(screen_columns(columns, features, categorical | amounts, targets), offset=offset)


def special_codes_by_column(names: Collection[str], settings: FitSettings) -> Mapping[str, Sequence[float]]:
    """The option, keyed by the features' own spelling. A plain list of codes is for every feature."""
    if settings.special_codes is None:
        return {}
    if isinstance(settings.special_codes, Mapping):
        return {find_name(name, names, "feature"): codes for name, codes in settings.special_codes.items()}
    return dict.fromkeys(names, settings.special_codes)
