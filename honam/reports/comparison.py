"""Two models on the same held-out rows: what a mask changed."""

from typing import Any

import numpy as np

from honam.model.model import Model
from honam.reports.holdout import Holdout
from honam.reports.metrics import measure


def compare(before: Model, after: Model, holdout: Holdout | None) -> dict[str, Any]:
    if holdout is None:
        note = "This version was stored without held-out rows, so nothing was measured."
        return {"rows": 0, "before": None, "after": None, "notes": [note]}
    return {"rows": len(holdout), "before": _side(before, holdout), "after": _side(after, holdout), "notes": []}


def _side(model: Model, holdout: Holdout) -> dict[str, Any]:
    target, scores = model.target, model.scores(holdout.rows)
    if target.task == "multiclass":
        shares = np.average(target.probabilities(scores), axis=0, weights=holdout.weights)
        mean: Any = dict(zip(target.class_keys, shares.tolist(), strict=True))
    else:
        predictions = target.probabilities(scores)[:, 1] if target.classes else target.amounts(scores)
        mean = float(np.average(predictions, weights=holdout.weights))
    return {"metrics": measure(target, scores, holdout.outcomes, holdout.weights), "mean_prediction": mean}
