"""The audit log: one record for each decision."""

import os
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby
from operator import itemgetter
from os import PathLike
from typing import Any, TypedDict, Unpack

import msgspec
from sqlalchemy import select

from honam.errors import InputError, NotFoundError, quoted
from honam.io.audit_export import write_new_records, write_records
from honam.records.entries import AuditDetail, AuditFeed, AuditFilter, AuditRecord, Page
from honam.records.ids import ModelId
from honam.records.lineage import was_promoted
from honam.records.stored_types import SchemaDict
from honam.schema.values import normalise_text
from honam.storage import versions
from honam.storage.audit_compression import compress, dictionary_for_writing
from honam.storage.audit_feed import feed_keys
from honam.storage.audit_pruning import count_before, prune_before
from honam.storage.audit_reading import decode_record, read_inputs, read_records, stored_json
from honam.storage.audit_search import AUDIT_ID, caller_digest, every_key, search_keys
from honam.storage.commit_order import insert_records
from honam.storage.database import Database
from honam.storage.history import actor_or_default, checked_optional_reason, version_history
from honam.storage.outcomes import outcomes_of
from honam.storage.pages import DEFAULT_PAGE
from honam.storage.sql_schema import audit_records


class PreparedRecord(TypedDict):
    """A record as JSON, with the columns that it is searched by and that reports read."""

    audit_id: str
    time: datetime
    name: str
    version: int | str
    caller_digest: str | None
    score: float
    score_offset: float | None
    prediction: str
    record: bytes


def new_audit_id() -> str:
    """Milliseconds and then 80 random bits: ids that rise keep the index compact, and none can be guessed."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


def prepare(record: AuditRecord, version: ModelId) -> PreparedRecord:
    """What the caller sent is only in the JSON, which is stored as bytes, so no database can refuse it."""
    return {
        "audit_id": record.audit_id,
        "time": record.time,
        "name": version.name,
        "version": version.selector,
        "caller_digest": None if record.id is None else caller_digest(record.id),
        "score": record.result["score"],
        "score_offset": record.result.get("offset"),
        "prediction": msgspec.json.encode(record.result["prediction"]).decode(),
        "record": msgspec.json.encode(record),
    }


def _named_inputs(inputs: dict[str, Any], schema: SchemaDict) -> dict[str, Any]:
    names = [feature["name"] for feature in schema["features"]] + (
        [schema["offset"]["name"]] if schema["offset"] else []
    )
    spellings = {normalise_text(name): name for name in names}
    return {key if key in names else spellings.get(normalise_text(key), key): cell for key, cell in inputs.items()}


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
        self._dictionaries: dict[ModelId, bytes] = {}

    def append(self, records: Sequence[PreparedRecord], *, set_time: bool = False) -> None:
        """Commit records, all or none.

        Args:
            records: Rows from `prepare`.
            set_time: Give them the time of this commit, so that none lands in a window that has been read already.

        Raises:
            UnavailableError: The database cannot be reached.
        """
        rows = self._compressed(records)
        with self._database.transaction() as connection:
            insert_records(connection, rows, set_time=set_time)

    def _compressed(self, records: Sequence[PreparedRecord]) -> list[dict[str, Any]]:
        """Rows for the table. This is done on the writer's thread, and Zstandard releases the GIL."""
        rows: list[dict[str, Any]] = [{**record} for record in records]
        for (name, number), run in groupby(rows, itemgetter("name", "version")):
            same_version = list(run)
            texts = [row.pop("record") for row in same_version]
            frames = compress(texts, self._dictionary(ModelId(name, number)))
            for row, text, frame in zip(same_version, texts, frames, strict=True):
                row["json_bytes"], row["compressed"] = len(text), frame
        return rows

    def _dictionary(self, version: ModelId) -> bytes:
        if version not in self._dictionaries:
            self._dictionaries[version] = dictionary_for_writing(self._database, version)
        return self._dictionaries[version]

    def get(self, audit_id: str) -> AuditDetail:
        """Look up one recorded decision.

        Args:
            audit_id: The `audit_id` of a recorded result.

        Returns:
            The record, with its outcomes and the history of who had trained and promoted its version by then.

        Raises:
            NotFoundError: There is no such record.
        """
        with self._database.transaction() as connection:
            row = None
            if AUDIT_ID.fullmatch(audit_id):
                query = select(audit_records.c.sequence, audit_records.c.time).filter_by(audit_id=audit_id)
                row = connection.execute(query).first()
            texts = stored_json(connection, [row.sequence]) if row else {}
            if row is None or not texts:
                raise NotFoundError("unknown_audit_id", f"There is no audit record {quoted(audit_id)}.")
            record = decode_record(texts[row.sequence], row.time)
            version = versions.describe(connection, ModelId.parse(record.model))
            history = version_history(connection, version, until=record.time)
            outcomes = outcomes_of(connection, row.sequence)
        return AuditDetail(
            **vars(record),
            history=history,
            was_promoted=was_promoted(version, history),
            outcomes=outcomes,
            target=version.target,
            named_inputs=_named_inputs(record.inputs, version.schema),
        )

    def search(
        self,
        *,
        limit: int = DEFAULT_PAGE,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> Page[AuditRecord]:
        """Search the recorded decisions, newest first.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.
            max_bytes: End the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            One page of records.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit or the cursor is not valid.
        """
        page = search_keys(self._database, filters, limit=limit, cursor=cursor, max_bytes=max_bytes)
        return Page(list(read_records(self._database, page.items)), page.next)

    def feed(
        self,
        *,
        limit: int = DEFAULT_PAGE,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> AuditFeed:
        """Read the decisions that were committed after a cursor, oldest first. None is missed, and none comes twice.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `cursor` of the page before, however old, or None for the start of the log.
            max_bytes: End the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, or a name for all its versions)
                and `since`.

        Returns:
            One page of records, which may be empty, and the cursor to go on from.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit is not valid, `until` or an alias is given, or the cursor is from another registry or
                other filters.
        """
        page = feed_keys(self._database, filters, limit=limit, cursor=cursor, max_bytes=max_bytes)
        return AuditFeed(list(read_records(self._database, page.keys)), page.cursor, page.more)

    def records(self, **filters: Unpack[AuditFilter]) -> Iterator[AuditRecord]:
        """Iterate over every matching record, newest first.

        Args:
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            An iterator that holds a few megabytes at a time, and no transaction in between.

        Raises:
            NotFoundError: The `model` filter names no version.
        """
        return read_records(self._database, every_key(self._database, filters))

    def inputs(self, **filters: Unpack[AuditFilter]) -> Iterator[dict[str, Any]]:
        """Iterate over only the `inputs` of every matching record, newest first. This is faster than `records`.

        Args:
            **filters: As for `records`.

        Returns:
            An iterator that holds a few megabytes at a time, and no transaction in between.

        Raises:
            NotFoundError: The `model` filter names no version.
        """
        return read_inputs(self._database, every_key(self._database, filters))

    def export(
        self,
        path: str | PathLike[str],
        *,
        cursor_file: str | PathLike[str] | None = None,
        **filters: Unpack[AuditFilter],
    ) -> int:
        """Write the matching audit records to a file, newest first. The file appears whole or not at all.

        Args:
            path: A `.jsonl`, `.csv`, `.csv.gz` or `.parquet` file. In a table, nested fields are JSON text.
            cursor_file: Write only what is new since the last export with this file, as `feed` gives it, and then keep
                the new cursor there. If there is no such file yet, start from the first record.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since` and `until` (not included). A time without a zone is in UTC.

        Returns:
            How many records were written.

        Raises:
            InputError: The file's suffix is none of those. With `cursor_file`: `path` exists, or `feed` refuses.
            NotFoundError: The `model` filter names no version.
            OSError: The file cannot be written.
        """
        if cursor_file is not None:
            return write_new_records(partial(self.feed, **filters), path, cursor_file)
        return write_records(self.records(**filters), path)

    def prune(
        self, older_than: timedelta, *, reason: str | None = None, actor: str | None = None, dry_run: bool = False
    ) -> int:
        """Delete records by age. The history keeps the count, which is right even if this is interrupted.

        A SQLite file keeps its size, and reuses the space. `Registry.vacuum` shrinks it.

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
        if dry_run:
            return count_before(self._database, before)
        return prune_before(
            self._database, before, actor=actor_or_default(actor), reason=checked_optional_reason(reason)
        )
