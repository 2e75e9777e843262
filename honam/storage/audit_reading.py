"""Reads the audit records that a search found, a few megabytes at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, LargeBinary, cast, select

from honam.batches import batches
from honam.errors import HonamError
from honam.records.entries import AuditRecord, damage_notes
from honam.records.ids import ModelId, unknown_audit_id
from honam.records.pages import MAX_PAGE
from honam.schema.row_reader import cut_to_limit
from honam.storage.audit_compression import decompress, stored_dictionary
from honam.storage.audit_search import RecordKey, select_keys
from honam.storage.database import Database
from honam.storage.sql_schema import audit_records, is_wanted

READ_BYTES = 2**21


class _Inputs(msgspec.Struct):
    """A record's other fields are skipped without being built."""

    inputs: dict[str, Any]


class _Damaged(bytes):
    """The JSON of what stands in for a record that cannot be read."""


def stored_json(connection: Connection, sequences: list[int]) -> dict[int, bytes]:
    """The JSON of the records with these sequence numbers, however each is stored."""
    columns = audit_records.c
    # As bytes, since the driver would fail the whole query on damaged UTF-8.
    plain = cast(columns.record, LargeBinary).label("record") if connection.dialect.name == "sqlite" else columns.record
    query = select(columns.sequence, columns.name, columns.version, plain, columns.compressed)
    texts: dict[int, bytes | None] = {}
    compressed: dict[ModelId, dict[int, bytes]] = defaultdict(dict)
    for row in connection.execute(query.where(is_wanted(connection, columns.sequence)), {"wanted": sequences}).all():
        if row.compressed is None:
            texts[row.sequence] = _if_whole(row.record.encode() if isinstance(row.record, str) else row.record)
        else:
            compressed[ModelId(row.name, row.version)][row.sequence] = row.compressed
    for version, records in compressed.items():
        dictionary = stored_dictionary(connection, version) or b""
        texts.update(zip(records, decompress(records.values(), dictionary), strict=True))
    return {sequence: text or _stand_in(connection, sequence) for sequence, text in sorted(texts.items())}


def _if_whole(text: bytes) -> bytes | None:
    """A record that is not compressed has no checksum, so only its form can be checked."""
    try:
        msgspec.json.decode(text, type=AuditRecord)
    except (msgspec.DecodeError, UnicodeError):
        return None
    return text


def _stand_in(connection: Connection, sequence: int) -> _Damaged:
    query = select(*audit_records.c["audit_id", "time", "name", "version"]).filter_by(sequence=sequence)
    row = connection.execute(query).one()
    return _Damaged(msgspec.json.encode(AuditRecord.damaged(row.audit_id, row.time, f"{row.name}@{row.version}")))


def _without_damaged(texts: dict[int, bytes], damaged: set[str]) -> dict[int, bytes]:
    damaged.update(msgspec.json.decode(text)["audit_id"] for text in texts.values() if isinstance(text, _Damaged))
    return {sequence: text for sequence, text in texts.items() if not isinstance(text, _Damaged)}


def decode_inputs(text: bytes) -> dict[str, Any]:
    return cut_to_limit(msgspec.json.decode(text, type=_Inputs).inputs)


def decode_record(text: bytes, time: datetime) -> AuditRecord:
    """The JSON is encoded before the commit that sets a record's time, so the time is that of its column."""
    return replace(msgspec.json.decode(text, type=AuditRecord), time=time)


def read_records(database: Database, keys: Iterable[RecordKey]) -> Iterator[AuditRecord]:
    for batch in _read_batches(database, keys):
        for text, time in batch:
            yield decode_record(text, time)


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
        raise unknown_audit_id(audit_id)
    record = decode_record(texts[row.sequence], row.time)
    if record.is_damaged:
        raise HonamError("damaged_record", damage_notes([audit_id])[0])
    return row.sequence, record
