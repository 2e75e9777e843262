"""Reads a user's own table, with or without outcomes, into the form that reports take."""

from collections.abc import Sequence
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
from honam.schema.follow_up import follow_up
from honam.schema.frames import count_texts, read_dates, read_distinct, read_series
from honam.schema.inputs import find_name
from honam.schema.outcome_reader import outcome_reader
from honam.schema.series import plain_series
from honam.schema.values import category_text, read_number, refuse_first

MAX_MONTHS = 360


def read_user_table(
    models: Sequence[Model],
    table: pd.DataFrame,
    *,
    outcome: str | None,
    duration: str | None = None,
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
    target = models[0].target
    if duration and not target.horizons:
        raise InputError("invalid_option", f"{quoted(target.name)} is no time to an event, so it takes no duration.")
    outcomes: Floats = np.full(len(table), np.nan)
    if outcome is not None:
        outcomes = read_series(column_of(table, outcome), outcome, outcome_reader(target))
        if target.duration:
            name = duration or target.duration
            outcomes = with_durations(outcomes, column_of(table, name), name)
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


def with_durations(events: Floats, values: "pd.Series[Any]", name: str) -> Floats:
    """[rows]: the outcomes of a time to an event, from its events and the column of durations called `name`."""
    return follow_up(events, read_series(values, name, read_number), name)


def column_of(table: pd.DataFrame, name: str) -> "pd.Series[Any]":
    keys = {str(key): key for key in table.columns}
    return plain_series(table[keys[find_name(name, keys)]])


def read_months(table: pd.DataFrame, name: str) -> NDArray[np.str_]:
    """[rows]: the month of each date, such as `2026-03`."""
    seconds = read_dates(column_of(table, name), name)
    refuse_first(np.isnan(seconds), name, "the date is missing")
    months, codes = np.unique(seconds.astype("datetime64[s]").astype("datetime64[M]"), return_inverse=True)
    if len(months) > MAX_MONTHS:
        count = f"{len(months):,} different months"
        message = f"{quoted(name)} has {count}, past the limit of {MAX_MONTHS}. Check its dates."
        raise LimitError("limit_exceeded", message, feature=name)
    return np.array(months.astype(str).tolist())[codes]


def _read_weights(values: "pd.Series[Any]", name: str) -> Floats:
    weights = read_series(values, name, read_number)
    refuse_first(~(weights >= 0), name, "a weight must be a number, 0 or more")
    if not weights.any():
        raise InputError("too_few_rows", f"Every weight in {quoted(name)} is 0.")
    return weights


def _read_people(values: "pd.Series[Any]", name: str) -> Ints:
    codes, texts = read_distinct(values, name, category_text)
    return pd.factorize(np.array(texts, object), use_na_sentinel=False)[0][codes]
