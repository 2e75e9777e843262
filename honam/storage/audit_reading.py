"""Reads the audit records that a search found, a few megabytes at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

import msgspec
from sqlalchemy import Connection, select

from honam.batches import batches
from honam.errors import HonamError
from honam.records.decisions import Decision
from honam.records.entries import AuditRecord, damage_notes
from honam.records.ids import unknown_audit_id
from honam.records.pages import MAX_PAGE
from honam.records.raw_records import RawFeed, RawPage, RawRecord, decode_raw
from honam.schema.row_reader import cut_to_limit
from honam.storage.audit_decisions import Rules
from honam.storage.audit_json import Damaged, stored_json
from honam.storage.audit_search import RecordKey, select_keys
from honam.storage.database import Database
from honam.storage.sql_schema import audit_records, is_wanted

READ_BYTES = 2**21


class _Inputs(msgspec.Struct):
    """A record's other fields are skipped without being built."""

    inputs: dict[str, Any]


def _without_damaged(texts: dict[int, bytes], damaged: set[str]) -> dict[int, bytes]:
    damaged.update(msgspec.json.decode(text)["audit_id"] for text in texts.values() if isinstance(text, Damaged))
    return {sequence: text for sequence, text in texts.items() if not isinstance(text, Damaged)}


def decode_inputs(text: bytes) -> dict[str, Any]:
    return cut_to_limit(msgspec.json.decode(text, type=_Inputs).inputs)


def decode_record(text: bytes, time: datetime, decision: Decision | None) -> AuditRecord:
    """The JSON is encoded before the commit that sets a record's time, so the time is that of its column."""
    return replace(msgspec.json.decode(text, type=AuditRecord), time=time, decision=decision)


def read_records(database: Database, keys: Iterable[RecordKey]) -> Iterator[AuditRecord]:
    for batch in _read_batches(database, keys):
        yield from starmap(decode_record, batch)


def read_raw(
    database: Database, keys: Iterable[RecordKey], *, with_decisions: bool = True
) -> Iterator[list[RawRecord]]:
    """In batches, in the order of the keys. One that was pruned meanwhile is left out."""
    rules = Rules()
    for batch in batches(keys, attrgetter("size"), max_items=MAX_PAGE, max_bytes=READ_BYTES):
        records = []
        with database.transaction() as connection:
            texts = stored_json(connection, [key.sequence for key in batch])
            for time, sequence, _ in batch:
                if text := texts.get(sequence):
                    record = decode_raw(text)
                    record.time = time
                    record.decision = rules.of_raw(connection, record) if with_decisions else None
                    records.append(record)
        yield records


def read_inputs(database: Database, keys: Iterable[RecordKey], damaged: set[str]) -> Iterator[dict[str, Any]]:
    for texts in read_json(database, [key.sequence for key in keys], damaged):
        yield from map(decode_inputs, texts.values())


def read_json(database: Database, sequences: list[int], damaged: set[str]) -> Iterator[dict[int, bytes]]:
    """The JSON of these records, in batches. One that was pruned is left out, as is one whose id joins `damaged`."""
    for first in range(0, len(sequences), MAX_PAGE):
        with database.transaction() as connection:
            query = select_keys(connection).where(is_wanted(connection, audit_records.c.sequence))
            rows = connection.execute(query, {"wanted": sequences[first : first + MAX_PAGE]}).all()
        keys = sorted(map(RecordKey._make, rows))
        for batch in batches(keys, lambda key: key.size, max_items=MAX_PAGE, max_bytes=READ_BYTES):
            with database.transaction() as connection:
                texts = stored_json(connection, [key.sequence for key in batch])
            if texts := _without_damaged(texts, damaged):
                yield texts


@dataclass(frozen=True)
class StoredPage:
    """A page whose records have yet to be read. It can hold hundreds of megabytes, so a server sends it in parts."""

    database: Database
    keys: list[RecordKey]
    other_fields: dict[str, Any]

    def read(self, page_type: Any) -> Any:
        is_raw = page_type in (RawPage, RawFeed)
        keys, database = self.keys, self.database
        records = chain.from_iterable(read_raw(database, keys)) if is_raw else read_records(database, keys)
        return page_type(items=list(records), **self.other_fields)

    def json_parts(self) -> Iterator[bytes]:
        """The records' nested values are copied as text."""
        yield b'{"items":['
        separator = b""
        for batch in read_raw(self.database, self.keys):
            if batch:
                yield separator + msgspec.json.encode(batch)[1:-1]
                separator = b","
        yield b"]," + msgspec.json.encode(self.other_fields).removeprefix(b"{")


def _read_batches(
    database: Database, keys: Iterable[RecordKey]
) -> Iterator[list[tuple[bytes, datetime, Decision | None]]]:
    """Each record's JSON, time and decision, in the order of the keys. One that was pruned meanwhile is left out."""
    rules = Rules()
    for batch in batches(keys, lambda key: key.size, max_items=MAX_PAGE, max_bytes=READ_BYTES):
        with database.transaction() as connection:
            texts = stored_json(connection, [key.sequence for key in batch])
            decisions = {sequence: rules.decision(connection, text) for sequence, text in texts.items()}
        yield [(texts[key.sequence], key.time, decisions[key.sequence]) for key in batch if key.sequence in texts]


def read_record(connection: Connection, audit_id: str) -> tuple[int, AuditRecord]:
    """One record, with its sequence number."""
    row = connection.execute(select(*audit_records.c["sequence", "time"]).filter_by(audit_id=audit_id)).first()
    texts = stored_json(connection, [row.sequence]) if row else {}
    if row is None or not texts:
        raise unknown_audit_id(audit_id)
    record = decode_record(texts[row.sequence], row.time, Rules().decision(connection, texts[row.sequence]))
    if record.is_damaged:
        raise HonamError("damaged_record", damage_notes([audit_id])[0])
    return row.sequence, record
