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
    features: tuple[str, ...]
    contribution: float


@dataclass(frozen=True)
class Reason:
    feature: str
    value: Label | None
    shortfall: float
    """How far the feature's attribution falls short of the reference, on the score's scale."""
    code: str
    text: str


@dataclass(frozen=True)
class Result:
    """`baseline` + `offset` + `features` + `interactions` + `remainder` = `score`. What was not asked for is None."""

    prediction: Label
    score: float
    id: RowId | None = None
    probabilities: dict[str, float] | None = None
    reaches_threshold: bool | None = None
    """For a regression with a threshold: whether the prediction is at or above it."""
    explained_class: Label | None = None
    spread: float | None = None
    """The score's standard deviation over the ensemble's members."""
    baseline: float | None = None
    offset: float | None = None
    features: dict[str, float] | None = None
    interactions: tuple[Interaction, ...] | None = None
    remainder: float | None = None
    attributions: dict[str, float] | None = None
    reasons: tuple[Reason, ...] | None = None
    """The most adverse first. None if the model has no favourable outcome."""
    audit_id: str | None = None
