"""The cells that a caller sent, as reasons, plans and reports quote them."""

from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats, Ints
from honam.schema.binding import Binding, bind
from honam.schema.conversion import PlainRows
from honam.schema.date_reader import DateReader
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
    if isinstance(cell, int | np.integer) or isinstance(read, DateReader):
        return plain_cell(cell)
    if isinstance(read, NumberReader):
        number = read.number(cell)
        return None if number != number else number
    truth = read(cell)
    return None if np.isnan(truth) else bool(truth) if isinstance(cell, str) else plain_cell(cell)


def shown_result(number: float) -> float | None:
    """What a formula gave, or None if that is missing, or if an input was not sent."""
    return float(number) if isfinite(number) else None


def sent_cells(
    schema: Schema,
    readers: Sequence[Reader],
    binder: Callable[[Mapping[Any, Any]], Binding],
    rows: PlainRows,
    numbers: Floats,
    features: Ints,
) -> SentCells:
    """For some slots of each row, as [rows, count]. `numbers` is what the rows were read as, [slots, rows]."""
    values: list[Any] = []
    if isinstance(rows, list):
        for place, (row, wanted) in enumerate(zip(rows, features.tolist(), strict=True)):
            keys = binder(row).slot_keys
            values += [
                shown_result(numbers[slot, place])
                if slot in schema.formulas
                else shown_cell(readers[slot], row.get(keys[slot]))
                for slot in wanted
            ]
        return SentCells(np.arange(features.size).reshape(features.shape), values)

    keys = bind(schema, list(rows.columns)).slot_keys
    flat, codes = features.ravel(), np.zeros(features.size, np.int64)
    values.append(None)
    by_feature = np.argsort(flat.astype(np.min_scalar_type(len(readers))), kind="stable")  # a radix sort
    for feature, places in enumerate(np.split(by_feature, np.bincount(flat).cumsum()[:-1])):
        own_codes: Ints
        own_rows = places // max(1, features.shape[1])
        if feature in schema.formulas:
            distinct, own_codes = np.unique(numbers[feature, own_rows], return_inverse=True)
            own_values = list(map(shown_result, distinct.tolist()))
        elif len(places) and keys[feature] in rows:
            own_codes, own_values = _distinct_shown(rows[keys[feature]], own_rows, readers[feature])
        else:
            continue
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
