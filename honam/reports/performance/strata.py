"""Divides rows by score and by decision, so that two sets of rows can be compared like for like."""

import numpy as np

from honam.arrays import Floats, Ints
from honam.reports.rows.sample import Scored

SCORE_BINS = 20
STRATA = 2 * SCORE_BINS
# The rows at one end of the scores, as a share of what the held-out rows lead one to expect.
MAX_CUT_SHARE, MIN_INTACT_SHARE = 0.5, 0.75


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
