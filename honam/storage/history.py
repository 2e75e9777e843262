"""Who changed what, when and why."""

import getpass
import os
from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from honam.errors import NotFoundError
from honam.records.actors import Actor
from honam.records.entries import AuditRecord, Event, VersionDetail
from honam.records.ids import ModelId, checked_text
from honam.records.lineage import asked_alias, events_of, promotion_among
from honam.records.pages import Page
from honam.records.stored_types import ChangeDict, EventDetails
from honam.storage.pages import CursorNumber, decode_cursor, fetch_page
from honam.storage.sql_schema import database_clock, events, in_utc


def actor_or_default(actor: str | None) -> Actor:
    """The given actor, or else `HONAM_ACTOR`, or else the name of the operating system's user."""
    try:
        return Actor.stated(checked_text(actor or os.environ.get("HONAM_ACTOR") or getpass.getuser(), "actor"))
    except (KeyError, OSError):  # a container may run under a user id that has no name
        return Actor.stated(f"uid-{os.getuid()}")


def record_event(
    connection: Connection,
    action: str,
    *,
    actor: Actor,
    reason: str | None = None,
    name: str | None = None,
    version: ModelId | None = None,
    alias: str | None = None,
    previous_version: int | None = None,
    details: EventDetails | ChangeDict | None = None,
) -> int:
    """Append an event to the history, and return its row's id. It is about a `version`, a whole `name`, or neither."""
    statement = insert(events).values(
        time=database_clock(connection),  # the clock of the audit records, whose history is chosen by time
        action=action,
        actor=actor.name,
        reason=reason,
        name=version.name if version else name,
        version=version.selector if version else None,
        alias=alias,
        previous_version=previous_version,
        details={**(details or {}), **({"by": actor} if actor.is_proved else {})},
    )
    return int(connection.scalars(statement.returning(events.c.id)).one())


def list_events(
    connection: Connection, names: Collection[str] | None, *, limit: int, cursor: str | None
) -> Page[Event]:
    """Newest first. With no `names`, those about no model too."""
    query = select(events).order_by(events.c.id.desc())
    if names is not None:
        query = query.where(events.c.name.in_(names))
    if cursor:
        query = query.where(events.c.id < decode_cursor(cursor, CursorNumber))
    return fetch_page(connection, query, limit=limit, sort_key=lambda row: row.id, convert=_to_event)


def decision_history(
    connection: Connection, version: VersionDetail, record: AuditRecord
) -> tuple[Event | None, dict[int, Event]]:
    """The promotion under which a decision was scored, and what had been done to its version by then, by id.

    A record is dated by its commit, so its alias may have moved on by that time. Such moves are left out.
    """
    is_by_then = (events.c.time <= record.time) | (events.c.id <= (record.promotion_id or 0))
    query = select(events).filter_by(name=version.name).where(is_by_then).order_by(events.c.id.desc())
    by_id = {row.id: _to_event(row) for row in connection.execute(query)}
    alias, promotion_id = asked_alias(record), promotion_among(by_id, record)
    history = {
        number: event
        for number, event in by_id.items()
        if events_of(version, [event]) and not (promotion_id and event.alias == alias and number > promotion_id)
    }
    return by_id.get(promotion_id or 0), history


def has_event(connection: Connection, version: ModelId, action: str) -> bool:
    query = select(events.c.id).filter_by(name=version.name, version=version.selector, action=action)
    return connection.scalar(query.limit(1)) is not None


def maker_of(connection: Connection, version: VersionDetail) -> Actor:
    query = select(events).filter_by(name=version.name, version=version.version, action=version.origin)
    row = connection.execute(query).first()
    return _to_event(row).by if row else Actor.stated(version.actor)


def aliased_versions(connection: Connection, name: str, alias: str) -> list[int]:
    """The versions that an alias has ever named, in the order that it first named them."""
    query = select(events.c.version).filter_by(name=name, alias=alias).group_by(events.c.version)
    return list(connection.scalars(query.order_by(func.min(events.c.id))))


def promotion_at(connection: Connection, name: str, alias: str, time: datetime) -> Event:
    query = select(events).filter_by(name=name, alias=alias).where(events.c.time <= in_utc(time))
    row = connection.execute(query.order_by(events.c.id.desc()).limit(1)).first()
    if row and row.action != "unaliased":
        return _to_event(row)
    raise NotFoundError("unknown_model", f"{name}@{alias} named no version at {in_utc(time).isoformat()}.")


def _to_event(row: Row[Any]) -> Event:
    return Event.from_columns(row._asdict())
