"""Reads the audit records that a search found, a few megabytes at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import select

from honam.batches import batches
from honam.entries import AuditRecord
from honam.registry.audit_search import RecordKey
from honam.registry.database import Database
from honam.registry.pages import MAX_PAGE
from honam.registry.sql_schema import audit_records

READ_BYTES = 2**21


class _Inputs(msgspec.Struct):
    """A record's other fields are skipped without being built."""

    inputs: dict[str, Any]


def decode_record(text: str, time: datetime) -> AuditRecord:
    """The JSON is encoded before the commit that sets a record's time, so the time is that of its column."""
    return replace(msgspec.json.decode(text, type=AuditRecord), time=time)


def read_records(database: Database, keys: Iterable[RecordKey]) -> Iterator[AuditRecord]:
    for batch in _read_batches(database, keys):
        for text, time in batch:
            yield decode_record(text, time)


def read_inputs(database: Database, keys: Iterable[RecordKey]) -> Iterator[dict[str, Any]]:
    for batch in _read_batches(database, keys):
        for text, _ in batch:
            yield msgspec.json.decode(text, type=_Inputs).inputs


def read_json_page(database: Database, keys: Iterable[RecordKey], **other_fields: object) -> Iterator[bytes]:
    """The parts of one JSON object that has the records as `items`. Their nested values are copied as text."""
    yield b'{"items":['
    separator = b""
    for batch in _read_batches(database, keys):
        if batch:
            yield separator + b",".join(_record_json(text, time) for text, time in batch)
            separator = b","
    yield b"]," + msgspec.json.encode(other_fields).removeprefix(b"{")


def _record_json(text: str, time: datetime) -> bytes:
    return msgspec.json.encode(msgspec.json.decode(text, type=dict[str, msgspec.Raw]) | {"time": time})


def _read_batches(database: Database, keys: Iterable[RecordKey]) -> Iterator[list[tuple[str, datetime]]]:
    """Each record's JSON and time, in the order of the keys. One that was pruned meanwhile is left out."""
    columns = audit_records.c
    for batch in batches(keys, lambda key: key.size, max_items=MAX_PAGE, max_bytes=READ_BYTES):
        query = select(columns.sequence, columns.record).where(columns.sequence.in_([key.sequence for key in batch]))
        with database.transaction() as connection:
            texts = {row.sequence: row.record for row in connection.execute(query)}
        yield [(texts[key.sequence], key.time) for key in batch if key.sequence in texts]
