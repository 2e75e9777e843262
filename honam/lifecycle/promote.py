"""Promotion, rollback, and the removal of aliases and versions. Every change goes in the history."""

from collections.abc import Callable
from dataclasses import replace

from sqlalchemy import Connection

from honam.api.aliases import PreviewPromotionRequest, PromotionRequest, RemoveAliasRequest
from honam.api.versions import DeleteRequest
from honam.errors import ConflictError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.moves import make_ready, move_alias, plan_move, require_accepted
from honam.lifecycle.proposals import ask, grounds_after, obstacle_to, promotion_proposal
from honam.records.actors import Actor
from honam.records.entries import Promotion
from honam.records.ids import PRODUCTION, ModelId
from honam.records.stored_types import EventDetails
from honam.storage import versions
from honam.storage.history import record_event
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.standing import Standing, standing_of


@carry_out.register
def promote(
    request: PromotionRequest, context: Context, check: Callable[[Connection], object] = lambda connection: None
) -> Promotion:
    """Point an alias at a version, or ask for that, but never for one that cannot be served.

    `check` runs under the same lock as the move, and raises if that must not be made.
    """
    version = ModelId(request.name, request.version)
    make_ready(context, version)
    with context.database.change() as connection:
        check(connection)
        plan, grounds = _allowed_plan(connection, request, context)
        if not plan.approvals_needed:
            if plan.changed:
                move_alias(connection, plan, reason=request.reason, actor=context.actor, grounds=grounds)
            return plan
    proposal = promotion_proposal(context, plan)  # its comparison takes too long to hold other changes up
    with context.database.change() as connection:
        if _allowed_plan(connection, request, context)[0] != plan:
            raise ConflictError("alias_moved", f"{plan.name}@{plan.alias} has just moved. Review the promotion again.")
        return replace(plan, changed=False, request=ask(connection, plan.name, proposal, request.reason, context.actor))


@carry_out.register
def preview_promotion(request: PreviewPromotionRequest, context: Context) -> Promotion:
    with context.database.transaction() as connection:
        return _plan(connection, ModelId.parse(request.id), request.alias, context)[0]


def _plan(connection: Connection, model_id: ModelId, alias: str, context: Context) -> tuple[Promotion, EventDetails]:
    """With the approvals that this caller would need, and the grounds if a protected name needs none."""
    plan = plan_move(connection, versions.resolve(connection, model_id), alias)
    standing = standing_of(SealedHistory(connection), plan.name, with_requests=False)
    if not (plan.changed and standing.approvals):
        return plan, {}
    if "approve" in context.scopes and (grounds := _grounds_to_finish(connection, standing, plan, context.actor)):
        return plan, grounds
    if plan.is_rollback and context.actor.is_proved and "approve" in context.scopes:
        if (alias, plan.version) in standing.approved:
            return plan, {"at_once": "approved"}
        if (alias, plan.version) in standing.inherited:
            return plan, {"at_once": "inherited"}
    return replace(plan, approvals_needed=standing.approvals), {}


def _grounds_to_finish(connection: Connection, standing: Standing, plan: Promotion, actor: Actor) -> EventDetails:
    """Where one approval will do, whoever could have approved a canary can promote it, unless another has said no."""
    canary, is_enough = standing.running, standing.approvals == 1 and plan.alias == PRODUCTION
    if not (is_enough and canary and canary.approved_request and canary.challenger == f"{plan.name}@{plan.version}"):
        return {}
    requests = standing_of(SealedHistory(connection), plan.name).requests
    approved = requests[canary.approved_request]
    was_rejected = any(
        later.id > approved.id and later.status == "rejected" and later.proposal.version == plan.version
        for later in requests.values()
    )
    return {} if was_rejected or obstacle_to(replace(approved, approvals=[]), actor) else grounds_after(approved)


def _allowed_plan(
    connection: Connection, request: PromotionRequest, context: Context
) -> tuple[Promotion, EventDetails]:
    plan, grounds = _plan(connection, ModelId(request.name, request.version), request.alias, context)
    if plan.changed and not plan.approvals_needed:
        context.caller.require("approve", names=[plan.name])
    # An alias that names the version already passes, so that a promotion can be sent twice.
    if plan.changed and request.replaces not in (None, plan.previous_version or 0):
        now = f"names {plan.name}@{plan.previous_version}" if plan.previous_version else "does not exist"
        raise ConflictError("alias_moved", f"{plan.name}@{plan.alias} {now} now. Review the promotion again.")
    require_accepted(plan, request.accept)
    return plan, grounds


@carry_out.register
def remove_alias(request: RemoveAliasRequest, context: Context) -> None:
    """Remove any alias but `production`."""
    name, alias, reason = request.name, request.alias, request.reason
    with context.database.change() as connection:
        version = versions.resolve(connection, ModelId(name, alias))
        if alias == PRODUCTION:
            message = f"{name}@{alias} can be moved but not removed, since {name!r} alone means it."
            raise ConflictError("alias_in_use", message)
        versions.delete_alias(connection, name, alias)
        record_event(connection, "unaliased", actor=context.actor, reason=reason, version=version, alias=alias)


@carry_out.register
def delete_version(request: DeleteRequest, context: Context) -> None:
    """Delete a version that nothing refers to. Its number is never used again, and its events stay."""
    actor, reason = context.actor, request.reason
    with context.database.change() as connection:
        version = versions.resolve(connection, ModelId.parse(request.id))
        rollout = standing_of(SealedHistory(connection), version.name, with_requests=False).running
        on_trial = "it is on trial in a rollout" if rollout and rollout.challenger == str(version) else None
        if reference := on_trial or versions.find_reference(connection, version):
            raise ConflictError("version_in_use", f"{version} cannot be deleted: {reference}.")
        sha256 = versions.delete_version(connection, version)
        record_event(connection, "deleted", actor=actor, reason=reason, version=version, details={"sha256": sha256})
