"""Promotion, rollback, and the removal of aliases and versions. Every change goes in the history."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import takewhile

from sqlalchemy import Connection

from honam.api.aliases import PreviewPromotionRequest, PromotionRequest, RemoveAliasRequest
from honam.api.versions import DeleteRequest
from honam.errors import ConflictError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.replacement import Replacement
from honam.model.model import Model
from honam.records.entries import Promotion
from honam.records.ids import PRODUCTION, ModelId
from honam.storage import versions
from honam.storage.history import aliased_versions, record_event


@carry_out.register
def promote(request: PromotionRequest, context: Context) -> Promotion:
    """Point an alias at a version, but never at one that cannot be served."""
    version, reason = ModelId(request.name, request.version), request.reason
    # Checked before the transaction, so that other changes do not wait while the model loads.
    check_servable(context.store.load(str(version)))
    context.served(str(version))  # so that a server's limits apply, and its first request finds the model ready
    with context.database.change() as connection:
        versions.resolve(connection, version)  # it may have been deleted meanwhile
        if request.replaces is not None:
            _require_holder(connection, version, request.alias, request.replaces)
        promotion = move_alias(connection, version, alias=request.alias, reason=reason, actor=context.actor)
        _require_accepted(promotion, request.accept)  # or the move is rolled back
        return promotion


def _require_accepted(promotion: Promotion, accepted: list[str]) -> None:
    if unaccepted := [warning.message for warning in promotion.warnings if warning.code not in accepted]:
        codes = ",".join(warning.code for warning in promotion.warnings)
        advice = f"Nothing was changed. If you mean that, list the codes in `accept`, or pass --accept {codes}"
        raise ConflictError("unaccepted_warnings", " ".join([*unaccepted, advice]))


@carry_out.register
def preview_promotion(request: PreviewPromotionRequest, context: Context) -> Promotion:
    with context.database.transaction() as connection:
        return _plan(connection, versions.resolve(connection, ModelId.parse(request.id)), request.alias)


def _require_holder(connection: Connection, version: ModelId, alias: str, expected: int) -> None:
    """An alias that names the version already passes, so that a promotion can be sent twice."""
    holder = versions.aliased_version(connection, version.name, alias)
    if (holder or 0) not in (expected, version.selector):
        now = f"names {ModelId(version.name, holder)}" if holder else "does not exist"
        raise ConflictError("alias_moved", f"{version.name}@{alias} {now} now. Review the promotion again.")


def check_servable(model: Model) -> None:
    """Explain one row of missing values. This builds the model's kernel, and raises whatever serving it would."""
    row: dict[str, float | None] = dict.fromkeys(model.schema.inputs)
    if model.schema.offset:
        row[model.schema.offset.name] = 1.0  # an offset cannot be missing
    model.explain([row], strict=False)


def move_alias(connection: Connection, version: ModelId, *, alias: str, reason: str, actor: str) -> Promotion:
    """Create or move an alias. If it names the version already, nothing changes and there is no event."""
    promotion = _plan(connection, version, alias)
    name, number, previous = promotion.name, promotion.version, promotion.previous_version
    if promotion.changed:
        versions.set_alias(connection, name, alias, number)
        record_event(
            connection,
            "rolled_back" if promotion.is_rollback else "promoted",
            actor=actor,
            reason=reason,
            version=version,
            alias=alias,
            previous_version=previous,
            details={"warnings": [asdict(each) for each in promotion.warnings]} if promotion.warnings else None,
        )
    return promotion


def _plan(connection: Connection, version: ModelId, alias: str) -> Promotion:
    name, number = version.name, int(version.selector)
    previous = versions.aliased_version(connection, name, alias)
    promotion = Promotion(name=name, alias=alias, version=number, previous_version=previous, changed=previous != number)
    if previous is None:
        refuse_case_clash(alias, versions.alias_names(connection, name))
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
        if reference := versions.find_reference(connection, version):
            raise ConflictError("version_in_use", f"{version} cannot be deleted: {reference}.")
        sha256 = versions.delete_version(connection, version)
        record_event(connection, "deleted", actor=actor, reason=reason, version=version, details={"sha256": sha256})


def refuse_case_clash(new: str, existing: Iterable[str]) -> None:
    """Refuse a new name or alias that people would mistake for an existing one."""
    for known in existing:
        if known != new and known.lower() == new.lower():
            raise ConflictError("name_clash", f"{new!r} differs from the existing {known!r} only by letter case.")
