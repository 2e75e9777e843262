"""Standard errors and 95% intervals by the delete-a-group jackknife.

People are dealt at random into folds, and a statistic is recomputed with each fold left out in turn. One method thus
covers every metric, sample weights, people who have several rows, and paired differences.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from honam.arrays import Ints
from honam.records.findings import Interval

FOLDS = 40
NO_FOLD = -1


class Estimate(NamedTuple):
    """Either figure is NaN where the rows cannot give it."""

    value: float
    standard_error: float
    folds: int

    def interval(self, limits: Interval = (-math.inf, math.inf)) -> Interval | None:
        half = float(stdtrit(self.folds - 1, 0.975)) * self.standard_error
        if not math.isfinite(self.value + half):
            return None
        return max(limits[0], self.value - half), min(limits[1], self.value + half)


def deal_folds(rows: int, people: Ints | None = None) -> Ints:
    """[rows]: each one's fold. `people` is [rows], with codes from 0, and keeps each person's rows together."""
    people = np.arange(rows) if people is None else people
    return np.asarray(np.random.default_rng(0).permutation(people.max(initial=0) + 1)[people] % FOLDS)


def jackknife(statistics: Callable[[int], Mapping[str, float]], folds: Ints) -> dict[str, Estimate]:
    """`statistics` is called with each fold to leave out, and with `NO_FOLD`. `folds` is each row's."""
    replicates = [statistics(fold) for fold in np.unique(folds).tolist()]
    count = len(replicates)
    estimates = {}
    for name, value in statistics(NO_FOLD).items():
        values = [replicate.get(name, math.nan) for replicate in replicates]
        error = math.sqrt((count - 1) * np.var(values)) if count > 1 and np.isfinite(values).all() else math.nan
        estimates[name] = Estimate(float(value), error, count)
    return estimates
