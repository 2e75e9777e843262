"""Fits one model on one split, and measures it on the test rows."""

import time
from collections.abc import Callable
from typing import Any, TypedDict

from sklearn.metrics import log_loss, r2_score, roc_auc_score, root_mean_squared_error

from benchmarks.datasets import Dataset, load_dataset

Fit = Callable[[Dataset, int], Any]


class Trial(TypedDict):
    loss: float
    """RMSE for a regression, and log loss for labels."""
    headline: float
    """R², AUROC, or accuracy for several classes."""
    interactions: int | None
    """None for trees, which have no terms."""
    terms: int | None
    size: int | None
    """The numbers in its tables. For EBM, the cells that hold training rows."""
    seconds: float


def run_trial(fit: Fit, name: str, seed: int) -> Trial:
    train, test = load_dataset(name).split(seed)
    started = time.perf_counter()
    estimator = fit(train, seed)
    seconds = time.perf_counter() - started
    loss, headline = measure(estimator, test)
    terms = estimator.model_.terms if hasattr(estimator, "model_") else getattr(estimator, "term_features_", None)
    return Trial(
        loss=loss,
        headline=headline,
        interactions=None if terms is None else sum(len(term) > 1 for term in terms),
        terms=None if terms is None else len(terms),
        size=_size(estimator),
        seconds=seconds,
    )


def _size(estimator: Any) -> int | None:
    if hasattr(estimator, "term_scores_"):
        tables = zip(estimator.term_scores_, estimator.bin_weights_, strict=True)
        return sum(scores[weights > 0].size for scores, weights in tables)
    return estimator.model_.size if hasattr(estimator, "model_") else None


def measure(estimator: Any, test: Dataset) -> tuple[float, float]:
    """The loss and the headline, as in a `Trial`."""
    if test.task == "regression":
        predictions = estimator.predict(test.features)
        return float(root_mean_squared_error(test.target, predictions)), float(r2_score(test.target, predictions))
    probabilities = estimator.predict_proba(test.features)
    loss = float(log_loss(test.target, probabilities, labels=range(probabilities.shape[1])))
    if test.task == "binary":
        return loss, float(roc_auc_score(test.target, probabilities[:, 1]))
    return loss, float((probabilities.argmax(axis=1) == test.target).mean())
