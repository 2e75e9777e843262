"""The bodies that MLflow's scoring server takes: JSON in four forms, CSV and Parquet."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, SkipValidation, StrictInt

from honam.api.operation import validated
from honam.errors import InputError
from honam.schema.inputs import Schema
from honam.schema.precision import tensor_cells
from honam_service.bodies import parse_json, refuse_excess_cells
from honam_service.protocols.rows import Parameters, Row, rows_from_columns, rows_from_lists
from honam_service.settings import Settings

PARQUET = "application/vnd.apache.parquet"
FORMS = ("dataframe_split", "dataframe_records", "instances", "inputs")
NARROW_FLOATS: dict[str, type[np.floating]] = {"halffloat": np.float16, "float": np.float32}  # by Arrow's names


class Params(Parameters):
    model_config = ConfigDict(extra="forbid")

    contributions: bool = False


class Split(BaseModel):
    columns: list[str | StrictInt] | None = None
    data: list[SkipValidation[Any]]


class Invocation(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    dataframe_split: Split | None = None
    dataframe_records: list[SkipValidation[Any]] | None = None
    instances: list[SkipValidation[Any]] | dict[str, SkipValidation[Any]] | None = None
    inputs: list[SkipValidation[Any]] | dict[str, SkipValidation[Any]] | None = None
    params: Params | None = None


def read_invocation(
    content: bytes, content_type: str, schema: Schema, settings: Settings
) -> tuple[list[Row], Params | None]:
    """The rows in an `/invocations` body, and its `params` if it has any."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "text/csv":
        return _csv_rows(content, settings), None
    if media_type == PARQUET:
        return _parquet_rows(content, settings), None
    invocation = validated(Invocation, parse_json(content, settings))
    given = [value for form in FORMS if (value := getattr(invocation, form)) is not None]
    if len(given) != 1:
        raise InputError("invalid_request", f"The body must have exactly one of {', '.join(FORMS)}.")
    return _json_rows(given[0], schema, settings), invocation.params


def _json_rows(given: Split | list[Any] | dict[str, Any], schema: Schema, settings: Settings) -> list[Row]:
    """Lists without names go by the schema's order."""
    if isinstance(given, Split):
        return rows_from_lists(_column_names(given, schema), given.data, settings)
    if isinstance(given, dict):
        columns = [cells if isinstance(cells, list) else [cells] for cells in given.values()]
        return rows_from_columns(list(given), columns, settings)
    is_unnamed = given and isinstance(given[0], list)
    return rows_from_lists(schema.positional(_width(given)), given, settings) if is_unnamed else given


def _column_names(split: Split, schema: Schema) -> Sequence[str]:
    """pandas labels unnamed columns 0, 1, 2 and so on. Those are positions, unless the model has such a name."""
    width = _width(split.data)
    if not split.columns:
        return schema.positional(width)
    names = [str(label) for label in split.columns]
    if split.columns == list(range(width)) and {*schema.inputs, *schema.trained_inputs}.isdisjoint(names):
        return schema.positional(width)
    return names


def _width(rows: list[Any]) -> int:
    return len(rows[0]) if rows and isinstance(rows[0], list) else 0


def _csv_rows(content: bytes, settings: Settings) -> list[Row]:
    refuse_excess_cells(content, settings, b",\n")
    try:
        lines = filter(None, csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True))
        names, *cells = islice(lines, settings.max_score_rows + 2)  # the header, and one row too many
    except (csv.Error, ValueError) as error:
        raise InputError("invalid_file", f"The body is not UTF-8 CSV with a header: {error}") from None
    return rows_from_lists(names, cells, settings)


def _parquet_rows(content: bytes, settings: Settings) -> list[Row]:
    import pyarrow.parquet

    try:
        # A few bytes can stand for gigabytes, so the sizes are checked first, and repeated text is never expanded.
        metadata = pyarrow.parquet.read_metadata(io.BytesIO(content))
        settings.enforce("max_score_rows", metadata.num_rows, "rows")
        settings.enforce("max_cells", metadata.num_rows * metadata.num_columns, "cells")
        size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        settings.enforce("max_body_bytes", size, "bytes after decompression")
        if any(pyarrow.types.is_nested(field.type) for field in metadata.schema.to_arrow_schema()):
            raise InputError("invalid_file", "A Parquet column holds lists or records, which no feature can.")
        table = pyarrow.parquet.ParquetFile(io.BytesIO(content), read_dictionary=metadata.schema.names).read()
        columns = [[cell for chunk in column.chunks for cell in _cells(chunk)] for column in table.columns]
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError("invalid_file", f"The body cannot be read as Parquet: {error}") from None
    return rows_from_columns(table.column_names, columns, settings)


def _cells(array: Any) -> list[Any]:
    """An Arrow array's values. Repeats in a dictionary array share one Python object."""
    array.validate(full=True)
    if precision := NARROW_FLOATS.get(str(array.type)):
        return tensor_cells(array.to_pylist(), precision)
    if not hasattr(array, "dictionary"):
        return list(array.to_pylist())
    values = _cells(array.dictionary)
    return [None if index is None else values[index] for index in array.indices.to_pylist()]
