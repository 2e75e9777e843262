"""Turns a data frame and its outcomes into a `Problem`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.fit.losses import LOGISTIC, SOFTMAX, SQUARED, TWEEDIE, Loss
from honam.fit.options import Method
from honam.fit.problem import Problem
from honam.fit.screening import limit_categories
from honam.fit.settings import FitSettings
from honam.schema.columns import Schema
from honam.schema.encoder import Encoder
from honam.schema.target import TWEEDIE_POWERS, Target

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
    problem = Problem(
        schema=schema,
        positions=encoded.positions,
        outcomes=outcomes,
        weights=weights,
        offsets=encoded.offsets,
        loss=_loss(target, settings),
        outputs=target.outputs,
    )
    if target.task == "multiclass" and schema.offset:
        raise InputError("invalid_option", "A multiclass model cannot have an offset.")
    if target.classes:
        return problem
    check_outcomes(outcomes, target.name, settings)
    return _on_unit_scale(problem)


def _loss(target: Target, settings: FitSettings) -> Loss:
    if target.classes and settings.loss != "squared":
        raise InputError("invalid_option", f"The {settings.loss} loss is for a regression, not for labels.")
    if target.classes:
        return Loss(LOGISTIC if target.task == "binary" else SOFTMAX)
    powers = {**TWEEDIE_POWERS, "tweedie": float(settings.tweedie_power)}
    return Loss(TWEEDIE, powers[settings.loss]) if settings.loss in powers else Loss(SQUARED)


def check_outcomes(outcomes: Floats, name: str, settings: FitSettings) -> None:
    """Refuse a regression target that is too large, or outside its loss's domain."""
    lowest = outcomes.min()
    if np.abs(outcomes).max() > MAX_OUTCOME:
        raise InputError("invalid_target", f"The target {quoted(name)} must stay under {MAX_OUTCOME:g}.")
    if settings.loss != "squared" and (lowest < 0 or outcomes.max() == 0 or (settings.loss == "gamma" and lowest == 0)):
        rule = "positive" if settings.loss == "gamma" else "0 or more, and not always 0"
        message = (
            f"For the {settings.loss} loss, the target {quoted(name)} must be {rule}; its least value is {lowest:g}."
        )
        raise InputError("invalid_target", message)


def _on_unit_scale(problem: Problem) -> Problem:
    """Standardise a regression's target, so that one set of learning rates and penalties serves any units."""
    if problem.loss.kind == TWEEDIE:
        typical_offset, mean = (
            float(problem.offsets.mean()),
            float(np.average(problem.outcomes, weights=problem.weights)),
        )
        offsets, shift = problem.offsets - typical_offset, float(np.log(mean)) - typical_offset
        return replace(problem, outcomes=problem.outcomes / mean, offsets=offsets, shift=shift, outcome_scale=mean)
    rest = problem.outcomes - problem.offsets
    shift = float(np.average(rest, weights=problem.weights))
    scale = float(np.sqrt(np.average((rest - shift) ** 2, weights=problem.weights))) or 1.0
    return replace(problem, outcomes=(rest - shift) / scale, offsets=np.zeros(problem.rows), shift=shift, scale=scale)
