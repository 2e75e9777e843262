"""A JSON array of objects, or JSON Lines: one object for each row."""

import json
from collections.abc import Iterator
from typing import IO, Any

import pandas as pd

from honam.schema.binding import refuse_repeats
from honam_training.problems import refusal
from honam_training.reading.delimited import decoded_lines
from honam_training.reading.part import Part

SHAPE = 'A JSON table is a list of objects, such as [{"age": 41}], or has one object on each line.'


def json_parts(file: IO[bytes], encoding: str | None, cells_per_part: int) -> Iterator[Part]:
    """The file is read whole, since any row may bring a new key. A key that a row lacks is a missing value."""
    records = _records("".join(decoded_lines(file, encoding)))
    names = dict.fromkeys(name for record in records for name in record)
    index = pd.RangeIndex(1, len(records) + 1, name="row")
    frame = pd.DataFrame({name: _column([record.get(name) for record in records], index) for name in names})
    size = max(1, cells_per_part // len(names))
    for start in range(0, len(frame), size):
        yield Part(frame.iloc[start : start + size])


def _records(text: str) -> list[dict[str, Any]]:
    # Numbers stay text, as they do in a CSV file, so that no id passes through a float.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_object)
    values, position = [], 0
    try:
        while position < len(text):
            if text[position].isspace():
                position += 1
            else:
                value, position = decoder.raw_decode(text, position)
                values.append(value)
    except (json.JSONDecodeError, RecursionError) as error:
        raise refusal(f"The file is not valid JSON: {error}.") from None
    records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not any(records) or not all(isinstance(record, dict) for record in records):
        raise refusal(f"The file holds no rows. {SHAPE}")
    if len(records) == 1 and any(isinstance(cell, list | dict) for cell in records[0].values()):
        raise refusal(f"The file holds one object, with lists or objects inside it. {SHAPE}")
    return records


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        refuse_repeats(key for key, _ in pairs)
    return record


def _column(values: list[Any], index: "pd.Index[int]") -> "pd.Series[Any]":
    cells = [json.dumps(value) if isinstance(value, bool) else value for value in values]
    is_nested = any(isinstance(cell, list | dict) for cell in cells)
    return pd.Series(cells, index, dtype=object if is_nested else "string[pyarrow]")
