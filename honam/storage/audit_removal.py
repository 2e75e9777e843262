"""Deletes audit records, by age or for one person. Each deletion has an event, which is what lets the log verify."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from honam.batches import batches
from honam.records.actors import Actor
from honam.records.ids import AUDIT_ID
from honam.records.stored_types import EventDetails
from honam.storage.audit_search import RecordKey, select_keys
from honam.storage.database import Database
from honam.storage.history import record_event
from honam.storage.idempotency import blank_answers
from honam.storage.sql_schema import audit_outcomes, audit_records, events, in_utc, is_wanted, log_entries

# The most that one transaction of a prune deletes, so that decisions never wait long for the lock.
MAX_RECORDS, MAX_BYTES = 10_000, 2**25


def count_before(database: Database, before: datetime) -> int:
    with database.transaction() as connection:
        return int(connection.scalars(select(func.count()).where(audit_records.c.time < before)).one())


def announce_prune(database: Database, before: datetime, *, actor: Actor, reason: str | None) -> int:
    """Returns its event's id."""
    with database.change(announce=False) as connection:
        return record_event(connection, "pruned", actor=actor, reason=reason, details={"before": before, "records": 0})


def prune_before(database: Database, before: datetime, event: int) -> int:
    """Each transaction updates the event's count, which is therefore right even if this is interrupted."""
    total = 0
    while keys := _keys_before(database, before):
        for batch in batches(keys, lambda key: key.size, max_items=MAX_RECORDS, max_bytes=MAX_BYTES):
            with database.change(announce=False) as connection:
                total += _delete(connection, [key.sequence for key in batch])
                details = connection.scalars(select(events.c.details).filter_by(id=event)).one() | {"records": total}
                connection.execute(update(events).filter_by(id=event).values(details=details))
    return total


def sequences_by_name(connection: Connection, condition: ColumnElement[bool]) -> dict[str, list[int]]:
    """Of the records that meet a condition, by their model's name."""
    found: dict[str, list[int]] = {}
    for name, sequence in connection.execute(select(*audit_records.c["name", "sequence"]).where(condition)):
        found.setdefault(name, []).append(sequence)
    return found


def count_outcomes(connection: Connection, sequences: Sequence[int]) -> int:
    query = select(func.count()).where(is_wanted(connection, audit_outcomes.c.decision))
    return sum(connection.scalar(query, {"wanted": some}) or 0 for some in _in_batches(sequences))


def erase(connection: Connection, sequences: Sequence[int], *, actor: Actor, reason: str) -> None:
    """The transaction must be a `Database.change`. The event has no model's name, so only auditors see it."""
    details: EventDetails = {"records": len(sequences), "sequences": sorted(sequences)}
    record_event(connection, "erased", actor=actor, reason=reason, details=details)
    for some in _in_batches(sequences):
        audit_ids = connection.scalars(select(audit_records.c.audit_id).where(audit_records.c.sequence.in_(some))).all()
        blank_answers(connection, filter(AUDIT_ID.fullmatch, audit_ids))
        _delete(connection, some)


def was_removed(connection: Connection, sequence: int, time: datetime) -> bool:
    """Whether a prune has reached a record of this time, or an erasure took the one with this number."""
    query = select(events.c.details).where(events.c.action.in_(["pruned", "erased"]), events.c.time >= time)
    return any(
        time < in_utc(details["before"]) if "before" in details else sequence in details["sequences"]
        for details in connection.scalars(query).all()
    )


def _delete(connection: Connection, sequences: list[int]) -> int:
    """The records with their outcomes, and the salts of both. Returns how many records."""
    is_theirs = log_entries.c.kind.in_(["decision", "outcome"]) & log_entries.c.subject.in_(sequences)
    connection.execute(update(log_entries).where(is_theirs).values(salt=None))
    return connection.execute(delete(audit_records).where(audit_records.c.sequence.in_(sequences))).rowcount


def _in_batches(sequences: Sequence[int]) -> list[list[int]]:
    return [list(sequences[first : first + MAX_RECORDS]) for first in range(0, len(sequences), MAX_RECORDS)]


def _keys_before(database: Database, before: datetime) -> list[RecordKey]:
    with database.transaction() as connection:
        query = select_keys(connection).where(audit_records.c.time < before).limit(MAX_RECORDS)
        return [RecordKey._make(row) for row in connection.execute(query)]
