"""Counts of what callers sent, summed over every server: by hour, and by rollout. They hold nothing of any person."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from honam.storage.database import Database
from honam.storage.sql_schema import traffic_counts, upsert

REQUESTS, BAD_INPUT = "requests", "bad_input"
ROLLOUT = "rollout"  # which sorts after every hour


class Tallied(NamedTuple):
    """What is counted: a `RolloutCounts` field or, with no rollout, `REQUESTS`, or `BAD_INPUT` and any feature."""

    name: str
    rollout: int | None
    kind: str


def add_counts(database: Database, counts: Mapping[Tallied, int]) -> None:
    hour = _hour(datetime.now(UTC))
    # In one order, so that two servers cannot wait for each other.
    rows = sorted(
        (name, hour if rollout is None else f"{ROLLOUT} {rollout}", kind, total)
        for (name, rollout, kind), total in counts.items()
        if total
    )
    if rows:
        with database.transaction() as connection:
            insert = upsert(connection, traffic_counts).values(rows)
            summed = {"total": traffic_counts.c.total + insert.excluded.total}
            connection.execute(insert.on_conflict_do_update(index_elements=traffic_counts.primary_key, set_=summed))


def counts_of_rollout(connection: Connection, name: str, rollout: int) -> dict[str, int]:
    query = select(*traffic_counts.c["kind", "total"]).filter_by(name=name, period=f"{ROLLOUT} {rollout}")
    return {row.kind: row.total for row in connection.execute(query)}


def counts_since(connection: Connection, name: str, time: datetime) -> Counter[str]:
    """From the start of that hour."""
    own = traffic_counts.c
    query = (
        select(own.kind, func.sum(own.total))
        .filter_by(name=name)
        .where(own.period >= _hour(time), own.period < ROLLOUT)
    )
    return Counter({kind: int(total) for kind, total in connection.execute(query.group_by(own.kind))})


def forget_hours_before(connection: Connection, time: datetime) -> None:
    connection.execute(delete(traffic_counts).where(traffic_counts.c.period < _hour(time)))


def _hour(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H}"
