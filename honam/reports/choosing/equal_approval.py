"""Accuracy and disparity of any scores for one set of rows, at one overall approval rate."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from honam.arrays import Floats
from honam.reports.choosing.thresholds import Splits
from honam.reports.rows.sample import Sample
from honam.reports.statistics import ranking_metrics


class WorstRatio(NamedTuple):
    """The lowest approval rate over the highest, in the protected column where that is least."""

    ratio: float
    column: str
    lowest: int
    highest: int


class Assessment(NamedTuple):
    accuracy: float
    worst: WorstRatio
    splits: Splits
    split: int

    @property
    def approval_rate(self) -> float:
        return float(self.splits.approval_rates[self.split])


class EqualApproval:
    """Measures scores at whichever threshold approves the given share of the rows.

    Args:
        sample: The rows. All count in the rates, and those with an outcome in the accuracy.
        groups: For each protected column, the codes of the groups to compare.
        approval_rate: The share to approve.
    """

    def __init__(self, sample: Sample, groups: Mapping[str, Sequence[int]], approval_rate: float) -> None:
        self.sample, self._groups, self._approval_rate = sample, groups, approval_rate
        self._target, self._outcomes = sample.model.target, np.nan_to_num(sample.observed)
        self._counts_for = sample.outcome_factors(sample.has_outcome)

    def assess(self, scores: Floats, weights: Floats) -> Assessment | None:
        """From scores as [rows, 1] and weights as [rows]. None if every row has the same score."""
        splits = Splits(self._target, scores, weights)
        if not len(splits):
            return None
        split = splits.nearest(self._approval_rate)
        approved_weights = weights * splits.approved(split)
        worst = min(self._ratio(column, approved_weights, weights) for column in self._groups)
        return Assessment(self._accuracy(splits, weights), worst, splits, split)

    def _ratio(self, column: str, approved_weights: Floats, weights: Floats) -> WorstRatio:
        codes, compared = self.sample.protected[column].codes, list(self._groups[column])
        with np.errstate(invalid="ignore"):
            rates = np.bincount(codes, approved_weights)[compared] / np.bincount(codes, weights)[compared]
        ratio = float(rates.min() / rates.max()) if rates.max() > 0 else 0.0
        return WorstRatio(ratio, column, compared[rates.argmin()], compared[rates.argmax()])

    def _accuracy(self, splits: Splits, weights: Floats) -> float:
        """AUROC, or for a regression R²."""
        outcomes, weights = self._outcomes, weights * self._counts_for
        if not weights.any():
            return math.nan
        if self._target.classes:
            tie_starts = np.append(0, splits.starts)
            positives = np.add.reduceat((weights * outcomes)[splits.order], tie_starts)
            negatives = np.add.reduceat((weights * (1 - outcomes))[splits.order], tie_starts)
            return ranking_metrics.auroc(positives, negatives)
        scatter = weights @ (outcomes - np.average(outcomes, weights=weights)) ** 2
        return float(1 - weights @ (outcomes - splits.predictions) ** 2 / scatter) if scatter else math.nan
