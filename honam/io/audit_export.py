"""Writes audit records as JSON Lines, CSV or Parquet, a part at a time."""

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

PART = 5000
PLAIN = ("audit_id", "key_name", "model", "model_sha256", "source", "request_id", "backend", "release")
NESTED = ("options", "inputs", "result", "warnings")
COLUMNS = {"time": "datetime64[us, UTC]", **dict.fromkeys((*PLAIN, "id", "prediction"), "string"), "score": "float64"}


def write_records(records: Iterable[AuditRecord], path: str | PathLike[str]) -> int:
    """The suffix picks the format, and the file appears whole or not at all. Returns how many were written."""
    path, count = Path(path), 0

    def counted() -> Iterator[AuditRecord]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    if path.suffix.lower() == ".jsonl":
        with atomic_write(path) as draft, draft.open("w", encoding="utf-8") as text:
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

    types = COLUMNS | dict.fromkeys(NESTED, "string")
    while True:
        rows = [_flat(record) for record in islice(records, PART)]
        yield pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
        if len(rows) < PART:
            return


def _flat(record: AuditRecord) -> dict[str, Any]:
    return {
        "time": record.time,
        **{name: getattr(record, name) for name in PLAIN},
        "id": None if record.id is None else str(record.id),
        "prediction": label_key(record.result["prediction"]),
        "score": record.result["score"],
        **{name: msgspec.json.encode(getattr(record, name)).decode() for name in NESTED},
    }
