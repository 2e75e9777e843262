"""From typed rows to a `Model`: the one path that estimators and training jobs share."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from honam.arrays import Floats
from honam.errors import LimitError
from honam.fit import nit
from honam.fit.default import recipe
from honam.fit.paper import recipe as paper
from honam.fit.prepare import make_problem
from honam.fit.problem import Problem, Progress
from honam.fit.screening import screen_columns, screen_problem
from honam.fit.settings import FitSettings
from honam.kernels.devices import resolve_device
from honam.model.function import ScoreFunction
from honam.model.model import Model
from honam.schema.columns import find_name
from honam.schema.infer import infer_columns
from honam.schema.target import Target

MIN_CATEGORY_ROWS = 3
METHODS: dict[str, Callable[[Problem, FitSettings, Progress], tuple[ScoreFunction, dict[str, Any]]]] = {
    "default": recipe.fit_default,
    "paper": paper.fit_paper,
    "nit": nit.fit_nit,
}


class Fitted(NamedTuple):
    model: Model
    summary: dict[str, Any]
    """What the recipe chose, for the record."""


def fit_model(
    frame: pd.DataFrame, outcomes: Floats, target: Target, settings: FitSettings, progress: Progress | None = None
) -> Fitted:
    """`outcomes` is [rows]: numbers for a regression, or else indices into the target's classes."""
    if frame.shape[1] > (most := int(os.environ.get("HONAM_MAX_FEATURES") or 2000)):
        raise LimitError(
            "limit_exceeded", f"{frame.shape[1]:,} features is past the limit of {most:,} (HONAM_MAX_FEATURES)."
        )
    settings = replace(settings, device=resolve_device(settings.device))
    problem = prepare_problem(frame, outcomes, target, settings)
    function, summary = METHODS[settings.method](problem, settings, progress or (lambda share: None))
    return Fitted(Model(function, target, problem.density), summary)


def prepare_problem(frame: pd.DataFrame, outcomes: Floats, target: Target, settings: FitSettings) -> Problem:
    knots = {"default": recipe.KNOTS, "paper": paper.knots_for(settings), "nit": nit.KNOTS}[settings.method]
    categorical = {find_name(name, frame.columns) for name in settings.categorical}
    columns = infer_columns(frame, knots, categorical, min_category_rows=MIN_CATEGORY_ROWS)
    schema = screen_columns(columns, frame, categorical)
    if settings.method == "paper":  # the paper gives each category its own code, however rare
        schema = replace(
            schema,
            columns=tuple(
                replace(c, categories=tuple(sorted(c.categories + c.pooled)), pooled=()) for c in schema.columns
            ),
        )
    problem = make_problem(schema, frame, target, outcomes)
    screen_problem(problem)
    return problem
