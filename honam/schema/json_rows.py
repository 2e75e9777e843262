"""Writes rows as JSON values that a server reads as `Model` reads the rows themselves."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import repeat
from numbers import Real
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from honam.schema.binding import refuse_repeats
from honam.schema.conversion import Rows, as_rows
from honam.schema.values import CellError, plain_cell

if TYPE_CHECKING:
    import pandas as pd

RowMaker = Callable[[Mapping[str, Sequence[Any]], int], Iterator[Any]]
"""`dicts_of` or `objects_of`."""


def json_rows(rows: Rows) -> tuple[list[dict[str, Any]], Any]:
    """A dict for each row, and the frame's index if the rows were a table."""
    plain = as_rows(rows)
    if isinstance(plain, list):
        for row in plain:
            if not all(type(key) is str for key in row):
                refuse_repeats(row)
        return [{str(key): _json_cell(cell) for key, cell in row.items()} for row in plain], None
    refuse_repeats(plain.columns)
    columns = {str(name): json_cells(series) for name, series in plain.items()}
    return list(dicts_of(columns, len(plain))), plain.index


def json_cells(series: "pd.Series[Any]") -> list[Any]:
    from honam.schema.series import cells_of

    cells, dtype = cells_of(series), series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biu":
        return cells
    if dtype == np.float64:
        for row in np.flatnonzero(~np.isfinite(series.to_numpy())).tolist():
            cells[row] = _json_cell(cells[row])
        return cells
    return list(map(_json_cell, cells))


def dicts_of(columns: Mapping[str, Sequence[Any]], rows: int) -> Iterator[dict[str, Any]]:
    """A dict for each row."""
    by_row = zip(*columns.values(), strict=True) if columns else repeat((), rows)
    return map(dict, map(zip, repeat(tuple(columns)), by_row))


def objects_of(columns: Mapping[str, Sequence[Any]], rows: int) -> Iterator[Any]:
    """As `dicts_of`, for rows that are only to be written as JSON. Structs are made and written in half the time."""
    struct = _struct_with(tuple(columns)) if columns else None
    return map(struct, *columns.values()) if struct else dicts_of(columns, rows)


@lru_cache(maxsize=256)
def _struct_with(keys: tuple[str, ...]) -> type[msgspec.Struct] | None:
    """None if a key has a character that JSON must escape, which msgspec does not allow in a field's name."""
    names = {f"field_{place}": key for place, key in enumerate(keys)}
    try:
        return msgspec.defstruct("Object", list(names), rename=names, gc=False)
    except ValueError:
        return None


def json_ids(ids: Iterable[Any]) -> list[Any]:
    """The ids in a list, an array or a series. One that JSON has no type for becomes its text."""
    if not isinstance(ids, list | tuple):
        from honam.schema.series import as_series, cells_of

        ids = cells_of(as_series(ids))
    return [str(item) if isinstance(cell := _json_cell(item), dict) else cell for item in ids]


def _json_cell(cell: object) -> Any:
    if type(cell) is str or type(cell) is int or cell is None or (type(cell) is float and math.isfinite(cell)):
        return cell  # nearly every cell of a large table
    try:
        return plain_cell(cell)
    except CellError:
        # Only the server knows whether the column is an input, which it refuses by name, or one that it ignores.
        if isinstance(cell, Real | Decimal):  # past a float's range
            return {"number": "-inf" if cell < 0 else "inf"}
        return {"type": type(cell).__name__}
