"""The sealed log, and idempotency keys. `honam db upgrade` seals what is stored afterwards, a batch at a time."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "log_entries",
        sa.Column("position", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("subject", sa.BigInteger, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("salt", sa.LargeBinary),
        sa.Column("subtree", sa.LargeBinary),
    )
    op.create_index("ix_log_entries_subject", "log_entries", ["kind", "subject"])
    op.create_table(
        "log_checkpoints",
        sa.Column("number", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("is_handover", sa.Boolean, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
    )
    op.create_index("ix_log_checkpoints_handover", "log_checkpoints", ["is_handover"])
    op.create_table(
        "unsealed_outcomes",
        sa.Column("decision", sa.BigInteger, primary_key=True),
        sa.Column("revision", sa.Integer, primary_key=True),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("request_digest", sa.LargeBinary, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("answer", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_idempotency_keys_expiry", "idempotency_keys", ["expires_at"])
