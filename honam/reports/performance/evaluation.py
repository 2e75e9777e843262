"""Feeds a caller's table, or the held-out rows, to the performance report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from honam.errors import InputError, quoted
from honam.records.bands import Bands
from honam.records.findings import DoubleLift, FeatureFit, Performance
from honam.reports.performance.actual_expected import actual_and_expected
from honam.reports.performance.pricing import double_lift
from honam.reports.performance.report import Months, PerformanceReport
from honam.reports.rows.groups import group_rows
from honam.reports.rows.reviewed import Reviewed
from honam.reports.rows.sample import Sample
from honam.reports.rows.user_table import column_of, read_months
from honam.schema.frames import count_texts, read_series
from honam.schema.number_reader import NumberReader


class Breakdowns(NamedTuple):
    """The columns that `Registry.evaluate` takes as `date`, `by` and `against_column`."""

    date: str | None = None
    by: Sequence[str] = ()
    incumbent: str | None = None


def evaluation(
    reviewed: Reviewed, sample: Sample, table: pd.DataFrame, columns: Breakdowns, bands: Bands, *, is_own_data: bool
) -> Performance:
    """`table` has the sample's rows, with every column."""
    try:
        months, fits, lift = _broken_down(sample, table, columns, bands)
    except InputError as error:
        if not is_own_data and error.code == "unknown_column":
            stored = f"The held-out rows have only {', '.join(map(quoted, table.columns))}. Give a file for any other."
            raise InputError(error.code, f"{error.message} {stored}", feature=error.feature) from None
        if is_own_data or error.row is None:
            raise
        # The message would quote a held-out person's value.
        message = f"The held-out rows' {quoted(error.feature)} cannot serve: a date needs dates, and an incumbent"
        raise InputError(error.code, f"{message} positive numbers, in every row.", feature=error.feature) from None
    is_weighted = bool((sample.weights != 1).any())
    report = PerformanceReport(
        reviewed.model, reviewed.holdout, reviewed.version.metrics, is_own_data=is_own_data, is_weighted=is_weighted
    )
    if months is None:
        report.add(None, [sample])
    else:
        for month in np.unique(months).tolist():
            report.add(month, [sample.take(months == month)])
    return replace(report.finish(sample, months), by=fits, double_lift=lift)


def _broken_down(
    sample: Sample, table: pd.DataFrame, columns: Breakdowns, bands: Bands
) -> tuple[Months | None, list[FeatureFit], DoubleLift | None]:
    months, groupings, lift = None if columns.date is None else read_months(table, columns.date), {}, None
    for values in (column_of(table, name) for name in columns.by):
        count_texts(values, name := str(values.name))  # refuses what is not a value
        groupings[name] = group_rows(values, bands.get(name))
    if (other := columns.incumbent) is not None:
        amounts = read_series(column_of(table, other), other, NumberReader(sample.model.target.unit))
        lift = double_lift(sample, amounts, other)
    return months, actual_and_expected(sample, groupings), lift
