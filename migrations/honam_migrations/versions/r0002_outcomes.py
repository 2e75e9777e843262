"""Compressed audit records, and outcomes.

No existing row is read or rewritten, so this takes milliseconds on a log of any size.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # While this waits for a long query to end, every new decision would queue behind it.
        op.execute("SET LOCAL lock_timeout = '2s'")
    op.add_column("audit_records", sa.Column("score", sa.Double))
    op.add_column("audit_records", sa.Column("score_offset", sa.Double))
    op.add_column("audit_records", sa.Column("prediction", sa.Text))
    op.add_column("audit_records", sa.Column("json_bytes", sa.Integer))
    op.add_column("audit_records", sa.Column("compressed", sa.LargeBinary))
    op.create_table(
        "audit_dictionaries",
        sa.Column("name", sa.String(63), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["name", "version"],
            ["versions.name", "versions.version"],
            name="fk_audit_dictionaries_version",
            ondelete="CASCADE",
        ),
    )
    op.create_table(
        "audit_outcomes",
        sa.Column("decision", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("revision", sa.Integer, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("replaced_at", sa.DateTime(timezone=True)),
        sa.Column("matched_by", sa.String(8), nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["decision"], ["audit_records.sequence"], name="fk_audit_outcomes_decision", ondelete="CASCADE"
        ),
    )
