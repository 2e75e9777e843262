"""`Registry`: the one entry point to the stored versions and their rules, for Python, the command and the routes."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, Unpack

from honam.entries import AuditFilter, Event, Page, Promotion, Variant, Version, VersionDetail
from honam.ids import PRODUCTION
from honam.kernels.devices import Device
from honam.kinds.interface import MaskMethod
from honam.lifecycle import derive, review
from honam.lifecycle.promote import delete_version, promote, remove_alias
from honam.lifecycle.register import export_file, import_file, register
from honam.model.model import Model
from honam.registry.audit import AuditLog
from honam.registry.database import Database
from honam.registry.keys import Keys
from honam.registry.pages import DEFAULT_PAGE
from honam.registry.snapshot import Snapshot, take_snapshot
from honam.registry.store import VersionStore
from honam.reports.findings import Drift, Fairness, Replay, ReplaySummary
from honam.stored_types import ComparisonDict

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout


class Registry:
    def __init__(self, url: str | None = None) -> None:
        self.database = Database(url)
        self.database.require_current_schema()
        self.keys = Keys(self.database)
        self.audit = AuditLog(self.database)
        self._store = VersionStore(self.database)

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
        return register(
            self._store, name, model, holdout=holdout, metrics=metrics, training=training, reason=reason, actor=actor
        )

    def import_file(
        self, path: str | PathLike[str], name: str, *, reason: str | None = None, actor: str | None = None
    ) -> Version:
        return import_file(self._store, path, name, reason=reason, actor=actor)

    def export(self, model_id: str, path: str | PathLike[str]) -> None:
        export_file(self._store, model_id, path)

    def load(self, model_id: str, device: Device = "cpu") -> Model:
        return self._store.load(model_id, device)

    def load_with_hash(self, model_id: str, device: Device = "cpu") -> tuple[Model, str]:
        return self._store.load_with_hash(model_id, device)

    def holdout(self, model_id: str) -> "Holdout | None":
        return self._store.holdout(model_id)

    def describe(self, model_id: str) -> VersionDetail:
        return self._store.describe(model_id)

    def models(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Version]:
        return self._store.models(name, limit=limit, cursor=cursor)

    def history(self, name: str | None = None, *, limit: int = DEFAULT_PAGE, cursor: str | None = None) -> Page[Event]:
        return self._store.history(name, limit=limit, cursor=cursor)

    def promotion(self, name: str, alias: str = PRODUCTION, *, at: datetime | None = None) -> Event:
        return self._store.promotion(name, alias, at or datetime.max.replace(tzinfo=UTC))

    def promote(self, model_id: str, *, reason: str, alias: str = PRODUCTION, actor: str | None = None) -> Promotion:
        return promote(self._store, model_id, alias=alias, reason=reason, actor=actor)

    def remove_alias(self, name: str, alias: str, *, reason: str, actor: str | None = None) -> None:
        remove_alias(self._store, name, alias, reason=reason, actor=actor)

    def delete(self, model_id: str, *, reason: str, actor: str | None = None) -> None:
        delete_version(self._store, model_id, reason=reason, actor=actor)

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
        derivation = derive.masked(self.load(model_id), features, method)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

    def set_threshold(
        self,
        model_id: str,
        threshold: float,
        *,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Variant:
        derivation = derive.thresholded(self.load(model_id), threshold)
        return derive.publish(self._store, derivation, reason=reason, actor=actor, dry_run=dry_run)

    def fairness(self, model_id: str) -> Fairness:
        return review.fairness_report(self._store, model_id)

    def drift(self, model_id: str, *, since: datetime | None = None, until: datetime | None = None) -> Drift:
        return review.drift_report(self._store, self.audit, model_id, since=since, until=until)

    def compare(self, before: str, after: str) -> ComparisonDict:
        return review.compare_versions(self._store, before, after)

    def card(self, model_id: str) -> str:
        return review.card(self._store, model_id)

    def replay(self, audit_id: str, *, against: str | None = None) -> Replay:
        return review.replay_record(self._store, self.audit, audit_id, against=against)

    def replay_all(
        self,
        *,
        against: str | None = None,
        by: Sequence[str] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        **filters: Unpack[AuditFilter],
    ) -> ReplaySummary:
        return review.replay_records(
            self._store, self.audit, filters, against=against, by=by, limit=limit, cursor=cursor
        )

    def snapshot(self, known: Snapshot | None = None) -> Snapshot:
        return take_snapshot(self.database, known)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
