"""Keys have an owner, an expiry, model patterns and a last use.

An existing key keeps every model, and belongs to whoever made it, as a new one does unless it names another owner.
"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for column in (
        sa.Column("models", sa.Text, nullable=False, server_default='["*"]'),
        sa.Column("owner", sa.Text, nullable=False, server_default=""),
        sa.Column("owner_subject", sa.Text),
        sa.Column("issued_by", sa.Text, nullable=False, server_default=""),
        sa.Column("parent", sa.String(63)),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("last_used_at", sa.DateTime(timezone=True)),
    ):
        op.add_column("api_keys", column)
    keys, connection = sa.table("api_keys", *map(sa.column, ("name", "owner", "issued_by"))), op.get_bind()
    created = connection.execute(sa.text("SELECT actor, details FROM events WHERE action = 'key_created'"))
    makers = {json.loads(details)["key"]: actor for actor, details in created}
    for name in connection.scalars(sa.select(keys.c.name)).all():
        owner = makers.get(name, "someone")
        connection.execute(
            keys.update().where(keys.c.name == name).values(owner=owner, issued_by=f"{owner} at the database")
        )
    connection.execute(sa.text("UPDATE registry_state SET revision = revision + 1"))
