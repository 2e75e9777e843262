"""Finds audit records without reading them. One can be a thousand times the size of another, so keys come first."""

import hashlib
import math
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, LargeBinary, cast, func, literal, select, tuple_

from honam.batches import batches
from honam.records.entries import AuditFilter
from honam.records.ids import ModelId
from honam.records.pages import MAX_PAGE, Page, every_item
from honam.scoring.results import RowId
from honam.storage import versions
from honam.storage.commit_order import close_window
from honam.storage.database import Database
from honam.storage.pages import decode_cursor, encode_cursor
from honam.storage.sql_schema import UtcDateTime, audit_records, in_utc

SequenceNumber = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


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
        keys, more = fetch_keys(connection, query, limit=limit, max_bytes=max_bytes)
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
    connection: Connection, query: Any, *, limit: int, max_bytes: int | None
) -> tuple[list[RecordKey], bool]:
    """The first page of an ordered query from `select_keys`, and whether more follow."""
    # Row by row, since SQLite reads a record to measure it.
    with connection.execute(query.limit(limit + 1)) as rows:
        keys = map(RecordKey._make, rows)
        page = next(batches(keys, lambda key: key.size, max_items=limit, max_bytes=max_bytes or math.inf), [])
        return page, next(keys, None) is not None


def conditions(connection: Connection, filters: Selection) -> Iterator[ColumnElement[bool]]:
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
