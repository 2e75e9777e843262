"""Shadow results, counts of rows, alerts, their schedule, and the webhook's outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "shadow_results",
        sa.Column(
            "decision", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("rollout", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("prediction", sa.Text, nullable=False),
        sa.Column("other_inputs", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["decision"], ["audit_records.sequence"], name="fk_shadow_results_decision", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_shadow_results_rollout", "shadow_results", ["rollout", "decision"])
    op.create_table(
        "traffic_counts",
        sa.Column("name", sa.String(63), primary_key=True),
        sa.Column("period", sa.String(32), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("total", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("name", sa.String(63)),
        sa.Column("model", sa.Text),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("raised_at", TIME, nullable=False),
        sa.Column("cleared_at", TIME),
        sa.Column("acknowledged_at", TIME),
        sa.Column("acknowledged_by", sa.Text),
        sa.Column("reason", sa.Text),
    )
    op.create_table(
        "check_schedule",
        sa.Column("name", sa.String(32), primary_key=True),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("completed_at", TIME),
    )
    op.create_table(
        "webhook_outbox",
        sa.Column("id", sa.String(40), primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
    )
