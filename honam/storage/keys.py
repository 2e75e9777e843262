"""API keys, which are stored hashed."""

import hashlib
from typing import get_args

from sqlalchemy import Connection, select

from honam.records.entries import Key, Scope
from honam.storage.sql_schema import api_keys

SCOPES: tuple[Scope, ...] = get_args(Scope)
IMPLIED_BY_ADMIN: tuple[Scope, ...] = "develop", "approve"


def digest(secret: str) -> str:
    # A key has 256 random bits, so a slow password hash would add cost and no safety.
    return hashlib.sha256(secret.encode()).hexdigest()


def keys_by_digest(connection: Connection) -> dict[str, Key]:
    rows = connection.execute(select(api_keys).order_by(api_keys.c.created_at))
    return {
        row.digest: Key(name=row.name, scopes=row.scopes, created_at=row.created_at, revoked_at=row.revoked_at)
        for row in rows
    }
