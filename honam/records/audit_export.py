"""Writes audit records as JSON Lines, CSV or Parquet, a batch at a time."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import msgspec

from honam.batches import batches
from honam.errors import InputError
from honam.io.atomic import atomic_write
from honam.records.entries import AuditFeed, AuditRecord
from honam.schema.target import label_key

if TYPE_CHECKING:
    import pandas as pd

PAGE: dict[str, Any] = {"limit": 1000, "max_bytes": 2**22}  # how much an export asks for at a time
BATCH_ROWS, BATCH_BYTES = 5000, 2**23
TEXT_FIELDS = ("audit_id", "key_name", "model", "model_sha256", "source", "request_id", "backend", "release")
JSON_FIELDS = ("options", "inputs", "result", "warnings")
COLUMNS = {
    "time": "datetime64[us, UTC]",
    **dict.fromkeys((*TEXT_FIELDS, "id", "prediction"), "string"),
    "score": "float64",
}
APPROVAL_COLUMNS = {"alias": "string", "promotion_id": "Int64"}


def write_records(
    records: Iterable[AuditRecord], path: str | PathLike[str], on_record: Callable[[], object] = lambda: None
) -> int:
    """The suffix picks the format, and the file appears whole or not at all. Returns how many were written."""
    path = Path(path)
    count = 0

    def counted() -> Iterator[AuditRecord]:
        nonlocal count
        for record in records:
            count += 1
            on_record()
            yield record

    if path.suffix.lower() == ".jsonl":
        with atomic_write(path, private=True) as temporary, temporary.open("w", encoding="utf-8") as text:
            write_lines(counted(), text)
    elif path.name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        from honam.io.frame_writer import write_file

        write_file(_frames(_naming_damaged(counted())), path)
    else:
        raise InputError("invalid_option", "Records are exported to a .jsonl, .csv, .csv.gz or .parquet file.")
    return count


def write_new_records(
    feed: Callable[..., AuditFeed],
    path: str | PathLike[str],
    cursor_file: str | PathLike[str],
    on_record: Callable[[], object],
) -> int:
    """Write the records after the file's cursor. A crash can repeat some in the next export, but never skip one."""
    path = Path(path)
    if path.exists() or path.resolve() == Path(cursor_file).resolve():
        message = f"{str(path)!r} is taken. Give each export by cursor a new file, since it is not repeated."
        raise InputError("invalid_option", message)
    with new_records(feed, Path(cursor_file)) as records:
        count = write_records(records, path, on_record)
        with path.open("ab") as written:
            os.fsync(written.fileno())  # before the cursor moves
    return count


@contextmanager
def new_records(feed: Callable[..., AuditFeed], cursor_file: Path) -> Iterator[Iterator[AuditRecord]]:
    """The records after the cursor in a file. The file moves past them only if the block succeeds."""
    cursor = cursor_file.read_text(encoding="ascii", errors="replace").strip() if cursor_file.exists() else ""

    def records() -> Iterator[AuditRecord]:
        nonlocal cursor
        more = True
        while more:
            page = feed(cursor=cursor or None, **PAGE)
            yield from page.items
            cursor, more = page.cursor, page.more

    with atomic_write(cursor_file) as temporary:
        yield records()
        temporary.write_text(f"{cursor}\n", encoding="ascii")


def write_lines(records: Iterable[AuditRecord], text: TextIO) -> None:
    text.writelines(msgspec.json.encode(record).decode() + "\n" for record in _naming_damaged(records))


def _naming_damaged(records: Iterable[AuditRecord]) -> Iterator[AuditRecord]:
    for record in records:
        if record.is_damaged:
            logging.getLogger("honam.audit").warning("%s", record.warnings[0]["message"])
        yield record


def _frames(records: Iterator[AuditRecord]) -> Iterator["pd.DataFrame"]:
    """Nested fields are JSON text, so that records of different models fit one table."""
    import pandas as pd

    types = COLUMNS | dict.fromkeys(JSON_FIELDS, "string") | APPROVAL_COLUMNS
    table_batches = batches(map(_table_row, records), _json_size, max_items=BATCH_ROWS, max_bytes=BATCH_BYTES)
    rows = next(table_batches, [])  # with no records, the file still gets its columns
    while True:
        yield pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
        if not (rows := next(table_batches, [])):
            return


def _json_size(row: dict[str, Any]) -> int:
    return sum(len(row[name]) for name in JSON_FIELDS)


def _table_row(record: AuditRecord) -> dict[str, Any]:
    return {
        "time": record.time,
        **{name: getattr(record, name) for name in (*TEXT_FIELDS, *APPROVAL_COLUMNS)},
        "id": None if record.id is None else str(record.id),
        "prediction": None if record.is_damaged else label_key(record.result["prediction"]),
        "score": record.result["score"],
        **{name: msgspec.json.encode(getattr(record, name)).decode() for name in JSON_FIELDS},
    }
