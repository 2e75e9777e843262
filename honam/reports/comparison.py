"""Two models on the same rows: what a mask, a threshold or a new fit changes."""

from collections import Counter
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from honam.arrays import Floats
from honam.model.model import Model
from honam.records.comparisons import completed
from honam.records.entries import ReasonCount
from honam.records.stored_types import ComparisonDict, DifferenceDict, EvaluationDict, FlippedDict
from honam.reports.fairness.report import NO_RATES, NO_ROWS, fairness_of
from honam.reports.holdout import Holdout
from honam.reports.performance.pricing import price_changes
from honam.reports.rows.sample import Sample
from honam.reports.statistics.jackknife import jackknife
from honam.reports.statistics.metrics import ONLY_IN_PERFORMANCE, figures, reliability, stored_metrics
from honam.reports.statistics.tally import Tally
from honam.schema.target import Target
from honam.scoring.reference_stats import max_explained_rows


def compare(before: Model, after: Model, holdout: Holdout | None, class_index: int | None = None) -> ComparisonDict:
    """Each model's metrics and fairness report, and how the metrics and the decisions differ between them."""
    if holdout is None:
        absent = "Metrics, flipped decisions, fairness, proxies and reasons against the threshold are absent."
        report = ComparisonDict(
            warning=None, rows=0, before=None, after=None, differences={}, flipped=None, notes=[NO_ROWS, absent]
        )
        return completed(report, after.target)
    old_sample, new_sample = Sample.of(before, holdout, class_index), Sample.of(after, holdout, class_index)
    old, new = _evaluate(old_sample), _evaluate(new_sample)
    old_notes = [note for note in old["fairness"]["notes"] if note != NO_RATES]  # a first threshold brings them
    distinct_notes = dict.fromkeys(old_notes + new["fairness"]["notes"])
    report = {
        "warning": None,
        "rows": len(holdout),
        "before": old,
        "after": new,
        "differences": _differences(old_sample.tally(), new_sample.tally()),
        "flipped": _flipped(before.target, after.target, old_sample.scores, new_sample.scores),
        "notes": list(distinct_notes),
    }
    if changes := price_changes(old_sample, new_sample):
        report["price_changes"] = changes
    return completed(report, after.target)


def _evaluate(sample: Sample) -> EvaluationDict:
    target = sample.model.target
    favoured, decisions = target.favours(sample.scores), target.decisions(sample.scores)
    has_only_sides = favoured is None and decisions is not None and target.outputs == 1
    return {
        "threshold": target.threshold,
        "approval_rate": None if favoured is None else float(np.average(favoured, weights=sample.weights)),
        "positive_rate": float(np.average(np.asarray(decisions), weights=sample.weights)) if has_only_sides else None,
        "metrics": _metrics(sample) if sample.has_outcome.any() else {},
        "mean_prediction": _mean_prediction(target, sample.scores, sample.weights),
        "fairness": msgspec.to_builtins(replace(fairness_of(sample), model=None)),
    }


def _metrics(sample: Sample) -> dict[str, Any]:
    """Of these, a chosen class changes only the calibration."""
    metrics = stored_metrics(sample.tally())
    if sample.class_index is not None:
        metrics["reliability"] = reliability(sample.tally(sample.class_index))
    return metrics


def _differences(old: Tally, new: Tally) -> dict[str, DifferenceDict]:
    """Each fold is left out of both at once, which pairs the two models' errors."""

    def differences(fold: int) -> dict[str, float]:
        before, after = figures(old, fold), figures(new, fold)
        return {name: after[name] - before[name] for name in after if name in before}

    return {
        name: {"difference": estimate.value, "interval": list(interval)}
        for name, estimate in jackknife(differences, old.folds).items()
        if name not in ONLY_IN_PERFORMANCE and (interval := estimate.interval())
    }


def _mean_prediction(target: Target, scores: Floats, weights: Floats | None) -> float | dict[str, float]:
    if target.task == "multiclass":
        means = np.average(target.probabilities(scores), axis=0, weights=weights)
        return dict(zip(target.class_keys, means.tolist(), strict=True))
    predictions = target.probabilities(scores)[:, 1] if target.classes else target.inverse_link(scores)
    return float(np.average(predictions, weights=weights))


def _flipped(before: Target, after: Target, old_scores: Floats, new_scores: Floats) -> FlippedDict | None:
    old, new = before.decisions(old_scores), after.decisions(new_scores)
    if old is None or new is None:
        return None
    to_favourable = to_unfavourable = None
    was_favourable, is_favourable = before.favours(old_scores), after.favours(new_scores)
    if was_favourable is not None and is_favourable is not None and before.favourable == after.favourable:
        to_favourable = int((is_favourable & ~was_favourable).sum())
        to_unfavourable = int((was_favourable & ~is_favourable).sum())
    return {
        "rows": int((old != new).sum()),
        "share": float((old != new).mean()),
        "to_favourable": to_favourable,
        "to_unfavourable": to_unfavourable,
    }


def count_reasons(before: Model, after: Model, holdout: Holdout) -> tuple[list[ReasonCount], list[str]]:
    """The counts, and a note that sums them up. A model that makes no decision is counted on every row."""
    favoured = before.target.favours(before.scores(holdout.rows))
    chosen = np.arange(len(holdout)) if favoured is None else np.flatnonzero(~favoured)
    rows = holdout.rows.iloc[chosen[: max_explained_rows(before.function.work_per_row)]]
    old, new = (
        [[(reason.code, reason.text) for reason in result.reasons or ()] for result in answer.results]
        for answer in (model.explain(rows, top_interactions=0, strict=False) for model in (before, after))
    )
    old_counts, new_counts = (Counter(reason for row in each for reason in set(row)) for each in (old, new))
    listed = sorted(old_counts | new_counts, key=lambda reason: (-new_counts[reason], reason))
    changed = sum(one != other for one, other in zip(old, new, strict=True))
    subject = "held-out rows" if favoured is None else "unfavourable held-out decisions"
    note = f"Of {len(rows):,} {subject}, {changed:,} get different reasons, and {new.count([]):,} get none."
    return [ReasonCount(*reason, old_counts[reason], new_counts[reason]) for reason in listed], [note]
