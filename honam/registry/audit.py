"""The audit log: one record for each decision."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from os import PathLike
from typing import Annotated, TypedDict, Unpack

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, insert, literal, select, tuple_, update

from honam.entries import AuditDetail, AuditFilter, AuditRecord, Page, every_item
from honam.errors import InputError, NotFoundError, quoted
from honam.ids import ModelId
from honam.io.audit_export import write_records
from honam.model.results import RowId
from honam.registry import versions
from honam.registry.database import Database
from honam.registry.history import actor_or_default, checked_optional_reason, events_until, record_event
from honam.registry.pages import DEFAULT_PAGE, MAX_PAGE, decode_cursor, fetch_page
from honam.registry.sql_schema import UtcDateTime, audit_records, events, in_utc

AUDIT_ID = re.compile(r"[0-9a-f]{32}")
PRUNED_AT_ONCE = 10_000  # so that decisions never wait long for the lock

AuditCursor = tuple[datetime, Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]]


class PreparedRecord(TypedDict):
    """A row of the `audit_records` table: the record as JSON, and the columns that it is searched by."""

    audit_id: str
    time: datetime
    name: str
    version: int | str
    caller_digest: str | None
    record: str


def new_audit_id() -> str:
    """Milliseconds and then 80 random bits: ids that rise keep the index compact, and none can be guessed."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


def prepare(record: AuditRecord, version: ModelId) -> PreparedRecord:
    """The table row for a record. What the caller sent is escaped JSON or a digest, so no database can refuse it."""
    return {
        "audit_id": record.audit_id,
        "time": record.time,
        "name": version.name,
        "version": version.selector,
        "caller_digest": None if record.id is None else _caller_digest(record.id),
        "record": msgspec.json.encode(record).decode(),
    }


def _caller_digest(caller_id: RowId) -> str:
    return hashlib.sha256(str(caller_id).encode(errors="surrogatepass")).hexdigest()[:32]


class AuditLog:
    """The decisions that servers have recorded. Get it from `Registry.audit`.

    A record is never changed, and only `prune` deletes one.

    Args:
        database: The registry's database.

    Examples:
        >>> from honam import Registry
        >>> with Registry("sqlite:///audit.db") as registry:
        ...     registry.audit.search(id="application-17").items
        ...     registry.audit.export("decisions.jsonl")
        []
        0
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, records: Sequence[PreparedRecord]) -> None:
        """Commit records, all or none.

        Args:
            records: Rows from `prepare`.

        Raises:
            UnavailableError: The database cannot be reached.
        """
        with self._database.transaction() as connection:
            connection.execute(insert(audit_records), records)

    def get(self, audit_id: str) -> AuditDetail:
        """Look up one recorded decision.

        Args:
            audit_id: The `audit_id` of a recorded result.

        Returns:
            The record, with the history of who had trained and promoted its version by then.

        Raises:
            NotFoundError: There is no such record.
        """
        with self._database.transaction() as connection:
            text = None
            if AUDIT_ID.fullmatch(audit_id):
                text = connection.scalar(select(audit_records.c.record).filter_by(audit_id=audit_id))
            if text is None:
                raise NotFoundError("unknown_audit_id", f"There is no audit record {quoted(audit_id)}.")
            record = _decode(text)
            version = versions.describe(connection, ModelId.parse(record.model))
            numbers = [int(ModelId.parse(model_id).selector) for model_id in (version.id, *version.lineage)]
            return AuditDetail(**vars(record), history=events_until(connection, version.name, numbers, record.time))

    def search(
        self, *, limit: int = DEFAULT_PAGE, cursor: str | None = None, **filters: Unpack[AuditFilter]
    ) -> Page[AuditRecord]:
        """Search the recorded decisions, newest first.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            One page of records.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit or the cursor is not valid.
        """
        columns = audit_records.c
        with self._database.transaction() as connection:
            query = select(columns.time, columns.sequence, columns.record).where(*_conditions(connection, filters))
            if cursor:
                last_time, sequence = decode_cursor(cursor, AuditCursor)
                last = tuple_(literal(in_utc(last_time), UtcDateTime), literal(sequence, columns.sequence.type))
                query = query.where(tuple_(columns.time, columns.sequence) < last)
            query = query.order_by(columns.time.desc(), columns.sequence.desc())
            return fetch_page(
                connection,
                query,
                limit=limit,
                sort_key=lambda row: (row.time, row.sequence),
                convert=lambda row: _decode(row.record),
            )

    def records(self, **filters: Unpack[AuditFilter]) -> Iterator[AuditRecord]:
        """Iterate over every matching record, newest first.

        Args:
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            An iterator that holds one page at a time, and no transaction in between.

        Raises:
            NotFoundError: The `model` filter names no version.
        """
        model = filters.get("model")
        if model and "@" in model:
            with self._database.transaction() as connection:  # once, in case the alias moves meanwhile
                filters["model"] = str(versions.resolve(connection, ModelId.parse(model)))
        return every_item(self.search, limit=MAX_PAGE, **filters)

    def export(self, path: str | PathLike[str], **filters: Unpack[AuditFilter]) -> int:
        """Write the matching audit records to a file, newest first. The file appears whole or not at all.

        Args:
            path: A `.jsonl`, `.csv`, `.csv.gz` or `.parquet` file. In a table, nested fields are JSON text.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            How many records were written.

        Raises:
            InputError: The file's suffix is none of those.
            NotFoundError: The `model` filter names no version.
            OSError: The file cannot be written.
        """
        return write_records(self.records(**filters), path)

    def prune(
        self, older_than: timedelta, *, reason: str | None = None, actor: str | None = None, dry_run: bool = False
    ) -> int:
        """Delete records by age. The history keeps the count, which is right even if this is interrupted.

        Args:
            older_than: The age past which a record is deleted.
            reason: Why, for the history.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            dry_run: Only count the records.

        Returns:
            How many records were deleted, or would be.

        Raises:
            InputError: The age is negative, or over 1,000 years.
        """
        if not timedelta(0) <= older_than <= timedelta(days=365_000):
            raise InputError("invalid_option", "The age must be from 0 to 1,000 years.")
        before = datetime.now(UTC) - older_than
        old = select(audit_records.c.sequence).where(audit_records.c.time < before)
        with self._database.transaction() as connection:
            if dry_run:
                return int(connection.scalars(select(func.count()).select_from(old.subquery())).one())
            event = record_event(
                connection,
                "pruned",
                actor=actor_or_default(actor),
                reason=checked_optional_reason(reason),
                details={"before": before, "records": 0},
            )
        total = 0
        while True:
            with self._database.transaction() as connection:
                batch = audit_records.c.sequence.in_(old.limit(PRUNED_AT_ONCE))
                deleted = connection.execute(delete(audit_records).where(batch)).rowcount
                total += deleted
                details = {"before": before, "records": total}
                connection.execute(update(events).filter_by(id=event).values(details=details))
            if not deleted:
                return total


def _decode(text: str) -> AuditRecord:
    return msgspec.json.decode(text, type=AuditRecord)


def _conditions(connection: Connection, filters: AuditFilter) -> Iterator[ColumnElement[bool]]:
    if unknown := filters.keys() - AuditFilter.__annotations__.keys():
        raise TypeError(f"Records are filtered by id, model, since and until, not by {sorted(unknown)}.")
    columns = audit_records.c
    if (caller_id := filters.get("id")) is not None:
        yield columns.caller_digest == _caller_digest(caller_id)
    if (model := filters.get("model")) is not None:
        version = versions.resolve(connection, ModelId.parse(model))
        yield columns.name == version.name
        if "@" in model:
            yield columns.version == version.selector
    if since := filters.get("since"):
        yield columns.time >= in_utc(since)
    if until := filters.get("until"):
        yield columns.time < in_utc(until)
