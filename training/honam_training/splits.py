"""Which rows to hold out: a stratified fifth, a fifth of the groups, or the latest fifth."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError
from honam.schema.dates import date_parts, parse_iso_date
from honam.schema.frames import distinct_cells, read_dates, read_distinct
from honam.schema.target import Target
from honam.schema.values import MISSING_WORDS, NUMBER, category_text, loose_key, normalise_text, refuse_first

TEST_SHARE = 0.2
YEARS = frozenset(range(1900, 2100))
PERIODS = 40  # stretches of time that the inner folds keep whole


def stratified(outcomes: Floats, target: Target, rng: np.random.Generator) -> Bools:
    """A fifth of the rows, and of each class. A class of one or two rows stays whole in training."""
    order, held_out = rng.permutation(len(outcomes)), np.zeros(len(outcomes), bool)
    labels = target.without_durations(outcomes)
    for stratum in [order[labels[order] == label] for label in np.unique(labels)] if target.classes else [order]:
        held_out[stratum[: round(TEST_SHARE * len(stratum))]] = True
    return held_out


def by_group(groups: Ints, rng: np.random.Generator) -> Bools:
    """[rows]: true for the rows of a random fifth of the groups."""
    return latest(rng.permutation(groups.max() + 1)[groups])


def latest(ranks: Ints) -> Bools:
    """The highest ranks, as near to a fifth of the rows as they come without splitting a tie."""
    rows_after = len(ranks) - np.bincount(ranks).cumsum()
    if not rows_after.any():
        raise InputError("too_few_groups", "The column to split by has one value, so nothing can be held out.")
    return ranks > np.argmin(np.where(rows_after > 0, np.abs(rows_after - TEST_SHARE * len(ranks)), np.inf))


def periods(ranks: Ints) -> Ints:
    """[rows]: each row's period, out of PERIODS consecutive ones of equal size."""
    return np.argsort(np.argsort(ranks, kind="stable")) * PERIODS // len(ranks)


def group_codes(series: "pd.Series[Any]", name: str) -> Ints:
    """[rows]: an integer code for each row's group."""
    groups = optional_group_codes(series, name)
    refuse_first(groups < 0, name, "a row needs a group")
    return groups


def optional_group_codes(series: "pd.Series[Any]", name: str) -> Ints:
    """[rows]: as `group_codes`, with -1 for a row that has no group."""
    codes, texts = read_distinct(series, name, category_text)
    return pd.factorize(pd.Series(texts, dtype=object))[0][codes]


def holds_dates(series: "pd.Series[Any]") -> bool:
    """Whether a column to order by has more dates than numbers. 20240131 and 03.2022 count as numbers."""
    texts = [] if series.dtype.kind in "iufmM" else [str(cell).strip() for cell in distinct_cells(series)[1]]
    words = [text for text in texts if not NUMBER.fullmatch(text)]
    return sum(bool(parse_iso_date(word) or date_parts(word)) for word in words) > len(texts) - len(words)


def time_ranks(series: "pd.Series[Any]", name: str) -> Ints:
    """[rows]: from numbers, or from dates in any spelling that the column makes certain."""
    if series.dtype.kind in "iumM":
        times = series
    else:
        codes, texts = read_distinct(series, name, category_text)
        present = [None if text is None or normalise_text(text) in MISSING_WORDS else text for text in texts]
        times = pd.Series(read_dates(series, name)) if holds_dates(series) else _numbers_of(present).iloc[codes]
    refuse_first(times.isna().to_numpy(), name, "expected a number, or a date such as 2024-01-31")
    return pd.factorize(times, sort=True)[0]


def _numbers_of(texts: list[str | None]) -> "pd.Series[Any]":
    """As decimals, since floats would tie long serial numbers."""
    keys = [None if text is None else loose_key(text.lstrip("0") or "0") for text in texts]
    numbers = pd.Series([key if isinstance(key, Decimal) else None for key in keys], dtype=object)
    # Months such as 03.2022 and 10.2020, whose zeros a spreadsheet drops, would be in the order of their month.
    present = numbers.dropna()
    if all(1 <= number < 13 and number * 10_000 % 10_000 in YEARS for number in present):
        return numbers.map(lambda number: number % 1 * 120_000 + number // 1, na_action="ignore")
    return numbers
