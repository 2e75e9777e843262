"""Training data, encoded and scaled, as every recipe receives it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from honam.arrays import Floats, Ints
from honam.errors import InputError
from honam.fit.steps import Steps
from honam.kernels.locate import density_of
from honam.kinds.interface import ScoreFunction
from honam.schema.distributions import Distribution
from honam.schema.inputs import Schema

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
    loss: Distribution
    outputs: int = 1
    shift: float = 0.0
    scale: float = 1.0
    outcome_scale: float = 1.0
    """What the target was divided by."""
    groups: Ints | None = None
    """[rows]: rows of one group must never be split between folds."""
    people: Ints | None = None
    """[rows], if one person can have several."""
    steps: Steps = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(self.outcomes)

    @cached_property
    def density(self) -> Floats:
        """[table rows]: the share of the rows at each, so that `density @ table` is a feature's training mean."""
        return density_of(self.positions, self.weights, int(self.schema.starts[-1]))

    @cached_property
    def intercept(self) -> Floats:
        """[outputs]: the best score that ignores the features."""
        return self.loss.best_constant(self.outcomes, self.weights, self.offsets, self.outputs)

    def step_levels(self, feature: int) -> Ints:
        """[steps, 2]: the indices of the knots that each of a feature's steps rises between."""
        column = self.schema.columns[feature]
        return np.searchsorted(column.knots, np.reshape(self.steps.get(column.name, ()), (-1, 2)))

    def with_features(self, features: list[int]) -> "Problem":
        """The same rows with only these features, which must be ascending."""
        schema = replace(self.schema, columns=tuple(self.schema.columns[feature] for feature in features))
        positions = self.positions[:, features] + (schema.starts[:-1] - self.schema.starts[features])
        return replace(self, schema=schema, positions=np.ascontiguousarray(positions))

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """[rows]: each row's fold, with each group in one, or else with every class spread evenly over them."""
        if self.groups is not None:
            return _grouped_folds(self.groups, count, rng)
        order = rng.permutation(self.rows)
        if self.loss.has_labels:
            order = order[np.argsort(self.outcomes[order], kind="stable")]
        folds = np.empty(self.rows, np.int64)
        folds[order] = np.arange(self.rows) % count
        return folds

    def losses(self, scores: Floats, rows: Ints) -> Floats:
        """Weighted losses as [rows], with 0 for a perfect score, of scores as [rows, outputs] that lack the offset."""
        outcomes = torch.tensor(self.outcomes[rows], dtype=torch.float64)
        losses = self.loss.per_row(torch.tensor(scores + self.offsets[rows, None], dtype=torch.float64), outcomes)
        return np.asarray(self.weights[rows] * (losses - self.loss.least_per_row(outcomes)).numpy())


def _grouped_folds(groups: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Groups are dealt out in turn, largest first, so that the folds come out about equal."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        raise InputError("too_few_groups", f"Fitting needs {count} groups or more, and these rows have {len(sizes)}.")
    ranks = np.argsort(np.lexsort((rng.random(len(sizes)), -sizes)))
    return (ranks % count)[group_of]


class Bagged(NamedTuple):
    function: ScoreFunction
    fold_of: Ints
    """[rows]: the estimator that never saw each."""


class RecipeResult(NamedTuple):
    function: ScoreFunction
    summary: dict[str, Any]
    """What the recipe chose, for the record. Each has its own keys."""
    intervals: Floats | None = None
    """As `Model.intervals`."""
    dense: ScoreFunction | None = None
    """For a compact model, the dense one that it was distilled from."""
    was_cut_short: bool = False
    """Whether the time budget stopped any of the work."""
    bag: Bagged | None = None
    """For an ensemble, the model at its full resolution, which gives out-of-fold scores."""
