"""An audit record's JSON, as it is stored and sealed."""

from collections import defaultdict

import msgspec
from sqlalchemy import Connection, LargeBinary, cast, select

from honam.records.entries import AuditRecord
from honam.records.ids import ModelId
from honam.storage.audit_compression import decompress, stored_dictionary
from honam.storage.sql_schema import audit_records, is_wanted


class Damaged(bytes):
    """The JSON of what stands in for a record that cannot be read."""


def stored_json(connection: Connection, sequences: list[int]) -> dict[int, bytes]:
    """The JSON of the records with these sequence numbers, however each is stored."""
    columns = audit_records.c
    # As bytes, since the driver would fail the whole query on damaged UTF-8.
    plain = cast(columns.record, LargeBinary).label("record") if connection.dialect.name == "sqlite" else columns.record
    query = select(columns.sequence, columns.name, columns.version, plain, columns.compressed)
    texts: dict[int, bytes | None] = {}
    compressed: dict[tuple[str, int], dict[int, bytes]] = defaultdict(dict)
    with connection.execute(query.where(is_wanted(connection, columns.sequence)), {"wanted": sequences}) as result:
        rows = result.cursor.fetchall()  # the driver's own tuples, which are far quicker
    for sequence, name, number, text, frame in rows:
        if frame is None:
            texts[sequence] = _if_whole(text.encode() if isinstance(text, str) else text)
        else:
            compressed[name, number][sequence] = frame
    for version, records in compressed.items():
        dictionary = stored_dictionary(connection, ModelId(*version)) or b""
        texts.update(zip(records, decompress(records.values(), dictionary), strict=True))
    return {sequence: text or _stand_in(connection, sequence) for sequence, text in sorted(texts.items())}


def _if_whole(text: bytes) -> bytes | None:
    """A record that is not compressed has no checksum, so only its form can be checked."""
    try:
        msgspec.json.decode(text, type=AuditRecord)
    except (msgspec.DecodeError, UnicodeError):
        return None
    return msgspec.json.format(text, indent=-1)  # parts are copied into JSON Lines, so none may hold a line break


def _stand_in(connection: Connection, sequence: int) -> Damaged:
    query = select(*audit_records.c["audit_id", "time", "name", "version"]).filter_by(sequence=sequence)
    row = connection.execute(query).one()
    return Damaged(msgspec.json.encode(AuditRecord.damaged(row.audit_id, row.time, f"{row.name}@{row.version}")))
