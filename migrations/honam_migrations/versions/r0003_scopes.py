"""Keys keep what they could do, now that reports and metrics have scopes of their own.

A key with only `read` loses reports, by which it could learn of single people.
"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

GAINS = {"read": "metrics", "audit": "reports", "admin": "reports"}


def upgrade() -> None:
    keys, connection = sa.table("api_keys", sa.column("name"), sa.column("scopes")), op.get_bind()
    for name, stored in connection.execute(sa.select(keys)).all():
        scopes = json.loads(stored)
        scopes += sorted({GAINS[scope] for scope in scopes if scope in GAINS})
        connection.execute(keys.update().where(keys.c.name == name).values(scopes=json.dumps(scopes)))
    connection.execute(sa.text("UPDATE registry_state SET revision = revision + 1"))
