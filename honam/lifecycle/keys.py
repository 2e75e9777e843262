"""Making and revoking API keys. A secret is random, and shown once."""

import secrets
from datetime import UTC, datetime

from sqlalchemy import insert, select, update

from honam.api.keys import CreateKeyRequest, KeysRequest, NewKey, RequireScopeRequest, RevokeKeyRequest
from honam.errors import ConflictError, InputError, NotFoundError, quoted
from honam.lifecycle.context import Context, carry_out
from honam.records.entries import Key
from honam.records.pages import Page
from honam.storage.history import record_event
from honam.storage.keys import SCOPES, digest, keys_by_digest
from honam.storage.sql_schema import api_keys


@carry_out.register
def create(request: CreateKeyRequest, context: Context) -> NewKey:
    name, wanted = request.name, set(request.scopes)
    wanted = set(SCOPES) if wanted == {"all"} else wanted
    if not wanted or not wanted <= set(SCOPES):
        raise InputError(
            "invalid_scope", f"Scopes are {', '.join(SCOPES)}, or all alone; got {quoted(sorted(wanted))}."
        )
    secret = f"honam_{secrets.token_urlsafe(32)}"
    granted: list[str] = [scope for scope in SCOPES if scope in wanted]
    with context.database.change() as connection:
        taken = set(connection.scalars(select(api_keys.c.name)))
        if request.only_first and taken:
            raise ConflictError("keys_exist", "The registry has a key already.")
        if name in taken:
            raise ConflictError("key_exists", f"The key name {name!r} is taken. Records cite it, so it stays so.")
        values = {"name": name, "digest": digest(secret), "scopes": granted, "created_at": datetime.now(UTC)}
        connection.execute(insert(api_keys).values(values))
        record_event(connection, "key_created", actor=context.actor, details={"key": name, "scopes": granted})
    return NewKey(name, secret)


@carry_out.register
def revoke(request: RevokeKeyRequest, context: Context) -> None:
    with context.database.change() as connection:
        key = connection.execute(select(api_keys).filter_by(name=request.name)).first()
        if key is None:
            raise NotFoundError("unknown_key", f"There is no key named {request.name!r}.")
        if key.revoked_at is None:
            connection.execute(update(api_keys).filter_by(name=key.name).values(revoked_at=datetime.now(UTC)))
            record_event(connection, "key_revoked", actor=context.actor, details={"key": key.name})


@carry_out.register
def every_key(request: KeysRequest, context: Context) -> Page[Key]:
    with context.database.transaction() as connection:
        return Page(list(keys_by_digest(connection).values()), None)


@carry_out.register
def require_scope(request: RequireScopeRequest, context: Context) -> None:
    """A request that has come this far has the scope."""
