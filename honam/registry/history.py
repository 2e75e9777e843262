"""Who changed what, when and why."""

import getpass
import os
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, insert, select

from honam.entries import Event, Page
from honam.errors import InputError
from honam.registry.pages import CursorNumber, decode_cursor, paged
from honam.registry.tables import events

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


def record_event(connection: Connection, action: str, actor: str, reason: str | None = None, **fields: Any) -> None:
    values = {"details": {}, **fields, "time": datetime.now(UTC), "action": action, "actor": actor, "reason": reason}
    connection.execute(insert(events).values(values))


def events_of(connection: Connection, name: str, limit: int, cursor: str | None) -> Page[Event]:
    """Newest first."""
    query = select(events).where(events.c.name == name).order_by(events.c.id.desc())
    if cursor:
        query = query.where(events.c.id < decode_cursor(cursor, CursorNumber))
    return paged(connection, query, limit, lambda row: row.id, lambda row: Event(*row[1:]))
