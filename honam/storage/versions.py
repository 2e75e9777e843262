"""The SQL for versions and aliases. Every function runs inside its caller's transaction."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, and_, delete, exc, insert, select, tuple_, update

from honam.errors import ConflictError, NotFoundError
from honam.records.actors import Actor
from honam.records.entries import Version, VersionDetail
from honam.records.ids import ModelId, refuse_case_clash, unknown_name
from honam.records.pages import Page
from honam.records.stored_types import VersionDetails
from honam.schema.target import Target
from honam.storage.disclosable import without_rare_text, without_tiny_groups
from honam.storage.pages import CursorName, CursorNumber, decode_cursor, fetch_page
from honam.storage.sql_schema import aliases, audit_records, models, versions

METADATA_COLUMNS = [column for column in versions.c if column.name not in ("model_file", "holdout")]


@dataclass(frozen=True, kw_only=True)
class NewVersion:
    """A row of the `versions` table that has yet to get its number."""

    name: str
    model_file: bytes
    origin: str
    actor: Actor
    reason: str | None
    details: VersionDetails
    holdout: bytes | None = None
    parent: int | None = None
    derivation: str | None = None
    """A digest of the change from `parent`, which is unique among the parent's variants."""


def add_name(connection: Connection, name: str) -> bool:
    """Returns whether it is new. The transaction must be a `Database.change`."""
    known = model_names(connection)
    if is_new := name not in known:
        refuse_case_clash(name, known)
        connection.execute(insert(models).values(name=name, last_version=0))
    return is_new


def insert_version(connection: Connection, new: NewVersion) -> int:
    """Store a version under its name's next number, and return that. The transaction must be a `Database.change`."""
    counted = update(models).filter_by(name=new.name).values(last_version=models.c.last_version + 1)
    number = int(connection.scalars(counted.returning(models.c.last_version)).one())
    sha256 = hashlib.sha256(new.model_file).hexdigest()
    row = vars(new) | {"version": number, "created_at": datetime.now(UTC), "sha256": sha256, "actor": new.actor.name}
    row["details"] = {**new.details, "person": new.actor.person if new.actor.is_proved else None}
    connection.execute(insert(versions), row)
    return number


def delete_version(connection: Connection, version: ModelId) -> str:
    """Delete a version's row, and return the hash of its file."""
    try:
        return str(connection.scalar(delete(versions).where(matching(version)).returning(versions.c.sha256)))
    except exc.IntegrityError:  # audit records are written without the lock that `Database.change` takes
        raise ConflictError("version_in_use", f"{version} cannot be deleted: it has just made a decision.") from None


def set_alias(connection: Connection, name: str, alias: str, version: int) -> None:
    delete_alias(connection, name, alias)
    connection.execute(insert(aliases).values(name=name, alias=alias, version=version))


def delete_alias(connection: Connection, name: str, alias: str) -> None:
    connection.execute(delete(aliases).filter_by(name=name, alias=alias))


def aliased_version(connection: Connection, name: str, alias: str) -> int | None:
    """The number of the version that an alias names, or None if there is no such alias."""
    number: int | None = connection.scalar(select(aliases.c.version).filter_by(name=name, alias=alias))
    return number


def aliases_of(connection: Connection, name: str) -> dict[str, int]:
    """The number of the version that each names."""
    rows = connection.execute(select(aliases).filter_by(name=name).order_by(aliases.c.alias))
    return {row.alias: row.version for row in rows}


def model_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(models.c.name)))


def targets_of(connection: Connection, name: str) -> dict[int, Target]:
    """What each version of a name predicts, by its number."""
    rows = connection.execute(select(versions.c.version, versions.c.details).filter_by(name=name))
    return {row.version: msgspec.convert(row.details["target"], Target) for row in rows}


def find_variant(connection: Connection, parent: ModelId, derivation: str) -> int | None:
    """The number of the parent's variant with this digest, if it has one."""
    query = select(versions.c.version).filter_by(name=parent.name, parent=parent.selector, derivation=derivation)
    number: int | None = connection.scalar(query)
    return number


def rewordings_of(connection: Connection, version: ModelId) -> list[VersionDetail]:
    """The reworded descendants that still have the version's scores, newest first."""
    query = select(*versions.c["version", "parent", "origin"]).filter_by(name=version.name).order_by(versions.c.version)
    same_scores, reworded = {version.selector}, []
    for number, parent, origin in connection.execute(query).all():
        if parent in same_scores and origin in ("reworded", "thresholded"):
            same_scores.add(number)
            if origin == "reworded":
                reworded.append(describe(connection, ModelId(version.name, number)))
    return reworded[::-1]


def find_reference(connection: Connection, version: ModelId) -> str | None:
    """What refers to a version, as a clause for a message, or None if nothing does."""
    name, number = version
    references = {
        "an alias names it": select(aliases.c.name).filter_by(name=name, version=number),
        "a variant was derived from it": select(versions.c.name).filter_by(name=name, parent=number),
        "an audit record refers to it": select(audit_records.c.name).filter_by(name=name, version=number),
    }
    for clause, query in references.items():
        if connection.scalar(query.limit(1)):
            return clause
    return None


def resolve(connection: Connection, model_id: ModelId) -> ModelId:
    """The version that an id names now."""
    name, selector = model_id
    if isinstance(selector, int):
        number = connection.scalar(select(versions.c.version).where(matching(model_id)))
    else:
        number = aliased_version(connection, name, selector)
    if number is None:
        require_name(connection, name)
        noun = "version" if isinstance(selector, int) else "alias"
        raise NotFoundError("unknown_model", f"The model {name!r} has no {noun} {selector!r}.")
    return ModelId(name, number)


def require_name(connection: Connection, name: str) -> None:
    if connection.scalar(select(models.c.name).filter_by(name=name)) is None:
        raise unknown_name(name)


def matching(version: ModelId) -> ColumnElement[bool]:
    """The condition that selects one version's row."""
    return and_(versions.c.name == version.name, versions.c.version == version.selector)


def list_versions(
    connection: Connection, names: Collection[str] | None, *, limit: int, cursor: str | None
) -> Page[Version]:
    query = select(*METADATA_COLUMNS).order_by(versions.c.name, versions.c.version)
    if names is not None:
        query = query.where(versions.c.name.in_(names))
    if cursor:
        last = decode_cursor(cursor, tuple[CursorName, CursorNumber])
        query = query.where(tuple_(versions.c.name, versions.c.version) > last)
    aliases_by_version = _aliases_by_version(connection, names)
    return fetch_page(
        connection,
        query,
        limit=limit,
        sort_key=lambda row: (row.name, row.version),
        convert=lambda row: _to_version(row, aliases_by_version),
    )


def describe(connection: Connection, version: ModelId) -> VersionDetail:
    row = connection.execute(select(*METADATA_COLUMNS).where(matching(version))).one()
    details = _disclosable_details(row)
    return VersionDetail(
        **vars(_to_version(row, _aliases_by_version(connection, [version.name]))),
        lineage=_lineage(connection, version.name, row.parent),
        schema=details["schema"],
        target=details["target"],
        training=details.get("training", {}),
        derivation=details.get("derivation"),
        imported_lineage=details.get("imported_lineage", []),
        holdout_rows=details.get("holdout_rows", 0),
        protected=details.get("protected", []),
        reason_settings=details.get("reason_settings"),
        changeable=details.get("changeable", {}),
    )


def describe_lineage(connection: Connection, version: ModelId) -> list[VersionDetail]:
    """The version, and then its ancestors."""
    own = describe(connection, version)
    return [own, *(describe(connection, ModelId.parse(ancestor)) for ancestor in own.lineage)]


def _lineage(connection: Connection, name: str, parent: int | None) -> list[str]:
    """The ids of `parent` and its ancestors, nearest first."""
    rows = connection.execute(select(versions.c.version, versions.c.parent).filter_by(name=name))
    parents = {row.version: row.parent for row in rows}
    lineage = []
    while parent is not None:
        lineage.append(f"{name}@{parent}")
        parent = parents[parent]
    return lineage


def _aliases_by_version(connection: Connection, names: Collection[str] | None) -> dict[ModelId, list[str]]:
    query = select(aliases).order_by(aliases.c.alias)
    if names is not None:
        query = query.where(aliases.c.name.in_(names))
    found: dict[ModelId, list[str]] = {}
    for row in connection.execute(query):
        found.setdefault(ModelId(row.name, row.version), []).append(row.alias)
    return found


def _disclosable_details(row: Row[Any]) -> VersionDetails:
    details: VersionDetails = row.details
    return without_rare_text(without_tiny_groups(details))


def _to_version(row: Row[Any], aliases_by_version: dict[ModelId, list[str]]) -> Version:
    version = ModelId(row.name, row.version)
    details = _disclosable_details(row)
    return Version(
        id=str(version),
        name=row.name,
        version=row.version,
        aliases=aliases_by_version.get(version, []),
        parent=None if row.parent is None else f"{row.name}@{row.parent}",
        origin=row.origin,
        created_at=row.created_at,
        actor=row.actor,
        person=details.get("person"),
        reason=row.reason,
        sha256=row.sha256,
        kind=details["kind"],
        order=details["order"],
        task=details["task"],
        masked=details["masked"],
        metrics=details["metrics"],
        predicts=details["target"]["name"],
    )
