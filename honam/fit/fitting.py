"""From typed rows to a `Model`: the one path that estimators and training jobs share."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from honam.arrays import Floats
from honam.errors import LimitError
from honam.fit.default import recipe
from honam.fit.prepare import make_problem
from honam.fit.problem import Progress
from honam.fit.settings import FitSettings
from honam.kernels.devices import resolve_device
from honam.model.model import Model
from honam.schema.columns import Schema, find_name
from honam.schema.infer import infer_columns
from honam.schema.target import Target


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
    categorical = {find_name(name, frame.columns) for name in settings.categorical}
    schema = Schema(infer_columns(frame, recipe.KNOTS, categorical, min_category_rows=recipe.MIN_CATEGORY_ROWS))
    problem = make_problem(schema, frame, target, outcomes)
    function, summary = recipe.fit_default(problem, settings, progress or (lambda share: None))
    return Fitted(Model(function, target, problem.density), summary)
