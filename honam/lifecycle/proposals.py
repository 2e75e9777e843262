"""Asking for approval: what goes in a request, and who is too close to it to approve."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
from sqlalchemy import Connection

from honam.api.reports import ComparisonRequest
from honam.arrays import plain
from honam.errors import InputError
from honam.lifecycle.context import Context
from honam.records.actors import Actor
from honam.records.approvals import ApprovalRequest, Proposal
from honam.records.entries import Promotion
from honam.records.ids import ModelId
from honam.records.lineage import changes_of
from honam.records.stored_types import EventDetails
from honam.storage import outbox, versions
from honam.storage.history import maker_of, record_event
from honam.storage.keys import keys_by_digest
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.standing import Standing, standing_of


def promotion_proposal(context: Context, plan: Promotion) -> Proposal:
    new = context.store.describe(f"{plan.name}@{plan.version}")
    proposal = Proposal(
        kind="promotion",
        alias=plan.alias,
        version=plan.version,
        sha256=new.sha256,
        differences=plan.differences,
        warnings=plan.warnings,
    )
    if plan.previous_version is None:
        return proposal
    old = context.reviewed(f"{plan.name}@{plan.previous_version}")
    proposal = replace(proposal, previous_version=plan.previous_version, previous_sha256=old.version.sha256)
    try:
        return replace(proposal, comparison=ComparisonRequest.of(id=old.version.id, against=new.id).measure(old))
    except InputError as error:  # such as two targets, which the approver is warned of
        return replace(proposal, notes=[f"The two cannot be compared. {error}"])


def ask(connection: Connection, name: str, proposal: Proposal, reason: str, actor: Actor) -> ApprovalRequest:
    """A person's open request for the same thing is returned, so that asking can be repeated."""
    history, summary = SealedHistory(connection), proposal.in_words(name)
    standing = standing_of(history, name)
    for request in standing.requests.values():
        is_same = request.summary == summary and request.proposal.limits == proposal.limits
        if is_same and request.status == "open" and request.asked.by.is_surely(actor):
            return request
    version = ModelId(name, proposal.version) if proposal.version else None
    if version:
        proposal = replace(proposal, made_by=list(dict.fromkeys(_makers(connection, version, standing))))
    number = record_event(
        connection,
        "requested",
        actor=actor,
        reason=reason,
        name=name,
        version=version,
        details={"summary": summary, "proposal": msgspec.to_builtins(proposal, enc_hook=plain)},
    )
    outbox.post(connection, "approval.requested", {"id": number, "name": name, "summary": summary})
    return standing_of(history, name).requests[number]


def grounds_of(approved: ApprovalRequest) -> EventDetails:
    """For the event that carries a request out."""
    approved_by = [approval.who for approval in approved.approvals]
    grounds: EventDetails = {"request": approved.id, "asked_by": approved.asked.who, "approved_by": approved_by}
    return grounds | {"sha256": approved.proposal.sha256} if approved.proposal.sha256 else grounds


def _makers(connection: Connection, version: ModelId, standing: Standing) -> Iterator[Actor]:
    """Of a version and its unapproved ancestors, those from before an import and those of its parts too."""
    keys = {key.name: key for key in keys_by_digest(connection).values()}

    def with_key_owner(maker: Actor) -> list[Actor]:
        """An earlier release's history and lineage name a key, and not its owner."""
        return [maker, keys[maker.name].actor] if maker.name in keys else [maker]

    for place, each in enumerate(versions.describe_lineage(connection, version)):
        if place and standing.is_approved(each.version):
            continue
        maker = maker_of(connection, each)
        yield from [maker] if maker.is_proved else with_key_owner(maker)
        for change in changes_of([each])[:-1]:
            yield from [Actor.stated(change.person)] if change.person else with_key_owner(Actor.stated(change.actor))


def grounds_after(canary: ApprovalRequest) -> EventDetails:
    """For a later step, which one approver takes on the strength of an approved canary."""
    return grounds_of(canary) | {"follows": canary.summary}


def obstacle_to(request: ApprovalRequest, actor: Actor) -> str | None:
    """Why this person cannot approve an open request, if they cannot."""

    def is_among(*others: Actor) -> bool:
        return any(map(actor.may_be, others))

    who = f"{actor.person}, who owns the key {actor.name}," if actor.via == "key" else actor.person
    if not actor.is_proved:
        return "A direct database connection or an open server proves nobody's identity, so it cannot approve."
    if is_among(request.asked.by):
        return f"{who} asked for this, so someone else must approve it."
    if is_among(*request.proposal.made_by):
        return f"{who} made this version or an unapproved ancestor of it, so someone else must approve it."
    if is_among(*(approval.by for approval in request.approvals)):
        return f"{who} has approved this already, and it needs someone else too."
    return None
