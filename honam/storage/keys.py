"""API keys, which are stored hashed."""

import hashlib
from collections.abc import Collection
from dataclasses import fields
from datetime import UTC, datetime

from sqlalchemy import Connection, select, update

from honam.records.entries import Key
from honam.records.stored_types import EventDetails
from honam.storage.database import Database
from honam.storage.sql_schema import api_keys


def digest(secret: str) -> str:
    # A key has 256 random bits, so a slow password hash would add cost and no safety.
    return hashlib.sha256(secret.encode()).hexdigest()


def keys_by_digest(connection: Connection) -> dict[str, Key]:
    rows = connection.execute(select(api_keys).order_by(api_keys.c.created_at))
    return {row.digest: Key(*(getattr(row, field.name) for field in fields(Key))) for row in rows}


def creation_details(key: Key, key_digest: str) -> EventDetails:
    """All that the history says of a new key, which the table must go on saying."""
    return {
        "key": key.name,
        "scopes": list(key.scopes),
        "models": key.models,
        "owner": key.owner,
        "issued_by": key.issued_by,
        "expires_at": key.expires_at and key.expires_at.isoformat(),
        "fingerprint": key_digest[:32],
    }


def record_use(database: Database, names: Collection[str]) -> None:
    """It changes nothing that a server decides by, so the others are not told."""
    with database.transaction() as connection:
        for name in sorted(names):  # one order, or two servers could each wait for the other
            connection.execute(update(api_keys).filter_by(name=name).values(last_used_at=datetime.now(UTC)))
