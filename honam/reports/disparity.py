"""Differences in outcome between groups."""

import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from honam.errors import InputError, quoted


def disparate_impact(outcomes: Any, groups: Any, reference: Hashable) -> dict[Hashable, float]:
    """Each other group's rate of true `outcomes`, divided by the reference group's. NaN where that rate is 0."""
    rates = pd.Series(list(outcomes), dtype=float).groupby(pd.Series(list(groups))).mean().to_dict()
    if reference not in rates:
        raise InputError("unknown_group", f"There is no group {quoted(reference)} among {quoted(list(rates))}.")
    base = rates.pop(reference)
    return {group: rate / base if base else math.nan for group, rate in rates.items()}
