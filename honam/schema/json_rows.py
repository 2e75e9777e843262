"""Writes rows as JSON values that a server reads as `Model` reads the rows themselves."""

import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

from honam.schema.binding import refuse_repeats
from honam.schema.conversion import Rows, as_rows
from honam.schema.values import CellError, plain_cell


def json_rows(rows: Rows) -> tuple[list[dict[str, Any]], Any]:
    """A dict for each row, and the frame's index if the rows were a table."""
    plain = as_rows(rows)
    if isinstance(plain, list):
        for row in plain:
            if not all(type(key) is str for key in row):
                refuse_repeats(row)
        return [{str(key): _json_cell(cell) for key, cell in row.items()} for row in plain], None
    from honam.schema.series import cells_of

    refuse_repeats(plain.columns)
    columns = {str(name): list(map(_json_cell, cells_of(series))) for name, series in plain.items()}
    return [{name: cells[row] for name, cells in columns.items()} for row in range(len(plain))], plain.index


def json_ids(ids: Iterable[Any]) -> list[Any]:
    """The ids in a list, an array or a series. One that JSON has no type for becomes its text."""
    if not isinstance(ids, list | tuple):
        from honam.schema.series import as_series, cells_of

        ids = cells_of(as_series(ids))
    return [str(item) if isinstance(cell := _json_cell(item), dict) else cell for item in ids]


def _json_cell(cell: object) -> Any:
    if type(cell) is str or type(cell) is int or (type(cell) is float and math.isfinite(cell)):
        return cell  # nearly every cell of a large table
    try:
        return plain_cell(cell)
    except CellError:
        # Only the server knows whether the column is an input, which it refuses by name, or one that it ignores.
        is_infinite = isinstance(cell, Real | Decimal)
        return {"number": str(cell)} if is_infinite else {"type": type(cell).__name__}
