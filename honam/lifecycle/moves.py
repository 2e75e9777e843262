"""Moving an alias, once that is allowed: what it would undo, and the move itself."""

from dataclasses import asdict, replace
from itertools import takewhile

from sqlalchemy import Connection

from honam.errors import ConflictError
from honam.lifecycle.context import Context
from honam.lifecycle.replacement import Replacement
from honam.model.model import Model
from honam.records.actors import Actor
from honam.records.entries import Promotion
from honam.records.ids import ModelId, refuse_case_clash
from honam.records.stored_types import EventDetails
from honam.storage import versions
from honam.storage.history import aliased_versions, record_event


def check_servable(model: Model) -> None:
    """Explain one row of missing values. This builds the model's kernel, and raises whatever serving it would."""
    row: dict[str, float | None] = dict.fromkeys(model.schema.inputs)
    if model.schema.offset:
        row[model.schema.offset.name] = 1.0  # an offset cannot be missing
    model.explain([row], strict=False)


def make_ready(context: Context, version: ModelId) -> None:
    """Call it before the transaction, so that other changes do not wait while the model loads."""
    check_servable(context.store.load(str(version)))
    context.served(str(version))  # so that a server's limits apply, and its first request finds the model ready


def plan_move(connection: Connection, version: ModelId, alias: str) -> Promotion:
    name, number = version.name, int(version.selector)
    aliases = versions.aliases_of(connection, name)
    previous = aliases.get(alias)
    promotion = Promotion(name=name, alias=alias, version=number, previous_version=previous, changed=previous != number)
    if previous is None:
        refuse_case_clash(alias, aliases)
    if previous is None or previous == number:
        return promotion
    old, new = (versions.describe_lineage(connection, each) for each in (ModelId(name, previous), version))
    replacement = Replacement(old, new)
    return replace(
        promotion,
        is_rollback=_is_rollback(aliased_versions(connection, name, alias), number, previous),
        differences=list(replacement.differences()),
        warnings=list(replacement.warnings()),
    )


def _is_rollback(named_so_far: list[int], new: int, current: int) -> bool:
    """A rollback returns to a version that had the alias before the current one did, whatever their numbers."""
    return new in takewhile(lambda number: number != current, named_so_far)


def require_accepted(promotion: Promotion, accepted: list[str]) -> None:
    if unaccepted := [warning.message for warning in promotion.warnings if warning.code not in accepted]:
        codes = ",".join(warning.code for warning in promotion.warnings)
        advice = f"Nothing was changed. If you mean that, accept the warnings, whose codes are {codes}"
        raise ConflictError("unaccepted_warnings", " ".join([*unaccepted, advice]))


def move_alias(
    connection: Connection, plan: Promotion, *, reason: str, actor: Actor, grounds: EventDetails | None = None
) -> None:
    """`plan` is from this transaction. `grounds` say what allowed it, on a protected name."""
    details: EventDetails = {"warnings": [asdict(each) for each in plan.warnings]} if plan.warnings else {}
    versions.set_alias(connection, plan.name, plan.alias, plan.version)
    record_event(
        connection,
        "rolled_back" if plan.is_rollback else "promoted",
        actor=actor,
        reason=reason,
        version=ModelId(plan.name, plan.version),
        alias=plan.alias,
        previous_version=plan.previous_version,
        details=details | (grounds or {}),
    )
