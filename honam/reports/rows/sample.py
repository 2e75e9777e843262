"""Rows as one model has scored them: what every report is computed from."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from honam.arrays import Bools, Floats, Ints
from honam.model.model import Model
from honam.reports.holdout import Holdout
from honam.reports.rows.groups import Grouping, group_rows
from honam.reports.statistics.censoring import outcome_factors
from honam.reports.statistics.disclosure import People
from honam.reports.statistics.jackknife import deal_folds
from honam.reports.statistics.tally import Tally
from honam.schema.target import Label, Target
from honam.scoring.options import explained_output


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores beside outcomes.

    Attributes:
        model: What scored them.
        scores: [rows, outputs], with the offset.
        offsets: [rows]
        outcomes: [rows], as in a `Holdout`, with NaN where there is none.
        weights: [rows]
        folds: [rows]: each one's fold of the jackknife.
        people: [rows]: whose each is, or None if each is another person's.
    """

    model: Model
    scores: Floats
    offsets: Floats
    outcomes: Floats
    weights: Floats
    folds: Ints
    people: Ints | None = None

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def has_outcome(self) -> Bools:
        return ~np.isnan(self.outcomes)

    @cached_property
    def observed(self) -> Floats:
        """[rows]: what the predictions are set against, under `outcome_weights`."""
        return self.model.target.observed(self.outcomes)

    def outcome_factors(self, rows: Bools) -> Floats:
        """[rows]: how much each one's outcome counts among those in a mask. All may be 0."""
        return outcome_factors(self.model.target, self.outcomes, self.weights, self.people, rows & self.has_outcome)

    def outcome_weights(self, rows: Bools) -> Floats:
        """[rows]: the weights under which `observed` averages to the mean outcome of those in a mask."""
        return self.weights * self.outcome_factors(rows)

    def mean_outcome(self, values: Floats | Bools, rows: Bools) -> float | None:
        """Over those in a mask, of `values`, [rows], that depend on `observed`. None if their outcomes cannot say."""
        weights = self.outcome_weights(rows)
        return float(np.average(values[weights > 0], weights=weights[weights > 0])) if weights.any() else None

    @cached_property
    def persons(self) -> People:
        return People(self.weights, self.people)

    @cached_property
    def exposures(self) -> Floats | None:
        offset = self.model.schema.offset
        return np.exp(self.offsets) if offset and offset.is_exposure else None

    @property
    def exposure_notes(self) -> list[str]:
        """For a report whose figures are amounts for each row, where the performance report's are rates."""
        note = "Predictions, outcomes and thresholds here are for each row's own exposure. They are not rates."
        return [] if self.exposures is None else [note]

    @property
    def observed_size(self) -> float:
        """How much evidence the outcomes are: their total exposure, or else their number."""
        return float(self.has_outcome.sum() if self.exposures is None else self.exposures[self.has_outcome].sum())

    def take(self, rows: Bools | Ints) -> Self:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        taken: dict[str, Any] = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, **taken)

    def reweighted(self, weights: Floats) -> Self:
        return replace(self, weights=weights)

    def tally(self, class_index: int | None = None) -> Tally:
        """Of the rows that have an outcome. With a `class_index`, its predictions are that class's chances."""
        known = self.take(self.has_outcome)
        return Tally.of_rows(
            known.model.target,
            known.scores,
            known.outcomes,
            weights=known.weights,
            exposures=known.exposures,
            folds=known.folds,
            people=known.people,
            class_index=class_index,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample(Scored):
    """Scored rows whose inputs are at hand too.

    Attributes:
        positions: [rows, features]
        protected: The groups of each protected column.
        class_index: The one class of a multiclass model that groups' rates and calibration are to be of, if any.
    """

    positions: Floats
    protected: dict[str, Grouping] = field(default_factory=dict)
    class_index: int | None = None

    @classmethod
    def of(cls, model: Model, holdout: Holdout, class_index: int | None = None) -> Self:
        encoded = model.scorer.encoder.encode(holdout.rows)
        return cls(
            model=model,
            scores=model.scorer.scores(encoded),
            offsets=encoded.offsets,
            outcomes=np.asarray(holdout.outcomes, np.float64),
            weights=np.ones(len(holdout)) if holdout.weights is None else np.asarray(holdout.weights, np.float64),
            folds=deal_folds(len(holdout), holdout.groups),
            people=holdout.groups,
            positions=encoded.positions,
            protected={
                str(name): group_rows(values, holdout.bands.get(str(name)))
                for name, values in holdout.protected.items()
            },
            class_index=class_index,
        )

    @property
    def counted_target(self) -> Target:
        """The model's, but any chosen class stands as the favourable one, so that groups' rates count it."""
        target = self.model.target
        return target if self.class_index is None else replace(target, favourable=target.classes[self.class_index])

    def take(self, rows: Bools | Ints) -> Self:
        protected = {column: Grouping(codes[rows], names) for column, (codes, names) in self.protected.items()}
        return replace(super().take(rows), protected=protected)


def chosen_class(model: Model, label: Label | None) -> int | None:
    """A `Sample`'s `class_index`, from the label that a caller gave."""
    if label is None:
        return None
    output = explained_output(model.target, label)  # refuses one that the model has no score for
    return output if model.target.outputs > 1 else None
