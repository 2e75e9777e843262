"""How well a model predicts."""

import math
from typing import Any

import numpy as np
from sklearn import metrics

from honam.arrays import Floats, Ints
from honam.reports.disclosure import People
from honam.schema.target import Target

RELIABILITY_BINS = 10


def measure(
    target: Target, scores: Floats, outcomes: Floats, weights: Floats | None = None, groups: Ints | None = None
) -> dict[str, Any]:
    """From scores as [rows, outputs]. A figure that these rows cannot give, such as AUROC on one class, is None.

    `weights` and `groups` are as in a `Holdout`.
    """
    if target.classes:
        probabilities, classes = target.probabilities(scores), outcomes.astype(int)
        figures = _classification(target, probabilities, classes, weights)
        scored_class = np.ones(len(scores), int) if target.task == "binary" else probabilities.argmax(axis=1)
        predicted, observed = (
            probabilities[np.arange(len(scores)), scored_class],
            (classes == scored_class).astype(float),
        )
    else:
        predicted, observed = target.inverse_link(scores), outcomes
        figures = _regression(predicted, observed, weights)
        if target.scale == "log" and outcomes.min() >= 0 and predicted.min() > 0:
            figures["poisson_deviance"] = metrics.mean_poisson_deviance(observed, predicted, sample_weight=weights)
    finite = {name: float(value) if math.isfinite(value) else None for name, value in figures.items()}
    return finite | {"reliability": reliability(predicted, observed, weights, groups)}


def reliability(
    predicted: Floats, observed: Floats, weights: Floats | None = None, groups: Ints | None = None
) -> list[dict[str, float]]:
    """The mean prediction beside the mean outcome, for each tenth of the rows by prediction.

    Ties stay together, and a bin that would show one person's outcome joins its neighbour.
    """
    weights = np.ones(len(predicted)) if weights is None else weights
    people = People(weights, groups)
    tenths = np.searchsorted(np.quantile(predicted, np.linspace(0, 1, RELIABILITY_BINS + 1)[1:-1]), predicted)
    bins, pending = [], np.zeros(len(predicted), bool)
    for tenth in np.unique(tenths):
        pending = pending | (tenths == tenth)
        later = tenths > tenth
        if people.can_disclose(pending) and (not later.any() or people.can_disclose(later)):
            bins.append(pending)
            pending = np.zeros(len(predicted), bool)
    return [
        {
            "rows": int(rows.sum()),
            "predicted": float(np.average(predicted[rows], weights=weights[rows])),
            "observed": float(np.average(observed[rows], weights=weights[rows])),
        }
        for rows in bins
    ]


def _regression(predictions: Floats, outcomes: Floats, weights: Floats | None) -> dict[str, float]:
    errors, deviations = outcomes - predictions, outcomes - np.average(outcomes, weights=weights)

    def explained(power: int) -> float:
        spread = np.average(np.abs(deviations) ** power, weights=weights)
        return 1 - np.average(np.abs(errors) ** power, weights=weights) / spread if spread else math.nan

    return {"r2": explained(2), "r_absolute": explained(1), "rmse": math.sqrt(np.average(errors**2, weights=weights))}


def _classification(target: Target, probabilities: Floats, classes: Any, weights: Floats | None) -> dict[str, float]:
    figures = {}
    if target.task == "binary":
        has_both_classes = len(np.unique(classes if weights is None else classes[weights > 0])) == 2
        for name, score in (("auroc", metrics.roc_auc_score), ("auprc", metrics.average_precision_score)):
            figures[name] = score(classes, probabilities[:, 1], sample_weight=weights) if has_both_classes else math.nan
    labels = np.arange(len(target.classes))
    squared_errors = (probabilities - (classes[:, None] == labels)) ** 2
    return figures | {
        "log_loss": metrics.log_loss(classes, probabilities, sample_weight=weights, labels=labels),
        "brier": np.average(
            squared_errors[:, 1] if target.task == "binary" else squared_errors.sum(axis=1), weights=weights
        ),
        "accuracy": np.average(target.decide(probabilities) == classes, weights=weights),
    }


def adjusted(explained: float, rows: int, features: int) -> float:
    """R² or R-absolute, corrected for the number of features by (n − 1) / (n − p − 1)."""
    return 1 - (1 - explained) * (rows - 1) / (rows - features - 1) if rows > features + 1 else math.nan
