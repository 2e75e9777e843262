"""Reads a user's own table, with or without outcomes, into the form that reports take."""

import re
from collections.abc import Sequence
from datetime import UTC
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.errors import InputError, LimitError, quoted
from honam.model.model import Model
from honam.records.bands import Bands
from honam.reports.holdout import Holdout
from honam.schema.binding import bind
from honam.schema.dates import parse_iso_date
from honam.schema.frames import count_texts, read_distinct, read_series
from honam.schema.inputs import find_name
from honam.schema.outcome_reader import outcome_reader
from honam.schema.series import plain_series
from honam.schema.values import CellError, category_text, read_number, refuse_first

MAX_MONTHS = 360
MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])", re.ASCII)


def read_user_table(
    models: Sequence[Model],
    table: pd.DataFrame,
    *,
    outcome: str | None,
    protected: Sequence[str] = (),
    weight: str | None = None,
    group_by: str | None = None,
    bands: Bands | None = None,
) -> Holdout:
    """Every row, with the inputs of all the models. The other arguments name columns.

    A row with no outcome, as every row is if `outcome` is None, has NaN for it.
    """
    if not len(table):
        raise InputError("too_few_rows", "The table has no rows.")
    inputs = dict.fromkeys(key for model in models for key in bind(model.schema, list(table.columns)).keys.values())
    outcomes: Floats = np.full(len(table), np.nan)
    if outcome is not None:
        outcomes = read_series(column_of(table, outcome), outcome, outcome_reader(models[0].target))
    columns = {name: column_of(table, name) for name in protected}
    for name, values in columns.items():
        count_texts(values, name)  # refuses what is not a value
    return Holdout(
        rows=table[list(inputs)],
        outcomes=outcomes,
        protected=pd.DataFrame({name: values.array for name, values in columns.items()}, table.index),
        weights=None if weight is None else _read_weights(column_of(table, weight), weight),
        groups=None if group_by is None else _read_people(column_of(table, group_by), group_by),
        bands=bands or {},
    )


def column_of(table: pd.DataFrame, name: str) -> "pd.Series[Any]":
    keys = {str(key): key for key in table.columns}
    return plain_series(table[keys[find_name(name, keys)]])


def read_months(table: pd.DataFrame, name: str) -> NDArray[np.str_]:
    """[rows]: the month of each date, such as `2026-03`."""
    codes, months = read_distinct(column_of(table, name), name, _month_of)
    if (count := len(set(months))) > MAX_MONTHS:
        message = f"{quoted(name)} has {count:,} different months, past the limit of {MAX_MONTHS}. Check its dates."
        raise LimitError("limit_exceeded", message, feature=name)
    return np.array(months)[codes]


def _month_of(cell: object) -> str:
    if (text := category_text(cell)) is None:
        raise CellError("the date is missing")
    if MONTH.fullmatch(text):
        return text
    if (moment := parse_iso_date(text)) is None:
        # 03/04/2026 is in March or in April, by where it was written.
        raise CellError(f"expected a date with the year first, such as 2026-03-31 or 2026-03, got {quoted(cell)}")
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()[:7]


def _read_weights(values: "pd.Series[Any]", name: str) -> Floats:
    weights = read_series(values, name, read_number)
    refuse_first(~(weights >= 0), name, "a weight must be a number, 0 or more")
    if not weights.any():
        raise InputError("too_few_rows", f"Every weight in {quoted(name)} is 0.")
    return weights


def _read_people(values: "pd.Series[Any]", name: str) -> Ints:
    codes, texts = read_distinct(values, name, category_text)
    return pd.factorize(np.array(texts, object), use_na_sentinel=False)[0][codes]
