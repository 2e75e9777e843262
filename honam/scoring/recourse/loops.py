"""The compiled branch and bound. `Search` packs its arrays, and gives their shapes."""

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.kernels.compiler import compiled, inlined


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
    start_margins: Floats, starts: Ints, costs: Floats, order: Ints, first_tables: Ints, first_cells: Ints,
    members: Ints, strides: Ints, cells: Floats, best: Floats, width: float, earlier_plans: Bools, floor: float,
    budget: float, seeks_cheapest: bool, tolerance: float, max_steps: int, found: Ints,
) -> tuple[float, bool]:  # fmt: skip
    """Try sets of moves depth first, with features in ascending order, and pass over those that cannot do better.

    A plan must cost less than `budget`, and have no margin below `floor`. Each one found goes into `found`, and then
    lowers the budget if `seeks_cheapest`. Otherwise it raises the floor, until a plan is favourable.

    Returns:
        The smallest margin of the last plan found, which is NaN for none, and whether the search ended in time.
    """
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
