"""Reads stored versions by id, each call in a transaction of its own."""

import hashlib
from dataclasses import replace

from sqlalchemy import select

from honam.errors import ModelFileError
from honam.model.model import Model
from honam.model.protected import protected_in
from honam.records.entries import Event, Version, VersionDetail
from honam.records.ids import ModelId
from honam.records.pages import DEFAULT_PAGE, Page
from honam.storage import sql_schema, versions
from honam.storage.database import Database
from honam.storage.history import has_event, list_events
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.tree import contradiction
from honam.storage.snapshot import resolve_in


class VersionStore:
    """The stored models, with their held-out rows, descriptions and history."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def load(self, model_id: str) -> Model:
        model, _ = self.load_with_hash(model_id)
        return model

    def load_with_hash(self, model_id: str) -> tuple[Model, str]:
        query = select(*sql_schema.versions.c["model_file", "sha256", "details"])
        with self.database.transaction() as connection:
            version = resolve_in(connection, model_id).version
            data, sha256, details = connection.execute(query.where(versions.matching(version))).one()
            if fault := SealedHistory(connection).version_fault(version, sha256):
                raise contradiction(fault)
        if hashlib.sha256(data).hexdigest() != sha256:
            raise ModelFileError("checksum_mismatch", f"{version} fails its checksum: it was altered or damaged.")
        model = Model.from_bytes(data)
        protected = model.protected or protected_in(model.schema, [details, *details.get("imported_lineage", [])])
        return replace(model, id=str(version), protected=protected), sha256

    def holdout_file(self, model_id: str) -> bytes | None:
        root = ModelId.parse(root_id(self.describe(model_id)))
        with self.database.transaction() as connection:
            data: bytes | None = connection.scalar(select(sql_schema.versions.c.holdout).where(versions.matching(root)))
        return data

    def describe(self, model_id: str) -> VersionDetail:
        with self.database.transaction() as connection:
            return versions.describe(connection, resolve_in(connection, model_id).version)

    def describe_lineage(self, model_id: str) -> list[VersionDetail]:
        with self.database.transaction() as connection:
            return versions.describe_lineage(connection, resolve_in(connection, model_id).version)

    def has_simulated_decisions(self, version: Version) -> bool:
        with self.database.transaction() as connection:
            return has_event(connection, ModelId(version.name, version.version), "simulated")

    def history(self, name: str, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Event]:
        with self.database.transaction() as connection:
            versions.require_name(connection, name)
            return list_events(connection, [name], limit=limit, cursor=cursor)


def root_id(version: VersionDetail) -> str:
    """The trained or imported version that this one descends from, or its own id if it has no parent."""
    return version.lineage[-1] if version.lineage else version.id
