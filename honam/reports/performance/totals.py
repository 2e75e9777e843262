"""Running totals for a period of decisions."""

from typing import Self

import numpy as np

from honam.arrays import Floats
from honam.reports.performance.strata import STRATA, Strata
from honam.reports.rows.sample import Scored
from honam.reports.statistics.tally import Tally

COUNTS = (
    "decisions",
    "rows",
    "approved",
    "approved_rows",
    "weight",
    "approved_weight",
    "observed_size",
    "in_strata",
    "known_in_strata",
)


class Totals:
    """The decisions of a period, and the tally of those that have an outcome.

    Args:
        strata: Those of the held-out rows, if the version has any.
        max_entries: Past this, the tally is condensed.
    """

    def __init__(self, strata: Strata | None, max_entries: float) -> None:
        self._strata, self._max_entries = strata, max_entries
        self._tallies: list[Tally] = []
        self.decisions = self.rows = self.approved = self.approved_rows = 0
        self.weight = self.approved_weight = self.observed_size = 0.0
        self.in_strata: Floats = np.zeros(STRATA)
        self.known_in_strata: Floats = np.zeros(STRATA)

    def add(self, rows: Scored) -> None:
        self.decisions += len(rows)
        self.rows += int(rows.has_outcome.sum())
        self.weight += float(rows.weights.sum())
        self.observed_size += rows.observed_size
        if (favoured := rows.model.target.favours(rows.scores)) is not None:
            self.approved += int(favoured.sum())
            self.approved_rows += int((favoured & rows.has_outcome).sum())
            self.approved_weight += float(rows.weights[favoured].sum())
        if self._strata:
            strata = self._strata.of(rows)
            self.in_strata += np.bincount(strata, minlength=STRATA)
            self.known_in_strata += np.bincount(strata[rows.has_outcome], minlength=STRATA)
        if rows.has_outcome.any():
            self._keep([rows.tally()])

    def add_counts(self, other: Self) -> None:
        """Everything but its tally."""
        for name in COUNTS:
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
