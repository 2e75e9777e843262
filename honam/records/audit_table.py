"""Writes audit records as CSV or Parquet. Nested fields are JSON text, so that different models' records fit one table.

That text is copied as it is stored. Neither format needs pandas, which takes longer to import than most exports to run.
"""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

from honam.io.csv_cells import csv_cell, json_cell
from honam.records.raw_records import RawRecord
from honam.schema.target import label_key

TEXT_FIELDS = ("audit_id", "key_name", "model", "model_sha256", "source", "request_id", "backend", "release")
JSON_FIELDS = ("options", "inputs", "result", "warnings")
KINDS = {
    "time": "time",
    **dict.fromkeys((*TEXT_FIELDS, "id", "prediction"), "text"),
    "score": "float",
    **dict.fromkeys(JSON_FIELDS, "json"),
    "alias": "text",
    "promotion_id": "integer",
}


def write_parquet(batches: Iterable[list[RawRecord]], path: Path) -> None:
    from honam.io.parquet_columns import write_columns  # imports Arrow

    write_columns(map(_columns, batches), KINDS, path)


def csv_pieces(batches: Iterable[list[RawRecord]]) -> Iterator[bytes]:
    yield ",".join(KINDS).encode() + b"\n"
    for batch in batches:
        cells = [_csv_cells(values, KINDS[name]) for name, values in _columns(batch).items()]
        yield b"\n".join([*map(b",".join, zip(*cells, strict=True)), b""])


def _columns(records: list[RawRecord]) -> dict[str, list[Any]]:
    headlines = [record.headline() for record in records]
    pairs = zip(records, headlines, strict=True)
    made: dict[str, list[Any]] = {
        "id": [None if record.id is None else str(record.id) for record in records],
        "prediction": [None if record.is_damaged else _label(headline["prediction"]) for record, headline in pairs],
        "score": [headline["score"] for headline in headlines],
    }
    return {name: made[name] if name in made else list(map(attrgetter(name), records)) for name in KINDS}


def _label(prediction: Any) -> str:
    """As `label_key`, which is slow for a number."""
    return repr(prediction) if type(prediction) in (int, float) else label_key(prediction)


def _csv_cells(values: list[Any], kind: str) -> list[bytes]:
    if kind == "json":
        return list(map(json_cell, values))
    if kind == "float":
        return [b"" if value is None else repr(float(value)).encode() for value in values]
    # Most of these columns hold the same few values in row after row.
    cells = {value: b"" if value is None else csv_cell(str(value)) for value in set(values)}
    return [cells[value] for value in values]
