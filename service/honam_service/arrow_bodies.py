"""Reads the rows of a scoring request from an Arrow stream, within the limits that JSON has."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from honam.errors import quoted
from honam.schema.arrow_rows import ID_COLUMN
from honam.schema.binding import MAX_CHARACTERS, refuse_repeats
from honam.schema.conversion import UNNAMED_INDEX
from honam.schema.json_rows import json_rows
from honam.schema.precision import NARROW_TYPES, widen
from honam.schema.series import series_from_arrow
from honam_service.arrow_framing import check_framing, invalid_stream
from honam_service.settings import Settings

TEXT_TYPES = pa.string(), pa.large_string(), pa.string_view()
OTHER_TYPES = types.is_null, types.is_boolean, types.is_integer, types.is_floating, types.is_decimal, types.is_temporal
VIEW_WORDS = 4  # a view is four 32-bit words, of which the first is its length


def read_rows(body: bytes, settings: Settings) -> tuple[pd.DataFrame | list[dict[str, Any]], list[Any] | None]:
    """The rows, and any ids."""
    check_framing(body)
    try:
        stream = pa.ipc.open_stream(body)
        names = stream.schema.names
        refuse_repeats(names)
        _check_types(stream.schema)
        batches = list(_plain_batches(stream, settings))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise invalid_stream(f"{str(error)[:200]}.") from None
    if not sum(map(len, batches)):
        return [], [] if ID_COLUMN in names else None
    table = pa.Table.from_batches(batches)
    ids = table[ID_COLUMN].to_pylist() if ID_COLUMN in names else None
    kept = [name for name in names if name != ID_COLUMN and not name.startswith(UNNAMED_INDEX)]
    columns = {name: _as_json_has_it(series_from_arrow(table[name], name)) for name in kept}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)
    # Only the reader of single rows has a limit on a text's length, and it knows which columns that is for.
    return json_rows(frame)[0] if _has_long_text(table) else frame, ids


def _as_json_has_it(series: "pd.Series[Any]") -> "pd.Series[Any]":
    """A float32 becomes its shortest decimal, so that a rollout and a replay, which take rows, read the same number."""
    return pd.Series(widen(series.to_numpy())) if series.dtype.type in NARROW_TYPES else series


def _check_types(schema: pa.Schema) -> None:
    for field in schema:
        kind = field.type.value_type if types.is_dictionary(field.type) else field.type
        if field.name == ID_COLUMN and not (kind in TEXT_TYPES or types.is_integer(kind)):
            raise invalid_stream(f"{quoted(ID_COLUMN)} must hold texts or whole numbers.")
        if not (kind in TEXT_TYPES or any(test(kind) for test in OTHER_TYPES)):
            raise invalid_stream(f"the column {quoted(field.name)} is of the type {quoted(str(kind))}.")


def _plain_batches(stream: pa.ipc.RecordBatchStreamReader, settings: Settings) -> Iterator[pa.RecordBatch]:
    """With no dictionaries or views, by which one long text can stand in every row. Each is measured beforehand."""
    rows = held_bytes = text_bytes = 0
    for batch in stream:
        rows += batch.num_rows
        settings.enforce("max_score_rows", rows, "rows")
        settings.enforce("max_cells", rows * batch.num_columns, "cells")
        batch.validate()
        held_bytes += sum(map(_held_bytes, batch.columns))  # columns can share their bytes
        settings.enforce("max_body_bytes", held_bytes, "bytes of columns")
        batch.validate(full=True)
        text_bytes += sum(map(_text_bytes, batch.columns))
        settings.enforce("max_body_bytes", text_bytes, "bytes of text, once repeats are written out,")
        yield pa.record_batch(list(map(_plain, batch.columns)), batch.schema.names) if batch.num_columns else batch


def _held_bytes(column: pa.Array) -> int:
    own = sum(buffer.size for buffer in column.buffers() if buffer)
    return int(own + (_held_bytes(column.dictionary) if types.is_dictionary(column.type) else 0))


def _text_bytes(column: pa.Array) -> int:
    if not types.is_dictionary(column.type):
        return int(pc.sum(_lengths(column)).as_py() or 0) if column.type in TEXT_TYPES else 0
    if column.type.value_type not in TEXT_TYPES:
        return 0
    return _text_bytes(column.dictionary) + int(pc.sum(_lengths(column.dictionary).take(column.indices)).as_py() or 0)


def _lengths(texts: pa.Array) -> pa.Array:
    """In bytes."""
    if texts.type != pa.string_view():
        return pc.binary_length(texts)
    words = np.frombuffer(texts.buffers()[1] or b"", np.int32, VIEW_WORDS * len(texts))
    return pa.array(words[::VIEW_WORDS], mask=texts.is_null().to_numpy(zero_copy_only=False))


def _plain(column: pa.Array) -> pa.Array:
    if types.is_dictionary(column.type):
        return _plain(column.dictionary).take(column.indices)
    return column.cast(pa.large_string()) if column.type in TEXT_TYPES else column


def _has_long_text(table: pa.Table) -> bool:
    texts = (column for column in table.columns if column.type in TEXT_TYPES)
    longest = [pc.max(pc.binary_length(column)).as_py() or 0 for column in texts]
    return bool(max([0, *longest, *map(len, table.column_names)]) > MAX_CHARACTERS)
