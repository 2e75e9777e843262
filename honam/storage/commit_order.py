"""Lets a reader know that no audit record can still appear before a given time or sequence number.

A writer takes its records' time and sequence numbers only while it holds the table's write lock, which it keeps until
it commits. So once the writers that hold the lock now have finished, any later record has a later time and a higher
number. Readers wait for that. Writers do no extra work, and on PostgreSQL they still commit side by side.
"""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select, text

from honam.errors import InputError, UnavailableError
from honam.storage.database import Database
from honam.storage.sql_schema import audit_records, database_clock, in_utc

MAX_CLOCK_SKEW_SECONDS = 2
MAX_WAIT_SECONDS = 30
POLL_SECONDS = 0.005

# The fields of a `PreparedRecord` that are inserted as they are, in the order of `SQLITE_INSERT`.
COLUMNS = (
    "audit_id", "name", "version", "caller_digest", "score", "score_offset", "prediction", "json_bytes", "compressed"
)  # fmt: skip
# One statement for any number of rows, since with no prepared statements each is planned anew. `%(name)b` is binary.
POSTGRESQL_INSERT = """
    INSERT INTO audit_records (
        time, record, audit_id, name, version, caller_digest, score, score_offset, prediction, json_bytes, compressed
    )
    SELECT coalesce(time, clock_timestamp()), '',
        audit_id, name, version, caller_digest, score, score_offset, prediction, json_bytes, compressed
    FROM unnest(
        %(time)s::timestamptz[], %(audit_id)b::text[], %(name)b::text[], %(version)b::integer[],
        %(caller_digest)s::text[], %(score)b::float8[], %(score_offset)s::float8[], %(prediction)b::text[],
        %(json_bytes)b::integer[], %(compressed)b::bytea[]
    ) AS new (time, audit_id, name, version, caller_digest, score, score_offset, prediction, json_bytes, compressed)
"""
# SQLite would reuse the numbers of the latest records once they are deleted, so the clock and the log set a floor.
SQLITE_INSERT = """
    INSERT INTO audit_records (
        sequence, record, time, audit_id, name, version, caller_digest, score, score_offset, prediction, json_bytes,
        compressed
    )
    SELECT column1 + max(
            (SELECT coalesce(max(sequence), 0) + 1 FROM audit_records),
            (SELECT coalesce(max(subject), 0) + 1 FROM log_entries WHERE kind = 'decision'),
            ?
        ), '', column2, column3, column4, column5, column6, column7, column8, column9, column10, column11
    FROM (VALUES {rows})
"""
SQLITE_COLUMNS = attrgetter(*COLUMNS)
# Each statement gives up the GIL and must win it back, so rows share one, up to old SQLite's limit of 999 parameters.
SQLITE_ROWS = 99

POSTGRESQL_WRITERS = text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND relation = 'audit_records'::regclass AND mode = 'RowExclusiveLock' AND granted
""")


class PreparedRecord(msgspec.Struct, gc=False):
    """A record as JSON, with the columns that it is searched by and that reports read."""

    audit_id: str
    time: datetime
    name: str
    version: int | str
    caller_digest: str | None
    score: float
    score_offset: float | None
    prediction: str
    json_bytes: int
    json: bytes
    """Empty once it is `compressed`."""
    compressed: bytes = b""


def insert_records(connection: Connection, rows: Sequence[PreparedRecord], *, set_time: bool) -> None:
    """With `set_time`, the database's clock replaces each row's `time`."""
    if connection.dialect.name == "postgresql":
        arrays = {column: list(map(attrgetter(column), rows)) for column in COLUMNS}
        arrays["time"] = [None if set_time else in_utc(row.time) for row in rows]
        connection.exec_driver_sql(POSTGRESQL_INSERT, arrays)
        return
    begin_writing(connection)
    now = datetime.now(UTC)
    stored_now = sqlite_time(now)
    for first in range(0, len(rows), SQLITE_ROWS):
        some = rows[first : first + SQLITE_ROWS]
        parameters: list[Any] = [int(now.timestamp() * 1e6)]
        for row in some:
            parameters += stored_now if set_time else sqlite_time(row.time), *SQLITE_COLUMNS(row)
        connection.exec_driver_sql(_sqlite_insert(len(some)), tuple(parameters))


def begin_writing(connection: Connection) -> None:
    """Take SQLite's write lock, unless this transaction has it."""
    if not connection.connection.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE")


@cache
def _sqlite_insert(rows: int) -> str:
    return SQLITE_INSERT.format(rows=", ".join(f"({number}{', ?' * 10})" for number in range(rows)))


def sqlite_time(moment: datetime) -> str:
    """As SQLAlchemy stores a `UtcDateTime` there."""
    return in_utc(moment).replace(tzinfo=None).isoformat(" ", "microseconds")


def wait_for_writers(database: Database) -> None:
    """Return once every transaction that is writing records now has ended."""
    if database.is_sqlite:
        with database.transaction() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # there is one writer at a time
        return
    # Watching the locks, where taking one would make every decision queue behind a stalled writer.
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    writers = _postgresql_writers(database)
    while writers:
        if time.monotonic() > deadline:
            message = f"A transaction has been writing audit records for over {MAX_WAIT_SECONDS} seconds. Try again."
            raise UnavailableError("audit_unavailable", message)
        time.sleep(POLL_SECONDS)
        writers &= _postgresql_writers(database)


def last_settled(database: Database) -> tuple[int, datetime] | None:
    """The latest record's number and time, once no record with a lower number can still be committed."""
    columns = audit_records.c
    with database.transaction() as connection:
        if not database.is_sqlite and connection.scalar(select(func.pg_is_in_recovery())):
            message = "A standby cannot see which commits are under way. Read in commit order from the primary."
            raise InputError("invalid_database_url", message)
        query = select(columns.sequence, columns.time).order_by(columns.sequence.desc()).limit(1)
        latest = connection.execute(query).first()
    if not database.is_sqlite:  # SQLite's one writer at a time commits in order
        wait_for_writers(database)
    return (latest.sequence, latest.time) if latest else None


def close_window(database: Database, until: datetime) -> None:
    """Wait until every record before `until` is committed, unless that time is well in the future."""
    with database.transaction() as connection:
        now = connection.scalars(select(database_clock(connection))).one()
    seconds_left = (until - now).total_seconds()
    if seconds_left > MAX_CLOCK_SKEW_SECONDS:
        return
    time.sleep(max(seconds_left, 0))  # the caller's clock may be ahead of the database's
    wait_for_writers(database)


def _postgresql_writers(database: Database) -> set[str]:
    with database.transaction() as connection:
        return set(connection.scalars(POSTGRESQL_WRITERS))
