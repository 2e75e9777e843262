"""Writes lists of values as the columns of a Parquet file.

Each array is put together from its buffers, since `pyarrow.array` imports pandas.
"""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.parquet

from honam.batches import map_ahead

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class ColumnType(NamedTuple):
    arrow: Any
    pandas_type: str
    numpy_type: str
    metadata: dict[str, str] | None = None


TYPES = {
    "time": ColumnType(pyarrow.timestamp("us", "UTC"), "datetimetz", "datetime64[us]", {"timezone": "UTC"}),
    "text": ColumnType(pyarrow.large_string(), "object", "string"),
    "json": ColumnType(pyarrow.large_string(), "object", "string"),  # its values are in UTF-8 already
    "float": ColumnType(pyarrow.float64(), "float64", "float64"),
    "integer": ColumnType(pyarrow.int64(), "int64", "Int64"),
}


def write_columns(batches: Iterable[Mapping[str, list[Any]]], kinds: Mapping[str, str], path: Path) -> None:
    """Each batch is a row group. `kinds` gives each column's key in `TYPES`."""
    schema = _schema(kinds)
    tables = (
        pyarrow.Table.from_arrays([_array(batch[name], kind) for name, kind in kinds.items()], schema=schema)
        for batch in batches
    )
    # Nobody filters by the least and greatest JSON, and it seldom repeats.
    short = [name for name, kind in kinds.items() if kind != "json"]
    with pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=short, write_statistics=short) as writer:
        for _ in map_ahead(writer.write_table, tables):  # Arrow compresses without the GIL
            pass


def _schema(kinds: Mapping[str, str]) -> Any:
    """With the notes that pandas reads back, to keep whole numbers whole beside a missing value."""
    fields, notes = [], []
    for name, kind in kinds.items():
        note = TYPES[kind]._asdict()
        fields.append((name, note.pop("arrow")))
        notes.append({"name": name, "field_name": name, **note})
    return pyarrow.schema(fields, {"pandas": json.dumps({"index_columns": [], "column_indexes": [], "columns": notes})})


def _array(values: list[Any], kind: str) -> Any:
    is_present = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    buffers = [pyarrow.py_buffer(each) for each in (is_present, *_contents(values, kind))]
    return pyarrow.Array.from_buffers(TYPES[kind].arrow, len(values), buffers)


def _contents(values: list[Any], kind: str) -> list[Any]:
    """The buffers that Arrow's layout has for this kind."""
    if kind == "float":
        return [np.array(values, np.float64)]
    if kind == "integer":
        return [np.array([value or 0 for value in values], np.int64)]
    if kind == "time":
        counts = {time: 0 if time is None else (time - EPOCH) // MICROSECOND for time in set(values)}
        return [np.array([counts[time] for time in values], np.int64)]
    texts = [value.encode() if value else b"" for value in values] if kind == "text" else values
    return [np.array([0, *map(len, texts)], np.int64).cumsum(), b"".join(texts)]
