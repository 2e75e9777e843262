"""Outcomes, errors and calibration for each group of each protected column, on held-out rows."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from honam.arrays import Bools, Floats
from honam.model.model import Model
from honam.reports.findings import Disparity, Fairness, Group, Interval, ScoreGap
from honam.reports.groups import group_rows
from honam.reports.holdout import Holdout
from honam.reports.proxies import proxies

SMALL_GROUP = 30
Z = 1.959964
NO_ROWS = "This version was stored without held-out rows, so nothing was measured."


def fairness(model: Model, holdout: Holdout | None) -> Fairness:
    if holdout is None:
        return Fairness(model.id, 0, model.target.favourable, [], [NO_ROWS])
    study, notes = _Study(model, holdout), []
    columns = [study.disparity(str(name)) for name in holdout.protected.columns]
    if not columns:
        notes.append("No column was named as protected in training (--protected).")
    elif model.target.favourable is None and study.favoured is not None:
        notes.append(f"No outcome was named as favourable, so the rates count {study.target.favourable!r}.")
    elif study.favoured is None:
        notes.append("Favourable rates need a favourable outcome and, for a regression, a threshold.")
    return Fairness(model.id, len(holdout), None if study.favoured is None else study.target.favourable, columns, notes)


class _Study:
    """One model's answers on the held-out rows. Every array is [rows]."""

    def __init__(self, model: Model, holdout: Holdout) -> None:
        self._model, self._holdout, target = model, holdout, model.target
        if target.favourable is None and target.task == "binary":
            target = replace(target, favourable=target.classes[1])
        self._encoded, self.target = model.scorer.encoder.encode(holdout.rows), target
        scores = model.scorer.scores(self._encoded)
        self._output = target.favourable_output
        self.favoured, self._scores = target.favours(scores), scores[:, self._output]
        self._weights = np.ones(len(holdout)) if holdout.weights is None else holdout.weights
        self._predicted, self._observed = target.inverse_link(scores), holdout.outcomes
        if target.classes:
            probabilities, judged = target.probabilities(scores), 1 if target.task == "binary" else self._output
            self._predicted, self._observed = probabilities[:, judged], (holdout.outcomes == judged).astype(float)
            self._wrong = target.decide(probabilities) != holdout.outcomes

    @cached_property
    def _attributions(self) -> Floats:
        """[rows, features]"""
        positions = self._encoded.positions
        return self._model.scorer.kernel().attributions(positions, np.full(len(positions), self._output))

    def disparity(self, column: str) -> Disparity:
        codes, names = group_rows(self._holdout.protected[column])
        members = {name: codes == code for code, name in enumerate(names)}
        groups = [self._group(name, rows) for name, rows in members.items()]
        named = [group for group in groups if group.group is not None] or groups
        comparable = [group for group in named if not group.small]
        reference = max(comparable or named, key=lambda group: (group.favourable_rate or 0, group.rows))
        ranked = sorted(comparable if len(comparable) > 1 else named, key=lambda group: group.mean_score)
        gap = parts = None
        if len(ranked) > 1:
            is_better = None if self._model.target.favourable is None else self.target.direction > 0
            gap = ScoreGap(ranked[-1].group, ranked[0].group, ranked[-1].mean_score - ranked[0].mean_score, is_better)
            higher, lower = (
                np.average(self._attributions[members[name]], axis=0, weights=self._weights[members[name]])
                for name in (gap.higher, gap.lower)
            )
            parts = higher - lower
        return Disparity(
            column,
            column in self._model.features,
            None if self.favoured is None else reference.group,
            [_with_ratio(group, reference) for group in groups],
            gap,
            proxies(self._model.schema, self._encoded.positions, codes, parts, gap.gap if gap else 0),
        )

    def _group(self, name: str | None, rows: Bools) -> Group:
        def mean(values: Any, among: Bools = rows) -> Any:
            return float(np.average(values[among], weights=self._weights[among])) if among.any() else None

        figures: dict[str, Any] = {}
        if self.favoured is not None:
            weights, rate = self._weights[rows], mean(self.favoured)
            effective_rows = float(weights.sum() ** 2 / (weights**2).sum())
            figures |= {"favourable_rate": rate, "favourable_rate_interval": wilson(rate, effective_rows)}
        if self.target.classes:
            figures["error_rate"] = mean(self._wrong)
        else:
            errors = self._predicted - self._observed
            figures |= {"mean_error": mean(errors), "rmse": math.sqrt(mean(errors**2))}
        if self.target.task == "binary":
            figures["false_positive_rate"] = mean(self._wrong, rows & (self._observed == 0))
            figures["false_negative_rate"] = mean(self._wrong, rows & (self._observed == 1))
        count, means = int(rows.sum()), (mean(self._scores), mean(self._predicted), mean(self._observed))
        return Group(name, count, count < SMALL_GROUP, *means, **figures)


def wilson(rate: float, rows: float) -> Interval:
    centre, half = rate + Z**2 / (2 * rows), Z * math.sqrt(rate * (1 - rate) / rows + Z**2 / (4 * rows**2))
    return max(0.0, (centre - half) / (1 + Z**2 / rows)), min(1.0, (centre + half) / (1 + Z**2 / rows))


def _with_ratio(group: Group, reference: Group) -> Group:
    """The interval is Donner and Zou's, from the two Wilson intervals. Unlike one on logs, it holds at a rate of 0."""
    rate, base = group.favourable_rate, reference.favourable_rate
    own, other = group.favourable_rate_interval, reference.favourable_rate_interval
    if rate is None or not base or own is None or other is None:
        return group
    if group is reference:
        return replace(group, ratio=1.0)

    def limit(top: float, bottom: float, side: int) -> float:
        above, below = top * (2 * rate - top), bottom * (2 * base - bottom)
        root = math.sqrt(max(0.0, (rate * base) ** 2 - above * below))
        # Two forms of one root: each is the one that cannot divide by zero on its side.
        return (rate * base + root) / below if side > 0 else above / (rate * base + root) if rate else 0.0

    return replace(group, ratio=rate / base, ratio_interval=(limit(own[0], other[1], -1), limit(own[1], other[0], 1)))
