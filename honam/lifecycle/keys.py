"""Making and revoking API keys. A secret is random, and shown once."""

import secrets
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from sqlalchemy import insert, update

from honam.api.keys import CreateKeyRequest, KeysRequest, MeRequest, NewKey, RequireScopeRequest, RevokeKeyRequest
from honam.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from honam.lifecycle.context import Context, carry_out
from honam.records.actors import Actor
from honam.records.entries import Key
from honam.records.pages import Page
from honam.records.rights import EVERY_MODEL, Caller, Scope, checked_patterns, checked_scopes
from honam.storage.history import record_event
from honam.storage.keys import creation_details, digest, keys_by_digest
from honam.storage.sql_schema import api_keys

# Nothing tells a server that a person has left a group, so the keys that they made must run out.
MAX_OWN_DAYS = 90


@carry_out.register
def create(request: CreateKeyRequest, context: Context) -> NewKey:
    key, secret = _new_key(request, context.caller), f"honam_{secrets.token_urlsafe(32)}"
    with context.database.change() as connection:
        taken = {each.name: each for each in keys_by_digest(connection).values()}
        if request.only_first and taken:
            raise ConflictError("keys_exist", "The registry has a key already.")
        if key.name in taken:
            raise ConflictError("key_exists", f"The key name {key.name!r} is taken. Records cite it, so it stays so.")
        if key.parent and taken[key.parent].revoked_at:  # since this server last looked
            raise ForbiddenError("invalid_key", "The key has just been revoked.")
        connection.execute(insert(api_keys).values(digest=digest(secret), **asdict(key)))
        record_event(connection, "key_created", actor=context.actor, details=creation_details(key, digest(secret)))
    return NewKey(key.name, secret)


def _new_key(request: CreateKeyRequest, caller: Caller) -> Key:
    _require_person(caller)
    actor, scopes, now = caller.actor, checked_scopes(request.scopes), datetime.now(UTC)
    is_own = request.owner is None or Actor.stated(request.owner).is_surely(actor)
    models = _common_patterns(caller, scopes) if request.models is None else checked_patterns(request.models)
    is_admin, days = "admin" in caller.scopes_for(*models), request.expires_in_days
    if not is_admin:
        if not is_own:
            caller.require("admin", names=models)
        for scope in scopes:
            caller.require(scope, names=models)
        if (days := days or MAX_OWN_DAYS) > MAX_OWN_DAYS:
            raise InputError("invalid_expires", f"Only an admin can make a key that lasts over {MAX_OWN_DAYS} days.")
    expires_at = now + timedelta(days=days) if days else None
    parent = actor.name if actor.via == "key" and not is_admin else None
    if parent and expires_at and caller.expires_at:
        expires_at = min(expires_at, caller.expires_at)
    return Key(
        name=request.name,
        scopes=scopes,
        created_at=now,
        revoked_at=None,
        models=models,
        owner=actor.person if is_own else str(request.owner),
        owner_subject=actor.subject if is_own else None,
        # A key vouches for its own owner only on its issuer's word, or making a second key would hide that issuer.
        issued_by=actor.issued_by if is_own and actor.issued_by else str(actor),
        parent=parent,
        expires_at=expires_at,
        last_used_at=None,
    )


def _common_patterns(caller: Caller, scopes: list[Scope]) -> list[str]:
    """Those of the caller's for which they may give all these scopes."""
    held = sorted({pattern for patterns in caller.rights.values() for pattern in patterns})
    common = [each for each in held if caller.may("admin", each) or set(scopes) <= set(caller.scopes_for(each))]
    return common if common and EVERY_MODEL not in common else [EVERY_MODEL]


def _require_person(caller: Caller) -> None:
    """An application's key, which may have leaked, must not be able to make others."""
    if caller.actor.via == "key":
        caller.require("admin", "develop", "approve")


def _manageable(keys: list[Key], caller: Caller) -> list[Key]:
    def may_manage(key: Key) -> bool:
        if caller.actor.via == "sign_on" and key.actor.is_surely(caller.actor):
            return True
        return "admin" in caller.scopes_for(*key.models) or key in made

    _require_person(caller)
    made = _with_descendants(keys, caller.actor.name) if caller.actor.via == "key" else []
    return list(filter(may_manage, keys))


def _with_descendants(keys: list[Key], name: str) -> list[Key]:
    family = [key for key in keys if key.name == name]
    for member in family:  # which grows meanwhile
        family += [key for key in keys if key.parent == member.name and key not in family]
    return family


@carry_out.register
def revoke(request: RevokeKeyRequest, context: Context) -> None:
    with context.database.change() as connection:
        keys = list(keys_by_digest(connection).values())
        if request.name not in {key.name for key in _manageable(keys, context.caller)}:
            raise NotFoundError("unknown_key", f"There is no key named {request.name!r}.")
        for key in _with_descendants(keys, request.name):
            if key.revoked_at is None:
                connection.execute(update(api_keys).filter_by(name=key.name).values(revoked_at=datetime.now(UTC)))
                record_event(connection, "key_revoked", actor=context.actor, details={"key": key.name})


@carry_out.register
def every_key(request: KeysRequest, context: Context) -> Page[Key]:
    with context.database.transaction() as connection:
        return Page(_manageable(list(keys_by_digest(connection).values()), context.caller), None)


@carry_out.register
def whoami(request: MeRequest, context: Context) -> Caller:
    return context.caller


@carry_out.register
def require_scope(request: RequireScopeRequest, context: Context) -> None:
    context.caller.require(request.wanted, names=[request.name] if request.name else [])
