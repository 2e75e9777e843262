"""The compiled branch and bound. A feature is its turn in the search, and its move 0 is no change."""

from typing import NamedTuple

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.kernels.compiler import compiled, inlined


class Candidates(NamedTuple):
    starts: Ints
    """[features + 1]: where each feature's moves start in the other two."""
    costs: Floats
    order: Ints
    """Each feature's moves in the order to try them. To seek the cheapest plan, it must be by cost."""


class Tables(NamedTuple):
    first_tables: Ints
    """[features + 1]: where the tables start that have each feature as their last."""
    first_cells: Ints
    """[tables]"""
    members: Ints
    """[tables, axes]: the feature on each axis."""
    strides: Ints
    """[tables, axes], with 0 for an axis that a table lacks."""
    cells: Floats
    """[cells, margins]"""


class Goal(NamedTuple):
    """A plan must cost less than `budget`, and have no margin below `floor`."""

    floor: float
    budget: float
    seeks_cheapest: bool
    """Each plan found then lowers the budget. Otherwise it raises the floor, until one is favourable."""
    earlier_plans: Bools
    """[plans, features]: a plan must leave out one of the features of each."""
    tolerance: float
    max_steps: int


@compiled
def best_gains(starts: Ints, costs: Floats, bounds: Floats, max_changes: int, buckets: int, width: float) -> Floats:
    """[features + 1, changes + 1, buckets, margins]: the most that the features from one on could still gain.

    It is a knapsack over the moves' upper bounds. Costs are rounded down to multiples of `width`, so that it never
    says less than is possible.
    """
    features, margins = len(starts) - 1, bounds.shape[1]
    best = np.zeros((features + 1, max_changes + 1, buckets, margins))
    by_cost = np.empty(buckets)
    for margin in range(margins):
        for feature in range(features - 1, -1, -1):
            for bucket in range(buckets):
                by_cost[bucket] = 0.0
            for move in range(starts[feature], starts[feature + 1]):
                if costs[move] < buckets * width:
                    bucket = min(int(costs[move] / width), buckets - 1)
                    by_cost[bucket] = max(by_cost[bucket], bounds[move, margin])
            for changes in range(1, max_changes + 1):
                for budget in range(buckets):
                    most = best[feature + 1, changes, budget, margin]
                    for spent in range(budget + 1):
                        most = max(most, by_cost[spent] + best[feature + 1, changes - 1, budget - spent, margin])
                    best[feature, changes, budget, margin] = most
    return best


@inlined
def _completes_a_plan(choice: Ints, feature: int, earlier_plans: Bools) -> bool:
    """Whether moving this feature too would change every feature of an earlier plan."""
    for plan in range(len(earlier_plans)):
        unchanged = 0
        for other in range(len(choice)):
            unchanged += earlier_plans[plan, other] and other != feature and choice[other] == 0
        if unchanged == 0:
            return True
    return False


@inlined
def _least_margin(margins: Floats, depth: int, best: Floats, feature: int, changes: int, bucket: int) -> float:
    """The smallest of the margins at a depth, if the features from this one on gained all that they could."""
    least = np.inf
    for margin in range(margins.shape[1]):
        least = min(least, margins[depth, margin] + best[feature, changes, bucket, margin])
    return least


@compiled
def branch_and_bound(
    start_margins: Floats, candidates: Candidates, tables: Tables, goal: Goal, best: Floats, found: Ints
) -> tuple[float, bool]:
    """Try sets of moves depth first, with features in ascending order, and pass over those that cannot do better.

    `best` is from `best_gains`, with buckets that span the budget. `found`, [features], gets the best plan's moves.

    Returns:
        That plan's smallest margin, which is NaN for none, and whether the search ended within its steps.
    """
    starts, costs, order = candidates
    first_tables, first_cells, members, strides, cells = tables
    floor, budget, seeks_cheapest, earlier_plans, tolerance, max_steps = goal
    width = budget / best.shape[2]
    features, max_changes, last_bucket = len(starts) - 1, best.shape[1] - 1, best.shape[2] - 1
    choice = np.zeros(features, np.int64)
    # For each depth: the feature being tried, how many of its moves have been, and the sums of the moves above it.
    feature_at, tried = np.zeros(max_changes + 1, np.int64), np.zeros(max_changes + 1, np.int64)
    cost_at, margins = np.zeros(max_changes + 1), np.empty((max_changes + 1, len(start_margins)))
    for margin in range(len(start_margins)):
        margins[0, margin] = start_margins[margin]
    depth, found_margin = 0, np.nan
    for _ in range(max_steps):
        feature, changes_left = feature_at[depth], max_changes - depth
        if tried[depth] == 0:
            bucket = min(int((budget - cost_at[depth]) / width), last_bucket)
            if (
                feature == features
                or bucket < 0
                or _least_margin(margins, depth, best, feature, changes_left, bucket) < floor
            ):
                if depth == 0:
                    return found_margin, True
                depth -= 1
                continue
            if _completes_a_plan(choice, feature, earlier_plans):
                feature_at[depth] += 1
                continue

        tried[depth] += 1
        place = starts[feature] + tried[depth]
        cost = np.inf if place == starts[feature + 1] else cost_at[depth] + costs[starts[feature] + order[place]]
        if cost >= budget:  # so are all this feature's later moves
            choice[feature], feature_at[depth], tried[depth] = 0, feature + 1, 0
            continue

        choice[feature] = order[place]
        for margin in range(margins.shape[1]):
            margins[depth + 1, margin] = margins[depth, margin]
        for table in range(first_tables[feature], first_tables[feature + 1]):
            cell = first_cells[table]
            for axis in range(members.shape[1]):
                cell += strides[table, axis] * choice[members[table, axis]]
            for margin in range(margins.shape[1]):
                margins[depth + 1, margin] += cells[cell, margin]

        least = _least_margin(margins, depth + 1, best, features, 0, 0)
        if least >= floor:
            found_margin = least
            for other in range(features):
                found[other] = choice[other]
            if seeks_cheapest:
                budget = cost
                continue
            if least >= 0:
                return found_margin, True
            floor = min(0.0, least + tolerance)
        if changes_left > 1:
            depth += 1
            feature_at[depth], tried[depth], cost_at[depth] = feature + 1, 0, cost
    return found_margin, False
