"""Writes audit records as JSON Lines, CSV or Parquet, a batch at a time."""

import gzip
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, TextIO

import msgspec

from honam.batches import batches
from honam.errors import InputError
from honam.io.atomic import atomic_write
from honam.records.audit_table import csv_pieces, write_parquet
from honam.records.entries import AuditRecord
from honam.records.raw_records import RawFeed, RawRecord
from honam.schema.target import label_key
from honam.scoring.json_types import ResultDict

if TYPE_CHECKING:
    import pandas as pd

PAGE: dict[str, Any] = {"limit": 1000, "max_bytes": 2**22}  # how much an export asks for at a time
BATCH_ROWS, BATCH_BYTES, BATCH_CELLS = 5000, 2**23, 250_000
TEXT_BYTES = 2**18  # a batch of lines is copied several times, which is quickest within the processor's cache
FLAT_COLUMNS = {
    "time": "datetime64[us, UTC]",
    **dict.fromkeys(("audit_id", "id", "model", "decision", "prediction"), "string"),
    "chance": "float64",
    "chance_of": "string",
}


def write_records(
    records: Iterable[RawRecord],
    path: str | PathLike[str],
    on_record: Callable[[], object] = lambda: None,
    *,
    flat: bool = False,
) -> int:
    """The suffix picks the format, and the file appears whole or not at all. Returns how many were written."""
    path = Path(path)
    count = 0

    def counted() -> Iterator[RawRecord]:
        nonlocal count
        for record in records:
            count += 1
            on_record()
            yield record

    is_table = path.name.lower().endswith((".csv", ".csv.gz", ".parquet"))
    if flat and not is_table:
        raise InputError("invalid_option", "A flat table is a .csv, .csv.gz or .parquet file.")
    suffix = path.suffix.lower()
    if not (is_table or suffix == ".jsonl"):
        raise InputError("invalid_option", "Records are exported to a .jsonl, .csv, .csv.gz or .parquet file.")
    if flat:
        from honam.io.frame_writer import write_file

        write_file(_flat_frames(counted(), path.parent), path)
        return count
    with atomic_write(path, private=True) as temporary:
        if suffix == ".parquet":
            write_parquet(_in_batches(counted(), BATCH_BYTES), temporary)
        else:
            spell = csv_pieces if is_table else _json_lines
            _write_pieces(spell(_in_batches(counted(), TEXT_BYTES)), temporary, is_gzip=suffix == ".gz")
    return count


def write_new_records(
    feed: Callable[..., RawFeed],
    path: str | PathLike[str],
    cursor_file: str | PathLike[str],
    on_record: Callable[[], object],
    *,
    flat: bool = False,
) -> int:
    """Write the records after the file's cursor. A crash can repeat some in the next export, but never skip one."""
    path = Path(path)
    if path.exists() or path.resolve() == Path(cursor_file).resolve():
        message = f"{str(path)!r} is taken. Give each export by cursor a new file, since it is not repeated."
        raise InputError("invalid_option", message)
    with new_records(feed, Path(cursor_file)) as records:
        count = write_records(records, path, on_record, flat=flat)
        with path.open("ab") as written:
            os.fsync(written.fileno())  # before the cursor moves
    return count


@contextmanager
def new_records(feed: Callable[..., RawFeed], cursor_file: Path) -> Iterator[Iterator[RawRecord]]:
    """The records after the cursor in a file. The file moves past them only if the block succeeds."""
    cursor = cursor_file.read_text(encoding="ascii", errors="replace").strip() if cursor_file.exists() else ""

    def records() -> Iterator[RawRecord]:
        nonlocal cursor
        more = True
        while more:
            page = feed(cursor=cursor or None, **PAGE)
            yield from page.items
            cursor, more = page.cursor, page.more

    with atomic_write(cursor_file) as temporary:
        yield records()
        temporary.write_text(f"{cursor}\n", encoding="ascii")


def write_lines(records: Iterable[RawRecord], text: TextIO) -> None:
    text.writelines(lines.decode() for lines in _json_lines(_in_batches(records, TEXT_BYTES)))


def write_flat_csv(records: Iterable[RawRecord], text: TextIO) -> None:
    from honam.io.frame_writer import write_csv

    write_csv(_flat_frames(records, None), text)


def _naming_damaged(records: Iterable[RawRecord]) -> Iterator[RawRecord]:
    for record in records:
        if record.is_damaged:
            logging.getLogger("honam.audit").warning("%s", record.decoded().warnings[0]["message"])
        yield record


def _in_batches(records: Iterable[RawRecord], max_bytes: int) -> Iterator[list[RawRecord]]:
    return batches(_naming_damaged(records), _json_size, max_items=BATCH_ROWS, max_bytes=max_bytes)


def _json_size(record: RawRecord) -> int:
    return len(record.options) + len(record.inputs) + len(record.result) + len(record.warnings)


def _json_lines(record_batches: Iterable[list[RawRecord]]) -> Iterator[bytes]:
    return map(msgspec.json.Encoder().encode_lines, record_batches)


def _write_pieces(pieces: Iterable[bytes], path: Path, *, is_gzip: bool) -> None:
    with (gzip.open if is_gzip else open)(path, "wb") as file:
        file.writelines(pieces)


def _typed_frames(table_batches: Iterator[list[dict[str, Any]]], types: dict[str, str]) -> Iterator["pd.DataFrame"]:
    import pandas as pd

    rows = next(table_batches, [])  # with no records, the file still gets its columns
    while True:
        yield pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
        if not (rows := next(table_batches, [])):
            return


def _flat_frames(records: Iterable[RawRecord], folder: Path | None) -> Iterator["pd.DataFrame"]:
    """The last record may add a column, so the rows wait in a nameless file in `folder` until all have been seen."""
    reason_columns: dict[str, str] = {}
    input_columns: dict[str, str] = {}
    with TemporaryFile(dir=folder) as waiting:
        for record in map(RawRecord.decoded, _naming_damaged(records)):
            reasons, inputs = _reason_cells(record.result), _input_cells(record.inputs)
            reason_columns |= dict.fromkeys(reasons, "string")
            input_columns |= dict.fromkeys(inputs, "string")
            waiting.write(msgspec.json.encode(_decision_cells(record) | reasons | inputs) + b"\n")
        waiting.seek(0)
        types = FLAT_COLUMNS | reason_columns | input_columns
        size = max(1, min(BATCH_ROWS, BATCH_CELLS // len(types)))
        line_batches = batches(waiting, len, max_items=size, max_bytes=BATCH_BYTES)
        yield from _typed_frames((list(map(msgspec.json.decode, lines)) for lines in line_batches), types)


def _decision_cells(record: AuditRecord) -> dict[str, Any]:
    return {
        **{name: getattr(record, name) for name in ("time", "audit_id", "model", "decision")},
        "id": None if record.id is None else str(record.id),
        "prediction": "(damaged)" if record.is_damaged else label_key(record.result["prediction"]),
        **_chance_cells(record.result),
    }


def _chance_cells(result: ResultDict) -> dict[str, Any]:
    """Of two classes, the second, whose chance the threshold is set on. Of more, the predicted one."""
    if not (chances := result.get("probabilities")):
        return {}
    label = list(chances)[1] if len(chances) == 2 else label_key(result["prediction"])
    horizon = next(iter(result.get("risks") or ()), None)
    return {"chance": chances[label], "chance_of": label if horizon is None else f"{label} by {horizon}"}


def _reason_cells(result: ResultDict) -> dict[str, str]:
    cells: dict[str, str] = {}
    for rank, reason in enumerate(result.get("reasons") or (), 1):
        cells |= {f"reason_{rank}_text": reason["text"], f"reason_{rank}_code": reason["code"]}
    return cells


def _input_cells(inputs: dict[str, Any]) -> dict[str, str | None]:
    """As text, since one name may have held numbers and words. The prefix keeps it apart from every other column."""
    return {f"input_{name}": None if cell is None else label_key(cell) for name, cell in inputs.items()}
