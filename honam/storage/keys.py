"""API keys: random, shown once, and stored hashed."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import get_args

from sqlalchemy import Connection, insert, select, update

from honam.errors import ConflictError, InputError, NotFoundError, quoted
from honam.records.entries import Key, Scope
from honam.records.ids import checked_name
from honam.storage.database import Database
from honam.storage.history import actor_or_default, record_event
from honam.storage.sql_schema import api_keys

SCOPES: tuple[Scope, ...] = get_args(Scope)


def digest(secret: str) -> str:
    # A key has 256 random bits, so a slow password hash would add cost and no safety.
    return hashlib.sha256(secret.encode()).hexdigest()


def keys_by_digest(connection: Connection) -> dict[str, Key]:
    rows = connection.execute(select(api_keys).order_by(api_keys.c.created_at))
    return {
        row.digest: Key(name=row.name, scopes=row.scopes, created_at=row.created_at, revoked_at=row.revoked_at)
        for row in rows
    }


class Keys:
    """The API keys of a registry. Get it from `Registry.keys`.

    Once any key has been created, the server requires one for every call.

    Args:
        database: The registry's database.

    Examples:
        >>> from honam import Registry
        >>> with Registry("sqlite:///keys.db") as registry:
        ...     secret = registry.keys.create("loan-app", ["predict", "read"])
        ...     [(key.name, key.scopes) for key in registry.keys.list()]
        [('loan-app', ['predict', 'read'])]
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, scopes: Iterable[str], *, actor: str | None = None, only_first: bool = False) -> str:
        """Create a key.

        Args:
            name: The name that audit records and the history will cite. Up to 63 letters, digits, `.`, `_` and `-`,
                starting with a letter.
            scopes: Any of `predict` (score rows), `read` (models and reports), `audit` (records and replays),
                `admin` (change the registry) and `outcomes` (send outcomes).
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.
            only_first: Refuse if any key was ever created.

        Returns:
            The key's secret. Only its hash is stored, so it cannot be shown again.

        Raises:
            InputError: The name or a scope is not valid, or there are no scopes.
            ConflictError: The name was ever used, or `only_first` is set and a key exists.
        """
        checked_name(name, "key name")
        wanted = set(scopes)
        if not wanted or not wanted <= set(SCOPES):
            raise InputError("invalid_scope", f"Scopes are {', '.join(SCOPES)}; got {quoted(sorted(wanted))}.")
        secret = f"honam_{secrets.token_urlsafe(32)}"
        granted = [scope for scope in SCOPES if scope in wanted]
        with self._database.change() as connection:
            taken = set(connection.scalars(select(api_keys.c.name)))
            if only_first and taken:
                raise ConflictError("keys_exist", "The registry has a key already.")
            if name in taken:
                raise ConflictError("key_exists", f"The key name {name!r} is taken. Records cite it, so it stays so.")
            values = {"name": name, "digest": digest(secret), "scopes": granted, "created_at": datetime.now(UTC)}
            connection.execute(insert(api_keys).values(values))
            record_event(
                connection, "key_created", actor=actor_or_default(actor), details={"key": name, "scopes": [*granted]}
            )
        return secret

    def revoke(self, name: str, *, actor: str | None = None) -> None:
        """Stop a key from working, on every server within a second. Revoking it again does nothing.

        Args:
            name: The key's name.
            actor: Who, for the history. The default is `HONAM_ACTOR`, or else the operating system's user.

        Raises:
            NotFoundError: There is no key of that name.
        """
        with self._database.change() as connection:
            key = connection.execute(select(api_keys).filter_by(name=checked_name(name, "key name"))).first()
            if key is None:
                raise NotFoundError("unknown_key", f"There is no key named {name!r}.")
            if key.revoked_at is None:
                connection.execute(update(api_keys).filter_by(name=name).values(revoked_at=datetime.now(UTC)))
                record_event(connection, "key_revoked", actor=actor_or_default(actor), details={"key": name})

    def list(self) -> list[Key]:
        """List the keys, without their secrets.

        Returns:
            Every key that was ever created, revoked ones included, oldest first.
        """
        with self._database.transaction() as connection:
            return list(keys_by_digest(connection).values())
