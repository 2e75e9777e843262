"""The cells that a caller sent, as reasons, plans and reports quote them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Ints
from honam.schema.binding import Binding, bind
from honam.schema.conversion import PlainRows
from honam.schema.inputs import Schema
from honam.schema.number_reader import NumberReader
from honam.schema.values import CategoryReader, plain_cell

if TYPE_CHECKING:
    import pandas as pd

Reader = Callable[[object], float]


class SentCells(NamedTuple):
    """A table of cells, in which a value that many rows share is held once."""

    codes: Ints
    """[rows, count]: indices into `values`."""
    values: list[Any]
    """None stands for a cell that is missing or absent."""

    def to_array(self) -> NDArray[np.object_]:
        """[rows, count]"""
        cells: NDArray[np.object_] = np.array(self.values, object)[self.codes]
        return cells


def shown_cell(read: Reader, cell: object) -> Any:
    """A cell is shown as what it was read as, so that a CSV file gives the same reasons as a typed table."""
    if type(cell) is int or cell is None:
        return cell
    if isinstance(read, CategoryReader):
        return plain_cell(read.at_full_precision(cell))
    if isinstance(cell, int | np.integer):
        return plain_cell(cell)
    if isinstance(read, NumberReader):
        number = read.number(cell)
        return None if number != number else number
    truth = read(cell)
    return None if np.isnan(truth) else bool(truth) if isinstance(cell, str) else plain_cell(cell)


def sent_cells(
    schema: Schema,
    readers: Sequence[Reader],
    binder: Callable[[Mapping[Any, Any]], Binding],
    rows: PlainRows,
    features: Ints,
) -> SentCells:
    """For some features of each row, as [rows, count]. The rows have been read already, so no cell is bad."""
    values: list[Any] = []
    if isinstance(rows, list):
        for row, wanted in zip(rows, features.tolist(), strict=True):
            keys = binder(row).input_keys
            values += [shown_cell(readers[feature], row.get(keys[feature])) for feature in wanted]
        return SentCells(np.arange(features.size).reshape(features.shape), values)

    keys = bind(schema, list(rows.columns)).input_keys
    flat, codes = features.ravel(), np.zeros(features.size, np.int64)
    values.append(None)
    by_feature = np.argsort(flat.astype(np.min_scalar_type(len(readers))), kind="stable")  # a radix sort
    for feature, places in enumerate(np.split(by_feature, np.bincount(flat).cumsum()[:-1])):
        if len(places) and keys[feature] in rows:
            own_codes, own_values = _distinct_shown(rows[keys[feature]], places // features.shape[1], readers[feature])
            codes[places] = own_codes + len(values)
            values += own_values
    return SentCells(codes.reshape(features.shape), values)


def _distinct_shown(column: "pd.Series[Any]", rows: Ints, read: Reader) -> tuple[Ints, list[Any]]:
    import pandas as pd

    from honam.schema.frames import distinct_cells, finite_floats
    from honam.schema.series import plain_series

    series = plain_series(column).take(rows)
    is_floats_or_text = series.dtype == np.float64 or isinstance(series.dtype, pd.StringDtype)
    # Amounts seldom repeat, so they are read as a column.
    is_amounts = is_floats_or_text and isinstance(read, NumberReader) and read.keeps_floats
    if is_amounts and (numbers := finite_floats(series)) is not None:
        indices, distinct = pd.factorize(numbers)
        return indices + 1, [None, *distinct.tolist()]  # a missing value has the index −1
    codes, cells = distinct_cells(series)
    return codes, [shown_cell(read, cell) for cell in cells]
