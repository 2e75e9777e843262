"""Writes audit records as JSON Lines, CSV or Parquet, a batch at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import msgspec

from honam.entries import AuditRecord
from honam.errors import InputError
from honam.io.atomic import atomic_write
from honam.schema.target import label_key

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 5000
TEXT_FIELDS = ("audit_id", "key_name", "model", "model_sha256", "source", "request_id", "backend", "release")
JSON_FIELDS = ("options", "inputs", "result", "warnings")
COLUMNS = {
    "time": "datetime64[us, UTC]",
    **dict.fromkeys((*TEXT_FIELDS, "id", "prediction"), "string"),
    "score": "float64",
}


def write_records(records: Iterable[AuditRecord], path: str | PathLike[str]) -> int:
    """The suffix picks the format, and the file appears whole or not at all. Returns how many were written."""
    path = Path(path)
    count = 0

    def counted() -> Iterator[AuditRecord]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    if path.suffix.lower() == ".jsonl":
        with atomic_write(path) as temporary, temporary.open("w", encoding="utf-8") as text:
            write_lines(counted(), text)
    elif path.name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        from honam.io.frame_writer import write_file

        write_file(_frames(counted()), path)
    else:
        raise InputError("invalid_option", "Records are exported to a .jsonl, .csv, .csv.gz or .parquet file.")
    return count


def write_lines(records: Iterable[AuditRecord], text: TextIO) -> None:
    text.writelines(msgspec.json.encode(record).decode() + "\n" for record in records)


def _frames(records: Iterator[AuditRecord]) -> Iterator["pd.DataFrame"]:
    """Nested fields are JSON text, so that records of different models fit one table."""
    import pandas as pd

    types = COLUMNS | dict.fromkeys(JSON_FIELDS, "string")
    while True:
        rows = [_table_row(record) for record in islice(records, BATCH_ROWS)]
        yield pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
        if len(rows) < BATCH_ROWS:
            return


def _table_row(record: AuditRecord) -> dict[str, Any]:
    return {
        "time": record.time,
        **{name: getattr(record, name) for name in TEXT_FIELDS},
        "id": None if record.id is None else str(record.id),
        "prediction": label_key(record.result["prediction"]),
        "score": record.result["score"],
        **{name: msgspec.json.encode(getattr(record, name)).decode() for name in JSON_FIELDS},
    }
