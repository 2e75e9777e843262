"""Running totals for a period of decisions, by strata that let two sets of rows be compared like for like."""

from typing import Self

import numpy as np

from honam.arrays import Floats, Ints
from honam.reports.rows.sample import Scored
from honam.reports.statistics.tally import Tally

SCORE_BINS = 20
STRATA = 2 * SCORE_BINS
# The rows at one end of the scores, as a share of what the held-out rows lead one to expect.
MAX_CUT_SHARE, MIN_INTACT_SHARE = 0.5, 0.75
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


class Strata:
    """Bins of score that hold equal shares of the held-out rows, each split by the decision.

    Attributes:
        held_out_counts: [strata]
    """

    def __init__(self, held_out: Scored) -> None:
        self._edges = np.quantile(_margins(held_out), np.arange(1, SCORE_BINS) / SCORE_BINS)
        self.held_out_counts: Ints = np.bincount(self.of(held_out), minlength=STRATA)

    def of(self, rows: Scored) -> Ints:
        """[rows]: each one's stratum."""
        target = rows.model.target
        decisions = target.decisions(rows.scores) if target.outputs == 1 else target.favours(rows.scores)
        return 2 * np.searchsorted(self._edges, _margins(rows)) + (0 if decisions is None else decisions)

    def lacks_one_end(self, counts: Floats) -> bool:
        """Whether rows with these counts, [strata], seem to have been chosen by a cutoff.

        A cutoff thins one end of the scores. A feature that has stopped arriving thins both, and is not excused.
        """
        own, held_out = _shares_by_score(counts), _shares_by_score(self.held_out_counts)
        ends = np.flatnonzero(held_out)[[0, -1]]
        thinner, fuller = sorted(own[ends] / held_out[ends])
        return bool(thinner < MAX_CUT_SHARE and fuller > MIN_INTACT_SHARE)


def _shares_by_score(counts: Floats | Ints) -> Floats:
    """[strata] to [score bins]."""
    return np.asarray(counts.reshape(SCORE_BINS, 2).sum(axis=1) / counts.sum())


def _margins(rows: Scored) -> Floats:
    """[rows]. With an exposure they are by rate, since shorter policies are not better risks."""
    return rows.model.target.margin(rows.scores if rows.exposures is None else rows.scores - rows.offsets[:, None])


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
