"""The tables, as the newest migration leaves them."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    any_,
    bindparam,
    func,
    literal,
)
from sqlalchemy.dialects import postgresql, sqlite

from honam.arrays import plain
from honam.errors import InputError, quoted


def in_utc(time: object) -> datetime:
    """From a datetime, a date or ISO 8601 text."""
    try:
        read = time if isinstance(time, datetime) else datetime.fromisoformat(str(time))
        return read.astimezone(UTC) if read.tzinfo else read.replace(tzinfo=UTC)
    except (OverflowError, ValueError):
        raise InputError("invalid_option", f"{quoted(str(time))} is not an ISO 8601 time in range.") from None


class UtcDateTime(TypeDecorator[datetime]):
    """Always in UTC. SQLite drops the zone, and PostgreSQL answers in the connection's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else in_utc(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else in_utc(value)


def database_clock(connection: Connection) -> ColumnElement[datetime]:
    """The time now, by the one clock that all of a registry's users share. SQLite's are all on this machine."""
    if connection.dialect.name == "sqlite":
        return literal(datetime.now(UTC), UtcDateTime)
    return func.clock_timestamp(type_=UtcDateTime)


def is_wanted(connection: Connection, column: ColumnElement[Any]) -> ColumnElement[bool]:
    """SQL's `IN`, for the list that is given as the parameter `wanted` when the statement is run.

    A list inside a statement would be in a reference cycle, and so pile up. PostgreSQL gets it as one array, which is
    far quicker than thousands of parameters.
    """
    if connection.dialect.name == "sqlite":
        return column.in_(bindparam("wanted", expanding=True))
    return column == any_(bindparam("wanted", type_=ARRAY(Text if isinstance(column.type, String) else BigInteger)))


def upsert(connection: Connection, table: Table) -> "postgresql.Insert | sqlite.Insert":
    """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


class JsonText(TypeDecorator[Any]):
    """JSON kept as text, because PostgreSQL's JSONB refuses NUL and reorders keys."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return msgspec.json.encode(value, enc_hook=plain).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return value and msgspec.json.decode(value)


metadata = MetaData()
VERSION_KEY = ["versions.name", "versions.version"]

state = Table(
    "registry_state",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)
models = Table(
    "models",
    metadata,
    Column("name", String(63), primary_key=True),
    Column("last_version", Integer, nullable=False),
)
versions = Table(
    "versions",
    metadata,
    Column("name", String(63), ForeignKey("models.name", name="fk_versions_model"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("parent", Integer),
    Column("origin", String(16), nullable=False),
    Column("derivation", String(64)),
    Column("created_at", UtcDateTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text),
    Column("sha256", String(64), nullable=False),
    Column("details", JsonText, nullable=False),
    Column("model_file", LargeBinary, nullable=False),
    Column("holdout", LargeBinary),
    ForeignKeyConstraint(["name", "parent"], VERSION_KEY, name="fk_versions_parent"),
    UniqueConstraint("name", "parent", "derivation", name="uq_versions_derivation"),
)
aliases = Table(
    "aliases",
    metadata,
    Column("name", String(63), primary_key=True),
    Column("alias", String(63), primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["name", "version"], VERSION_KEY, name="fk_aliases_version"),
)
events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", UtcDateTime, nullable=False),
    Column("action", String(32), nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text),
    Column("name", String(63)),
    Column("version", Integer),
    Column("alias", String(63)),
    Column("previous_version", Integer),
    Column("details", JsonText, nullable=False),
    Index("ix_events_name", "name", "id"),
)
api_keys = Table(
    "api_keys",
    metadata,
    Column("name", String(63), primary_key=True),
    Column("digest", String(64), nullable=False),
    Column("scopes", JsonText, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("revoked_at", UtcDateTime),
    Column("models", JsonText, nullable=False, server_default='["*"]'),
    Column("owner", Text, nullable=False, server_default=""),
    Column("owner_subject", Text),
    Column("issued_by", Text, nullable=False, server_default=""),
    Column("parent", String(63)),
    Column("expires_at", UtcDateTime),
    Column("last_used_at", UtcDateTime),
    UniqueConstraint("digest", name="uq_api_keys_digest"),
)
audit_records = Table(
    "audit_records",
    metadata,
    Column("sequence", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("audit_id", String(32), nullable=False),
    Column("time", UtcDateTime, nullable=False),
    Column("name", String(63), nullable=False),
    Column("version", Integer, nullable=False),
    Column("caller_digest", String(32)),
    # Release 1 kept a record's JSON in `record`, and its rows have none of the columns after it.
    # Later rows leave `record` empty, and keep the JSON in `compressed`.
    Column("record", Text, nullable=False),
    Column("score", Double),
    Column("score_offset", Double),
    Column("prediction", Text),
    Column("json_bytes", Integer),
    Column("compressed", LargeBinary),
    UniqueConstraint("audit_id", name="uq_audit_records_id"),
    ForeignKeyConstraint(["name", "version"], VERSION_KEY, name="fk_audit_version"),
    Index("ix_audit_time", "time", "sequence"),
    Index("ix_audit_model", "name", "time", "sequence"),
    Index("ix_audit_version", "name", "version", "time", "sequence"),
    Index("ix_audit_caller", "caller_digest", "time", "sequence"),
)
audit_dictionaries = Table(
    "audit_dictionaries",
    metadata,
    Column("name", String(63), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    ForeignKeyConstraint(["name", "version"], VERSION_KEY, name="fk_audit_dictionaries_version", ondelete="CASCADE"),
)
WITHDRAWN = "null"
"""The `outcome` of a revision that takes the one before it back. It never stands, so it has a `replaced_at`."""
audit_outcomes = Table(
    "audit_outcomes",
    metadata,
    Column("decision", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("value", Double, nullable=False),
    Column("time", UtcDateTime, nullable=False),
    Column("replaced_at", UtcDateTime),
    Column("matched_by", String(8), nullable=False),
    Column("outcome", Text, nullable=False),
    Column("actor", Text, nullable=False),
    ForeignKeyConstraint(
        ["decision"], ["audit_records.sequence"], name="fk_audit_outcomes_decision", ondelete="CASCADE"
    ),
)
log_entries = Table(
    "log_entries",
    metadata,
    Column("position", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("kind", String(16), nullable=False),
    Column("subject", BigInteger, nullable=False),
    Column("label", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("salt", LargeBinary),
    Column("subtree", LargeBinary),  # the hash of the whole subtree that ends here, if that is a large one
    Index("ix_log_entries_subject", "kind", "subject"),
)
log_checkpoints = Table(
    "log_checkpoints",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("is_handover", Boolean, nullable=False),
    Column("note", Text, nullable=False),
    Index("ix_log_checkpoints_handover", "is_handover"),
)
# Outcomes have no order of their own, by which to tell the new ones.
unsealed_outcomes = Table(
    "unsealed_outcomes",
    metadata,
    Column("decision", BigInteger, primary_key=True),
    Column("revision", Integer, primary_key=True),
)
idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("request_digest", LargeBinary, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
    Column("answer", LargeBinary, nullable=False),
    Index("ix_idempotency_keys_expiry", "expires_at"),
)
shadow_results = Table(
    "shadow_results",
    metadata,
    Column("decision", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("rollout", Integer, nullable=False),
    Column("version", Integer, nullable=False),
    Column("score", Double, nullable=False),
    Column("prediction", Text, nullable=False),
    Column("other_inputs", Text, nullable=False),
    ForeignKeyConstraint(
        ["decision"], ["audit_records.sequence"], name="fk_shadow_results_decision", ondelete="CASCADE"
    ),
    Index("ix_shadow_results_rollout", "rollout", "decision"),
)
traffic_counts = Table(
    "traffic_counts",
    metadata,
    Column("name", String(63), primary_key=True),
    Column("period", String(32), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("total", BigInteger, nullable=False),
)
alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", String(32), nullable=False),
    Column("name", String(63)),
    Column("model", Text),
    Column("cause", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("raised_at", UtcDateTime, nullable=False),
    Column("cleared_at", UtcDateTime),
    Column("acknowledged_at", UtcDateTime),
    Column("acknowledged_by", Text),
    Column("reason", Text),
)
check_schedule = Table(
    "check_schedule",
    metadata,
    Column("name", String(32), primary_key=True),
    Column("due_at", UtcDateTime, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("completed_at", UtcDateTime),
)
webhook_outbox = Table(
    "webhook_outbox",
    metadata,
    Column("id", String(40), primary_key=True),
    Column("body", Text, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("due_at", UtcDateTime, nullable=False),
    Column("attempts", Integer, nullable=False),
)
