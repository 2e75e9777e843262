"""Sums over rows, from which every metric follows. They let a report measure any number of rows in flat memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.reports.statistics.censoring import outcome_factors
from honam.reports.statistics.disclosure import People
from honam.reports.statistics.jackknife import FOLDS
from honam.schema.target import Target

CONDENSED_BINS = 1500
EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Tally:
    """Entries in ascending order of prediction. Each is one row or, once condensed, a fold's rows in a narrow bin.

    Attributes:
        target: What was predicted.
        keys: [entries]: what they are ranked by, which for a model with an exposure is the rate.
        folds: [entries]: each one's fold of the jackknife.
        sums: Each is [entries]. `rows` is a count, `size` is the exposure or else that count, and the others are
            weighted by the sample weights. For a time to an event, `follow_up` is the outcome as it is, and the sums
            that depend on it count only as far as `outcome_factors` say. Such a tally is never condensed.
        people: [entries]: whose each is, or None if no two are one person's.
    """

    target: Target
    keys: Floats
    folds: Ints
    sums: dict[str, Floats]
    people: Ints | None = None

    @classmethod
    def of_rows(
        cls,
        target: Target,
        scores: Floats,
        outcomes: Floats,
        *,
        weights: Floats | None = None,
        exposures: Floats | None = None,
        folds: Ints | None = None,
        people: Ints | None = None,
        class_index: int | None = None,
    ) -> Self:
        """From scores as [rows, outputs]. Every other array is [rows], and no outcome is missing.

        `class_index` is as for `predicted_and_observed`.
        """
        ones = np.ones(len(scores))
        weights = ones if weights is None else weights
        predicted, observed = predicted_and_observed(target, scores, outcomes, class_index)
        per_row = {"weight": ones, "exposure": ones if exposures is None else exposures}
        per_row |= {"predicted": predicted, "observed": observed, "scatter": 0 * ones}
        per_row |= (
            _class_losses(target, scores, target.observed(outcomes)) if target.classes else _errors(predicted, observed)
        )
        per_row |= target.distribution.deviances(predicted, observed)
        sums = {name: np.where(weights > 0, values, 0) * weights for name, values in per_row.items()}
        sums |= {"rows": ones, "size": ones if exposures is None else sums["exposure"]}
        # Rounded, so that equal rates stay tied whatever their exposures.
        keys = predicted if exposures is None else np.round(scores[:, 0] - np.log(exposures), 10)
        if target.horizons:
            keys, sums["follow_up"] = scores[:, 0], outcomes  # high risks round to 1, and would tie
        return cls(target, keys, np.zeros(len(keys), np.int64) if folds is None else folds, sums, people)._sorted()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        people = [part.people for part in parts if part.people is not None]
        return cls(
            target=parts[0].target,
            keys=np.concatenate([part.keys for part in parts]),
            folds=np.concatenate([part.folds for part in parts]),
            sums={name: np.concatenate([part.sums[name] for part in parts]) for name in parts[0].sums},
            people=np.concatenate(people) if len(people) == len(parts) else None,
        )._sorted()

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def rows(self) -> int:
        return int(self.sums["rows"].sum())

    @cached_property
    def tie_starts(self) -> Ints:
        """The first entry of each run of equal keys."""
        return np.flatnonzero(np.diff(self.keys, prepend=-np.inf))

    @property
    def is_condensed(self) -> bool:
        return self.rows > len(self)

    def can_disclose(self) -> bool:
        return People(self.sums["weight"], self.people).can_disclose(np.ones(len(self), bool))

    def outcome_factors(self, kept: Bools) -> Floats:
        """[entries]: how much each one's outcome counts among those in a mask. Without censoring, that is 1."""
        outcomes = self.sums.get("follow_up", self.sums["observed"])
        return outcome_factors(self.target, outcomes, self.sums["weight"], self.people, kept)

    def condensed(self) -> Self:
        """A bounded number of entries. Means are unchanged, and ranks within a bin become ties."""
        if self.target.horizons:
            return self
        rows = self.sums["rows"]
        rows_before = np.cumsum(rows) - rows
        rows_before_tie = np.repeat(rows_before[self.tie_starts], np.diff(self.tie_starts, append=len(self)))
        bins = (rows_before_tie * CONDENSED_BINS / self.rows).astype(np.int64)
        kept, entries = np.unique(bins * FOLDS + self.folds, return_inverse=True)
        sums: dict[str, Floats] = {
            name: np.bincount(entries, values).astype(float) for name, values in self.sums.items()
        }
        deviations = mean_outcomes(self.sums) - mean_outcomes(sums)[entries]
        sums["scatter"] = sums["scatter"] + np.bincount(entries, self.sums["weight"] * deviations**2)
        mean_keys = np.bincount(bins, self.keys * rows)[kept // FOLDS] / np.bincount(bins, rows)[kept // FOLDS]
        return type(self)(self.target, mean_keys, kept % FOLDS, sums)

    def _sorted(self) -> Self:
        order = np.argsort(self.keys, kind="stable")
        sums = {name: values[order] for name, values in self.sums.items()}
        people = None if self.people is None else self.people[order]
        return type(self)(self.target, self.keys[order], self.folds[order], sums, people)


def mean_outcomes(sums: dict[str, Floats]) -> Floats:
    """[entries]. An entry's `scatter` is its outcomes' sum of squares around this."""
    weights = sums["weight"]
    return np.asarray(np.divide(sums["observed"], weights, out=np.zeros(len(weights)), where=weights > 0))


def predicted_and_observed(
    target: Target, scores: Floats, outcomes: Floats, class_index: int | None = None
) -> tuple[Floats, Floats]:
    """Both [rows]: amounts, or the probability and the presence of the positive class.

    For a multiclass model they are of the class at `class_index`, or else of each row's likeliest.
    """
    if target.outputs == 1:
        return target.inverse_link(scores), target.observed(outcomes)
    probabilities = target.probabilities(scores)
    if class_index is not None:
        return probabilities[:, class_index], (outcomes == class_index).astype(float)
    return probabilities.max(axis=1), (outcomes == probabilities.argmax(axis=1)).astype(float)


def _class_losses(target: Target, scores: Floats, outcomes: Floats) -> dict[str, Floats]:
    probabilities, classes = target.probabilities(scores), outcomes.astype(int)
    squared_errors = (probabilities - (classes[:, None] == np.arange(len(target.classes)))) ** 2
    return {
        "log_loss": -np.log(probabilities[np.arange(len(classes)), classes].clip(EPSILON, 1 - EPSILON)),
        "brier": squared_errors[:, 1] if target.task == "binary" else squared_errors.sum(axis=1),
        "accuracy": (target.decide(probabilities) == classes).astype(float),
    }


def _errors(predicted: Floats, observed: Floats) -> dict[str, Floats]:
    return {"squared_error": (observed - predicted) ** 2, "absolute_error": np.abs(observed - predicted)}
