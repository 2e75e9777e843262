"""How a job reads the column in each role. Loading a dataset and diagnosing its files both follow these rules."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats, Ints
from honam.fit.training_schema import special_codes_by_column
from honam.schema.frames import count_texts, date_order_of, read_series
from honam.schema.infer import ColumnType, infer_feature_type, ordered_column, typed_column
from honam.schema.inputs import Offset
from honam.schema.values import refuse_first
from honam_training import splits
from honam_training.job import Job
from honam_training.outcomes import Log, Outcomes, define_outcomes, number_type
from honam_training.reading.part import naming_lines
from honam_training.roles import Roles


class ColumnRules:
    """Each method reads one column, or raises an `InputError`. `has_target` is [rows], true for the rows in use."""

    def __init__(self, roles: Roles, job: Job) -> None:
        self.roles, self._job = roles, job
        self.inputs = [*roles.features, *roles.sources, *([roles.offset] if roles.offset else [])]
        """The features, the formulas' sources and the offset."""
        self.protected = [name for name in roles.protected if name not in roles.formulas]
        """Those in the file."""
        self.codes = special_codes_by_column([*roles.features, *roles.sources], job.fit_settings)

    def may_hold_numbers(self, name: str) -> bool:
        return name == self.roles.offset or not (name in self.roles.categorical or name in self.roles.dates)

    def define_outcomes(self, series: "pd.Series[Any]", log: Log) -> Outcomes:
        roles = self.roles
        outcomes = define_outcomes(series, roles.target, roles.target in roles.categorical, self._job, log)
        if not roles.duration:
            return outcomes
        return replace(outcomes, target=outcomes.target.with_horizons(roles.duration, tuple(self._job.horizon)))

    def infer_input(self, series: "pd.Series[Any]", name: str) -> ColumnType:
        if name == self.roles.offset:
            return number_type(series, name)
        if name in self.roles.dates:
            return ColumnType("date", date_order=date_order_of(series) or self._job.date_order)
        return infer_feature_type(series, name, name in self.roles.categorical, self.codes.get(name, ()))

    def read_input(self, series: "pd.Series[Any]", name: str, column_type: ColumnType, has_target: Bools) -> Any:
        if column_type.kind == "date" and name not in self.roles.dates:
            return np.zeros(len(series), "datetime64[s]")  # the fit leaves it out, so it need not have one reading
        if name in self.roles.ordered and name in self.roles.features:
            ordered_column(series.where(has_target), name, self.roles.ordered[name])  # refuses what has no place
        values = typed_column(series, name, column_type, self.codes.get(name, ()))
        if name == self.roles.offset:
            Offset(name, bool(self._job.exposure)).scores(
                np.where(has_target, values, 1.0)
            )  # refuses what has no score
        return values

    def read_protected(self, series: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
        count_texts(series, name)  # refuses now what could not be stored after the fit
        return series

    def read_weights(self, series: "pd.Series[Any]", name: str, has_target: Bools) -> Floats:
        weights = read_series(series, name, number_type(series, name).reader())
        refuse_first(has_target & ~(weights >= 0), name, "a weight must be a number, 0 or more")
        return weights

    def read_split(self, series: "pd.Series[Any]", name: str) -> Ints:
        """Each row's group, or its rank in time. `series` has only the rows in use, so errors name their lines."""
        with naming_lines(series.to_frame()):
            return splits.group_codes(series, name) if self._job.group_by else splits.time_ranks(series, name)
