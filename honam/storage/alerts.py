"""Stores alerts, once for each cause."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, insert, select, update

from honam.errors import NotFoundError
from honam.records.alerts import Alert, AlertKind, AlertStatus
from honam.records.pages import Page
from honam.storage import outbox
from honam.storage.pages import CursorNumber, decode_cursor, fetch_page
from honam.storage.sql_schema import alerts

# A cause that comes back sooner is the same one, so that a borderline figure is not news.
QUIET_TIME = timedelta(days=1)
SENT_FIELDS = "id", "kind", "name", "model", "message", "raised_at"


class Finding(NamedTuple):
    message: str
    model: str | None = None
    detail: str = ""
    """With the model, what tells this cause from another of its kind."""

    @property
    def cause(self) -> str:
        return f"{self.model or ''} {self.detail}".strip()


def raise_alert(connection: Connection, kind: AlertKind, name: str | None, finding: Finding) -> Alert:
    new = insert(alerts).values(kind=kind, name=name, model=finding.model, cause=finding.cause, message=finding.message)
    alert = _to_alert(connection.execute(new.values(raised_at=datetime.now(UTC)).returning(alerts)).one())
    outbox.post(connection, "alert.raised", {field: getattr(alert, field) for field in SENT_FIELDS})
    return alert


def settle_check(connection: Connection, kind: AlertKind, name: str | None, found: Sequence[Finding]) -> list[Alert]:
    """Take in all that one check found, and return the new alerts. The transaction must be a `Database.change`."""
    now, causes, own = datetime.now(UTC), [finding.cause for finding in found], alerts.c
    is_recent = (
        (own.kind == kind) & (own.name == name) & (own.cleared_at.is_(None) | (own.cleared_at > now - QUIET_TIME))
    )
    known = set(connection.scalars(select(own.cause).where(is_recent)))
    recent = update(alerts).where(is_recent)
    connection.execute(recent.where(own.cause.in_(causes)).values(cleared_at=None))
    connection.execute(recent.where(own.cause.not_in(causes), own.cleared_at.is_(None)).values(cleared_at=now))
    return [raise_alert(connection, kind, name, finding) for finding in found if finding.cause not in known]


def read_alert(connection: Connection, number: int) -> Alert:
    if row := connection.execute(select(alerts).filter_by(id=number)).first():
        return _to_alert(row)
    raise unknown_alert(number)


def unknown_alert(number: int) -> NotFoundError:
    return NotFoundError("unknown_alert", f"There is no alert {number}.")


def mark_acknowledged(connection: Connection, number: int, by: str, reason: str) -> None:
    marks = {"acknowledged_at": datetime.now(UTC), "acknowledged_by": by, "reason": reason}
    connection.execute(update(alerts).filter_by(id=number).values(marks))


def standing_alerts(connection: Connection, kind: AlertKind) -> list[Alert]:
    """Those whose cause the last check still found, acknowledged or not."""
    return list(map(_to_alert, connection.execute(select(alerts).filter_by(kind=kind, cleared_at=None))))


def count_open(connection: Connection) -> dict[tuple[str | None, str], int]:
    """By name and kind."""
    query = select(alerts.c.name, alerts.c.kind, func.count()).filter_by(acknowledged_at=None)
    return {(name, kind): count for name, kind, count in connection.execute(query.group_by("name", "kind"))}


def list_alerts(
    connection: Connection, names: Collection[str] | None, status: AlertStatus | None, *, limit: int, cursor: str | None
) -> Page[Alert]:
    """Newest first. With no `names`, those about the log too."""
    query = select(alerts).order_by(alerts.c.id.desc())
    if names is not None:
        query = query.where(alerts.c.name.in_(names))
    if status:
        is_open = alerts.c.acknowledged_at.is_(None)
        query = query.where(is_open if status == "open" else ~is_open)
    if cursor:
        query = query.where(alerts.c.id < decode_cursor(cursor, CursorNumber))
    return fetch_page(connection, query, limit=limit, sort_key=lambda row: row.id, convert=_to_alert)


def _to_alert(row: Row[Any]) -> Alert:
    fields = {name: value for name, value in row._asdict().items() if name != "cause"}
    return Alert(**fields, status="acknowledged" if row.acknowledged_at else "open")
