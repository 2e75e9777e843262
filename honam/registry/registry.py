"""The registry, as users hold it."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import msgspec
from sqlalchemy import select

from honam.entries import Event, Origin, Page, Promotion, Variant, Version, VersionDetail
from honam.errors import InputError, ModelFileError
from honam.ids import PRODUCTION, ModelId, checked_name
from honam.kernels.devices import Device
from honam.kinds.interface import MaskMethod
from honam.model.model import Model, load
from honam.registry import sql_schema, versions
from honam.registry.audit import AuditLog
from honam.registry.database import Database
from honam.registry.history import actor_or_default, checked_text, events_of, promotion_at
from honam.registry.keys import Keys
from honam.registry.pages import DEFAULT_PAGE
from honam.registry.reviews import Reviews
from honam.registry.snapshot import Snapshot, take_snapshot

if TYPE_CHECKING:
    from honam.registry.variants import Derivation
    from honam.reports.holdout import Holdout


class Registry(Reviews):
    """Immutable model versions and their aliases, with `keys` and the `audit` log.

    The URL defaults to `HONAM_DATABASE_URL`, or else to the SQLite file `honam.db` in the working folder.
    """

    def __init__(self, url: str | None = None) -> None:
        self.database = Database(url)
        self.database.require_current_schema()
        self.keys, self.audit = Keys(self.database), AuditLog(self.database)

    def register(
        self,
        name: str,
        model: Model,
        *,
        holdout: "Holdout | None" = None,
        metrics: dict[str, Any] | None = None,
        training: dict[str, Any] | None = None,
        reason: str | None = None,
        actor: str | None = None,
    ) -> Version:
        """Store a new version, whole or not at all. Only a name's first version becomes `production` by itself."""
        details = {"metrics": metrics or {}, "training": training or {}, "holdout_rows": len(holdout or ())}
        details["protected"] = list(map(str, holdout.protected.columns)) if holdout else []
        return self._add(name, model, "trained", details, reason, actor, holdout.to_bytes() if holdout else None)

    def _add(
        self,
        name: str,
        model: Model,
        origin: Origin,
        details: dict[str, Any],
        reason: str | None,
        actor: str | None,
        holdout: bytes | None = None,
    ) -> Version:
        if not isinstance(model, Model):
            message = f"A registry stores a Model, such as an estimator's `model_`; got {type(model).__name__}."
            raise InputError("not_a_model", message)
        model_file = replace(model, lineage=()).to_bytes()
        details = versions.summarise(model) | details | {"imported_lineage": list(model.lineage)}
        signature = actor_or_default(actor), reason and checked_text(reason, "reason")
        draft = versions.Draft(checked_name(name), model_file, origin, *signature, details, holdout)
        with self.database.change() as connection:
            return versions.describe(connection, versions.add_version(connection, draft))

    def load(self, model_id: str, device: Device = "cpu") -> Model:
        return self.load_with_hash(model_id, device)[0]

    def load_with_hash(self, model_id: str, device: Device = "cpu") -> tuple[Model, str]:
        """The model, and the SHA-256 of its file, which has been checked."""
        with self.database.transaction() as connection:
            version = versions.resolve(connection, ModelId.parse(model_id))
            columns = sql_schema.versions.c.model_file, sql_schema.versions.c.sha256
            data, sha256 = connection.execute(select(*columns).where(versions.matching(version))).one()
        if hashlib.sha256(data).hexdigest() != sha256:
            raise ModelFileError("checksum_mismatch", f"{version} fails its checksum: it was altered or damaged.")
        return replace(Model.from_bytes(data), id=str(version)).to(device), sha256

    def holdout(self, model_id: str) -> "Holdout | None":
        """The held-out rows of a version, which a variant shares with the version that it descends from."""
        from honam.reports.holdout import Holdout

        version = self.describe(model_id)
        root = ModelId.parse([version.id, *version.lineage][-1])
        with self.database.transaction() as connection:
            data = connection.scalar(select(sql_schema.versions.c.holdout).where(versions.matching(root)))
        return None if data is None else Holdout.from_bytes(data)

    def describe(self, model_id: str) -> VersionDetail:
        with self.database.transaction() as connection:
            return versions.describe(connection, versions.resolve(connection, ModelId.parse(model_id)))

    def models(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Version]:
        with self.database.transaction() as connection:
            return versions.list_versions(connection, name and checked_name(name), limit, cursor)

    def history(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Event]:
        """Every change to a name, newest first. With no name, every change of all, keys and prunes included."""
        with self.database.transaction() as connection:
            if name is not None:
                versions.require_name(connection, checked_name(name))
            return events_of(connection, name, limit, cursor)

    def promotion(self, name: str, alias: str = PRODUCTION, *, at: datetime | None = None) -> Event:
        """The promotion that was in force at a time, or is now: which version the alias named, by whom and why."""
        with self.database.transaction() as connection:
            versions.require_name(connection, checked_name(name))
            return promotion_at(
                connection, name, checked_name(alias, "model alias"), at or datetime.max.replace(tzinfo=UTC)
            )

    def delete(self, model_id: str, *, reason: str, actor: str | None = None) -> None:
        """Delete a version that no alias, variant or audit record refers to."""
        with self.database.change() as connection:
            version = versions.resolve(connection, ModelId.parse(model_id))
            versions.delete_version(connection, version, actor_or_default(actor), checked_text(reason, "reason"))

    def promote(self, model_id: str, *, reason: str, alias: str = PRODUCTION, actor: str | None = None) -> Promotion:
        """Point an alias at a version. Pointing it at an earlier one is a rollback."""
        alias, reason = checked_name(alias, "model alias"), checked_text(reason, "reason")
        with self.database.change() as connection:
            name, number = versions.resolve(connection, ModelId.parse(model_id))
            return versions.set_alias(connection, name, alias, int(number), actor_or_default(actor), reason)

    def remove_alias(self, name: str, alias: str, *, reason: str, actor: str | None = None) -> None:
        """Remove any alias but `production`. Its history stays."""
        named = ModelId(checked_name(name), checked_name(alias, "model alias"))
        with self.database.change() as connection:
            versions.remove_alias(connection, named, actor_or_default(actor), checked_text(reason, "reason"))

    def mask(
        self,
        model_id: str,
        features: Iterable[str],
        *,
        reason: str | None = None,
        method: MaskMethod = "mean",
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Variant:
        """Publish a variant without these features. It is served under an alias only after a promotion."""
        parent = self.load(model_id)
        variant = parent.mask(features, method)
        change = {"features": list(variant.schema.masked[len(parent.schema.masked) :]), "method": method}
        derivation = self._derivation(parent, variant, "masked", change)
        return derivation.preview() if dry_run else derivation.publish(self.database, actor, reason)

    def set_threshold(
        self,
        model_id: str,
        threshold: float,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Variant:
        """Publish a variant that decides at another cutoff. It too is served under an alias only after a promotion."""
        parent = self.load(model_id)
        if threshold == parent.target.threshold:
            raise InputError("invalid_threshold", f"{parent.id} has the threshold {threshold} already.")
        change = {"threshold": float(threshold)}
        derivation = self._derivation(parent, parent.with_threshold(threshold), "thresholded", change)
        return derivation.preview() if dry_run else derivation.publish(self.database, actor, reason)

    def _derivation(self, parent: Model, variant: Model, origin: Origin, change: dict[str, Any]) -> "Derivation":
        from honam.registry.variants import Derivation

        described = self.describe(str(parent.id))
        return Derivation(described, parent, variant, self.holdout(described.id), origin, change)

    def export(self, model_id: str, path: str | PathLike[str]) -> None:
        """Write the model and its lineage, and no data rows, to a file."""
        version = self.describe(model_id)
        lineage = [msgspec.to_builtins(self.describe(member)) for member in (version.id, *version.lineage)]
        replace(self.load(version.id), lineage=tuple(lineage)).save(path)

    def import_file(
        self, path: str | PathLike[str], name: str, *, reason: str | None = None, actor: str | None = None
    ) -> Version:
        """Make a new version of `name` from a model file, keeping the lineage that the file tells."""
        model = load(path)
        source = model.lineage[0] if model.lineage else {}
        details: dict[str, Any] = {
            key: source[key] if isinstance(source.get(key), dict) else {} for key in ("metrics", "training")
        }
        return self._add(name, model, "imported", details, reason, actor)

    def snapshot(self, known: Snapshot | None = None) -> Snapshot:
        return take_snapshot(self.database, known)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
