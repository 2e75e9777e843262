"""The reports that a registry can make from what it stores. They change nothing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

from honam.entries import AuditFilter, Event, Page, VersionDetail, every_item
from honam.errors import InputError
from honam.model.model import Model
from honam.registry.audit import AuditLog
from honam.reports.drift import drift
from honam.reports.findings import Drift, Fairness, Replay, ReplaySummary
from honam.reports.replay import Replayer

if TYPE_CHECKING:
    from honam.reports.holdout import Holdout

DRIFT_RECORDS = 10_000


class Reviews(ABC):
    """Reports that need pandas import it when asked for, so that a server which only scores stays small."""

    audit: AuditLog

    @abstractmethod
    def load_with_hash(self, model_id: str) -> tuple[Model, str]: ...

    @abstractmethod
    def holdout(self, model_id: str) -> "Holdout | None": ...

    @abstractmethod
    def describe(self, model_id: str) -> VersionDetail: ...

    @abstractmethod
    def history(self, name: str | None = None, *, limit: int = ..., cursor: str | None = None) -> Page[Event]: ...

    def card(self, model_id: str) -> str:
        """The version's model card, as self-contained HTML."""
        from honam.reports.card import model_card

        version = self.describe(model_id)
        family = {version.id, *version.lineage}
        history = [e for e in every_item(self.history, version.name) if f"{e.name}@{e.version}" in family]
        return model_card(version, self.load_with_hash(version.id)[0], self.fairness(version.id), history)

    def fairness(self, model_id: str) -> Fairness:
        """Outcomes, errors, calibration and proxies for each protected column, on the held-out rows."""
        from honam.reports.fairness import fairness

        model, _ = self.load_with_hash(model_id)
        return fairness(model, self.holdout(str(model.id)))

    def drift(self, model_id: str, *, since: datetime | None = None, until: datetime | None = None) -> Drift:
        """The version's latest 10,000 recorded requests in that time, against its training rows."""
        model, _ = self.load_with_hash(model_id)
        records = islice(self.audit.records(model=model.id, since=since, until=until), DRIFT_RECORDS)
        return drift(model, [record.inputs for record in records])

    def compare(self, before: str, after: str) -> dict[str, Any]:
        """Any two versions of one target on the same held-out rows, in the form of a mask's report."""
        from honam.reports.comparison import compare

        old, new = self.load_with_hash(before)[0], self.load_with_hash(after)[0]
        if (old.target.name, old.target.classes) != (new.target.name, new.target.classes):
            raise InputError("incomparable_models", f"{old.id} and {new.id} do not predict the same thing.")
        versions = [self.describe(str(model.id)) for model in (new, old)]
        stored = [(version.id, holdout) for version in versions if (holdout := self.holdout(version.id))]
        for owner, holdout in stored:
            rows = holdout.rows.join(holdout.protected.drop(columns=holdout.rows.columns, errors="ignore"))
            if {*old.schema.inputs, *new.schema.inputs} <= set(rows.columns):
                report = compare(old, new, replace(holdout, rows=rows))
                if len({[version.id, *version.lineage][-1] for version in versions}) > 1:
                    report["notes"].append(
                        f"These are {owner}'s held-out rows. The other may have been fitted on some."
                    )
                return report
        if stored:
            raise InputError("incomparable_models", "Neither version's held-out rows hold all the other's features.")
        return compare(old, new, None)

    def replay(self, audit_id: str, *, against: str | None = None) -> Replay:
        """Recompute one decision with the version that made it, or with another."""
        return Replayer(self.load_with_hash, against).replay(self.audit.get(audit_id))

    def replay_all(
        self,
        *,
        against: str | None = None,
        by: Sequence[str] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        **filters: Unpack[AuditFilter],
    ) -> ReplaySummary:
        """Recompute every match, or one page of `limit`.

        With `against`, the records are by default those of that model's name, and flips are counted `by` its protected
        columns, as far as the records hold them.
        """
        replayer, by = Replayer(self.load_with_hash, against), [by] if isinstance(by, str) else by
        if replayer.against:
            other = self.describe(str(replayer.against.id))
            filters["model"], by = filters.get("model") or other.name, other.protected if by is None else by
        if limit is None:
            return replayer.summarise(self.audit.records(**filters), by or ())
        page = self.audit.search(limit=limit, cursor=cursor, **filters)
        return replace(replayer.summarise(page.items, by or ()), next=page.next)
