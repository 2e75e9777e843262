"""Stores outcomes beside the decisions that they belong to. No audit record is changed."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, and_, func, insert, select, update

from honam.records.entries import Outcome
from honam.records.ids import AUDIT_ID, WHOLE_FLOAT
from honam.schema.follow_up import duration_of
from honam.schema.target import Label
from honam.storage.audit_search import caller_digest
from honam.storage.commit_order import begin_writing
from honam.storage.sql_schema import (
    WITHDRAWN,
    audit_outcomes,
    audit_records,
    database_clock,
    is_wanted,
    unsealed_outcomes,
)

MatchedBy = Literal["id", "audit_id"]

OUTCOMES_LOCK = 0x484F4E41
CURRENT_OUTCOME = and_(audit_outcomes.c.decision == audit_records.c.sequence, audit_outcomes.c.replaced_at.is_(None))
"""Joins a decision to the outcome that no correction has replaced."""

# One statement for any number of rows, as for audit records.
POSTGRESQL_INSERT = """
    INSERT INTO audit_outcomes (decision, revision, value, matched_by, outcome, time, actor)
    SELECT *, %(time)s, %(actor)s FROM unnest(
        %(decision)b::bigint[], %(revision)b::integer[], %(value)b::float8[],
        %(matched_by)b::text[], %(outcome)b::text[]
    )
"""


class OutcomeKey(NamedTuple):
    """What an outcome was sent under. An `id` is the caller's, or failing that an audit id."""

    field: MatchedBy
    text: str


class Decision(NamedTuple):
    """A recorded decision, with its current outcome if it has one."""

    sequence: int
    version: int
    revision: int | None
    value: float | None
    matched_by: MatchedBy | None


class Match(NamedTuple):
    """The decisions that one outcome belongs to."""

    decisions: list[Decision]
    matched_by: MatchedBy
    is_repeated: bool = False
    """Whether a version decided the caller's id more than once."""
    has_several: bool = False
    """Whether the caller's id has several decisions, by any versions."""
    has_later: bool = False
    """Whether its latest is none of these, and has no outcome."""


class NewOutcome(NamedTuple):
    decision: Decision
    matched_by: MatchedBy
    outcome: Label | None
    value: float
    """The amount, the class's index in the version that made the decision, or the `follow_up`."""
    has_duration: bool = False

    def to_json(self) -> str:
        stored = {"outcome": self.outcome, "duration": duration_of(self.value)} if self.has_duration else self.outcome
        return msgspec.json.encode(stored).decode()


def lock_outcomes(connection: Connection, name: str) -> None:
    """Make those who send one model's outcomes take turns."""
    if connection.dialect.name == "sqlite":
        begin_writing(connection)
    else:
        connection.execute(select(func.pg_advisory_xact_lock(OUTCOMES_LOCK, zlib.crc32(name.encode()) >> 1)))


def match_decisions(connection: Connection, name: str, keys: Iterable[OutcomeKey]) -> dict[OutcomeKey, Match]:
    """The keys that have a decision under this model's name."""
    keys = list(keys)
    ids = {key: key.text for key in keys if key.field == "id"}
    matches = _match_caller_ids(connection, name, ids)
    whole = {key: found[1] for key in ids if key not in matches and (found := WHOLE_FLOAT.fullmatch(key.text))}
    matches |= _match_caller_ids(connection, name, whole)
    rest = [key for key in keys if key not in matches and AUDIT_ID.fullmatch(key.text)]
    by_audit_id = _decisions_by(connection, name, "audit_id", [key.text for key in rest])
    return matches | {key: Match(by_audit_id[key.text], "audit_id") for key in rest if key.text in by_audit_id}


def store_outcomes(connection: Connection, outcomes: Sequence[NewOutcome], actor: str) -> None:
    """Add outcomes. Any that they correct are kept, and marked as replaced."""
    if not outcomes:
        return
    now: datetime = connection.scalars(select(database_clock(connection))).one()
    own, wanted = audit_outcomes.c, {"wanted": [new.decision.sequence for new in outcomes]}
    is_theirs = is_wanted(connection, own.decision)
    latest = select(own.decision, func.max(own.revision)).where(is_theirs).group_by(own.decision)
    if revisions := {row[0]: row[1] for row in connection.execute(latest, wanted)}:
        connection.execute(
            update(audit_outcomes).where(is_theirs, own.replaced_at.is_(None)).values(replaced_at=now), wanted
        )
    columns: dict[str, list[Any]] = {
        "decision": wanted["wanted"],
        "revision": [revisions.get(sequence, 0) + 1 for sequence in wanted["wanted"]],
        "value": [new.value for new in outcomes],
        "matched_by": [new.matched_by for new in outcomes],
        "outcome": [new.to_json() for new in outcomes],
    }
    shared = {"time": now, "actor": actor}
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(POSTGRESQL_INSERT, columns | shared)
    else:
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        connection.execute(insert(audit_outcomes).values(shared), rows)
    connection.execute(insert(unsealed_outcomes).from_select(["decision", "revision"], latest), wanted)


def withdraw_outcomes(connection: Connection, decisions: Sequence[Decision], actor: str) -> None:
    """Each outcome is kept, and is replaced by a revision that holds none."""
    store_outcomes(connection, [NewOutcome(each, each.matched_by or "id", None, 0.0) for each in decisions], actor)
    own = audit_outcomes.c
    withdrawals = update(audit_outcomes).where(is_wanted(connection, own.decision), own.outcome == WITHDRAWN)
    connection.execute(withdrawals.values(replaced_at=own.time), {"wanted": [each.sequence for each in decisions]})


def outcomes_of(connection: Connection, sequence: int) -> list[Outcome]:
    """One decision's outcomes, the latest first."""
    query = select(audit_outcomes).filter_by(decision=sequence).order_by(audit_outcomes.c.revision.desc())
    found = []
    for row in connection.execute(query):
        stored = msgspec.json.decode(row.outcome)
        fields = stored if isinstance(stored, dict) else {"outcome": stored}
        found.append(Outcome(**fields, time=row.time, actor=row.actor, replaced_at=row.replaced_at))
    return found


def _match_caller_ids(connection: Connection, name: str, ids: Mapping[OutcomeKey, str]) -> dict[OutcomeKey, Match]:
    digests = {key: caller_digest(text) for key, text in ids.items()}
    by_caller = _decisions_by(connection, name, "caller_digest", list(digests.values()))
    return {key: _choose(by_caller[digest]) for key, digest in digests.items() if digest in by_caller}


def _choose(decisions: list[Decision]) -> Match:
    """From all the decisions for a caller's id, oldest first.

    The outcome stays with the decisions that it first went to. Otherwise, sending it again after the id had been scored
    again would count it twice, and credit the model with a decision that was made once the outcome was known.
    """
    latest_of_each_version = list({decision.version: decision for decision in decisions}.values())
    already_matched = [decision for decision in decisions if decision.matched_by == "id"]
    chosen = already_matched or latest_of_each_version
    return Match(
        chosen,
        "id",
        is_repeated=len(decisions) > len(latest_of_each_version),
        has_several=len(decisions) > 1,
        has_later=decisions[-1] not in chosen and decisions[-1].revision is None,
    )


def _decisions_by(connection: Connection, name: str, column: str, wanted: list[str]) -> Mapping[str, list[Decision]]:
    if not wanted:
        return {}
    records, outcomes = audit_records.c, audit_outcomes.c
    fields = records.sequence, records.version, outcomes.revision, outcomes.value, outcomes.matched_by
    query = select(records[column], records.name, *fields).select_from(
        audit_records.outerjoin(audit_outcomes, CURRENT_OUTCOME)
    )
    query = query.where(is_wanted(connection, records[column])).order_by(records.sequence)
    found: dict[str, list[Decision]] = defaultdict(list)
    row: Any
    # The name is tested here, since in the query it could lead the planner to read all of the model's records.
    for row in connection.execute(query, {"wanted": wanted}).all():
        if row[1] == name:
            found[row[0]].append(Decision._make(row[2:]))
    return found
