"""Running totals for a period of decisions, and the held-out rows that it is judged against."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from honam.arrays import Floats, Ints
from honam.reports import alarms
from honam.reports.findings import Alarm
from honam.reports.jackknife import Estimate
from honam.reports.metrics import estimates
from honam.reports.sample import Scored
from honam.reports.tally import Tally

SCORE_BINS = 20


class Reference:
    """The held-out rows, in strata by score and decision.

    Declined cases seldom have an outcome, and any model ranks the rest less well than it ranks everyone. So each
    stratum is weighted by the share of a period's decisions in it that have an outcome, and like is compared with like.

    Args:
        rows: As the model scores them.
        is_weighted: Whether their sample weights count in that comparison. Recorded decisions have none.
    """

    def __init__(self, rows: Scored, *, is_weighted: bool) -> None:
        self.rows = rows
        self._weights = rows.weights if is_weighted else np.ones(len(rows))
        self._edges = np.quantile(_margins(rows), np.arange(1, SCORE_BINS) / SCORE_BINS)

    @cached_property
    def _whole(self) -> tuple[Tally, dict[str, Estimate]]:
        tally = self.rows.reweighted(self._weights).tally()
        return tally, estimates(tally)

    def strata(self, rows: Scored) -> Ints:
        """[rows], each under 2 × `SCORE_BINS`."""
        target = rows.model.target
        decisions = target.decisions(rows.scores) if target.outputs == 1 else target.favours(rows.scores)
        return 2 * np.searchsorted(self._edges, _margins(rows)) + (0 if decisions is None else decisions)

    def alarms(self, period: str | None, totals: "Totals", found: Mapping[str, Estimate], periods: int) -> list[Alarm]:
        if totals.rows < alarms.MIN_ROWS:
            return []
        tally, reference = self._whole
        if totals.rows < totals.decisions:
            overall = np.full(len(totals.in_strata), totals.rows / totals.decisions)
            shares = np.divide(totals.known_in_strata, totals.in_strata, out=overall, where=totals.in_strata > 0)
            weights = self._weights * shares[self.strata(self.rows)]
            tally = self.rows.reweighted(weights).take(weights > 0).tally()
            reference = estimates(tally)
        if not reference:
            return []
        target = tally.target
        mean_prediction = tally.sums["predicted"].sum() / tally.sums["weight"].sum()
        rarer_side = min(mean_prediction, 1 - mean_prediction) if target.classes else mean_prediction
        return alarms.alarms(
            target,
            period=period,
            found=found,
            reference=reference,
            row_ratio=tally.rows / totals.rows,
            bias_scale=reference["rmse"].value if target.scale == "target" else rarer_side,
            periods=periods,
        )


class Totals:
    """The decisions of a period, and the tally of those that have an outcome.

    Args:
        reference: Gives the strata, if the version has held-out rows.
        max_entries: Past this, the tally is condensed.
    """

    def __init__(self, reference: Reference | None, max_entries: float) -> None:
        self._reference, self._max_entries = reference, max_entries
        self._tallies: list[Tally] = []
        self.decisions = self.rows = self.approved = self.approved_rows = 0
        self.weight = self.approved_weight = 0.0
        self.in_strata: Floats = np.zeros(2 * SCORE_BINS)
        self.known_in_strata: Floats = np.zeros(2 * SCORE_BINS)

    def add(self, rows: Scored) -> None:
        self.decisions += len(rows)
        self.rows += int(rows.has_outcome.sum())
        self.weight += float(rows.weights.sum())
        if (favoured := rows.model.target.favours(rows.scores)) is not None:
            self.approved += int(favoured.sum())
            self.approved_rows += int((favoured & rows.has_outcome).sum())
            self.approved_weight += float(rows.weights[favoured].sum())
        if self._reference:
            strata = self._reference.strata(rows)
            self.in_strata += np.bincount(strata, minlength=2 * SCORE_BINS)
            self.known_in_strata += np.bincount(strata[rows.has_outcome], minlength=2 * SCORE_BINS)
        if rows.has_outcome.any():
            self._keep([rows.tally()])

    def add_counts(self, other: Self) -> None:
        """Everything but its tally."""
        for name in (
            "decisions",
            "rows",
            "approved",
            "approved_rows",
            "weight",
            "approved_weight",
            "in_strata",
            "known_in_strata",
        ):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def add_tally(self, other: Self) -> None:
        self._keep(other._tallies)

    def tally(self) -> Tally | None:
        """None if the outcomes are too few to show."""
        joined = Tally.joined(self._tallies) if self._tallies else None
        return joined if joined and joined.can_disclose() else None

    def _keep(self, tallies: list[Tally]) -> None:
        self._tallies += tallies
        if sum(map(len, self._tallies)) > self._max_entries:
            self._tallies = [Tally.joined(self._tallies).condensed()]


def _margins(rows: Scored) -> Floats:
    return rows.model.target.margin(rows.scores)
