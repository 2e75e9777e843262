"""Two models on the same held-out rows: what a mask, a threshold or a new fit changes."""

from dataclasses import replace

import msgspec
import numpy as np

from honam.arrays import Floats
from honam.model.model import Model
from honam.reports.fairness import NO_ROWS, fairness
from honam.reports.holdout import Holdout
from honam.reports.metrics import measure
from honam.schema.target import Target
from honam.stored_types import ComparisonDict, EvaluationDict, FlippedDict


def compare(before: Model, after: Model, holdout: Holdout | None) -> ComparisonDict:
    """Each model's metrics and fairness report, and the decisions that differ between them."""
    if holdout is None:
        absent = "Metrics, flipped decisions, fairness, proxies and the 'cutoff' reference for reasons are absent."
        return {"rows": 0, "before": None, "after": None, "flipped": None, "notes": [NO_ROWS, absent]}
    old_scores, new_scores = before.scores(holdout.rows), after.scores(holdout.rows)
    old, new = _evaluate(before, old_scores, holdout), _evaluate(after, new_scores, holdout)
    distinct_notes = dict.fromkeys(old["fairness"]["notes"] + new["fairness"]["notes"])
    return {
        "rows": len(holdout),
        "before": old,
        "after": new,
        "flipped": _flipped(before.target, after.target, old_scores, new_scores),
        "notes": list(distinct_notes),
    }


def _evaluate(model: Model, scores: Floats, holdout: Holdout) -> EvaluationDict:
    target = model.target
    return {
        "threshold": target.threshold,
        "metrics": measure(target, scores, holdout.outcomes, holdout.weights, holdout.groups),
        "mean_prediction": _mean_prediction(target, scores, holdout.weights),
        # By way of JSON, so that a fresh report equals a stored one.
        "fairness": msgspec.json.decode(msgspec.json.encode(fairness(replace(model, id=None), holdout))),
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
