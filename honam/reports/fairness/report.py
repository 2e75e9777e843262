"""Outcomes, errors and calibration for each group of each protected column."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from honam.arrays import Bools, Floats
from honam.errors import quoted
from honam.model.model import Model
from honam.records.decisions import rule_of
from honam.records.findings import SMALL_GROUP, Disparity, Fairness, Group, ScoreGap
from honam.reports.fairness.proxies import proxies
from honam.reports.holdout import Holdout
from honam.reports.rows.groups import disclosed_groups
from honam.reports.rows.sample import Sample
from honam.reports.statistics.disclosure import People
from honam.reports.statistics.rates import ratio_interval, wilson
from honam.schema.columns import MIN_DISCLOSED_PEOPLE

NO_ROWS = "This version was stored without held-out rows, so nothing was measured."
NO_RATES = "Favourable rates need a favourable outcome and, for a regression, a threshold."


def fairness(model: Model, holdout: Holdout | None, class_index: int | None = None) -> Fairness:
    if holdout is None:
        return Fairness(model=model.id, rows=0, favourable=model.target.favourable, columns=[], notes=[NO_ROWS])
    return fairness_of(Sample.of(model, holdout, class_index))


def fairness_of(sample: Sample) -> Fairness:
    """Rates of decisions are over every row, and errors and calibration over those that have an outcome."""
    model, evaluation = sample.model, _Evaluation(sample)
    columns = [evaluation.disparity(name) for name in sample.protected]
    notes = []
    if not columns:
        notes.append("No column was named as protected.")
    elif sample.class_index is not None:
        notes.append(f"The rates are of being predicted {quoted(evaluation.target.favourable)}.")
    elif model.target.favourable is None and evaluation.favoured is not None:
        notes.append(f"No outcome was named as favourable, so the rates count {evaluation.target.favourable!r}.")
    elif evaluation.favoured is None:
        notes.append(NO_RATES)
    notes += [_withheld_note(column) for column in columns if column.withheld_rows]
    notes += sample.exposure_notes if columns else []
    favourable = None if evaluation.favoured is None else evaluation.target.favourable
    return Fairness(model=model.id, rows=len(sample), favourable=favourable, columns=columns, notes=notes)


def _withheld_note(column: Disparity) -> str:
    return (
        f"{quoted(column.column)}: {column.withheld_rows} row(s) are in no group, since a group of under "
        f"{MIN_DISCLOSED_PEOPLE} people would show a person's own values."
    )


class _Evaluation:
    """One model's predictions on some rows. Every array is [rows]."""

    def __init__(self, sample: Sample) -> None:
        self._model, self._sample = sample.model, sample
        target, scores = sample.counted_target, sample.scores
        self._rule = rule_of(target)
        if target != sample.model.target:  # more of another class is not known to be better
            self._rule = replace(self._rule, higher_is_favourable=None)
        if target.favourable is None and target.task == "binary":
            target = replace(target, favourable=target.classes[1])
        self.target = target
        self._output = target.favourable_output
        self.favoured = target.favours(scores)
        self._scores = scores[:, self._output]
        self._weights = sample.weights
        self._predicted = target.inverse_link(scores)
        self._observed = sample.observed
        if self._rule.scored_class is not None:
            probabilities = target.probabilities(scores)
            scored_class = target.classes.index(self._rule.scored_class)
            self._predicted = probabilities[:, scored_class]
            self._observed = (sample.observed == scored_class).astype(float)
            self._misclassified = target.decide(probabilities) != sample.observed

    @cached_property
    def _attributions(self) -> Floats:
        """[rows, features]"""
        positions = self._sample.positions
        return self._model.scorer.kernel().attributions(positions, np.full(len(positions), self._output))

    def disparity(self, column: str) -> Disparity:
        sample = self._sample
        codes, names = sample.protected[column]
        group_masks, withheld, _ = disclosed_groups(codes, names, sample.persons)
        # A group can be large, and yet have too few outcomes to show.
        known = disclosed_groups(codes, names, People(self._weights * sample.has_outcome, sample.people))
        outcome_rows = sample.has_outcome & known.outcome_rows & ~known.withheld
        groups = [self._group(name, rows, rows & outcome_rows) for name, rows in group_masks.items()]
        named = [group for group in groups if group.group is not None] or groups
        comparable = [group for group in named if not group.small]
        reference = max(comparable or named, key=lambda group: (group.favourable_rate or 0, group.rows), default=None)
        ranked = sorted(comparable if len(comparable) > 1 else named, key=lambda group: group.mean_score)
        score_difference = feature_differences = None
        if len(ranked) > 1:
            lowest, highest = ranked[0], ranked[-1]
            score_difference = ScoreGap(
                higher=highest.group,
                lower=lowest.group,
                gap=highest.mean_score - lowest.mean_score,
                higher_is_favourable=self._rule.higher_is_favourable,
            )
            higher = self._mean_attributions(group_masks[highest.group])
            lower = self._mean_attributions(group_masks[lowest.group])
            feature_differences = higher - lower
        return Disparity(
            column=column,
            is_feature=column in self._model.schema.slots,
            reference=None if self.favoured is None or reference is None else reference.group,
            groups=[_with_ratio(group, reference) for group in groups] if reference else [],
            withheld_rows=int(withheld.sum()),
            score_gap=score_difference,
            proxies=proxies(
                self._model.schema,
                self._sample.positions,
                codes,
                feature_differences=feature_differences,
                score_difference=score_difference.gap if score_difference else 0,
            ),
        )

    def _mean_attributions(self, rows: Bools) -> Floats:
        """[features]: the mean Shapley values of the rows in a mask."""
        means: Floats = np.average(self._attributions[rows], axis=0, weights=self._weights[rows])
        return means

    def _group(self, name: str | None, rows: Bools, outcome_rows: Bools) -> Group:
        """Figures that depend on the true outcomes are taken over `outcome_rows`, and the rest over `rows`."""

        outcome_weights = self._sample.outcome_weights(outcome_rows)

        def mean(values: Any, among: Bools = rows, of_all: Floats = self._weights) -> Any:
            weights = of_all[among]
            return float(np.average(values[among], weights=weights)) if weights.any() else None

        def mean_outcome(values: Any, among: Bools = outcome_rows) -> Any:
            return mean(values, among, outcome_weights)

        figures: dict[str, Any] = {"mean_outcome": None, "mean_prediction": mean(self._predicted)}
        if self.favoured is not None:
            rate = mean(self.favoured)
            figures |= {"favourable_rate": rate, "favourable_rate_interval": wilson(rate, self._weights[rows])}
        if self._sample.persons.can_disclose(outcome_rows):
            figures["mean_outcome"] = mean_outcome(self._observed)
            figures["mean_prediction"] = mean(self._predicted, rows & self._sample.has_outcome)
            if self.target.classes:
                figures["error_rate"] = mean_outcome(self._misclassified)
            else:
                errors = self._predicted - self._observed
                figures |= {"mean_error": mean_outcome(errors), "rmse": math.sqrt(mean_outcome(errors**2))}
            if self.target.task == "binary":
                figures["false_positive_rate"] = mean_outcome(self._misclassified, outcome_rows & (self._observed == 0))
                figures["false_negative_rate"] = mean_outcome(self._misclassified, outcome_rows & (self._observed == 1))
        count = int(rows.sum())
        return Group(group=name, rows=count, small=count < SMALL_GROUP, mean_score=mean(self._scores), **figures)


def _with_ratio(group: Group, reference: Group) -> Group:
    rate, base = group.favourable_rate, reference.favourable_rate
    own, other = group.favourable_rate_interval, reference.favourable_rate_interval
    if rate is None or not base or own is None or other is None:
        return group
    if group is reference:
        return replace(group, ratio=1.0)
    return replace(group, ratio=rate / base, ratio_interval=ratio_interval(rate, own, base, other))
