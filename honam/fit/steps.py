"""Finds where the outcome jumps at a threshold of a number, so that the fit can put a step there.

Knots at quantiles would blur a step over the rows between two of them, and a smooth basis would ring around it. A rough
additive model is backfitted, and each of a feature's thresholds is tested against its curve.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from honam.arrays import Floats, Ints
from honam.schema.columns import MIN_DISCLOSED_PEOPLE, Column
from honam.schema.encoder import Encoder
from honam.schema.inputs import Schema
from honam.schema.precision import roundest

MAX_ROWS = 5000  # more have knots close enough, and would pass the bends of a wavy curve as steps
MIN_SIDE_ROWS, MIN_LEVELS = 10, 12
SMOOTH_KNOTS, SWEEPS = 7, 5
MIN_CHI_SQUARE = 20.0  # the best threshold of pure noise passes it about once in a thousand features
PLAUSIBLE_CHI_SQUARE = 4.0  # thresholds this near the best are as likely, so the step rises across them
RIDGE = 2.0  # in rows


class Step(NamedTuple):
    """The two knots that it rises between."""

    low: float
    high: float


Steps = dict[str, list[Step]]
"""By the feature's name."""


def find_steps(schema: Schema, frame: pd.DataFrame, outcomes: Floats) -> Steps:
    """`outcomes` is [rows]: amounts, or 0 and 1."""
    if len(frame) > MAX_ROWS:
        return {}
    values = Encoder(schema).read(frame[list(schema.inputs)]).values
    residuals = outcomes / (np.abs(outcomes).max() or 1.0)
    residuals = (residuals - residuals.mean()) / (residuals.std() or 1.0)
    curves = [_Curve(column, own) for column, own in zip(schema.columns, values, strict=False)]
    with threadpool_limits(1, "blas"):
        for sweep in range(SWEEPS):
            for curve in curves:
                curve.refit(residuals, looks_for_step=sweep > 0)
    return {curve.column.name: curve.steps for curve in curves if curve.steps}


def with_step_knots(schema: Schema, steps: Steps) -> Schema:
    def refined(column: Column) -> Column:
        if not (own := steps.get(column.name)):
            return column
        outside = [knot for knot in column.knots if not any(step.low < knot < step.high for step in own)]
        return replace(column, knots=tuple(np.union1d(outside, own).tolist()), step=column.value_step)

    return replace(schema, columns=tuple(map(refined, schema.columns)))


class _Curve:
    """One feature's part of the rough model: a curve over its amounts, and a mean for each of its other values."""

    def __init__(self, column: Column, values: Floats) -> None:
        self.column, self._fitted = column, np.zeros(len(values))
        self.steps: list[Step] = []
        is_amount = np.isfinite(values) & ~np.isin(values, column.codes) & (len(column.knots) >= MIN_LEVELS)
        is_amount &= is_amount.sum() > 2 * MIN_SIDE_ROWS
        self._others = np.flatnonzero(~is_amount)
        self._level_of = np.unique(values[self._others], return_inverse=True)[1]
        self._ascending: Ints = np.flatnonzero(is_amount)[np.argsort(values[is_amount], kind="stable")]
        self._amounts = values[self._ascending]
        self._basis = np.empty((0, 0))
        if len(self._amounts):
            knots = np.unique(np.quantile(self._amounts, np.linspace(0, 1, SMOOTH_KNOTS), method="nearest"))
            hats = np.column_stack([np.interp(self._amounts, knots, unit) for unit in np.eye(len(knots))])
            self._basis = np.linalg.qr(hats)[0]

    def refit(self, residuals: Floats, *, looks_for_step: bool) -> None:
        """It updates `residuals`, which is [rows]."""
        residuals += self._fitted
        means = np.bincount(self._level_of, residuals[self._others]) / (np.bincount(self._level_of) + RIDGE)
        self._fitted[self._others] = means[self._level_of]
        own = residuals[self._ascending]
        if looks_for_step and len(own):
            self._add_best_step(own - self._basis @ (own @ self._basis))
        self._fitted[self._ascending] = self._basis @ (own @ self._basis)
        residuals -= self._fitted

    def _add_best_step(self, errors: Floats) -> None:
        """Threshold `i` follows amount `i`. The noise is measured near it too, since it may be larger there."""
        count, amounts = len(errors), self._amounts
        below = np.arange(1, count)
        unexplained = below - (self._basis.cumsum(axis=0)[:-1] ** 2).sum(axis=1)
        gains = errors.cumsum()[:-1] ** 2 / np.maximum(unexplained, 0.5)
        is_open = (amounts[1:] > amounts[:-1]) & (np.minimum(below, count - below) >= MIN_SIDE_ROWS)
        best = int((gains * is_open).argmax())
        added = (np.arange(count) <= best) - self._basis @ self._basis[: best + 1].sum(axis=0)
        if not is_open[best] or unexplained[best] < 0.5:
            return
        added /= np.linalg.norm(added)
        left = (errors - added * (added @ errors)) ** 2
        noise = max(float(left.mean()), float(added**2 @ left), 1e-12)
        if gains[best] < MIN_CHI_SQUARE * noise:
            return
        is_near = np.abs(below - 1 - best) <= count // 50
        plausible = np.flatnonzero(is_open & is_near & (gains >= gains[best] - PLAUSIBLE_CHI_SQUARE * noise))
        self._basis = np.column_stack([self._basis, added])
        step = self._rounded(float(amounts[plausible[0]]), float(amounts[plausible[-1] + 1]))
        if step and all(step.high <= other.low or other.high <= step.low for other in self.steps):
            self.steps.append(step)

    def _rounded(self, low: float, high: float) -> Step | None:
        """Each end moves inwards to a round number, unless many rows have it. None if there is no room."""
        is_shared = [np.count_nonzero(self._amounts == end) >= MIN_DISCLOSED_PEOPLE for end in (low, high)]
        if not low < (middle := low / 2 + high / 2) < high:
            return None
        start = low if is_shared[0] else -roundest(-middle, -low)[0]
        return Step(start + 0.0, (high if is_shared[1] else roundest(middle, high)[0]) + 0.0)
