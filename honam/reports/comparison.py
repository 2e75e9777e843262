"""Two models on the same held-out rows: what a mask, a threshold or a new fit changes."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from honam.arrays import Floats
from honam.model.model import Model
from honam.reports.fairness import NO_ROWS, fairness
from honam.reports.holdout import Holdout
from honam.reports.metrics import measure


def compare(before: Model, after: Model, holdout: Holdout | None) -> dict[str, Any]:
    if holdout is None:
        absent = "Metrics, flipped decisions, fairness, proxies and the 'cutoff' reference for reasons are absent."
        return {"rows": 0, "before": None, "after": None, "flipped": None, "notes": [NO_ROWS, absent]}
    scores = before.scores(holdout.rows), after.scores(holdout.rows)
    sides = {"before": _side(before, scores[0], holdout), "after": _side(after, scores[1], holdout)}
    notes = list(dict.fromkeys(note for side in sides.values() for note in side["fairness"]["notes"]))
    return {"rows": len(holdout), **sides, "flipped": _flipped(before, after, *scores), "notes": notes}


def _side(model: Model, scores: Floats, holdout: Holdout) -> dict[str, Any]:
    target = model.target
    if target.task == "multiclass":
        shares = np.average(target.probabilities(scores), axis=0, weights=holdout.weights)
        mean: Any = dict(zip(target.class_keys, shares.tolist(), strict=True))
    else:
        predictions = target.probabilities(scores)[:, 1] if target.classes else target.inverse_link(scores)
        mean = float(np.average(predictions, weights=holdout.weights))
    return {
        "threshold": target.threshold,
        "metrics": measure(target, scores, holdout.outcomes, holdout.weights),
        "mean_prediction": mean,
        # By way of JSON, so that a fresh report equals a stored one.
        "fairness": msgspec.json.decode(msgspec.json.encode(fairness(replace(model, id=None), holdout))),
    }


def _flipped(before: Model, after: Model, old_scores: Floats, new_scores: Floats) -> dict[str, Any] | None:
    old, new = before.target.decisions(old_scores), after.target.decisions(new_scores)
    if old is None or new is None:
        return None
    was, now = before.target.favours(old_scores), after.target.favours(new_scores)
    flipped = {"rows": int((old != new).sum()), "share": float((old != new).mean())}
    if was is None or now is None or before.target.favourable != after.target.favourable:
        return flipped | {"to_favourable": None, "to_unfavourable": None}
    return flipped | {"to_favourable": int((now & ~was).sum()), "to_unfavourable": int((was & ~now).sum())}
