"""Tells a column of ids from one of amounts. A model would learn nothing from ids, and serve some as its knots."""

import re

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.schema.columns import Column
from honam.schema.frames import read_series

MIN_IDS = 50  # with fewer values, any column can look like ids by chance
MIN_ID_DIGITS = 9  # incomes, prices and coordinates in metres or microdegrees are shorter
NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
ID_WORDS = frozenset({"id", "ssn", "phone", "acct"})
NUMBER_WORDS = frozenset({"number", "no", "nr", "account"})  # these also name counts and balances
TENTHS = 10
MAX_CHANCE_STATISTIC = 33.7  # chi-squared with 9 degrees of freedom passes it once in 10,000 times


def holds_ids(column: Column, frame: pd.DataFrame, targets: Floats) -> bool:
    """Whether a numeric column holds ids. `targets` is [rows, outputs].

    Digits alone cannot tell an account number from a price in rupiah. So unless its name settles it, a column is taken
    for ids only if it also says nothing of the target, and leaving it out then costs no accuracy.
    """
    if column.unit or column.knots[0] < 0 or not all(knot.is_integer() for knot in column.knots):
        return False
    numbers = read_series(frame[column.name], column.name, column.reader())
    rows = np.flatnonzero(np.isfinite(numbers) & ~np.isin(numbers, column.special_codes))
    values, firsts = np.unique(numbers[rows], return_index=True)
    if len(values) < MIN_IDS or (values != values.round()).any():
        return False
    last_word = "".join(NAME_WORDS.findall(column.name)[-1:]).lower()
    if last_word in ID_WORDS:
        return True
    if (values % 10 == 0).mean() > 0.5:  # amounts are often round, and ids are not
        return False
    is_unique = len(values) > 0.9 * len(rows)
    # Random digits lose a leading zero one time in ten.
    digits = np.floor(np.log10(values.clip(1))) + 1
    is_one_length = (digits == digits[-1]).mean() > 0.85
    is_counter = is_unique and values[-1] - values[0] < 2 * len(values)
    if last_word in NUMBER_WORDS and is_unique and (is_one_length or is_counter):
        return True
    is_code = is_one_length and digits[-1] >= MIN_ID_DIGITS
    return bool(is_code or is_counter) and not _is_related(targets[rows[firsts]])


def _is_related(targets: Floats) -> bool:
    """Whether [rows, outputs], in the column's order, differ between its tenths by more than chance."""
    varying = targets[:, targets.std(axis=0) > 0]
    standardised = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    statistics = sum(len(tenth) * tenth.mean(axis=0) ** 2 for tenth in np.array_split(standardised, TENTHS))
    return bool(np.any(statistics > MAX_CHANCE_STATISTIC))
