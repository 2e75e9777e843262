"""Deletes audit records by age, and keeps count of them in the history."""

from datetime import datetime

from sqlalchemy import Connection, delete, func, select, update

from honam.batches import batches
from honam.storage.audit_search import RecordKey, select_keys
from honam.storage.database import Database
from honam.storage.history import record_event
from honam.storage.sql_schema import audit_records, events, in_utc

# The most that one transaction deletes, so that decisions never wait long for the lock.
MAX_RECORDS, MAX_BYTES = 10_000, 2**25


def count_before(database: Database, before: datetime) -> int:
    with database.transaction() as connection:
        return int(connection.scalars(select(func.count()).where(audit_records.c.time < before)).one())


def prune_before(database: Database, before: datetime, *, actor: str, reason: str | None) -> int:
    """Each transaction updates the event's count, which is therefore right even if this is interrupted."""
    with database.transaction() as connection:
        event = record_event(connection, "pruned", actor=actor, reason=reason, details={"before": before, "records": 0})
    total = 0
    while keys := _keys_before(database, before):
        for batch in batches(keys, lambda key: key.size, max_items=MAX_RECORDS, max_bytes=MAX_BYTES):
            with database.transaction() as connection:
                in_batch = audit_records.c.sequence.in_([key.sequence for key in batch])
                total += connection.execute(delete(audit_records).where(in_batch)).rowcount
                details = {"before": before, "records": total}
                connection.execute(update(events).filter_by(id=event).values(details=details))
    return total


def was_pruned(connection: Connection, time: datetime) -> bool:
    """Whether any prune has reached a record of this time."""
    prunes = connection.scalars(select(events.c.details).filter_by(action="pruned").where(events.c.time >= time)).all()
    return any(time < in_utc(details["before"]) for details in prunes)


def _keys_before(database: Database, before: datetime) -> list[RecordKey]:
    with database.transaction() as connection:
        query = select_keys(connection).where(audit_records.c.time < before).limit(MAX_RECORDS)
        return [RecordKey._make(row) for row in connection.execute(query)]
