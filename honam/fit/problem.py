"""Training data, encoded and scaled, as every recipe receives it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honam.arrays import Floats, Ints
from honam.fit.losses import LOGISTIC, SOFTMAX, Loss
from honam.schema.columns import Schema

Progress = Callable[[float], None]
"""Told the share of the work that is done, from 0 to 1."""


@dataclass(frozen=True)
class Problem:
    """A recipe fits `outcomes`; `shift` + `scale` × its score is then the model's score."""

    schema: Schema
    positions: Floats
    """[rows, features]"""
    outcomes: Floats
    """[rows]: a class index, or the target brought to unit scale."""
    weights: Floats
    """[rows], with a mean of 1."""
    offsets: Floats
    """[rows]"""
    loss: Loss
    outputs: int = 1
    shift: float = 0.0
    scale: float = 1.0

    @property
    def rows(self) -> int:
        return len(self.outcomes)

    @cached_property
    def density(self) -> Floats:
        """[table rows]: the share of the rows at each, so that `density @ table` is a feature's training mean."""
        size = int(self.schema.starts[-1])
        density = np.zeros(size + 1)
        for column in self.positions.T:
            low = column.astype(np.int64)
            above = (column - low) * self.weights
            density += np.bincount(low, self.weights - above, size + 1) + np.bincount(low + 1, above, size + 1)
        return density[:-1] / float(self.weights.sum())

    @cached_property
    def start(self) -> Floats:
        """[outputs]: the best score that ignores the features."""
        return self.loss.best_constant(self.outcomes, self.weights, self.offsets, self.outputs)

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """[rows]: each row's fold, with every class spread evenly over them."""
        order = rng.permutation(self.rows)
        if self.loss.kind in (LOGISTIC, SOFTMAX):
            order = order[np.argsort(self.outcomes[order], kind="stable")]
        folds = np.empty(self.rows, np.int64)
        folds[order] = np.arange(self.rows) % count
        return folds

    def losses(self, scores: Floats, rows: Ints) -> Floats:
        """Weighted losses as [rows], of scores as [rows, outputs] that lack the offset."""
        return self.weights[rows] * self.loss.of_arrays(scores + self.offsets[rows, None], self.outcomes[rows])
