"""Turns a data frame and its outcomes into a `Problem`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.fit.options import Method
from honam.fit.problem import Problem
from honam.fit.screening import limit_categories
from honam.fit.settings import FitSettings
from honam.schema.distributions import Distribution, stated_task
from honam.schema.encoder import Encoder
from honam.schema.inputs import Schema
from honam.schema.target import Target

MAX_OUTCOME = 1e150  # its square must be finite
# A step of the default recipe updates every category, and a NIT's inputs are one-hot. The paper has no limit.
MAX_CATEGORIES: dict[Method, int] = {"default": 10_000, "nit": 1000}


def make_problem(
    schema: Schema,
    frame: pd.DataFrame,
    target: Target,
    outcomes: Floats,
    settings: FitSettings | None = None,
    weights: Floats | None = None,
) -> Problem:
    """`outcomes` is [rows]: numbers for a regression, or else indices into the target's classes."""
    settings = settings or FitSettings()
    if limit := MAX_CATEGORIES.get(settings.method):
        schema = replace(schema, columns=tuple(limit_categories(column, frame, limit) for column in schema.columns))
    encoded = Encoder(schema).encode(frame[list(schema.inputs)])
    weights = np.ones(len(frame)) if weights is None else weights / weights.mean()
    if (task := stated_task(settings.loss)) not in (None, target.task):
        suits = "a regression, not for labels" if task == "regression" else f"a {task} target, not a {target.task} one"
        raise InputError("invalid_option", f"The {settings.loss} loss is for {suits}.")
    if target.outputs > 1 and schema.offset:
        raise InputError("invalid_option", "A multiclass model cannot have an offset.")
    loss = target.distribution if target.horizons else settings.distribution(target.task)
    check_outcomes(outcomes, target.name, loss)
    scaled = loss.on_unit_scale(outcomes, weights, encoded.offsets)
    return Problem(schema, encoded.positions, weights=weights, loss=loss, outputs=target.outputs, **scaled._asdict())


def check_outcomes(outcomes: Floats, name: str, loss: Distribution) -> None:
    """Refuse a target that is too large, or outside its loss's domain."""
    if np.abs(outcomes).max() > MAX_OUTCOME:
        raise InputError("invalid_target", f"The target {quoted(name)} must stay under {MAX_OUTCOME:g}.")
    if rule := loss.unmet_rule(outcomes):
        message = f"For the {loss.name} loss, the target {quoted(name)} must be {rule}"
        raise InputError("invalid_target", f"{message}; its least value is {outcomes.min():g}.")
