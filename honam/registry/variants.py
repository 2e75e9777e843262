"""Publishes a version that is derived from another with no retraining."""

import hashlib
from typing import Any

import msgspec
from sqlalchemy import select

from honam.entries import Origin, Variant, VersionDetail
from honam.ids import ModelId
from honam.model.model import Model
from honam.registry import tables, versions
from honam.registry.database import Database
from honam.reports.comparison import compare
from honam.reports.holdout import Holdout


def publish_variant(
    database: Database,
    parent: VersionDetail,
    before: Model,
    after: Model,
    holdout: Holdout | None,
    origin: Origin,
    change: dict[str, Any],
    actor: str,
    reason: str,
) -> Variant:
    """The same change to the same parent gives the variant that exists."""
    key = hashlib.sha256(msgspec.json.encode([origin, change], order="sorted")).hexdigest()
    report = compare(before, after, holdout)
    details = versions.summarise(after) | {
        "metrics": (report["after"] or {}).get("metrics", {}),
        "training": parent.training,
        "derivation": change | {"report": report},
        "holdout_rows": parent.holdout_rows,
    }
    draft = versions.Draft(parent.name, after.to_bytes(), origin, actor, reason, details, None, parent.version, key)
    same = select(tables.versions.c.version).filter_by(name=parent.name, parent=parent.version, derivation=key)
    with database.change() as connection:
        existing = connection.scalar(same)
        version = ModelId(parent.name, existing) if existing else versions.add_version(connection, draft)
    return Variant(str(version), parent.id, list(after.schema.masked), report, created=not existing)
