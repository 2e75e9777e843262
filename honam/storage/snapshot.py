"""What a server must know to answer without asking the database: aliases, versions and keys."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, select

from honam.errors import ConflictError
from honam.records.entries import Key
from honam.records.ids import PRODUCTION, ModelId
from honam.storage import sql_schema, versions
from honam.storage.database import Database
from honam.storage.keys import keys_by_digest
from honam.storage.log.sealed_history import CheckedAlias, SealedHistory
from honam.storage.log.tree import ADVICE, contradiction
from honam.storage.sql_schema import aliases


class Resolution(NamedTuple):
    """What a model id stood for at one moment. A version's number has no alias, and so no promotion."""

    version: ModelId
    alias: str | None = None
    promotion_id: int | None = None
    """The event that had pointed the alias at the version."""


@dataclass(frozen=True)
class Snapshot:
    revision: int
    resolutions: dict[str, Resolution]
    """For every valid model id, with a number, an alias or neither."""
    keys: dict[str, Key]
    """By digest, revoked ones too."""
    refusals: dict[ModelId, str]
    """Why an alias has no resolution, if it contradicts the sealed history."""


def take_snapshot(database: Database, known: Snapshot | None = None) -> Snapshot:
    """Returns `known` itself, after one small query, if nothing has changed."""
    with database.transaction() as connection:
        # The revision is read first, so a change that lands midway only causes one more refresh.
        revision = connection.scalars(select(sql_schema.state.c.revision)).one()
        if known and known.revision == revision:
            return known
        rows = connection.execute(select(sql_schema.versions.c.name, sql_schema.versions.c.version))
        resolutions = {f"{name}@{number}": Resolution(ModelId(name, number)) for name, number in rows}
        refusals = {}
        for alias, number, event, fault in _checked_aliases(connection):
            if fault:
                refusals[alias] = fault
                continue
            resolutions[str(alias)] = Resolution(ModelId(alias.name, number), str(alias.selector), event)
            if alias.selector == PRODUCTION:
                resolutions[alias.name] = resolutions[str(alias)]
        return Snapshot(revision, resolutions, keys_by_digest(connection), refusals)


def resolve(database: Database, model_id: str) -> Resolution:
    with database.transaction() as connection:
        return resolve_in(connection, model_id)


def resolve_in(connection: Connection, model_id: str) -> Resolution:
    """One id, for a caller that keeps no snapshot. Raises `NotFoundError`, or `ConflictError` for a moved alias."""
    name, selector = asked = ModelId.parse(model_id)
    if isinstance(selector, str):
        for _, number, event, fault in _checked_aliases(connection, name=name, alias=selector):
            if fault:
                raise contradiction(fault)
            return Resolution(ModelId(name, number), selector, event)
    return Resolution(versions.resolve(connection, asked))


def _checked_aliases(connection: Connection, **filters: str) -> list[CheckedAlias]:
    """Where the sealed history itself is at fault, no alias can be trusted. Keys must still be read."""
    try:
        return list(SealedHistory(connection).aliases(**filters))
    except ConflictError as error:
        rows = connection.execute(select(aliases).filter_by(**filters))
        fault = error.message.removesuffix(ADVICE)
        return [CheckedAlias(ModelId(name, alias), number, None, fault) for name, alias, number in rows]
