"""Reviews of stored versions: what each report is made from. They change nothing.

The figures are computed by the modules beside it. It imports pandas, so a server imports it only on first use.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from honam.errors import InputError, quoted
from honam.model.model import Model
from honam.records.entries import AuditFilter, damage_notes
from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance, Summary
from honam.records.lineage import changes_of
from honam.records.pages import every_item
from honam.records.stored_types import ComparisonDict
from honam.reports.choosing.alternatives import alternatives
from honam.reports.choosing.cutoffs import cutoffs
from honam.reports.choosing.thresholds import Splits, checked_rate, require_approvals
from honam.reports.comparison import compare
from honam.reports.drift.report import drift, drift_of_table
from honam.reports.fairness.report import fairness
from honam.reports.holdout import Holdout
from honam.reports.performance.evaluation import Breakdowns, evaluation
from honam.reports.performance.recorded import recorded_performance
from honam.reports.rows.choice import RowChoice
from honam.reports.rows.reviewed import ChosenRows, Reviewed, choose_rows, every_column
from honam.reports.rows.sample import Sample, chosen_class
from honam.reports.statistics.metrics import reliability
from honam.reports.summary import summarise
from honam.reports.term_changes import TermChanges
from honam.schema.conversion import Rows, as_frame
from honam.schema.follow_up import check_follow_up
from honam.schema.target import Label
from honam.storage.audit_reading import read_inputs
from honam.storage.audit_search import Selection, every_key

MAX_DRIFT_RECORDS = 10_000


def fairness_report(reviewed: Reviewed, choice: RowChoice, explained_class: Label | None) -> Fairness:
    chosen = choose_rows([reviewed], choice)
    report = fairness(reviewed.model, chosen.holdout, chosen_class(reviewed.model, explained_class))
    return replace(report, notes=[*chosen.all_notes, *report.notes])


def drift_report(reviewed: Reviewed, window: AuditFilter, data: Rows | None) -> Drift:
    model, database = reviewed.model, reviewed.store.database
    if model.population.row_counts is None and reviewed.holdout and reviewed.holdout.weights is not None:
        # Release 1 kept only weighted shares of the training rows, and recorded requests have no weights.
        model = replace(model.with_population(reviewed.holdout.rows), id=model.id)
    if data is None:
        filters: Selection = {**window, "model": model.id, "names": None}
        keys = list(islice(every_key(database, filters), MAX_DRIFT_RECORDS))
        damaged: set[str] = set()
        report = drift(model, read_inputs(database, keys, damaged))
        first, last = (keys[-1].time, keys[0].time) if keys else (None, None)
        notes = [*damage_notes(damaged), *reviewed.decision_notes, *report.notes]
        return replace(report, first_time=first, last_time=last, notes=notes)
    if any(window.values()):
        raise InputError("invalid_option", "Dates choose recorded decisions, so they cannot go with data.")
    return drift_of_table(model, data)


def summary(reviewed: Reviewed, explained_class: Label | None) -> Summary:
    changes = changes_of(reviewed.store.describe_lineage(reviewed.version.id))
    return summarise(reviewed.version, reviewed.model, reviewed.holdout, changes, explained_class)


def card(reviewed: Reviewed) -> str:
    """The model card, with the history of the version and its ancestors."""
    from honam.reports.card import model_card  # imports Matplotlib

    version, model = reviewed.version, reviewed.model
    if reviewed.holdout and model.schema.offset and "reliability" in version.metrics:
        # Release 1 stored an exposure model's calibration by count, where it should be by rate.
        calibration = reliability(Sample.of(model, reviewed.holdout).tally())
        version = replace(version, metrics={**version.metrics, "reliability": calibration})
    target = model.target
    has_cutoffs = reviewed.holdout and target.outputs == 1 and None not in (target.favourable, target.threshold)
    return model_card(
        version,
        model,
        summary=summary(reviewed, None),
        fairness=fairness(model, reviewed.holdout),
        cutoffs=cutoff_table(reviewed, RowChoice(), None) if has_cutoffs else None,
        performance=recorded_performance(reviewed.store.database, reviewed, {}, None),
        history=list(every_item(reviewed.store.history, version.name)),
    )


def compare_versions(
    before: Reviewed, after: Reviewed, choice: RowChoice, explained_class: Label | None = None
) -> ComparisonDict:
    old, new = before.model, after.model
    if len({(each.name, each.classes, each.horizons[:1]) for each in (old.target, new.target)}) > 1:
        subjects = f"{old.target.subject}, and {new.target.subject}"
        raise InputError("incomparable_models", f"{old.id} and {new.id} do not predict the same thing: {subjects}.")
    chosen = choose_rows([before, after], choice)
    report, rows = compare(old, new, chosen.holdout, chosen_class(new, explained_class)), chosen.holdout
    if rows and Sample.of(new, rows).persons.can_disclose(np.ones(len(rows), bool)):
        report["terms"] = TermChanges.of(old, new, rows.rows).listed(rows.weights)
    return {**report, "warning": chosen.warning, "notes": [*chosen.all_notes, *report["notes"]]}


def compare_variant(
    parent: Reviewed, variant: Model, protected: list[str] | None, explained_class: Label | None
) -> ComparisonDict:
    """The groups come from the parent's rows, so they can be by a feature that the variant lacks."""
    rows = choose_rows([parent], RowChoice(protected=protected)).holdout
    return compare(parent.model, parent.with_recorded_loss(variant), rows, chosen_class(variant, explained_class))


def evaluate(reviewed: Reviewed, choice: RowChoice, columns: Breakdowns, explained_class: Label | None) -> Performance:
    """The performance report on the caller's table, or else on the held-out rows."""
    own = None if choice.data is None else as_frame(choice.data)
    chosen, target = choose_rows([reviewed], replace(choice, data=own)), reviewed.model.target
    sample = replace(
        _labelled_sample(reviewed.model, chosen), class_index=chosen_class(reviewed.model, explained_class)
    )
    if own is not None and target.duration:
        check_follow_up(sample.outcomes[sample.has_outcome], target.horizons[:1], choice.duration or target.duration)
    table = every_column(reviewed.holdout) if own is None and reviewed.holdout else own
    assert table is not None
    bands = chosen.holdout.bands if chosen.holdout else {}
    found = evaluation(reviewed, sample, table, columns, bands, is_own_data=own is not None)
    return replace(found, warning=chosen.warning, notes=[*chosen.all_notes, *found.notes])


def cutoff_table(reviewed: Reviewed, choice: RowChoice, favourable: Label | None) -> Cutoffs:
    model, chosen = _with_approvals(reviewed.model, favourable), choose_rows([reviewed], choice)
    table = cutoffs(_sample(model, chosen))
    return replace(table, notes=[*chosen.all_notes, *table.notes])


def search_alternatives(
    reviewed: Reviewed, choice: RowChoice, approval_rate: float | None, favourable: Label | None
) -> Alternatives:
    rate = None if approval_rate is None else checked_rate(approval_rate)
    model, chosen = _with_approvals(reviewed.model, favourable), choose_rows([reviewed], choice)
    found = alternatives(_labelled_sample(model, chosen), rate)
    return replace(found, notes=[*chosen.all_notes, *found.notes])


def threshold_for(model: Model, holdout: Holdout | None, approval_rate: float) -> tuple[float, list[str]]:
    """The threshold that comes nearest the rate on the held-out rows, and a note if that is not near."""
    rate = checked_rate(approval_rate)
    require_approvals(model.target, "It has no favourable rate, so give the threshold itself.")
    if not holdout:
        message = f"{model.id} has no held-out rows to find a threshold on. Choose one on your own data."
        raise InputError("too_few_rows", message)
    sample = Sample.of(model, holdout)
    splits = Splits(model.target, sample.scores, sample.weights)
    split = splits.nearest(rate)
    reached = splits.approval_rates[split]
    note = f"No threshold gives a favourable rate of {rate:.1%} on the held-out rows. The nearest gives {reached:.1%}."
    return splits.threshold(split), [note] if abs(reached - rate) > 0.005 else []


def _with_approvals(model: Model, favourable: Label | None) -> Model:
    target = model.target
    if favourable is not None:
        label = target.classes[target.class_index(favourable)] if target.classes else favourable
        target = replace(target, favourable=label)
    require_approvals(target, "Say which is.")
    return replace(model, target=target)


def _sample(model: Model, chosen: ChosenRows) -> Sample:
    if chosen.holdout is None:
        raise InputError("too_few_rows", f"{model.id} was stored without held-out rows, so give data to measure on.")
    return Sample.of(model, chosen.holdout)


def _labelled_sample(model: Model, chosen: ChosenRows) -> Sample:
    sample = _sample(model, chosen)
    if not sample.has_outcome.any():
        message = (
            f"No row has an outcome. It is read from the column {quoted(model.target.name)}, unless you name another."
        )
        raise InputError("invalid_outcome", message)
    return sample
