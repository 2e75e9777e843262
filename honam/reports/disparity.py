"""Differences in outcome between groups."""

import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from honam.errors import InputError, quoted


def disparate_impact(outcomes: Any, groups: Any, reference: Hashable) -> dict[Hashable, float]:
    """Compute each group's rate of favourable outcomes, as a ratio to a reference group's.

    Args:
        outcomes: [rows]: whether each row's outcome is favourable.
        groups: [rows]: each row's group, matched with `outcomes` by position.
        reference: The group to divide by.

    Returns:
        The ratio for every group but the reference. It is NaN if the reference's rate is 0.

    Raises:
        InputError: No row is in the reference group.

    Examples:
        >>> from honam.reports.disparity import disparate_impact
        >>> disparate_impact([True, False, True, True], ["a", "a", "b", "b"], reference="b")
        {'a': 0.5}
    """
    rates = pd.Series(list(outcomes), dtype=float).groupby(pd.Series(list(groups))).mean().to_dict()
    if reference not in rates:
        raise InputError("unknown_group", f"There is no group {quoted(reference)} among {quoted(list(rates))}.")
    base = rates.pop(reference)
    return {group: rate / base if base else math.nan for group, rate in rates.items()}
