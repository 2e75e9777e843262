"""Promotion, rollback, and the removal of aliases and versions. Every change goes in the history."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import takewhile
from numbers import Integral

from sqlalchemy import Connection

from honam.errors import ConflictError, InputError, quoted
from honam.lifecycle.replacement import Replacement
from honam.model.model import Model
from honam.promotion_log import log_warnings
from honam.records.entries import Promotion
from honam.records.ids import PRODUCTION, ModelId, checked_name
from honam.storage import versions
from honam.storage.history import actor_or_default, aliased_versions, checked_text, record_event
from honam.storage.store import VersionStore


def promote(
    store: VersionStore, model_id: str, *, alias: str, reason: str, actor: str | None, replaces: int | None
) -> Promotion:
    """Point an alias at a version, but never at one that cannot be served."""
    checked_name(alias, "model alias")
    checked_text(reason, "reason")
    if not isinstance(replaces, Integral | None):
        raise InputError("invalid_option", f"replaces is a version's number, such as 2; got {quoted(replaces)}.")
    # Checked before the transaction, so that other changes do not wait while the model loads.
    model = store.load(model_id)
    check_servable(model)
    with store.database.change() as connection:
        version = versions.resolve(connection, ModelId.parse(str(model.id)))  # it may have been deleted meanwhile
        if replaces is not None:
            _require_holder(connection, version, alias, replaces)
        promotion = move_alias(connection, version, alias=alias, reason=reason, actor=actor_or_default(actor))
    return log_warnings(promotion)


def preview_promotion(store: VersionStore, model_id: str, alias: str) -> Promotion:
    checked_name(alias, "model alias")
    with store.database.transaction() as connection:
        return _plan(connection, versions.resolve(connection, ModelId.parse(model_id)), alias)


def _require_holder(connection: Connection, version: ModelId, alias: str, expected: int) -> None:
    """An alias that names the version already passes, so that a promotion can be sent twice."""
    holder = versions.aliased_version(connection, version.name, alias)
    if (holder or 0) not in (expected, version.selector):
        now = f"names {ModelId(version.name, holder)}" if holder else "does not exist"
        raise ConflictError("alias_moved", f"{version.name}@{alias} {now} now. Review the promotion again.")


def check_servable(model: Model) -> None:
    """Explain one row of missing values. This builds the model's kernel, and raises whatever serving it would."""
    row: dict[str, float | None] = dict.fromkeys(model.features)
    if model.schema.offset:
        row[model.schema.offset.name] = 1.0  # an offset cannot be missing
    model.explain([row])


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


def remove_alias(store: VersionStore, name: str, alias: str, *, reason: str, actor: str | None) -> None:
    """Remove any alias but `production`."""
    alias_id = ModelId(checked_name(name), checked_name(alias, "model alias"))
    actor = actor_or_default(actor)
    checked_text(reason, "reason")
    with store.database.change() as connection:
        version = versions.resolve(connection, alias_id)
        if alias == PRODUCTION:
            message = f"{alias_id} can be moved but not removed, since {name!r} alone means it."
            raise ConflictError("alias_in_use", message)
        versions.delete_alias(connection, name, alias)
        record_event(connection, "unaliased", actor=actor, reason=reason, version=version, alias=alias)


def delete_version(store: VersionStore, model_id: str, *, reason: str, actor: str | None) -> None:
    """Delete a version that nothing refers to. Its number is never used again, and its events stay."""
    with store.database.change() as connection:
        version = versions.resolve(connection, ModelId.parse(model_id))
        actor = actor_or_default(actor)
        checked_text(reason, "reason")
        if reference := versions.find_reference(connection, version):
            raise ConflictError("version_in_use", f"{version} cannot be deleted: {reference}.")
        sha256 = versions.delete_version(connection, version)
        record_event(connection, "deleted", actor=actor, reason=reason, version=version, details={"sha256": sha256})


def refuse_case_clash(new: str, existing: Iterable[str]) -> None:
    """Refuse a new name or alias that people would mistake for an existing one."""
    for known in existing:
        if known != new and known.lower() == new.lower():
            raise ConflictError("name_clash", f"{new!r} differs from the existing {known!r} only by letter case.")
