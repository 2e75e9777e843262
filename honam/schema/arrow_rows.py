"""Writes a table as an Arrow stream that a server reads as it would the same rows in JSON."""

from collections.abc import Sequence
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from honam.schema.binding import refuse_repeats
from honam.schema.conversion import UNNAMED_INDEX
from honam.schema.json_rows import json_cells
from honam.schema.series import arrow_text, as_series, plain_series

ID_COLUMN = "honam.id"


def arrow_rows(frame: pd.DataFrame, ids: Sequence[Any] | None) -> bytes | None:
    """None if a column mixes types, or has one that only JSON can carry."""
    refuse_repeats(frame.columns)
    try:
        columns = {str(name): _array(series) for name, series in frame.items()}
        if any(name == ID_COLUMN or name.startswith(UNNAMED_INDEX) for name in columns):
            return None
        if ids is not None:
            columns[ID_COLUMN] = _of_one_type(list(ids), str, int)
        is_whole = columns and all(column is not None for column in columns.values())
        return to_stream(pa.table(columns)) if is_whole else None
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None


def to_stream(table: pa.Table) -> bytes:
    """As one batch."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    return bytes(sink.getvalue().to_pybytes())


def _array(series: "pd.Series[Any]") -> pa.Array | None:
    series = plain_series(series)
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories, codes = _array(as_series(series.cat.categories)), series.cat.codes.to_numpy()
        return None if categories is None else categories.take(pa.array(codes, mask=codes < 0))
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return pa.array(series.to_numpy())
    # A slice is written with some of its neighbours' bytes, and a gap with whatever it hides. Fresh arrays send only
    # the rows, and give equal tables equal bytes, as an idempotency key needs.
    if dtype.kind in "biuf":
        return pa.array(series.to_numpy(dtype.type, na_value=0), mask=series.isna().to_numpy())
    if isinstance(dtype, pd.StringDtype):
        return pa.concat_arrays(arrow_text(series).chunks)
    return _of_one_type(json_cells(series), str, bool)


def _of_one_type(cells: list[Any], *allowed: type) -> pa.Array | None:
    present = set(map(type, cells)) - {NoneType}
    if len(present) > 1 or not present <= set(allowed):
        return None
    return pa.array(cells, pa.large_string() if str in present else None)
