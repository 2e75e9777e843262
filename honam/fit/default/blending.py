"""Compares and blends bags by their out-of-fold scores."""

import numpy as np
from scipy.optimize import minimize

from honam.arrays import Floats, Ints
from honam.fit.default.bag import Bag
from honam.fit.problem import Problem

MIN_WEIGHT = 0.1  # a bag that counts for less is not worth its channels in serving
MAX_LOSS_RATIO = 1.25  # times the best: any weight on a worse bag would fit the validation rows' noise
MIN_RELATIVE_GAIN, STANDARD_ERRORS = 0.01, 2


def is_significantly_better(problem: Problem, bag: Bag, other: Bag, validation_rows: Ints) -> bool:
    """A higher order is harder to read, so it must cut the loss by a share that matters, and by more than chance."""
    gains = problem.losses(other.scores, validation_rows) - problem.losses(bag.scores, validation_rows)
    return bool(gains.mean() > max(MIN_RELATIVE_GAIN * other.loss, STANDARD_ERRORS * gains.std() / len(gains) ** 0.5))


def blend_weights(problem: Problem, bags: list[Bag], validation_rows: Ints) -> Floats:
    """[bags]: the convex combination with the least out-of-fold loss."""
    scores = np.stack([bag.scores for bag in bags], axis=-1).astype(np.float64)
    best_loss = min(bag.loss for bag in bags) or 1.0
    mixture = minimize(
        lambda weights: float(problem.losses(scores @ weights, validation_rows).mean()) / best_loss,
        np.full(len(bags), 1 / len(bags)),
        method="SLSQP",
        bounds=[(0, float(bag.loss <= MAX_LOSS_RATIO * best_loss)) for bag in bags],
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        options={"ftol": 1e-8},
    ).x
    kept: Floats = np.where(mixture >= MIN_WEIGHT, mixture.round(3), 0)
    return kept / float(kept.sum())
