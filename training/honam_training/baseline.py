"""Sets a model against the best constant. With an exposure the constant is a rate, and an offset is added to it."""

import numpy as np
import torch

from honam.arrays import Floats
from honam.model.model import Model
from honam.reports.holdout import Holdout
from honam.reports.statistics.censoring import concordance

NEWTON_STEPS = 10
TOLERANCE = 0.001  # of the constant's loss: a model that found nothing is that constant, nearly


def is_worse_than_constant(model: Model, train: Holdout, test: Holdout) -> bool:
    """On the held-out rows, by the weighted loss that the model was fitted on. The constant is fitted on `train`."""
    if model.target.horizons:
        weights = np.ones(len(test)) if test.weights is None else test.weights
        return concordance(test.outcomes, model.scores(test.rows)[:, 0], weights) < 0.5 - TOLERANCE
    constant = _best_constant(model, train) + _offsets(model, test)[:, None]
    return _deviance(model, model.scores(test.rows), test) > (1 + TOLERANCE) * _deviance(model, constant, test)


def _best_constant(model: Model, rows: Holdout) -> Floats:
    """[outputs]"""
    loss, offsets = model.target.distribution, _offsets(model, rows)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights / rows.weights.mean()
    constant = loss.best_constant(rows.outcomes, weights, offsets, model.target.outputs)
    if loss.has_labels and model.schema.offset:  # log-odds with an offset have no closed form
        for _ in range(NEWTON_STEPS):
            gradients, curvatures = loss.derivatives(constant + offsets[:, None], rows.outcomes[:, None])
            constant = constant - np.clip(weights @ gradients / (weights @ curvatures + 1e-12), -1, 1)
    return constant


def _offsets(model: Model, rows: Holdout) -> Floats:
    offset = model.schema.offset
    return offset.scores(rows.rows[offset.name].to_numpy(float)) if offset else np.zeros(len(rows))


def _deviance(model: Model, scores: Floats, rows: Holdout) -> float:
    """Half of it, from scores as [rows, outputs] that include the offset."""
    loss, outcomes = model.target.distribution, torch.tensor(rows.outcomes, dtype=torch.float64)
    losses = loss.per_row(torch.tensor(scores), outcomes) - loss.least_per_row(outcomes)
    return float(np.average(losses.numpy(), weights=rows.weights))
