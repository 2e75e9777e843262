"""Reviews of stored versions: which rows and records each report is made from. They change nothing.

The figures are computed in `honam.reports`. Reports that need pandas are imported on first use, so that a server
which only scores stays small.
"""

from dataclasses import replace
from datetime import datetime
from itertools import islice

from honam.entries import every_item
from honam.errors import InputError
from honam.registry.audit import AuditLog
from honam.registry.store import VersionStore, root_id
from honam.reports.drift import drift
from honam.reports.findings import Drift, Fairness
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
    if model.population.row_counts is None:
        # Release 1 kept only weighted shares of the training rows, and recorded requests have no weights.
        holdout = store.holdout(str(model.id))
        if holdout and holdout.weights is not None:
            model = replace(model.with_population(holdout.rows), id=model.id)
    return drift(model, islice(audit.inputs(model=model.id, since=since, until=until), MAX_DRIFT_RECORDS))


def card(store: VersionStore, model_id: str) -> str:
    """The model card, with the history of the version and its ancestors."""
    from honam.reports.card import model_card

    version = store.describe(model_id)
    events = list(every_item(store.history, version.name))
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
