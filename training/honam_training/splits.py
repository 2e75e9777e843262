"""Which rows to hold out: a stratified fifth, a fifth of the groups, or the latest fifth."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats, Ints
from honam.errors import InputError
from honam.schema.frames import read_distinct
from honam.schema.values import MISSING_WORDS, category_text, loose_key, normalise_text, refuse_first

TEST_SHARE = 0.2
PERIODS = 40  # stretches of time that the inner folds keep whole


def stratified(outcomes: Floats, is_label: bool, rng: np.random.Generator) -> Bools:
    """A fifth of the rows, and of each class. A class of one or two rows stays whole in training."""
    order, held_out = rng.permutation(len(outcomes)), np.zeros(len(outcomes), bool)
    for stratum in [order[outcomes[order] == label] for label in np.unique(outcomes)] if is_label else [order]:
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


def time_ranks(series: "pd.Series[Any]", name: str) -> Ints:
    """[rows]: from numbers or ISO 8601 dates. Other dates are refused, as 01/02/2024 has two readings."""
    if series.dtype.kind in "iufmM":
        times = series.astype(np.float32) if series.dtype == np.float16 else series
    else:
        codes, texts = read_distinct(series, name, category_text)
        times = _times_of(texts).iloc[codes]
    refuse_first(times.isna().to_numpy(), name, "expected a number, or a date written as 2024-01-31")
    return pd.factorize(times, sort=True)[0]


def _times_of(texts: list[str | None]) -> "pd.Series[Any]":
    present = [None if text is None or normalise_text(text) in MISSING_WORDS else text for text in texts]
    keys = [None if text is None else loose_key(text.lstrip("0") or "0") for text in present]
    # As decimals, since floats would tie long serial numbers.
    numbers = pd.Series([key if isinstance(key, Decimal) else None for key in keys], dtype=object)
    if numbers.count() == sum(text is not None for text in present):
        return numbers
    dates = pd.to_datetime(pd.Series(present, dtype=object), format="ISO8601", errors="coerce", utc=True)
    return numbers if numbers.count() > dates.count() else dates  # so that the odd cell is the one refused
