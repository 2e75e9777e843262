"""How a job reads the column in each role. Loading a dataset and diagnosing its files both follow these rules."""

from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats, Ints
from honam.fit.fitting import special_codes_by_column
from honam.schema.frames import count_texts, read_series
from honam.schema.infer import ColumnType, infer_feature_type, typed_column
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
        self.inputs = [*roles.features, *([roles.offset] if roles.offset else [])]
        """The features and the offset."""
        self.split_may_hold_numbers = not job.group_by
        """A group's id is matched as it is written."""
        self._codes = special_codes_by_column(roles.features, job.fit_settings)

    def may_hold_numbers(self, name: str, column_type: ColumnType | None = None) -> bool:
        """Whether `--decimal`, `--thousands` and `--missing` apply. An input's type settles that, once it is known."""
        if column_type is not None:
            return column_type.kind != "categorical"
        return name == self.roles.offset or name not in self.roles.categorical

    def define_outcomes(self, series: "pd.Series[Any]", log: Log) -> Outcomes:
        return define_outcomes(series, self.roles.target, self.roles.target in self.roles.categorical, self._job, log)

    def infer_input(self, series: "pd.Series[Any]", name: str) -> ColumnType:
        if name == self.roles.offset:
            return number_type(series, name)
        return infer_feature_type(series, name, name in self.roles.categorical, self._codes.get(name, ()))

    def read_input(self, series: "pd.Series[Any]", name: str, column_type: ColumnType, has_target: Bools) -> Any:
        values = typed_column(series, name, column_type, self._codes.get(name, ()))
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
