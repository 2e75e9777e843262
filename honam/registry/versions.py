"""Reads and writes versions and aliases, inside a caller's transaction."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, and_, delete, exc, insert, select, tuple_, update

from honam.entries import Origin, Page, Promotion, Version, VersionDetail
from honam.errors import ConflictError, NotFoundError
from honam.ids import PRODUCTION, ModelId
from honam.model.model import Model
from honam.registry.history import record_event
from honam.registry.pages import CursorName, CursorNumber, decode_cursor, paged
from honam.registry.sql_schema import aliases, audit_records, models, versions

SMALL_COLUMNS = [column for column in versions.c if column.name not in ("model_file", "holdout")]


@dataclass(frozen=True)
class Draft:
    """A version that has yet to get its number."""

    name: str
    model_file: bytes
    origin: Origin
    actor: str
    reason: str | None
    details: dict[str, Any] = field(default_factory=dict)
    holdout: bytes | None = None
    parent: int | None = None
    derivation: str | None = None


def summarise(model: Model) -> dict[str, Any]:
    """What lists and `show` say of a model, kept beside its file so that they need not open it."""
    features = [
        {"name": column.name, "kind": column.kind, "has_gaps": column.has_gaps}
        | {"typical": column.typical(model.density[model.schema.rows_of(index)])}
        | ({"min": column.knots[0], "max": column.knots[-1]} if column.knots else {})
        | {key: list(getattr(column, key)) for key in ("categories", "pooled", "special_codes") if getattr(column, key)}
        for index, column in enumerate(model.schema.columns)
    ]
    has_reasons, has_cutoff = model.target.favourable is not None, model.population.reference_cutoff is not None
    references = ["all"] * has_reasons + ["cutoff"] * has_cutoff
    return {
        "kind": model.function.kind,
        "order": model.order,
        "task": model.target.task,
        "masked": list(model.schema.masked),
        "schema": {"features": features, "offset": msgspec.to_builtins(model.schema.offset), "references": references},
        "target": msgspec.to_builtins(model.target),
    }


def add_version(connection: Connection, draft: Draft) -> ModelId:
    """Number and store a draft. The transaction must be a `Database.change`."""
    last = connection.scalar(select(models.c.last_version).where(models.c.name == draft.name))
    if last is None:
        _refuse_twin(draft.name, connection.scalars(select(models.c.name)))
    number = (last or 0) + 1
    counter = insert(models).values(name=draft.name) if last is None else update(models).filter_by(name=draft.name)
    connection.execute(counter.values(last_version=number))
    sha256 = hashlib.sha256(draft.model_file).hexdigest()
    connection.execute(
        insert(versions), vars(draft) | {"version": number, "created_at": datetime.now(UTC), "sha256": sha256}
    )
    change = {key: value for key, value in (draft.details.get("derivation") or {}).items() if key != "report"}
    place = {"name": draft.name, "version": number, "previous_version": draft.parent}
    record_event(connection, draft.origin, draft.actor, draft.reason, details=change, **place)
    if last is None:
        set_alias(connection, draft.name, PRODUCTION, number, draft.actor, "The first version of this name")
    return ModelId(draft.name, number)


def set_alias(connection: Connection, name: str, alias: str, version: int, actor: str, reason: str) -> Promotion:
    previous = connection.scalar(select(aliases.c.version).filter_by(name=name, alias=alias))
    if previous is None:
        _refuse_twin(alias, connection.scalars(select(aliases.c.alias).filter_by(name=name)))
    if previous != version:
        connection.execute(delete(aliases).filter_by(name=name, alias=alias))
        connection.execute(insert(aliases).values(name=name, alias=alias, version=version))
        action = "rolled_back" if previous and version < previous else "promoted"
        record_event(
            connection, action, actor, reason, name=name, version=version, alias=alias, previous_version=previous
        )
    return Promotion(name, alias, version, previous)


def remove_alias(connection: Connection, named: ModelId, actor: str, reason: str) -> None:
    (name, alias), version = named, resolve(connection, named).selector
    if alias == PRODUCTION:
        raise ConflictError("alias_in_use", f"{named} can be moved but not removed, since {name!r} alone means it.")
    connection.execute(delete(aliases).filter_by(name=name, alias=alias))
    record_event(connection, "unaliased", actor, reason, name=name, version=version, alias=alias)


def delete_version(connection: Connection, version: ModelId, actor: str, reason: str) -> None:
    """Its number is never used again, and its events stay."""
    name, number = version
    users = {
        "an alias names it": select(aliases.c.name).filter_by(name=name, version=number),
        "a variant was derived from it": select(versions.c.name).filter_by(name=name, parent=number),
        "an audit record refers to it": select(audit_records.c.name).filter_by(name=name, version=number),
    }
    for use, query in users.items():
        if connection.scalar(query.limit(1)):
            raise ConflictError("version_in_use", f"{version} cannot be deleted: {use}.")
    try:
        sha256 = connection.scalar(delete(versions).where(matching(version)).returning(versions.c.sha256))
    except exc.IntegrityError:
        raise ConflictError("version_in_use", f"{version} cannot be deleted: it has just made a decision.") from None
    record_event(connection, "deleted", actor, reason, name=name, version=number, details={"sha256": sha256})


def _refuse_twin(new: str, existing: Iterable[str]) -> None:
    if twins := [known for known in existing if known.lower() == new.lower()]:
        raise ConflictError("name_clash", f"{new!r} differs from the existing {twins[0]!r} only by letter case.")


def resolve(connection: Connection, model_id: ModelId) -> ModelId:
    """The version that an id names now."""
    name, selector = model_id
    if isinstance(selector, int):
        number = connection.scalar(select(versions.c.version).where(matching(model_id)))
    else:
        number = connection.scalar(select(aliases.c.version).filter_by(name=name, alias=selector))
    if number is None:
        require_name(connection, name)
        noun = "version" if isinstance(selector, int) else "alias"
        raise NotFoundError("unknown_model", f"The model {name!r} has no {noun} {selector!r}.")
    return ModelId(name, number)


def require_name(connection: Connection, name: str) -> None:
    if connection.scalar(select(models.c.name).filter_by(name=name)) is None:
        raise NotFoundError("unknown_model", f"The registry has no model named {name!r}.")


def matching(version: ModelId) -> ColumnElement[bool]:
    return and_(versions.c.name == version.name, versions.c.version == version.selector)


def list_versions(connection: Connection, name: str | None, limit: int, cursor: str | None) -> Page[Version]:
    query = select(*SMALL_COLUMNS).order_by(versions.c.name, versions.c.version)
    if name is not None:
        query = query.where(versions.c.name == name)
    if cursor:
        last = decode_cursor(cursor, tuple[CursorName, CursorNumber])
        query = query.where(tuple_(versions.c.name, versions.c.version) > last)
    named = _aliases_by_version(connection, name)
    return paged(
        connection, query, limit, lambda row: (row.name, row.version), lambda row: Version(**_fields(row, named))
    )


def describe(connection: Connection, version: ModelId) -> VersionDetail:
    row = connection.execute(select(*SMALL_COLUMNS).where(matching(version))).one()
    family = connection.execute(select(versions.c.version, versions.c.parent).filter_by(name=version.name))
    parents = {member.version: member.parent for member in family}
    lineage, ancestor = [], row.parent
    while ancestor:
        lineage.append(f"{version.name}@{ancestor}")
        ancestor = parents[ancestor]
    return VersionDetail(
        **_fields(row, _aliases_by_version(connection, version.name)),
        lineage=lineage,
        schema=row.details["schema"],
        target=row.details["target"],
        training=row.details.get("training", {}),
        derivation=row.details.get("derivation"),
        imported_lineage=row.details.get("imported_lineage", []),
        holdout_rows=row.details.get("holdout_rows", 0),
        protected=row.details.get("protected", []),
    )


def _aliases_by_version(connection: Connection, name: str | None) -> dict[tuple[str, int], list[str]]:
    named: dict[tuple[str, int], list[str]] = {}
    query = select(aliases).order_by(aliases.c.alias)
    for row in connection.execute(query if name is None else query.filter_by(name=name)):
        named.setdefault((row.name, row.version), []).append(row.alias)
    return named


def _fields(row: Any, named: dict[tuple[str, int], list[str]]) -> dict[str, Any]:
    return {
        "id": f"{row.name}@{row.version}",
        "aliases": named.get((row.name, row.version), []),
        "parent": row.parent and f"{row.name}@{row.parent}",
        **{key: getattr(row, key) for key in ("name", "version", "origin", "created_at", "actor", "reason", "sha256")},
        **{key: row.details[key] for key in ("kind", "order", "task", "masked", "metrics")},
    }
