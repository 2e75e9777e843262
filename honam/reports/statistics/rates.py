"""Groups' rates of favourable decisions, their ratios, and 95% intervals for both."""

import math

import numpy as np

from honam.arrays import Bools, Floats
from honam.records.findings import SMALL_GROUP, GroupRate, Interval

Z_95 = 1.959964


def group_rates(favoured: Bools, weights: Floats, groups: dict[str | None, Bools]) -> list[GroupRate]:
    """Each group's rate, and its ratio to the highest, small groups aside. Every array is [rows]."""
    rates = {name: float(np.average(favoured[rows], weights=weights[rows])) for name, rows in groups.items()}
    is_small = {name: bool(rows.sum() < SMALL_GROUP) for name, rows in groups.items()}
    named = [name for name in groups if name is not None or len(groups) == 1]
    highest = max((rates[name] for name in [name for name in named if not is_small[name]] or named), default=0)
    return [
        GroupRate(group=name, small=is_small[name], approval_rate=rate, ratio=rate / highest if highest else None)
        for name, rate in rates.items()
    ]


def wilson(rate: float, weights: Floats) -> Interval:
    """The Wilson score interval of a proportion, at the effective size of these sample weights."""
    rows = float(weights.sum() ** 2 / (weights**2).sum())
    centre = rate + Z_95**2 / (2 * rows)
    half = Z_95 * math.sqrt(rate * (1 - rate) / rows + Z_95**2 / (4 * rows**2))
    return max(0.0, (centre - half) / (1 + Z_95**2 / rows)), min(1.0, (centre + half) / (1 + Z_95**2 / rows))


def ratio_interval(rate: float, own: Interval, base: float, other: Interval) -> Interval:
    """Donner and Zou's, for `rate / base` from their Wilson intervals. Unlike one on logs, it holds at a rate of 0."""

    def quadratic(rate_limit: float, base_limit: float) -> tuple[float, float, float]:
        """For a·r² − 2·rate·base·r + c = 0, whose roots are the ratio's limits: a, c, and a times the larger root."""
        a, c = base_limit * (2 * base - base_limit), rate_limit * (2 * rate - rate_limit)
        return a, c, rate * base + math.sqrt(max(0.0, (rate * base) ** 2 - c * a))

    # Each root is written in the form that cannot divide by zero.
    _, c, scaled_root = quadratic(own[0], other[1])
    lower = c / scaled_root if rate else 0.0
    a, _, scaled_root = quadratic(own[1], other[0])
    return lower, scaled_root / a
