"""Versions, aliases, history, keys and audit records."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    state = op.create_table(
        "registry_state",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.bulk_insert(state, [{"id": 1, "revision": 0}])
    op.create_table(
        "models",
        sa.Column("name", sa.String(63), primary_key=True),
        sa.Column("last_version", sa.Integer, nullable=False),
    )
    op.create_table(
        "versions",
        sa.Column("name", sa.String(63), sa.ForeignKey("models.name", name="fk_versions_model"), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("parent", sa.Integer),
        sa.Column("origin", sa.String(16), nullable=False),
        sa.Column("derivation", sa.String(64)),
        sa.Column("created_at", moment, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("model_file", sa.LargeBinary, nullable=False),
        sa.Column("holdout", sa.LargeBinary),
        sa.ForeignKeyConstraint(["name", "parent"], ["versions.name", "versions.version"], name="fk_versions_parent"),
        sa.UniqueConstraint("name", "parent", "derivation", name="uq_versions_derivation"),
    )
    op.create_table(
        "aliases",
        sa.Column("name", sa.String(63), primary_key=True),
        sa.Column("alias", sa.String(63), primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(["name", "version"], ["versions.name", "versions.version"], name="fk_aliases_version"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", moment, nullable=False),
        sa.Column("action", sa.String(32), nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("name", sa.String(63)),
        sa.Column("version", sa.Integer),
        sa.Column("alias", sa.String(63)),
        sa.Column("previous_version", sa.Integer),
        sa.Column("details", sa.Text, nullable=False),
    )
    op.create_index("ix_events_name", "events", ["name", "id"])
    op.create_table(
        "api_keys",
        sa.Column("name", sa.String(63), primary_key=True),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("scopes", sa.Text, nullable=False),
        sa.Column("created_at", moment, nullable=False),
        sa.Column("revoked_at", moment),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
    )
    op.create_table(
        "audit_records",
        sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("audit_id", sa.String(32), nullable=False),
        sa.Column("time", moment, nullable=False),
        sa.Column("name", sa.String(63), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("caller_digest", sa.String(32)),
        sa.Column("record", sa.Text, nullable=False),
        sa.UniqueConstraint("audit_id", name="uq_audit_records_id"),
        sa.ForeignKeyConstraint(["name", "version"], ["versions.name", "versions.version"], name="fk_audit_version"),
    )
    op.create_index("ix_audit_time", "audit_records", ["time", "sequence"])
    op.create_index("ix_audit_model", "audit_records", ["name", "time", "sequence"])
    op.create_index("ix_audit_version", "audit_records", ["name", "version", "time", "sequence"])
    op.create_index("ix_audit_caller", "audit_records", ["caller_digest", "time", "sequence"])
