"""The performance report: how a model has done on rows with outcomes, overall and by month."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honam.interruption import checkpoint
from honam.model.model import Model
from honam.records.findings import (
    Alarm,
    GroupRate,
    Measurement,
    Performance,
    Period,
)
from honam.reports.fairness.report import fairness_of
from honam.reports.holdout import Holdout
from honam.reports.performance.actual_expected import along_features
from honam.reports.performance.alarms import Reference
from honam.reports.performance.time_to_event import time_to_event
from honam.reports.performance.totals import Totals
from honam.reports.rows.groups import disclosed_groups
from honam.reports.rows.sample import Sample, Scored
from honam.reports.statistics.jackknife import Estimate
from honam.reports.statistics.metrics import calibration, estimates, finite_or_none, intervals_of
from honam.reports.statistics.rates import group_rates
from honam.reports.statistics.tally import Tally
from honam.schema.columns import MIN_DISCLOSED_PEOPLE

Months = NDArray[np.str_]
"""[rows], such as `2026-03`."""

MAX_ENTRIES = 100_000
NO_ALARMS = "This version has no held-out rows, so nothing is tested against training, and no alarm can be raised."
DECLINED = (
    "Cases with an unfavourable decision often have no outcome. The figures then describe the others, among whom any "
    "model ranks less well than it did in training."
)
LACKS_DECLINED = (
    "One end of the training scores is mostly absent, as if unfavourable decisions were left out. Alarms allow for "
    "that, by weighting the held-out rows to match these scores."
)
STALE_FOLLOW_UP = (
    "Risks look higher than they are if events are sent as they come, while the durations of the others fall behind."
)
SHORT_FOLLOW_UP = (
    "Too few were followed to the first horizon, so the figures that need it are left out. Early events are often the "
    "easiest to rank, so the concordance may stand above training's for that reason alone."
)
ALL_CLASSES = (
    "Calibration, and actual against expected, are of the chosen class. Metrics and alarms are over all classes."
)
NO_GAMMA_DEVIANCE = "Some outcomes are 0, which a gamma distribution cannot be, so they have no gamma deviance."


class PerformanceReport:
    """Takes decisions a month at a time, and holds no more than a bounded summary of them.

    Args:
        model: The version that decided.
        holdout: Its held-out rows, if it has any.
        stored_metrics: Those that it was registered with, which stand in if it has none.
        is_own_data: Whether the caller gave the rows. Nothing is then condensed, or left out of the overall figures.
        is_weighted: Whether the rows have sample weights.
    """

    def __init__(
        self,
        model: Model,
        holdout: Holdout | None,
        stored_metrics: dict[str, Any],
        *,
        is_own_data: bool,
        is_weighted: bool,
    ) -> None:
        self._model, self._stored_metrics, self._is_own_data = model, stored_metrics, is_own_data
        self._held_out = Sample.of(model, holdout) if holdout else None
        self._reference = Reference(self._held_out, is_weighted=is_weighted) if self._held_out else None
        self._overall, self._too_small = self._new_totals(), self._new_totals()
        self._small_months: list[str] = []
        self._months: dict[str, tuple[Totals, Measurement, dict[str, Estimate]]] = {}

    def add(self, month: str | None, batches: Iterable[Scored]) -> None:
        """All of one month's decisions, or with None those that have no date."""
        checkpoint()
        totals = self._new_totals()
        for batch in batches:
            totals.add(batch)
        tally = totals.tally()
        self._overall.add_counts(totals)
        if tally or self._is_own_data:
            self._overall.add_tally(totals)
        elif totals.rows:
            self._too_small.add_tally(totals)
            self._small_months.append(str(month))
        if month:
            counts = self._new_totals()
            counts.add_counts(totals)
            estimated = estimates(tally) if tally else {}
            self._months[month] = counts, measurement(totals.rows, tally, estimated), estimated

    def finish(self, sample: Sample, months: Months | None) -> Performance:
        """`sample` has some or all of the decisions, with their inputs, and `months` says when each was made."""
        overall, notes = self._overall, []
        if self._too_small.tally():
            overall.add_tally(self._too_small)
        elif self._small_months and months is not None:
            # The overall figures less the other months' would give these outcomes back.
            sample = replace(sample, outcomes=np.where(np.isin(months, self._small_months), np.nan, sample.outcomes))
            notes.append(
                f"The outcomes of {', '.join(self._small_months)} are left out of every figure, since those of under "
                f"{MIN_DISCLOSED_PEOPLE} people would show a person's own."
            )
        tally = overall.tally()
        estimated = estimates(tally) if tally else {}
        periods = [self._period(month, sample.take(np.asarray(months == month))) for month in self._months]
        overall_alarms = self._alarms(None, overall, estimated) if len(periods) != 1 else []
        notes += [] if sample.class_index is None else [ALL_CLASSES]
        declined = overall.decisions - overall.approved if self._has_approvals else 0
        return Performance(
            **vars(_of_class(measurement(overall.rows, tally, estimated, sample), sample)),
            model=self._model.id,
            decisions=overall.decisions,
            outcome_share=_share(overall.rows, overall.decisions),
            approved_outcome_share=_share(overall.approved_rows, overall.approved),
            declined_outcome_share=_share(overall.rows - overall.approved_rows, declined),
            approval_rate=self._approval_rate(overall),
            training=self._training(sample.class_index),
            periods=periods,
            alarms=[*overall_alarms, *(alarm for period in periods for alarm in period.alarms)],
            fairness=fairness_of(sample),
            features=along_features(sample) if tally else [],
            notes=[*self._notes(estimated), *notes],
        )

    @property
    def _has_approvals(self) -> bool:
        target = self._model.target
        return target.favourable is not None and (bool(target.classes) or target.threshold is not None)

    @property
    def _lacks_declined(self) -> bool:
        """Every decision is recorded, but a file may hold only the loans that were made."""
        reference = self._reference
        return self._is_own_data and reference is not None and reference.strata.lacks_one_end(self._overall.in_strata)

    def _new_totals(self) -> Totals:
        strata = self._reference.strata if self._reference else None
        return Totals(strata, math.inf if self._is_own_data or self._model.target.horizons else MAX_ENTRIES)

    def _approval_rate(self, totals: Totals) -> float | None:
        return _share(totals.approved_weight, totals.weight) if self._has_approvals else None

    def _alarms(self, month: str | None, totals: Totals, estimated: dict[str, Estimate]) -> list[Alarm]:
        if not self._reference:
            return []
        periods = len(self._months) + 1
        return self._reference.alarms(month, totals, estimated, periods=periods, lacks_declined=self._lacks_declined)

    def _period(self, month: str, sample: Sample) -> Period:
        totals, measured, estimated = self._months[month]
        return Period(
            **vars(_of_class(measured, sample)),
            period=month,
            decisions=totals.decisions,
            outcome_share=totals.rows / totals.decisions,
            approval_rate=self._approval_rate(totals),
            groups=_group_rates(sample),
            alarms=self._alarms(month, totals, estimated),
        )

    def _training(self, class_index: int | None) -> Measurement:
        if held_out := self._held_out:
            tally = held_out.tally()
            measured = measurement(tally.rows, tally if tally.can_disclose() else None, estimates(tally), held_out)
            return _of_class(measured, replace(held_out, class_index=class_index))
        stored = {name: value for name, value in self._stored_metrics.items() if isinstance(value, float)}
        return Measurement(rows=0, metrics=finite_or_none(stored), intervals={}, calibration=[])

    def _notes(self, estimated: dict[str, Estimate]) -> list[str]:
        overall, target = self._overall, self._model.target
        if not overall.decisions:
            return [f"{self._model.id} has no recorded decision in this time. Only explained decisions are recorded."]
        noun = "decisions" if self._months and not self._is_own_data else "rows"
        count = f"{overall.rows:,} of {overall.decisions:,} {noun}"
        share = f"{count} ({overall.rows / overall.decisions:.1%}) have an outcome."
        late = "Outcomes that come sooner than others can make recent months look worse."
        applies = {
            DECLINED: not (target.horizons or (target.link.multiplies and not self._has_approvals)),
            late: bool(self._months) and not target.horizons,
            STALE_FOLLOW_UP: bool(self._months and target.horizons),
            SHORT_FOLLOW_UP: "concordance" in estimated and "brier" not in estimated,
            LACKS_DECLINED: self._lacks_declined,
            NO_GAMMA_DEVIANCE: "gamma_deviance" in estimated and math.isnan(estimated["gamma_deviance"].value),
            NO_ALARMS: not self._reference,
        }
        return [share, *(note for note in applies if applies[note])]


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def measurement(
    rows: int, tally: Tally | None, estimated: dict[str, Estimate], sample: Sample | None = None
) -> Measurement:
    if tally is None:
        return Measurement(rows=rows, metrics={}, intervals={}, calibration=[])
    return Measurement(
        rows=rows,
        metrics=finite_or_none({name: estimate.value for name, estimate in estimated.items()}),
        intervals=intervals_of(estimated),
        calibration=calibration(tally, has_lift="lift" in estimated),
        time_to_event=None if sample is None else time_to_event(sample),
    )


def _of_class(measured: Measurement, sample: Sample) -> Measurement:
    """With the calibration of the sample's chosen class, if it has one. The totals know only each row's likeliest."""
    if sample.class_index is None or not measured.calibration:
        return measured
    bins = calibration(sample.tally(sample.class_index), has_lift=False) if sample.has_outcome.any() else []
    return replace(measured, calibration=bins)


def _group_rates(sample: Sample) -> dict[str, list[GroupRate]]:
    favoured = sample.counted_target.favours(sample.scores)
    if favoured is None:
        return {}
    return {
        column: group_rates(favoured, sample.weights, disclosed_groups(*grouping, sample.persons).masks)
        for column, grouping in sample.protected.items()
    }
