"""Starting, reading and ending rollouts. They are kept in the history alone, as approvals are."""

from dataclasses import asdict, replace

from sqlalchemy import Connection

from honam.api.aliases import PromotionRequest
from honam.api.rollouts import (
    FinishRolloutRequest,
    RolloutRequest,
    RolloutsRequest,
    StartRolloutRequest,
    StopRolloutRequest,
)
from honam.errors import ConflictError, InputError, NotFoundError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.moves import make_ready, plan_move, require_accepted
from honam.lifecycle.promote import promote
from honam.lifecycle.proposals import ask, grounds_after, promotion_proposal
from honam.records.actors import Actor
from honam.records.entries import Promotion
from honam.records.ids import PRODUCTION, ModelId
from honam.records.limits import CanaryLimits
from honam.records.pages import Page
from honam.records.rollouts import Rollout, RolloutReport, RolloutStart
from honam.records.stored_types import EventDetails
from honam.storage import versions
from honam.storage.history import record_event
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.standing import Standing, ever_rolled_out, standing_of


@carry_out.register
def start(request: StartRolloutRequest, context: Context) -> RolloutStart:
    name, percent = request.name, request.percent
    make_ready(context, ModelId(name, request.version))
    with context.database.change() as connection:
        plan, standing = _checked_plan(connection, request), _standing(connection, name)
        running, limits = standing.running, _limits(request, standing.running)
        grounds = _grounds_for_less(standing, percent, limits)
        needs_request = percent and standing.approvals and not grounds
        if not needs_request:
            context.caller.require("approve", names=[name])
            if not (running and (running.percent, running.limits) == (percent, limits)):
                put_on_trial(
                    connection, plan, percent, limits, reason=request.reason, actor=context.actor, grounds=grounds
                )
            return RolloutStart(_standing(connection, name).running)
    proposal = promotion_proposal(context, plan)  # its comparison takes too long to hold other changes up
    proposal = replace(proposal, kind="canary", percent=percent, limits=limits, stops_if=limits.in_words())
    if running and running.percent and running.limits != limits:
        changed = f"Its canary's limits change. Until now, it stops itself if {running.stops_if}."
        proposal = replace(proposal, differences=[changed, *proposal.differences])
    with context.database.change() as connection:
        if _checked_plan(connection, request) != plan:
            raise ConflictError("alias_moved", f"{name}@{PRODUCTION} has just moved. Review the canary again.")
        return RolloutStart(running, ask(connection, name, proposal, request.reason, context.actor))


def _grounds_for_less(standing: Standing, percent: float | None, limits: CanaryLimits) -> EventDetails:
    """No more of an approved canary, under the same limits, is within what was approved."""
    canary = standing.running
    if percent and canary and canary.approved_request and percent <= (canary.percent or 0) and limits == canary.limits:
        return grounds_after(standing.requests[canary.approved_request])
    return {}


def _checked_plan(connection: Connection, request: StartRolloutRequest) -> Promotion:
    """What promoting the challenger would be, which is what a canary is for some callers."""
    challenger = versions.resolve(connection, ModelId(request.name, request.version))
    plan = plan_move(connection, challenger, PRODUCTION)
    if not (plan.changed and plan.previous_version):
        cause = "has no version in production" if plan.changed else f"has {challenger} in production already"
        raise ConflictError("no_champion", f"{request.name} {cause}, so there is nothing to try it beside.")
    if other_target := [warning.message for warning in plan.warnings if warning.code == "target_changed"]:
        raise InputError("incomparable_models", other_target[0])
    running = _running_for(connection, plan)
    if request.percent:
        require_accepted(plan, request.accept + (running.accepted if running else []))
    return plan


def _running_for(connection: Connection, plan: Promotion) -> Rollout | None:
    running = _standing(connection, plan.name).running
    if running and running.challenger != f"{plan.name}@{plan.version}":
        raise ConflictError("rollout_running", f"{running.summary} Finish or stop that first.")
    return running


def _limits(request: StartRolloutRequest, running: Rollout | None) -> CanaryLimits:
    limits = running.limits if running else CanaryLimits()
    return replace(limits, **request.model_dump(include=set(asdict(limits)), exclude_none=True))


def put_on_trial(
    connection: Connection,
    plan: Promotion,
    percent: float | None,
    limits: CanaryLimits,
    *,
    reason: str,
    actor: Actor,
    grounds: EventDetails,
) -> None:
    """`plan` is from this transaction. `grounds` say what allowed a canary, on a protected name."""
    _running_for(connection, plan)
    trial = f"a {percent:g}% canary" if percent else "a shadow"
    details: EventDetails = {"percent": percent, "limits": asdict(limits), "trial": trial}
    if percent and plan.warnings:
        details["warnings"] = [asdict(each) for each in plan.warnings]
    record_event(
        connection,
        "rollout_started",
        actor=actor,
        reason=reason,
        version=ModelId(plan.name, plan.version),
        previous_version=plan.previous_version,
        details=details | grounds,
    )


@carry_out.register
def finish(request: FinishRolloutRequest, context: Context) -> Promotion:
    with context.database.transaction() as connection:
        rollout = _running(connection, request.name)
    promotion = PromotionRequest.of(
        name=rollout.name,
        alias=PRODUCTION,
        version=ModelId.parse(rollout.challenger).selector,
        replaces=ModelId.parse(rollout.champion).selector,
        reason=request.reason or "Its rollout was finished",
        accept=sorted({*request.accept, *rollout.accepted}),
    )
    return promote(promotion, context, lambda connection: _running(connection, request.name))  # a limit may stop it


@carry_out.register
def stop(request: StopRolloutRequest, context: Context) -> Rollout:
    with context.database.change() as connection:
        end(connection, _running(connection, request.name), request.reason, context.actor)
        return _standing(connection, request.name).rollouts[-1]


def end(connection: Connection, running: Rollout, reason: str | None, actor: Actor) -> None:
    record_event(connection, "rollout_stopped", actor=actor, reason=reason, version=ModelId.parse(running.challenger))


@carry_out.register
def show(request: RolloutRequest, context: Context) -> RolloutReport:
    from honam.reports.rollout import rollout_report  # imports pandas

    with context.database.transaction() as connection:
        rollouts = _standing(connection, request.name).rollouts
    if not rollouts:
        raise NotFoundError("unknown_rollout", f"{request.name} has had no rollout.")
    return rollout_report(context.store, rollouts[-1])


@carry_out.register
def list_running(request: RolloutsRequest, context: Context) -> Page[Rollout]:
    with context.database.transaction() as connection:
        if request.model:
            versions.require_name(connection, request.model)
        history, wanted = SealedHistory(connection), [request.model] if request.model else context.names
        names = sorted(name for name in ever_rolled_out(history) if wanted is None or name in wanted)
        running = (standing_of(history, name, with_requests=False).running for name in names)
        return Page(list(filter(None, running)), None)


def _standing(connection: Connection, name: str) -> Standing:
    versions.require_name(connection, name)
    return standing_of(SealedHistory(connection), name)


def _running(connection: Connection, name: str) -> Rollout:
    standing = _standing(connection, name)
    if not standing.running:
        last = f" {standing.rollouts[-1].summary}" if standing.rollouts else ""
        raise NotFoundError("unknown_rollout", f"{name} has no rollout running.{last}")
    return standing.running
