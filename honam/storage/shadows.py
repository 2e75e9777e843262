"""Shadow results. Each hangs on its decision's record, so it shares that one's outcome, and is deleted with it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, delete, select

from honam.records.entries import ShadowResult
from honam.storage.database import Database
from honam.storage.outcomes import CURRENT_OUTCOME
from honam.storage.sql_schema import audit_outcomes, audit_records, shadow_results

SQLITE_ROWS, FORGOTTEN_AT_ONCE = 240, 10_000

# A record that was erased meanwhile gets none.
INSERT = """
    INSERT INTO shadow_results (decision, rollout, version, score, prediction, other_inputs)
    SELECT sequence, {rollout:d}, {version:d}, column2, column3, column4
    FROM {rows} JOIN audit_records ON audit_id = column1
"""
POSTGRESQL_ROWS = "unnest(%b::text[], %b::float8[], %b::text[], %b::text[]) AS new (column1, column2, column3, column4)"


class NewShadow(NamedTuple):
    audit_id: str
    score: float
    prediction: str
    """As JSON, and so is the next."""
    other_inputs: str
    """What the record lacks: the other version's inputs, and the protected columns."""


class Shadowed(NamedTuple):
    """A decision that has a shadow result."""

    sequence: int
    caller_digest: str | None
    outcome: float | None
    other_inputs: dict[str, Any]


def store_shadows(database: Database, rollout: int, version: int, shadows: Sequence[NewShadow]) -> None:
    """In few statements, since each gives up the GIL while SQLite's lock keeps decisions waiting."""
    with database.transaction() as connection:
        if not database.is_sqlite:
            statement = INSERT.format(rollout=rollout, version=version, rows=POSTGRESQL_ROWS)
            connection.exec_driver_sql(statement, [tuple(map(list, zip(*shadows, strict=True)))])
            return
        for first in range(0, len(shadows), SQLITE_ROWS):
            some = shadows[first : first + SQLITE_ROWS]
            rows = f"(VALUES {', '.join(['(?, ?, ?, ?)'] * len(some))})"
            statement = INSERT.format(rollout=rollout, version=version, rows=rows)
            connection.exec_driver_sql(statement, tuple(value for shadow in some for value in shadow))


def shadow_of(connection: Connection, name: str, sequence: int) -> ShadowResult | None:
    if not (row := connection.execute(select(shadow_results).filter_by(decision=sequence)).first()):
        return None
    prediction, other_inputs = map(msgspec.json.decode, (row.prediction, row.other_inputs))
    return ShadowResult(f"{name}@{row.version}", prediction, row.score, other_inputs)


def latest_shadowed(connection: Connection, rollout: int, limit: int, *, with_outcome: bool = False) -> list[Shadowed]:
    own = shadow_results.c
    tables = shadow_results.join(audit_records).join(audit_outcomes, CURRENT_OUTCOME, isouter=not with_outcome)
    query = select(own.decision, audit_records.c.caller_digest, audit_outcomes.c.value, own.other_inputs)
    query = query.select_from(tables).where(own.rollout == rollout).order_by(own.decision.desc()).limit(limit)
    return [Shadowed(*row[:3], msgspec.json.decode(row[3])) for row in connection.execute(query)]


def forget_shadows(database: Database, rollouts: Collection[int]) -> None:
    """A few thousand at a time, so that decisions never wait long for the lock."""
    some = select(shadow_results.c.decision).where(shadow_results.c.rollout.in_(rollouts)).limit(FORGOTTEN_AT_ONCE)
    while rollouts:
        with database.transaction() as connection:
            if not connection.execute(delete(shadow_results).where(shadow_results.c.decision.in_(some))).rowcount:
                return
