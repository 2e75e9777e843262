"""What a server must know to answer without asking the database: aliases, versions and keys."""

from dataclasses import dataclass

from sqlalchemy import select

from honam.records.entries import Key
from honam.records.ids import PRODUCTION, ModelId
from honam.storage import sql_schema
from honam.storage.database import Database
from honam.storage.keys import keys_by_digest


@dataclass(frozen=True)
class Snapshot:
    revision: int
    versions: dict[str, ModelId]
    """From every valid model id, with a number, an alias or neither, to the version that it names."""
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
        versions = {f"{name}@{number}": ModelId(name, number) for name, number in rows}
        for name, alias, number in connection.execute(select(sql_schema.aliases)):
            versions[f"{name}@{alias}"] = ModelId(name, number)
            if alias == PRODUCTION:
                versions[name] = ModelId(name, number)
        return Snapshot(revision, versions, keys_by_digest(connection))
