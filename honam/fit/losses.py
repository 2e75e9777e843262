"""The losses that models are trained on."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, logsumexp, softmax
from torch import Tensor
from torch.nn import functional

from honam.arrays import Floats

SQUARED, LOGISTIC, SOFTMAX, TWEEDIE = range(4)
SCORE_CAP = 30.0  # keeps a wild step of a log-link model from overflowing


@dataclass(frozen=True)
class Loss:
    """A negative log-likelihood, up to a constant. Tweedie's `power` is 1 for Poisson and 2 for gamma."""

    kind: int
    power: float = 0.0

    def per_row(self, scores: Tensor, outcomes: Tensor) -> Tensor:
        """[rows, outputs] and [rows] to [rows]."""
        if self.kind == SOFTMAX:
            return functional.cross_entropy(scores, outcomes.long(), reduction="none")
        score = scores[:, 0]
        if self.kind == SQUARED:
            return (score - outcomes).square() / 2
        if self.kind == LOGISTIC:
            return functional.binary_cross_entropy_with_logits(score, outcomes, reduction="none")
        score = score + (score.clamp(-SCORE_CAP, SCORE_CAP) - score).detach()
        return _integral(score, 2 - self.power) - outcomes * _integral(score, 1 - self.power)

    def per_row_numpy(self, scores: Floats, outcomes: Floats) -> Floats:
        """[rows, outputs] and [rows] to [rows], in float64, with 0 for a perfect score."""
        wanted = torch.tensor(outcomes, dtype=torch.float64)
        losses = self.per_row(torch.tensor(scores, dtype=torch.float64), wanted)
        if self.kind == TWEEDIE:
            losses -= self.per_row(wanted.log().clamp(min=-SCORE_CAP)[:, None], wanted)
        return losses.numpy()

    def inverse_link(self, scores: Floats) -> Floats:
        """Scores as [..., outputs] to the expected outcomes, which for labels are probabilities."""
        if self.kind == SQUARED:
            return scores
        if self.kind == TWEEDIE:
            return np.asarray(np.exp(scores.clip(-SCORE_CAP, SCORE_CAP)))
        return np.asarray(expit(scores) if self.kind == LOGISTIC else softmax(scores, axis=-1))

    def derivatives(self, scores: Floats, observed: Floats) -> tuple[Floats, Floats]:
        """The gradient and the expected curvature (the Hessian's diagonal). All four arrays are [..., outputs].

        `observed` is in the form that `inverse_link` gives, so it is one-hot for classes, and may be soft.
        """
        expected = self.inverse_link(scores)
        if self.kind == SQUARED:
            return expected - observed, np.ones_like(scores)
        if self.kind == TWEEDIE:
            return expected ** (1 - self.power) * (expected - observed), expected ** (2 - self.power)
        return expected - observed, expected * (1 - expected)

    def best_constant(self, outcomes: Floats, weights: Floats, offsets: Floats, outputs: int) -> Floats:
        """[outputs]: the score to start from."""
        if self.kind == SQUARED:
            return np.array([np.average(outcomes - offsets, weights=weights)])
        if self.kind == TWEEDIE:
            expected = logsumexp((2 - self.power) * offsets, b=weights)
            return np.array([logsumexp((1 - self.power) * offsets, b=weights * outcomes) - expected])
        logs = np.log(np.bincount(outcomes.astype(int), weights, max(outputs, 2)) + 0.5)
        start: Floats = logs - logs.mean() if self.kind == SOFTMAX else np.diff(logs)
        return start - float(np.average(offsets, weights=weights))


def _integral(score: Tensor, rate: float) -> Tensor:
    """∫ exp(rate · s) ds from 0 to the score."""
    return torch.expm1(rate * score) / rate if rate else score
