"""Protecting names. More protection takes effect at once, and less is a request."""

import logging
from dataclasses import replace

from sqlalchemy import Connection

from honam.api.approvals import ProtectionRequest, ProtectRequest
from honam.environment import switch_setting
from honam.errors import ConflictError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.proposals import ask
from honam.records.actors import Actor
from honam.records.approvals import Proposal, Protection
from honam.records.stored_types import EventDetails
from honam.storage import versions
from honam.storage.database import Database
from honam.storage.history import record_event
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.sealing import seal_if_able
from honam.storage.standing import are_all_protected, standing_of

PROTECT_ALL = "HONAM_PROTECT_ALL"
PROTECT_ALL_ACTOR, PROTECT_ALL_REASON = Actor.stated(PROTECT_ALL), "Every name in this registry is protected"

log = logging.getLogger(__name__)


@carry_out.register
def protect(request: ProtectRequest, context: Context) -> Protection:
    name, wanted = request.name, request.approvals
    with context.database.change() as connection:
        if wanted:
            add_name(connection, name)
        now = _protection(connection, name)
        if wanted > now.approvals:
            _raise_protection(connection, now, wanted, context.actor, request.reason)
        elif wanted < now.approvals:
            require_may_lower(connection, wanted)
            proposal = Proposal(kind="protection", approvals=wanted)
            return replace(now, request=ask(connection, name, proposal, request.reason, context.actor))
        return _protection(connection, name)


@carry_out.register
def protection(request: ProtectionRequest, context: Context) -> Protection:
    with context.database.transaction() as connection:
        return _protection(connection, request.name)


def require_may_lower(connection: Connection, approvals: int | None) -> None:
    if not approvals and are_all_protected(SealedHistory(connection)):
        raise ConflictError("always_protected", f"{PROTECT_ALL} has been set, so no name's protection can be lifted.")


def add_name(connection: Connection, name: str) -> None:
    """If it is new. Where every name is protected, so is this one from the start."""
    if versions.add_name(connection, name) and are_all_protected(SealedHistory(connection)):
        _raise_protection(connection, _protection(connection, name), 1, PROTECT_ALL_ACTOR, PROTECT_ALL_REASON)


def protect_all_if_asked(database: Database) -> None:
    """It goes in the history, so that taking the setting away lifts nothing."""
    if not switch_setting(PROTECT_ALL):
        return
    with database.transaction() as connection:
        if are_all_protected(SealedHistory(connection)):
            return
    with database.change() as connection:
        if not are_all_protected(SealedHistory(connection)):  # or another server was first
            record_event(connection, "all_protected", actor=PROTECT_ALL_ACTOR)
            log.warning("%s is set. %s now, for good.", PROTECT_ALL, PROTECT_ALL_REASON)
            for name in sorted(versions.model_names(connection)):
                if not (now := _protection(connection, name)).approvals:
                    _raise_protection(connection, now, 1, PROTECT_ALL_ACTOR, PROTECT_ALL_REASON)
    seal_if_able(database)


def _raise_protection(connection: Connection, now: Protection, approvals: int, actor: Actor, reason: str) -> None:
    details: EventDetails = {"approvals": approvals}
    if not now.approvals:
        details["serving"] = versions.aliases_of(connection, now.name)
    record_event(connection, "protected", actor=actor, reason=reason, name=now.name, details=details)


def _protection(connection: Connection, name: str) -> Protection:
    versions.require_name(connection, name)
    history = SealedHistory(connection)
    standing = standing_of(history, name, with_requests=False)
    approved, inherited = ({number for _, number in pairs} for pairs in (standing.approved, standing.inherited))
    return Protection(
        name=name,
        approvals=standing.approvals,
        approved=sorted(approved),
        inherited=sorted(inherited - approved),
        is_permanent=are_all_protected(history),
        has_versions=bool(versions.list_versions(connection, [name], limit=1, cursor=None).items),
    )
