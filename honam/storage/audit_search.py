"""Finds audit records without reading them. One can be a thousand times the size of another, so keys come first."""

import hashlib
import math
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Annotated, Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, LargeBinary, cast, func, literal, select, tuple_

from honam.batches import batches
from honam.records.decisions import Decision
from honam.records.entries import AuditFilter
from honam.records.ids import ModelId
from honam.records.pages import MAX_PAGE, Page, every_item
from honam.scoring.results import RowId
from honam.storage import versions
from honam.storage.audit_decisions import Rules, may_have
from honam.storage.audit_json import Damaged, stored_json
from honam.storage.commit_order import close_window
from honam.storage.database import Database
from honam.storage.pages import decode_cursor, encode_cursor
from honam.storage.sql_schema import UtcDateTime, audit_records, in_utc

SequenceNumber = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
CHECK_RECORDS, CHECK_BYTES = 200, 2**21  # how many are read at a time, to check their decisions
FETCH_KEYS = 50


class Selection(AuditFilter, total=False):
    """With `names`, only the records of those models."""

    names: list[str] | None


class RecordKey(NamedTuple):
    """Where a record is in the log, and how many bytes of JSON it holds."""

    time: datetime
    sequence: int
    size: int


def caller_digest(caller_id: RowId) -> str:
    return hashlib.sha256(str(caller_id).encode(errors="surrogatepass")).hexdigest()[:32]


def search_keys(
    database: Database, filters: Selection, *, limit: int, cursor: str | None = None, max_bytes: int | None = None
) -> Page[RecordKey]:
    """One page, newest first. The first page of a search with `until` waits for the commits that belong in it."""
    columns = audit_records.c
    if (until := filters.get("until")) and not cursor:
        close_window(database, in_utc(until))
    with database.transaction() as connection:
        query = select_keys(connection).where(*conditions(connection, filters))
        if cursor:
            last_time, sequence = decode_cursor(cursor, tuple[datetime, SequenceNumber])
            last = tuple_(literal(in_utc(last_time), UtcDateTime), literal(sequence, columns.sequence.type))
            query = query.where(tuple_(columns.time, columns.sequence) < last)
        query = query.order_by(columns.time.desc(), columns.sequence.desc())
        keys, more = fetch_keys(connection, query, filters.get("decision"), limit=limit, max_bytes=max_bytes)
    return Page(keys, encode_cursor((keys[-1].time, keys[-1].sequence)) if more else None)


def every_key(database: Database, filters: Selection) -> Iterator[RecordKey]:
    """Every match, newest first, with no transaction open between pages."""
    model = filters.get("model")
    if model and "@" in model:
        with database.transaction() as connection:  # once, in case the alias moves meanwhile
            filters = {**filters, "model": str(versions.resolve(connection, ModelId.parse(model)))}
    return every_item(search_keys, database, filters, limit=MAX_PAGE)


def select_keys(connection: Connection) -> Any:
    """A query for the fields of `RecordKey`."""
    columns = audit_records.c
    if connection.dialect.name == "sqlite":
        uncompressed_bytes = func.length(cast(columns.record, LargeBinary))
    else:
        uncompressed_bytes = func.octet_length(columns.record)
    return select(columns.time, columns.sequence, func.coalesce(columns.json_bytes, uncompressed_bytes))


def fetch_keys(
    connection: Connection, query: Any, decision: Decision | None, *, limit: int, max_bytes: int | None
) -> tuple[list[RecordKey], bool]:
    """The first page of an ordered query from `select_keys`, and whether more follow."""
    # A few at a time, since SQLite reads a record to measure it. With a decision, any number may be passed over.
    query = query.execution_options(yield_per=CHECK_RECORDS) if decision else query.limit(limit + 1)
    with connection.execute(query) as rows:
        keys: Iterator[RecordKey] = map(RecordKey._make, chain.from_iterable(rows.partitions(FETCH_KEYS)))
        if decision:
            keys = _with_decision(connection, keys, decision)
        page = next(batches(keys, lambda key: key.size, max_items=limit, max_bytes=max_bytes or math.inf), [])
        return page, next(keys, None) is not None


def _with_decision(connection: Connection, keys: Iterator[RecordKey], decision: Decision) -> Iterator[RecordKey]:
    """A damaged record stays, since it may be one of those that are wanted."""
    rules = Rules()
    for batch in batches(keys, lambda key: key.size, max_items=CHECK_RECORDS, max_bytes=CHECK_BYTES):
        texts = stored_json(connection, [key.sequence for key in batch])
        for key in batch:
            text = texts.get(key.sequence)
            if text and (isinstance(text, Damaged) or rules.decision(connection, text) == decision):
                yield key


def conditions(connection: Connection, filters: Selection) -> Iterator[ColumnElement[bool]]:
    """For a `decision` they only narrow the search, which `fetch_keys` completes."""
    columns = audit_records.c
    if (caller_id := filters.get("id")) is not None:
        yield columns.caller_digest == caller_digest(caller_id)
    if (model := filters.get("model")) is not None:
        version = versions.resolve(connection, ModelId.parse(model))
        yield columns.name == version.name
        if "@" in model:
            yield columns.version == version.selector
    if (names := filters.get("names")) is not None:
        yield columns.name.in_(names)
    if since := filters.get("since"):
        yield columns.time >= in_utc(since)
    if until := filters.get("until"):
        yield columns.time < in_utc(until)
    if decision := filters.get("decision"):
        yield may_have(connection, decision, [ModelId.parse(model).name] if model else names)
