"""Measures and publishes a version that is derived from another with no retraining."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import select

from honam.entries import Origin, Variant, VersionDetail
from honam.errors import InputError
from honam.ids import ModelId
from honam.model.model import Model
from honam.registry import sql_schema, versions
from honam.registry.database import Database
from honam.registry.history import actor_or_default, checked_text
from honam.reports.comparison import compare
from honam.reports.holdout import Holdout


@dataclass(frozen=True)
class Derivation:
    parent: VersionDetail
    before: Model
    after: Model
    holdout: Holdout | None
    origin: Origin
    change: dict[str, Any]

    @cached_property
    def report(self) -> dict[str, Any]:
        return compare(self.before, self.after, self.holdout)

    def preview(self) -> Variant:
        return Variant(None, self.parent.id, list(self.after.schema.masked), self.report, created=False)

    def publish(self, database: Database, actor: str | None, reason: str | None) -> Variant:
        """The same change to the same parent gives the variant that exists."""
        if reason is None:
            raise InputError("invalid_reason", "Publishing takes a reason; only a dry run needs none.")
        parent, signature = self.parent, (actor_or_default(actor), checked_text(reason, "reason"))
        key = hashlib.sha256(msgspec.json.encode([self.origin, self.change], order="sorted")).hexdigest()
        model = self._with_own_population()
        details = versions.summarise(model) | {
            "metrics": (self.report["after"] or {}).get("metrics", {}),
            "derivation": self.change | {"report": self.report},
            **{name: getattr(parent, name) for name in ("training", "holdout_rows", "protected")},
        }
        draft = versions.Draft(
            parent.name, model.to_bytes(), self.origin, *signature, details, None, parent.version, key
        )
        same = select(sql_schema.versions.c.version).filter_by(name=parent.name, parent=parent.version, derivation=key)
        with database.change() as connection:
            versions.resolve(connection, ModelId.parse(parent.id))  # it may have been deleted meanwhile
            existing = connection.scalar(same)
            version = ModelId(parent.name, existing) if existing else versions.add_version(connection, draft)
        return replace(self.preview(), id=str(version), created=not existing)

    def _with_own_population(self) -> Model:
        """What the change left standing is kept, and the rest is measured on the held-out rows."""
        if self.holdout is None:
            return self.after
        measured = self.after.with_population(self.holdout.rows, self.holdout.weights).population
        return replace(self.after, population=replace(measured, **self.after.population.tensors()))
