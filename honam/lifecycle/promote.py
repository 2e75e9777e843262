"""Promotion, rollback, and the removal of aliases and versions. Every change goes in the history."""

from collections.abc import Iterable
from itertools import takewhile

from sqlalchemy import Connection

from honam.entries import Promotion
from honam.errors import ConflictError
from honam.ids import PRODUCTION, ModelId, checked_name
from honam.model.model import Model
from honam.registry import versions
from honam.registry.history import actor_or_default, aliased_versions, checked_text, record_event
from honam.registry.store import VersionStore


def promote(store: VersionStore, model_id: str, *, alias: str, reason: str, actor: str | None) -> Promotion:
    """Point an alias at a version, but never at one that cannot be served."""
    checked_name(alias, "model alias")
    checked_text(reason, "reason")
    # Checked before the transaction, so that other changes do not wait while the model loads.
    model = store.load(model_id)
    check_servable(model)
    with store.database.change() as connection:
        version = versions.resolve(connection, ModelId.parse(str(model.id)))  # it may have been deleted meanwhile
        return move_alias(connection, version, alias=alias, reason=reason, actor=actor_or_default(actor))


def check_servable(model: Model) -> None:
    """Explain one row of missing values. This builds the model's kernel, and raises whatever serving it would."""
    row: dict[str, float | None] = dict.fromkeys(model.features)
    if model.schema.offset:
        row[model.schema.offset.name] = 1.0  # an offset cannot be missing
    model.explain([row])


def move_alias(connection: Connection, version: ModelId, *, alias: str, reason: str, actor: str) -> Promotion:
    """Create or move an alias. If it names the version already, nothing changes and there is no event."""
    name, number = version.name, int(version.selector)
    previous = versions.aliased_version(connection, name, alias)
    if previous is None:
        refuse_case_clash(alias, versions.alias_names(connection, name))
    if previous != number:
        is_rollback = _is_rollback(aliased_versions(connection, name, alias), number, previous)
        versions.set_alias(connection, name, alias, number)
        record_event(
            connection,
            "rolled_back" if is_rollback else "promoted",
            actor=actor,
            reason=reason,
            version=version,
            alias=alias,
            previous_version=previous,
        )
    return Promotion(name=name, alias=alias, version=number, previous_version=previous, changed=previous != number)


def _is_rollback(named_so_far: list[int], new: int, current: int | None) -> bool:
    """A rollback returns to a version that had the alias before the current one did, whatever their numbers."""
    return current is not None and new in takewhile(lambda number: number != current, named_so_far)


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
