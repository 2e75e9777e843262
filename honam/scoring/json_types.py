"""The JSON forms of results, as the service sends them and the audit log stores them. At run time they are dicts."""

from collections.abc import Sequence
from typing import Literal, NotRequired

# pydantic describes these in the API reference, and on Python 3.11 it accepts only this TypedDict.
from typing_extensions import TypedDict

from honam.kinds.interface import Decomposition
from honam.schema.links import Scale
from honam.schema.target import Label
from honam.scoring.results import Ranking, Reference, RowId


class InteractionDict(TypedDict):
    """An `Interaction`."""

    features: Sequence[str]
    contribution: float


class ReasonDict(TypedDict):
    """A `Reason`."""

    feature: str
    value: Label | None
    shortfall: float
    code: str
    text: str


class ResultDict(TypedDict):
    """A `Result`, without the keys that were not asked for."""

    id: NotRequired[RowId]
    prediction: Label
    reaches_threshold: NotRequired[bool]
    explained_class: NotRequired[Label]
    score: float
    spread: NotRequired[float]
    interval: NotRequired[list[float]]
    probabilities: NotRequired[dict[str, float]]
    risks: NotRequired[dict[str, float]]
    baseline: NotRequired[float]
    offset: NotRequired[float]
    features: NotRequired[dict[str, float]]
    interactions: NotRequired[list[InteractionDict]]
    remainder: NotRequired[float]
    attributions: NotRequired[dict[str, float]]
    reasons: NotRequired[list[ReasonDict] | None]
    audit_id: NotRequired[str | None]
    model: NotRequired[str | None]
    threshold: NotRequired[float | None]


class WarningDict(TypedDict):
    """An `InputWarning`."""

    code: str
    row: int | None
    feature: str
    message: str


class PredictionsDict(TypedDict):
    """`Predictions`: the body of a response from `/predict` or `/explain`."""

    model: str | None
    scale: Scale
    threshold: float | None
    decomposition: Decomposition
    ranking: Ranking
    reference: Reference | None
    max_reasons: NotRequired[int | None]
    warnings: list[WarningDict]
    warnings_omitted: int
    results: list[ResultDict]


class RecordedOptions(TypedDict, total=False):
    """The `ScoringOptions` of a recorded decision, and the model id that the caller sent."""

    model: str
    contributions: bool
    attributions: bool
    top_interactions: int | Literal["all"]
    decomposition: Decomposition
    strict: bool
    explained_class: Label | None
    uncertainty: bool
    reference: Reference
