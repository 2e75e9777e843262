"""Turns any table with named columns into one of the two forms that are read: a pandas frame or a list of dicts.

pandas is imported only where a table needs it, so that a server, which gets dicts, never pays for it.
"""

from collections.abc import Mapping, Sized
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from honam.errors import InputError, quoted
from honam.schema.binding import refuse_repeats

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = Any
"""A table from any library, a structured array, a dict of columns, a list of named rows, or one named row."""
PlainRows: TypeAlias = "pd.DataFrame | list[Mapping[Any, Any]]"

UNNAMED_INDEX = "__index_level_"  # how Arrow names a column that was a pandas index


def as_rows(rows: Rows) -> PlainRows:
    """The rows as a frame or as a list of dicts. Raises `InputError` if their values have no names."""
    named = named_rows(rows)
    if named is not None:
        return named
    if isinstance(rows, list | tuple):
        raise _unnamed_row_error(rows[0], 0)
    message = f"Expected a table with named columns or a list of dicts, got {type(rows).__name__}."
    raise InputError("invalid_rows", message)


def as_frame(rows: Rows) -> "pd.DataFrame":
    """The rows as a frame. Raises `InputError` if their values have no names, or if rows differ in their keys."""
    plain = as_rows(rows)
    if not isinstance(plain, list):
        return plain
    for number, row in enumerate(plain):
        if differing := sorted(map(str, row.keys() ^ plain[0].keys())):
            message = f"Row {number} and row 0 differ in the keys {quoted(differing)}. Give None for a missing value."
            raise InputError("invalid_row", message, number)
    return _from_columns({name: [row[name] for row in plain] for name in (plain[0] if plain else ())})


def named_rows(data: Any) -> "PlainRows | None":
    """As `as_rows`, but None for an array or anything else whose values go by position."""
    if type(data) is list and all(type(row) is dict for row in data):
        return data
    if (named := _as_mapping(data)) is not None:
        return _from_columns(named) if named and all(map(_is_column, named.values())) else [named]
    if not isinstance(data, list | tuple):
        return _from_table(data)
    rows = []
    for number, row in enumerate(data):
        if (mapping := _as_mapping(row)) is not None:
            rows.append(mapping)
        elif number:
            raise _unnamed_row_error(row, number)
        else:
            return None
    return rows


def from_arrow(table: Any) -> "pd.DataFrame":
    """A frame over an Arrow table or record batch. Nothing is converted until a column is read."""
    import pandas as pd

    refuse_repeats(table.column_names)
    columns = zip(table.column_names, map(pd.arrays.ArrowExtensionArray, table.columns), strict=True)
    return pd.DataFrame({name: column for name, column in columns if not name.startswith(UNNAMED_INDEX)}, copy=False)


def _unnamed_row_error(row: object, number: int) -> InputError:
    return InputError("invalid_row", f"Row {number} must map names to values, got {quoted(row)}.", number)


def _as_mapping(row: Any) -> Mapping[Any, Any] | None:
    """A dict, a named tuple, a database row, an object with declared fields, a NumPy record, or a labelled series."""
    kind = type(row)
    if isinstance(row, Mapping):
        return None if hasattr(kind, "shape") else row  # one of SciPy's sparse matrices is a dict
    if hasattr(kind, "_asdict"):
        return dict(row._asdict())
    # A row from sqlite3 has keys but is no Mapping. So has a pandas frame, which its shape tells apart.
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__") and not hasattr(kind, "shape"):
        names = list(row.keys())
        refuse_repeats(names)
        return {name: row[name] for name in names}
    if declared := _declared_fields(row):
        return {name: getattr(row, name) for name in declared}
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    if hasattr(kind, "iloc") and row.ndim == 1 and type(row.index).__name__ != "RangeIndex":
        from honam.schema.series import cells_of

        refuse_repeats(row.index)
        return dict(zip(row.index, cells_of(row), strict=True))
    return None


def _declared_fields(row: Any) -> list[str]:
    """Of a dataclass, a pydantic model, an attrs class or a msgspec struct. None of those libraries is imported."""
    kind = type(row)
    if is_dataclass(kind):
        return [field.name for field in fields(kind)]
    if hasattr(kind, "model_fields"):
        return [*kind.model_fields, *(row.model_extra or ())]
    if hasattr(kind, "__attrs_attrs__"):
        return [field.name for field in kind.__attrs_attrs__]
    return list(getattr(kind, "__struct_fields__", ()))


def _is_column(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) > 0


def _from_columns(columns: Mapping[Any, Any]) -> "pd.DataFrame":
    import pandas as pd

    from honam.schema.series import as_series

    if not columns:
        return pd.DataFrame()
    refuse_repeats(columns)
    first = next(iter(columns))
    index = next((column.index for column in columns.values() if isinstance(column, pd.Series)), None)
    for name, column in columns.items():
        if len(column) != len(columns[first]):
            message = f"{quoted(name)} has {len(column):,} values, and {quoted(first)} has {len(columns[first]):,}."
            raise InputError("invalid_rows", message, feature=str(name))
        if isinstance(column, pd.Series) and not column.index.equals(index):
            message = f"{quoted(name)} has another index than the columns before it. Join them in a data frame first."
            raise InputError("invalid_rows", message, feature=str(name))
    by_position = {str(name): as_series(column).reset_index(drop=True) for name, column in columns.items()}
    frame = pd.concat(by_position, axis=1)
    return frame if index is None else frame.set_axis(index)


def _from_table(data: Any) -> "pd.DataFrame | None":
    import narwhals as nw
    import pandas as pd
    import pyarrow

    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, np.ndarray):
        return _from_columns({name: data.ravel()[name] for name in data.dtype.names}) if data.dtype.names else None
    if isinstance(data, pyarrow.RecordBatchReader):
        data = data.read_all()
    if isinstance(data, pyarrow.Table | pyarrow.RecordBatch):
        return from_arrow(data)
    try:
        table = nw.from_native(data, pass_through=True)
        if isinstance(table, nw.LazyFrame):
            return _from_table(table.collect().to_native())
    except nw.exceptions.DuplicateError as error:
        raise InputError("duplicate_column", str(error)) from None
    if isinstance(table, nw.DataFrame):
        return _from_columns({column.name: column for column in table.iter_columns()})
    if hasattr(data, "__arrow_c_stream__") and pyarrow.types.is_struct((stream := pyarrow.chunked_array(data)).type):
        return from_arrow(pyarrow.Table.from_struct_array(stream))
    return None
