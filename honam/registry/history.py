"""Who changed what, when and why."""

import getpass
import os
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, insert, select

from honam.entries import Event, Page
from honam.errors import InputError, NotFoundError
from honam.registry.pages import CursorNumber, decode_cursor, paged
from honam.registry.sql_schema import events, in_utc

MAX_TEXT = 2000


def actor_or_default(actor: str | None) -> str:
    try:
        return checked_text(actor or os.environ.get("HONAM_ACTOR") or getpass.getuser(), "actor")
    except (KeyError, OSError):  # a container may run under a user id that has no name
        return f"uid-{os.getuid()}"


def checked_text(text: str, noun: str) -> str:
    if not text.strip() or len(text) > MAX_TEXT or "\0" in text:
        raise InputError(f"invalid_{noun}", f"The {noun} must be 1 to {MAX_TEXT} characters of text, with no NUL.")
    return text


def record_event(connection: Connection, action: str, actor: str, reason: str | None = None, **fields: Any) -> int:
    values = {"details": {}, **fields, "time": datetime.now(UTC), "action": action, "actor": actor, "reason": reason}
    return int(connection.scalars(insert(events).values(values).returning(events.c.id)).one())


def events_of(connection: Connection, name: str | None, limit: int, cursor: str | None) -> Page[Event]:
    """Newest first."""
    query = select(events).order_by(events.c.id.desc())
    if name is not None:
        query = query.where(events.c.name == name)
    if cursor:
        query = query.where(events.c.id < decode_cursor(cursor, CursorNumber))
    return paged(connection, query, limit, lambda row: row.id, lambda row: Event(*row[1:]))


def events_behind(connection: Connection, name: str, versions: Collection[int], time: datetime) -> list[Event]:
    """What had been done to these versions by then, newest first."""
    query = select(events).where(events.c.name == name, events.c.version.in_(versions), events.c.time <= time)
    return [Event(*row[1:]) for row in connection.execute(query.order_by(events.c.id.desc()))]


def promotion_at(connection: Connection, name: str, alias: str, time: datetime) -> Event:
    query = select(events).filter_by(name=name, alias=alias).where(events.c.time <= in_utc(time))
    row = connection.execute(query.order_by(events.c.id.desc()).limit(1)).first()
    if row and row.action != "unaliased":
        return Event(*row[1:])
    raise NotFoundError("unknown_model", f"{name}@{alias} named no version at {in_utc(time).isoformat()}.")
