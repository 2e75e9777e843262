"""Reads the audit records that a search found, a few megabytes at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, select

from honam.batches import batches
from honam.errors import NotFoundError
from honam.records.entries import AuditRecord
from honam.records.ids import ModelId
from honam.records.pages import MAX_PAGE
from honam.storage.audit_compression import decompress, stored_dictionary
from honam.storage.audit_search import RecordKey, select_keys
from honam.storage.database import Database
from honam.storage.sql_schema import audit_records, is_one_of

READ_BYTES = 2**21


class _Inputs(msgspec.Struct):
    """A record's other fields are skipped without being built."""

    inputs: dict[str, Any]


def stored_json(connection: Connection, sequences: list[int]) -> dict[int, bytes]:
    """The JSON of the records with these sequence numbers, however each is stored."""
    columns = audit_records.c
    query = select(columns.sequence, columns.name, columns.version, columns.record, columns.compressed)
    texts = {}
    compressed: dict[ModelId, dict[int, bytes]] = defaultdict(dict)
    for row in connection.execute(query.where(is_one_of(connection, columns.sequence, sequences))).all():
        if row.compressed is None:
            texts[row.sequence] = row.record.encode()
        else:
            compressed[ModelId(row.name, row.version)][row.sequence] = row.compressed
    for version, records in compressed.items():
        dictionary = stored_dictionary(connection, version) or b""
        texts.update(zip(records, decompress(records.values(), dictionary), strict=True))
    return texts


def decode_inputs(text: bytes) -> dict[str, Any]:
    return msgspec.json.decode(text, type=_Inputs).inputs


def decode_record(text: bytes, time: datetime) -> AuditRecord:
    """The JSON is encoded before the commit that sets a record's time, so the time is that of its column."""
    return replace(msgspec.json.decode(text, type=AuditRecord), time=time)


def read_records(database: Database, keys: Iterable[RecordKey]) -> Iterator[AuditRecord]:
    for batch in _read_batches(database, keys):
        for text, time in batch:
            yield decode_record(text, time)


def read_inputs(database: Database, keys: Iterable[RecordKey]) -> Iterator[dict[str, Any]]:
    for batch in _read_batches(database, keys):
        for text, _ in batch:
            yield decode_inputs(text)


def read_json(database: Database, sequences: list[int]) -> Iterator[dict[int, bytes]]:
    """The JSON of the records with these sequence numbers, in batches. One that was pruned is left out."""
    for first in range(0, len(sequences), MAX_PAGE):
        with database.transaction() as connection:
            query = select_keys(connection).where(
                is_one_of(connection, audit_records.c.sequence, sequences[first : first + MAX_PAGE])
            )
            keys = sorted(map(RecordKey._make, connection.execute(query).all()))
        for batch in batches(keys, lambda key: key.size, max_items=MAX_PAGE, max_bytes=READ_BYTES):
            with database.transaction() as connection:
                texts = stored_json(connection, [key.sequence for key in batch])
            if texts:
                yield texts


@dataclass(frozen=True)
class StoredPage:
    """A page whose records have yet to be read. It can hold hundreds of megabytes, so a server sends it in parts."""

    database: Database
    keys: list[RecordKey]
    other_fields: dict[str, Any]

    def read(self, page_type: Any) -> Any:
        return page_type(items=list(read_records(self.database, self.keys)), **self.other_fields)

    def json_parts(self) -> Iterator[bytes]:
        """The records' nested values are copied as text."""
        yield b'{"items":['
        separator = b""
        for batch in _read_batches(self.database, self.keys):
            if batch:
                yield separator + b",".join(_record_json(text, time) for text, time in batch)
                separator = b","
        yield b"]," + msgspec.json.encode(self.other_fields).removeprefix(b"{")


def _record_json(text: bytes, time: datetime) -> bytes:
    return msgspec.json.encode(msgspec.json.decode(text, type=dict[str, msgspec.Raw]) | {"time": time})


def _read_batches(database: Database, keys: Iterable[RecordKey]) -> Iterator[list[tuple[bytes, datetime]]]:
    """Each record's JSON and time, in the order of the keys. One that was pruned meanwhile is left out."""
    for batch in batches(keys, lambda key: key.size, max_items=MAX_PAGE, max_bytes=READ_BYTES):
        with database.transaction() as connection:
            texts = stored_json(connection, [key.sequence for key in batch])
        yield [(texts[key.sequence], key.time) for key in batch if key.sequence in texts]


def read_record(connection: Connection, audit_id: str) -> tuple[int, AuditRecord]:
    """One record, with its sequence number."""
    row = connection.execute(select(*audit_records.c["sequence", "time"]).filter_by(audit_id=audit_id)).first()
    texts = stored_json(connection, [row.sequence]) if row else {}
    if row is None or not texts:
        raise NotFoundError("unknown_audit_id", f"There is no audit record {audit_id!r}.")
    return row.sequence, decode_record(texts[row.sequence], row.time)
