"""Reading and answering requests for approval. Each answer takes the registry's lock, so racing ones form a queue."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, select

from honam.api.approvals import ApproveRequest, InboxRequest, RejectRequest, ShowRequest, WithdrawRequest
from honam.errors import ConflictError, ForbiddenError, NotFoundError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.moves import make_ready, move_alias, plan_move
from honam.lifecycle.proposals import grounds_of, obstacle_to
from honam.lifecycle.protection import require_may_lower
from honam.lifecycle.rollouts import put_on_trial
from honam.records.actors import Actor
from honam.records.approvals import ApprovalRequest
from honam.records.ids import ModelId
from honam.records.pages import Page
from honam.records.rights import Caller
from honam.records.stored_types import EventDetails
from honam.storage import versions
from honam.storage.history import record_event
from honam.storage.keys import keys_by_digest
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.tree import contradiction
from honam.storage.pages import CursorNumber, decode_cursor, encode_cursor
from honam.storage.sql_schema import events
from honam.storage.standing import ever_protected, standing_of


@carry_out.register
def inbox(request: InboxRequest, context: Context) -> Page[ApprovalRequest]:
    with context.database.transaction() as connection:
        history = SealedHistory(connection)
        names = ever_protected(history)
        if request.model:
            versions.require_name(connection, request.model)
            names &= {request.model}
        if context.names is not None:
            names &= set(context.names)
        found = _requests(connection, history, names).values()
    before = decode_cursor(request.cursor, CursorNumber) if request.cursor else float("inf")
    matches = [each for each in found if each.id < before and request.status in (None, each.status)]
    page = sorted(matches, key=lambda each: -each.id)[: request.limit]
    items = [
        _as_seen_by(replace(each, proposal=replace(each.proposal, comparison=None)), context.caller) for each in page
    ]
    return Page(items, encode_cursor(page[-1].id) if len(matches) > len(page) else None)


@carry_out.register
def show(request: ShowRequest, context: Context) -> ApprovalRequest:
    with context.database.transaction() as connection:
        return _as_seen_by(_read(connection, request.request_id), context.caller)


@carry_out.register
def approve(request: ApproveRequest, context: Context) -> ApprovalRequest:
    with context.database.transaction() as connection:
        asked = _approvable(connection, request.request_id, context.actor)
    if asked.proposal.version:
        make_ready(context, ModelId(asked.name, asked.proposal.version))
    with context.database.change() as connection:
        asked = _approvable(connection, request.request_id, context.actor)
        asked = _answer(connection, asked, "approved", request.reason, context.actor)
        if len(asked.approvals) >= asked.needed:
            _fulfil(connection, asked, context.actor)
            asked = _read(connection, asked.id)
        return _as_seen_by(asked, context.caller)


@carry_out.register
def reject(request: RejectRequest, context: Context) -> ApprovalRequest:
    with context.database.change() as connection:
        return _answer(connection, _open(connection, request.request_id), "rejected", request.reason, context.actor)


@carry_out.register
def withdraw(request: WithdrawRequest, context: Context) -> ApprovalRequest:
    with context.database.change() as connection:
        asked = _open(connection, request.request_id)
        if not (asked.asked.by.is_surely(context.actor) or "admin" in context.scopes):
            raise ForbiddenError("not_your_request", f"Only {asked.asked.by.person} or an admin can withdraw this.")
        return _answer(connection, asked, "withdrawn", request.reason, context.actor)


def unknown_request(number: int) -> NotFoundError:
    return NotFoundError("unknown_request", f"There is no request {number}.")


def name_of_request(connection: Connection, number: int) -> str:
    if (name := connection.scalar(select(events.c.name).filter_by(id=number, action="requested"))) is None:
        raise unknown_request(number)
    return str(name)


def _requests(connection: Connection, history: SealedHistory, names: Iterable[str]) -> dict[int, ApprovalRequest]:
    """An open one loses any approval whose key has been revoked, since that may have leaked."""
    requests = {number: each for name in names for number, each in standing_of(history, name).requests.items()}
    revoked = {key.actor for key in keys_by_digest(connection).values() if key.revoked_at}
    for number, each in requests.items():
        if each.status == "open":
            requests[number] = replace(each, approvals=[one for one in each.approvals if one.by not in revoked])
    return requests


def _read(connection: Connection, number: int) -> ApprovalRequest:
    found = _requests(connection, SealedHistory(connection), [name_of_request(connection, number)]).get(number)
    if found is None:
        raise unknown_request(number)
    return found


def _open(connection: Connection, number: int) -> ApprovalRequest:
    found = _read(connection, number)
    if found.lapsed_because:
        raise ConflictError("request_closed", f"Request {number} has lapsed. {found.lapsed_because} Ask again.")
    if found.status != "open":
        raise ConflictError("request_closed", f"Request {number} has been {found.status} already.")
    return found


def _approvable(connection: Connection, number: int, actor: Actor) -> ApprovalRequest:
    found = _open(connection, number)
    if obstacle := obstacle_to(found, actor):
        raise ForbiddenError("needs_another_person", obstacle)
    return found


def _as_seen_by(request: ApprovalRequest, caller: Caller) -> ApprovalRequest:
    if request.status != "open":
        return request
    lacking = (
        None if caller.may("approve", request.name) else f"Approving needs the scope 'approve' for {request.name}."
    )
    return replace(request, obstacle=obstacle_to(request, caller.actor) or lacking)


def _answer(connection: Connection, asked: ApprovalRequest, action: str, reason: str, actor: Actor) -> ApprovalRequest:
    version = ModelId(asked.name, asked.proposal.version) if asked.proposal.version else None
    details: EventDetails = {"request": asked.id, "summary": asked.summary}
    record_event(connection, action, actor=actor, reason=reason, name=asked.name, version=version, details=details)
    return _read(connection, asked.id)


def _fulfil(connection: Connection, asked: ApprovalRequest, actor: Actor) -> None:
    proposal, reason, grounds = asked.proposal, asked.asked.reason, grounds_of(asked)
    if proposal.alias and proposal.version:
        version = ModelId(asked.name, proposal.version)
        plan = plan_move(connection, version, proposal.alias)
        is_same_file = versions.describe(connection, version).sha256 == proposal.sha256
        if not (is_same_file and plan.previous_version == proposal.previous_version):
            raise contradiction(f"{version} or its alias is not as request {asked.id} found it.")
        if proposal.limits:
            put_on_trial(
                connection, plan, proposal.percent, proposal.limits, reason=reason, actor=actor, grounds=grounds
            )
        else:
            move_alias(connection, plan, reason=reason, actor=actor, grounds=grounds)
    else:
        require_may_lower(connection, proposal.approvals)
        action, details = "protected" if proposal.approvals else "unprotected", grounds.copy()
        details["approvals"] = proposal.approvals or 0
        record_event(connection, action, actor=actor, reason=reason, name=asked.name, details=details)
