"""One row's answer, with the field names of the HTTP API."""

from dataclasses import dataclass
from typing import Literal

from honam.schema.target import Label

RowId = str | int
Decomposition = Literal["centred", "raw"]
Ranking = Literal["complete", "shortlist"]
Reference = Literal["all", "cutoff"]


@dataclass(frozen=True)
class Interaction:
    """One interaction's part in one row's score.

    Attributes:
        features: The names of its features.
        contribution: What it adds to the score.
    """

    features: tuple[str, ...]
    contribution: float


@dataclass(frozen=True)
class Reason:
    """A feature, or a group of features with one code, that weighed against a favourable outcome.

    Attributes:
        feature: Its name. For a group, that of the feature with the largest shortfall.
        value: What the row held for that feature, or None for a missing value.
        shortfall: How far their attributions fall short of the reference, summed, on the score's scale.
        code: Its reason code, which is the feature's name by default.
        text: Its wording.
    """

    feature: str
    value: Label | None
    shortfall: float
    code: str
    text: str


@dataclass(frozen=True)
class Result:
    """One row's answer, where `baseline` + `offset` + `features` + `interactions` + `remainder` = `score`.

    What was not asked for, or does not apply to the model, is None.

    Attributes:
        prediction: The predicted label, or for a regression the amount.
        score: On the model's scale, such as the log-odds of the positive class.
        id: The caller's id for the row.
        probabilities: For each class.
        reaches_threshold: For a regression with a threshold, whether the prediction is at or above it.
        explained_class: The class whose score this is.
        spread: The score's standard deviation over the bagged estimators.
        baseline: The mean score, with each feature drawn separately from its training values.
        offset: The row's offset, or the logarithm of its exposure.
        features: Each feature's main effect.
        interactions: The largest in magnitude, first.
        remainder: The sum of the interactions that are not listed.
        attributions: Each feature's Shapley value. With `baseline` and `offset`, they sum to `score`.
        reasons: The most adverse first. None if the model has no favourable outcome.
        audit_id: The audit record that the service committed.
    """

    prediction: Label
    score: float
    id: RowId | None = None
    probabilities: dict[str, float] | None = None
    reaches_threshold: bool | None = None
    explained_class: Label | None = None
    spread: float | None = None
    baseline: float | None = None
    offset: float | None = None
    features: dict[str, float] | None = None
    interactions: tuple[Interaction, ...] | None = None
    remainder: float | None = None
    attributions: dict[str, float] | None = None
    reasons: tuple[Reason, ...] | None = None
    audit_id: str | None = None

    def _repr_html_(self) -> str:
        from honam.scoring.display import result_html

        return result_html(self)
