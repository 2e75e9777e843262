"""Reviews of stored versions: which rows and records each report is made from. They change nothing.

The figures are computed in `honam.reports`. Reports that need pandas are imported on first use, so that a server
which only scores stays small.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from honam.entries import AuditFilter, every_item
from honam.errors import InputError
from honam.registry.audit import AuditLog
from honam.registry.store import VersionStore, root_id
from honam.reports.drift import drift
from honam.reports.findings import Drift, Fairness, Replay, ReplaySummary
from honam.reports.replay import Replayer
from honam.stored_types import ComparisonDict

MAX_DRIFT_RECORDS = 10_000


def fairness_report(store: VersionStore, model_id: str) -> Fairness:
    from honam.reports.fairness import fairness

    model = store.load(model_id)
    return fairness(model, store.holdout(str(model.id)))


def drift_report(
    store: VersionStore, audit: AuditLog, model_id: str, *, since: datetime | None, until: datetime | None
) -> Drift:
    model = store.load(model_id)
    records = islice(audit.records(model=model.id, since=since, until=until), MAX_DRIFT_RECORDS)
    return drift(model, [record.inputs for record in records])


def card(store: VersionStore, model_id: str) -> str:
    """The model card, with the history of the version and its ancestors."""
    from honam.reports.card import model_card

    version = store.describe(model_id)
    related = {version.id, *version.lineage}
    events = [event for event in every_item(store.history, version.name) if f"{event.name}@{event.version}" in related]
    return model_card(version, store.load(version.id), fairness_report(store, version.id), events)


def compare_versions(store: VersionStore, before: str, after: str) -> ComparisonDict:
    """Compare on `after`'s held-out rows if they hold every input of both versions, or else on `before`'s."""
    from honam.reports.comparison import compare

    old, new = store.load(before), store.load(after)
    if old.target.name != new.target.name or old.target.classes != new.target.classes:
        raise InputError("incomparable_models", f"{old.id} and {new.id} do not predict the same thing.")
    old_version, new_version = store.describe(str(old.id)), store.describe(str(new.id))
    has_holdout = False
    for owner in (new_version, old_version):
        holdout = store.holdout(owner.id)
        if not holdout:
            continue
        has_holdout = True
        # A protected column that one version left out may be a feature of the other.
        rows = holdout.rows.join(holdout.protected.drop(columns=holdout.rows.columns, errors="ignore"))
        if old.schema.required | new.schema.required <= set(rows.columns):
            report = compare(old, new, replace(holdout, rows=rows))
            if root_id(old_version) != root_id(new_version):
                report["notes"].append(f"These are {owner.id}'s held-out rows. The other may have been fitted on some.")
            return report
    if has_holdout:
        raise InputError("incomparable_models", "Neither version's held-out rows hold all the other's features.")
    return compare(old, new, None)


def replay_record(store: VersionStore, audit: AuditLog, audit_id: str, *, against: str | None) -> Replay:
    return Replayer(store.load_with_hash, against).replay(audit.get(audit_id))


def replay_records(
    store: VersionStore,
    audit: AuditLog,
    filters: AuditFilter,
    *,
    against: str | None,
    by: Sequence[str] | None,
    limit: int | None,
    cursor: str | None,
) -> ReplaySummary:
    """With `against`, the records default to those of its name, and the groups to its protected columns."""
    if isinstance(by, str):
        by = [by]
    replayer = Replayer(store.load_with_hash, against)
    if replayer.against:
        challenger = store.describe(str(replayer.against.id))
        filters = {**filters, "model": filters.get("model") or challenger.name}
        if by is None:
            by = challenger.protected
    if limit is None:
        return replayer.summarise(audit.records(**filters), by or ())
    page = audit.search(limit=limit, cursor=cursor, **filters)
    return replace(replayer.summarise(page.items, by or ()), next=page.next)
