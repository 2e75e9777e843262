"""Measures times to an event, some of which are censored. Every array is [rows], and outcomes are as in `follow_up`."""

import math

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.kernels.compiler import compiled
from honam.reports.statistics.disclosure import People
from honam.schema.target import Target

MAX_BORROWED = 0.05  # of all the weight: what one row may take on from the censored, and so how far it can move a risk


def outcome_factors(target: Target, outcomes: Floats, weights: Floats, people: Ints | None, rows: Bools) -> Floats:
    """How many rows each stands for in a mean of the outcomes in a mask. Without censoring, that is one.

    All are 0 if too few were followed to the first horizon to give its risk, or to hide their own outcomes.
    """
    factors = rows.astype(np.float64)
    if not (target.horizons and weights[rows].any()):
        return factors
    factors[rows] = _censoring_weights(outcomes[rows], weights[rows], target.horizons[0])
    is_steady = (weights * (factors - 1)).max() <= MAX_BORROWED * weights[rows].sum()
    return factors * (is_steady and People(weights * factors, people).can_disclose(rows))


def _censoring_weights(outcomes: Floats, weights: Floats, horizon: float) -> Floats:
    """One over each row's chance of not having been censored, or 0 if it was before the horizon.

    Under these, the share with an event is Kaplan and Meier's estimate.
    """
    times, time_of = np.unique(np.minimum(np.abs(outcomes), horizon), return_inverse=True)
    is_lost = (outcomes < 0) & (times[time_of] < horizon)
    later = np.append(np.bincount(time_of, weights)[:0:-1].cumsum()[::-1], 0.0)
    lost = np.bincount(time_of, weights * is_lost)
    # At one time, events are taken to come before censoring.
    remaining = np.divide(later, later + lost, out=np.ones(len(later)), where=lost > 0).cumprod()
    return ~is_lost / np.append(1.0, remaining)[time_of] if remaining[-1] else np.zeros(len(outcomes))


def concordance(outcomes: Floats, scores: Floats, weights: Floats) -> float:
    """Harrell's: of the pairs where one row is known to have had the event first, the share that rank it higher."""
    latest_first = np.lexsort((outcomes > 0, -np.abs(outcomes)))
    ranks = np.unique(scores, return_inverse=True)[1] + 1
    agreeing, pairs = _count_pairs(outcomes[latest_first], ranks[latest_first], weights[latest_first].astype(float))
    return agreeing / pairs if pairs else math.nan


@compiled
def _count_pairs(outcomes: Floats, ranks: Ints, weights: Floats) -> tuple[float, float]:
    """A Fenwick tree holds the rows that outlasted the current one, by the rank of their score, counted from 1."""
    tree, outlasting, entered = np.zeros(len(ranks) + 1), 0.0, 0
    agreeing = pairs = 0.0
    for row in range(len(outcomes)):
        if outcomes[row] < 0:
            continue
        while outcomes[entered] != outcomes[row]:  # two events at one time are no pair
            node = ranks[entered]
            while node < len(tree):
                tree[node] += weights[entered]
                node += node & -node
            outlasting += weights[entered]
            entered += 1
        for node in (ranks[row] - 1, ranks[row]):  # so that equal scores count for half
            while node:
                agreeing += weights[row] * tree[node] / 2
                node -= node & -node
        pairs += weights[row] * outlasting
    return agreeing, pairs
