"""Messages that wait for the webhook. Each commits with what it tells of, so none is lost or sent too soon."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

import msgspec
from sqlalchemy import Connection, delete, func, insert, select, update

from honam.storage.database import Database
from honam.storage.sql_schema import webhook_outbox

LIFETIME = timedelta(days=3)
MAX_PAUSE_SECONDS = 900


class Message(NamedTuple):
    id: str
    body: str
    attempts: int
    """Before this one."""


def post(connection: Connection, kind: str, data: Mapping[str, Any]) -> None:
    """In the form that Standard Webhooks recommends."""
    now = datetime.now(UTC)
    body = msgspec.json.encode({"type": kind, "timestamp": now, "data": data}).decode()
    connection.execute(
        insert(webhook_outbox).values(id=f"msg_{uuid4().hex}", body=body, created_at=now, due_at=now, attempts=0)
    )


def take_due(database: Database, lease: timedelta) -> Message | None:
    """No other server takes it until the `lease` ends."""
    own, now = webhook_outbox.c, datetime.now(UTC)
    query = select(own.id, own.body, own.attempts).where(own.due_at <= now).order_by(own.due_at).limit(1)
    with database.transaction() as connection:
        if not (row := connection.execute(query).first()):
            return None
        taken = update(webhook_outbox).filter_by(id=row.id, attempts=row.attempts).where(own.due_at <= now)
        is_taken = connection.execute(taken.values(attempts=row.attempts + 1, due_at=now + lease)).rowcount
    return Message._make(row) if is_taken else None


def settle(database: Database, message: Message, *, is_delivered: bool) -> None:
    """The pause before the next attempt doubles, from a second."""
    pause = timedelta(seconds=min(2**message.attempts, MAX_PAUSE_SECONDS))
    later = update(webhook_outbox).values(due_at=datetime.now(UTC) + pause)
    with database.transaction() as connection:
        connection.execute((delete(webhook_outbox) if is_delivered else later).filter_by(id=message.id))


def count_retrying(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(webhook_outbox.c.attempts > 0)) or 0


def forget_expired_messages(connection: Connection) -> None:
    connection.execute(delete(webhook_outbox).where(webhook_outbox.c.created_at < datetime.now(UTC) - LIFETIME))
