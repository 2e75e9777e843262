"""Reads what is stored as the items that are sealed.

Columns are read as they are stored, with no conversion that could hide a change or fail on one.
"""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, Text, cast, func, select, type_coerce

from honam.proof.entries import Item
from honam.records.ids import ModelId
from honam.storage.audit_compression import stored_dictionary
from honam.storage.sql_schema import JsonText, UtcDateTime, audit_outcomes, audit_records, events, is_wanted, versions

READ_BYTES = 2**24
# Named, so that a column which a later release adds does not change what was sealed.
DECISION = "audit_id", "time", "name", "version", "caller_digest", "score", "score_offset", "prediction", "json_bytes"
OUTCOME = "decision", "revision", "value", "time", "matched_by", "outcome", "actor"
EVENT = "id", "time", "action", "actor", "reason", "name", "version", "alias", "previous_version", "details"
VERSION = "name", "version", "parent", "origin", "derivation", "created_at", "actor", "reason", "sha256"

# Python's own, whose spelling of a number will not change.
_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=repr).encode


def decisions(connection: Connection, first: int, last: int) -> Iterator[Item]:
    """Those with these sequence numbers and all between, in order. A few megabytes are read at a time."""
    columns = audit_records.c
    is_between = columns.sequence.between(first, last)
    size = func.sum(func.coalesce(func.length(columns.compressed), func.length(columns.record)))
    if first < last and (connection.scalar(select(size).where(is_between)) or 0) > READ_BYTES:
        middle = (first + last) // 2
        yield from decisions(connection, first, middle)
        yield from decisions(connection, middle + 1, last)
        return
    is_sqlite = connection.dialect.name == "sqlite"
    plain = cast(columns.record, LargeBinary) if is_sqlite else func.convert_to(columns.record, "UTF8")
    packed = cast(columns.compressed, LargeBinary)
    query = select(*_as_stored(connection, columns[DECISION]), columns.sequence, plain, packed)
    with connection.execute(query.where(is_between).order_by(columns.sequence)) as result:
        rows = result.cursor.fetchall()  # the driver's own tuples, which are far quicker
    dictionaries = {
        version: sha256(stored_dictionary(connection, ModelId(*version)) or b"").hexdigest()
        for version in set(map(itemgetter(2, 3), rows))
    }
    for audit_id, time, name, number, caller, score, offset, prediction, size, sequence, record, compressed in rows:
        # The record is sealed as it is stored, since unpacking it would be a quarter of the work.
        packing = "plain" if compressed is None else f"zstd {dictionaries[name, number]} {len(compressed)}"
        line = (
            f"{packing} {audit_id!a} {time!a} {name!a} {number!a} {caller!a} {score!a} {offset!a} {prediction!a} "
            f"{size!a}\n"
        )
        yield Item("decision", sequence, f"{audit_id} {time}", line.encode() + record + (compressed or b""))


def outcomes(connection: Connection, sequences: Sequence[int]) -> dict[tuple[int, int], Item]:
    """Every outcome of these decisions, by its decision and revision."""
    fields = _as_stored(connection, [*audit_records.c["audit_id", "time"], *audit_outcomes.c[OUTCOME]])
    query = select(*fields).join_from(audit_outcomes, audit_records)
    query = query.where(is_wanted(connection, audit_outcomes.c.decision))
    return {
        (own[0], own[1]): Item("outcome", own[0], f"{audit_id}/{own[1]} {time}", f"{_json(own)}\n".encode())
        for audit_id, time, *own in connection.execute(query, {"wanted": list(sequences)}).all()
    }


def history(connection: Connection, condition: ColumnElement[bool]) -> list[Item]:
    """The events that meet the condition, in order."""
    query = select(*_as_stored(connection, events.c[EVENT])).where(condition).order_by(events.c.id)
    items = []
    for row in connection.execute(query):
        fields = dict(zip(EVENT, row, strict=True))
        if fields["action"] == "pruned":  # its count rises while the prune runs
            fields["details"] = _without_count(fields["details"])
        version = f"{fields['name']}@{fields['version']}" if fields["version"] else fields["name"]
        label = " ".join(str(word) for word in (fields["action"], fields["time"], version, fields["alias"]) if word)
        items.append(Item("event", fields["id"], label, f"{_json(fields)}\n".encode()))
    return items


def _without_count(details: str) -> str:
    try:
        stored = json.loads(details)
        return _json({"before": stored["before"]} | ({"by": stored["by"]} if "by" in stored else {}))
    except (ValueError, KeyError, TypeError):
        return details


def version(connection: Connection, model_id: str, event: int) -> Item | None:
    """Its file, details and held-out rows are there by their hashes, so that it can be shown without them."""
    name, _, number = model_id.partition("@")
    hashed = "model_file", "details", "holdout"
    query = select(*_as_stored(connection, versions.c[(*VERSION, *hashed)]))
    row = connection.execute(query.where(versions.c.name == name, cast(versions.c.version, Text) == number)).first()
    if row is None:
        return None
    fields = dict(zip((*VERSION, *hashed), row, strict=True))
    for field in hashed:
        if (value := fields[field]) is not None:
            fields[field] = sha256(value if isinstance(value, bytes) else str(value).encode()).hexdigest()
    return Item("version", event, f"{model_id} {fields['sha256']}", f"{_json(fields)}\n".encode())


def _as_stored(connection: Connection, columns: Any) -> list[ColumnElement[Any]]:
    """JSON stays text, and a time is the same ISO 8601 text in either database."""

    def stored(column: ColumnElement[Any]) -> ColumnElement[Any]:
        if not isinstance(column.type, UtcDateTime):
            return type_coerce(column, Text) if isinstance(column.type, JsonText) else column
        if connection.dialect.name == "sqlite":
            text = func.replace(type_coerce(column, Text), "T", "?")  # which would sort as another time
            return func.replace(text, " ", "T", type_=Text) + "Z"
        return func.to_char(func.timezone("UTC", column), 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')

    return list(map(stored, columns))


def select_creation_events() -> Any:
    """A query for the `id` of the event that made each version, and that version's `name` and `version`."""
    is_own = (events.c.name == versions.c.name) & (events.c.version == versions.c.version)
    return select(*events.c["id", "name", "version"]).join(versions, is_own & (events.c.action == versions.c.origin))
