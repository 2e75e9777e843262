"""What a server must know to answer without asking the database: aliases, versions and keys."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from honam.records.entries import Key
from honam.records.ids import PRODUCTION, ModelId
from honam.storage import sql_schema, versions
from honam.storage.database import Database
from honam.storage.keys import keys_by_digest
from honam.storage.sql_schema import aliases, events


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


def take_snapshot(database: Database, known: Snapshot | None = None) -> Snapshot:
    """Returns `known` itself, after one small query, if nothing has changed."""
    with database.transaction() as connection:
        # The revision is read first, so a change that lands midway only causes one more refresh.
        revision = connection.scalars(select(sql_schema.state.c.revision)).one()
        if known and known.revision == revision:
            return known
        rows = connection.execute(select(sql_schema.versions.c.name, sql_schema.versions.c.version))
        resolutions = {f"{name}@{number}": Resolution(ModelId(name, number)) for name, number in rows}
        for resolution in _resolve_aliases(connection):
            name = resolution.version.name
            resolutions[f"{name}@{resolution.alias}"] = resolution
            if resolution.alias == PRODUCTION:
                resolutions[name] = resolution
        return Snapshot(revision, resolutions, keys_by_digest(connection))


def resolve(database: Database, model_id: str) -> Resolution:
    """One id, for a caller that keeps no snapshot. Raises `NotFoundError`."""
    name, selector = asked = ModelId.parse(model_id)
    with database.transaction() as connection:
        found = _resolve_aliases(connection, name=name, alias=selector) if isinstance(selector, str) else []
        return found[0] if found else Resolution(versions.resolve(connection, asked))


def _resolve_aliases(connection: Connection, **filters: str) -> list[Resolution]:
    """In one statement, so that no promotion can land between reading an alias and reading its event."""
    last_move = select(func.max(events.c.id)).where(events.c.name == aliases.c.name, events.c.alias == aliases.c.alias)
    rows = connection.execute(select(aliases).filter_by(**filters).add_columns(last_move.scalar_subquery()))
    return [Resolution(ModelId(name, number), alias, event) for name, alias, number, event in rows]
