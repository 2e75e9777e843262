"""The audit log by sequence number, read only as far as no commit can still land behind the cursor."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, and_, false, func, select, true

from honam.errors import InputError
from honam.records.decisions import Decision
from honam.records.ids import ModelId
from honam.storage.audit_removal import was_removed
from honam.storage.audit_search import (
    RecordKey,
    Selection,
    SequenceNumber,
    caller_digest,
    conditions,
    fetch_keys,
    select_keys,
)
from honam.storage.commit_order import last_settled
from honam.storage.database import Database
from honam.storage.pages import decode_cursor, encode_cursor
from honam.storage.sql_schema import audit_records, in_utc


class Position(NamedTuple):
    """A record's place in the log. Its time tells it from the record with that number in another log."""

    sequence: SequenceNumber
    time: datetime | None


START = Position(0, None)


class FeedCursor(NamedTuple):
    caller_digest: str | None
    model: str | None
    last: Position
    end: Position | None
    """Where this run of pages stops, so that it ends however fast records arrive. None starts a new run."""
    decision: Decision | None = None

    def encoded(self) -> str:
        """With no `decision`, it is as an earlier release writes and reads it."""
        return encode_cursor(self if self.decision else self[:-1])


class FeedKeys(NamedTuple):
    """An `AuditFeed` whose records have yet to be read."""

    keys: list[RecordKey]
    cursor: str
    more: bool


def feed_keys(
    database: Database, filters: Selection, *, limit: int, cursor: str | None, max_bytes: int | None = None
) -> FeedKeys:
    """The next page of matches after a cursor, oldest first."""
    state = _resume(database, filters, cursor)
    end = state.end or Position(*last_settled(database) or START)
    sequence = audit_records.c.sequence
    with database.transaction() as connection:
        # The function hides the filters from the planner. Their indexes are by time, so each page would sort them all.
        matches = func.coalesce(and_(true(), *conditions(connection, filters)), false())
        query = select_keys(connection).where(sequence > state.last.sequence, sequence <= end.sequence, matches)
        keys, more = fetch_keys(connection, query.order_by(sequence), state.decision, limit=limit, max_bytes=max_bytes)
    if more:
        state = state._replace(last=Position(keys[-1].sequence, keys[-1].time), end=end)
    else:  # after a prune, the log may end before the cursor
        state = state._replace(last=max(state.last, end, key=lambda position: position.sequence), end=None)
    return FeedKeys(keys, state.encoded(), more)


def _resume(database: Database, filters: Selection, cursor: str | None) -> FeedCursor:
    """Refuse each use that would move the cursor past records which the caller wants and has not had."""
    caller_id, model = filters.get("id"), filters.get("model")
    if filters.get("until"):
        raise InputError("invalid_option", "A cursor in commit order goes to the end of the log, so it takes no until.")
    if model and "@" in model and isinstance(ModelId.parse(model).selector, str):
        raise InputError("invalid_option", f"{model} can move between two reads. Give a version, or the name alone.")
    first = FeedCursor(
        None if caller_id is None else caller_digest(caller_id), model, START, None, filters.get("decision")
    )
    if not cursor:
        return first
    state: FeedCursor = decode_cursor(cursor, FeedCursor)
    if (state.caller_digest, state.model, state.decision) != (first.caller_digest, first.model, first.decision):
        message = "The cursor was made with another id or model filter, or for another decision. Each needs its own."
        raise InputError("invalid_cursor", message)
    with database.transaction() as connection:
        if not _is_in_this_log(connection, state.last):
            message = (
                f"The cursor's last record, of {state.last.time}, is not in this log. The cursor is from another "
                "registry, or from before a restore. Start again without it."
            )
            raise InputError("invalid_cursor", message)
    return state


def _is_in_this_log(connection: Connection, position: Position) -> bool:
    if position.time is None:
        return position == START
    time = in_utc(position.time)
    stored: datetime | None = connection.scalar(select(audit_records.c.time).filter_by(sequence=position.sequence))
    return was_removed(connection, position.sequence, time) if stored is None else stored == time
