"""Reads an estimator's X, y, weights and groups from any library's tables and arrays."""

from collections.abc import Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.reports.rows.user_table import with_durations
from honam.schema.binding import refuse_repeats
from honam.schema.conversion import as_frame, named_rows
from honam.schema.frames import distinct_cells, plain_numbers, read_distinct, read_series
from honam.schema.series import as_series, cells_of, is_tensor, tensor_array
from honam.schema.target import Label
from honam.schema.values import CellError, plain_cell, read_number


def read_features(X: Any) -> tuple[pd.DataFrame, bool]:
    """The features, and whether they came with names. An array's columns are named x0, x1 and so on."""
    named = named_rows(X)
    if named is None:
        return numbered_frame(X), False
    frame = as_frame(named)
    refuse_repeats(frame.columns)
    return frame.set_axis(list(map(str, frame.columns)), axis=1), True


def numbered_frame(X: Any) -> pd.DataFrame:
    """A frame of [rows, features] in an array, a tensor or nested lists."""
    if is_tensor(X):
        X = tensor_array(X)
    elif isinstance(X, list | tuple):
        _refuse_uneven_rows(X)
        # As objects, since NumPy would turn a list's numbers into text if one cell were text.
        X = np.array([cells_of(as_series(row)) if getattr(row, "ndim", 0) == 1 else row for row in X], object)
    try:
        cells = check_array(X, dtype=None, ensure_all_finite=False)
    except ValueError as error:
        raise InputError("invalid_rows", str(error)) from None
    names = [f"x{index}" for index in range(cells.shape[1])]
    if np.ma.is_masked(X):
        cells = X  # check_array drops the mask
    elif cells.dtype.kind in "biuf":
        return pd.DataFrame(cells, columns=names)
    return as_frame(dict(zip(names, cells.T, strict=True)))


def _refuse_uneven_rows(rows: Sequence[Any]) -> None:
    """NumPy would take these for one column of objects. A flat list of numbers is left to scikit-learn's message."""
    if all(map(np.isscalar, rows)):
        return
    for number, row in enumerate(rows):
        if not _is_nested(row) or getattr(row, "ndim", 1) == 0:
            message = f"Row {number} must map names to values, or be a list of values, got {type(row).__name__}."
            raise InputError("invalid_row", message, number)
        if len(row) != len(rows[0]):
            raise InputError(
                "invalid_row", f"Row {number} has {len(row):,} values, and row 0 {len(rows[0]):,}.", number
            )


def read_target_numbers(y: Any, name: str) -> Floats:
    """[rows]: a regression's target."""
    numbers = _read_numbers(y, name)
    _refuse_missing_target(name, int(np.isnan(numbers).sum()))
    return numbers


def read_labels(y: Any, name: str) -> NDArray[Any]:
    """[rows]: a classifier's target. Whole numbers never pass through a float."""
    codes, labels = read_distinct(_as_column(y, name), name, _label)
    _refuse_missing_target(name, int(np.array([label is None for label in labels], bool)[codes].sum()))
    own_type = getattr(y, "dtype", None)
    if isinstance(own_type, np.dtype) and own_type.kind in "biuU":
        distinct = np.array(labels, own_type)
    elif any(isinstance(label, str) for label in labels):
        distinct = np.array(labels, str if isinstance(y, list | tuple) else object)
    else:
        distinct = pd.Series(labels).to_numpy()
    try:
        check_classification_targets(distinct[codes])
    except (TypeError, ValueError) as error:
        rule = "Labels are all text, all Booleans, or all whole numbers that fit in 64 bits"
        raise InputError("invalid_target", f"The target {quoted(name)} cannot be used. {rule}. {error}") from None
    return distinct[codes]


class FollowUp(NamedTuple):
    event_name: str
    duration_name: str
    outcomes: Floats


def read_follow_up(y: Any) -> FollowUp:
    """From a structured array or a table, whose first column is the event and whose second is the duration."""
    if isinstance(y, np.ndarray) and y.dtype.names:
        table = pd.DataFrame(y)
    else:
        table = as_frame(y) if hasattr(type(y), "columns") else pd.DataFrame()
    expected = "y must be a structured array or a table of two columns: whether the event came, and then the duration"
    if table.shape[1] != 2:
        raise InputError("invalid_target", f"{expected}.")
    names = list(map(str, table.columns))
    events = read_target_numbers(table.iloc[:, 0], names[0])
    if not np.isin(events, (0, 1)).all():
        raise InputError("invalid_target", f"{expected}. {quoted(names[0])} has values other than 0 and 1.")
    return FollowUp(names[0], names[1], with_durations(events, table.iloc[:, 1], names[1]))


def read_weights(sample_weight: Any) -> Floats | None:
    """[rows], or None for equal weights."""
    if sample_weight is None:
        return None
    weights = _read_numbers(sample_weight, "sample_weight")
    if not (weights >= 0).all():
        raise InputError("invalid_weight", "sample_weight must be one number for each row, and none negative.")
    return weights


def read_groups(groups: Any) -> Ints | None:
    """[rows]: a code for each row's group."""
    return None if groups is None else distinct_cells(_as_column(groups, "groups"))[0]


def _as_column(data: Any, name: str) -> "pd.Series[Any]":
    """scikit-learn's own conversion is the last resort, since it turns nullable whole numbers into floats."""
    if is_tensor(data):
        data = tensor_array(data)
    if hasattr(type(data), "columns"):
        frame = as_frame(data)
        if frame.shape[1] != 1:
            raise InputError("invalid_rows", f"{quoted(name)} must be one column, got {frame.shape[1]}.")
        return frame.iloc[:, 0]
    is_series = hasattr(data, "to_numpy")
    is_flat_list = isinstance(data, list | tuple) and not any(_is_nested(cell) for cell in data[:1])
    if is_series or is_flat_list:
        return as_series(data)
    column = column_or_1d(data, warn=True)
    return as_series(data.ravel() if np.ma.is_masked(data) else column)


def _is_nested(cell: object) -> bool:
    return isinstance(cell, Sized) and not isinstance(cell, str)


def _read_numbers(data: Any, name: str) -> Floats:
    series = _as_column(data, name)
    numbers = plain_numbers(series)
    return read_series(series, name, _number_or_boolean) if numbers is None else numbers


def _number_or_boolean(cell: object) -> float:
    return float(cell) if isinstance(cell, bool | np.bool_) else read_number(cell)


def _label(cell: object) -> Label | None:
    label = plain_cell(cell)
    # `predict` could not give back a date or an interval as it was passed.
    if isinstance(label, str) and not isinstance(cell, str):
        raise CellError(f"expected text, a whole number or a Boolean as a label, got {quoted(cell)}")
    return label


def _refuse_missing_target(name: str, count: int) -> None:
    if count:
        raise InputError("invalid_target", f"The target {quoted(name)} is NaN or missing in {count:,} rows.")
