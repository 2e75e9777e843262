"""The shapes of the JSON that a registry stores with versions and events. At run time they are plain dicts."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, TypeVar

from typing_extensions import TypedDict

from honam.kinds.interface import MaskMethod
from honam.schema.columns import Kind
from honam.schema.target import Label, Scale
from honam.scoring.results import Reference

if TYPE_CHECKING:
    _Dict = TypeVar("_Dict")
    Verbatim = Annotated[_Dict, "decoded and serialised as it is"]
else:

    class Verbatim:
        """`Verbatim[SomeDict]` is that TypedDict to a type checker, and `dict[str, Any]` to msgspec and pydantic.

        Given a TypedDict, those libraries drop the keys that it lacks and turn 1 into 1.0. What was stored, perhaps by
        another release, must come back exactly as it was written.
        """

        def __class_getitem__(cls, _typed_dict: type) -> Any:
            return dict[str, Any]


class FeatureDict(TypedDict):
    """One feature, as it was seen in training."""

    name: str
    kind: Kind
    has_gaps: bool
    """Whether it had missing values."""
    typical: Label | None
    """The median, or the most frequent value."""
    min: NotRequired[float]
    max: NotRequired[float]
    categories: NotRequired[list[str]]
    pooled_count: NotRequired[int]
    """How many rare categories share one level."""
    unit: NotRequired[str]
    """The percent or currency sign that its values may carry."""
    special_codes: NotRequired[list[float]]
    optional: NotRequired[bool]
    """True if it reaches no term, so that a request may leave it out."""
    formula: NotRequired[str]
    """For a derived feature, which a request does not send."""
    reads: NotRequired[list[str]]
    """The columns in its formula."""


class OffsetDict(TypedDict):
    """An `Offset`."""

    name: str
    is_exposure: bool
    unit: NotRequired[str | None]


class SchemaDict(TypedDict):
    """A version's inputs."""

    features: list[FeatureDict]
    sources: NotRequired[list[FeatureDict]]
    """The columns that formulas read, and that are not features. A request sends them."""
    offset: OffsetDict | None
    references: list[Reference]
    """The values of `reference` for which it can give reasons."""


class TargetDict(TypedDict):
    """A `Target`."""

    name: str
    scale: Scale
    classes: list[Label]
    threshold: float | None
    favourable: Label | None
    tweedie_power: NotRequired[float | None]
    negative_labels: NotRequired[list[Label]]
    unit: NotRequired[str | None]
    duration: NotRequired[str]
    horizons: NotRequired[list[float]]
    baseline_hazards: NotRequired[list[float]]


class EvaluationDict(TypedDict):
    """One model's side of a comparison."""

    threshold: float | None
    approval_rate: NotRequired[float | None]
    """The share that gets the favourable decision. Reports that release 1 stored lack this and the next."""
    positive_rate: NotRequired[float | None]
    """Where no outcome is favourable, the share that reaches the threshold."""
    metrics: dict[str, Any]
    mean_prediction: float | dict[str, float]
    """For a multiclass model, each class's mean probability."""
    fairness: dict[str, Any]
    """A `Fairness` report, as JSON."""


class FlippedDict(TypedDict):
    """The rows that two models decide differently. The directions are None without a shared favourable outcome."""

    rows: int
    share: float
    to_favourable: int | None
    to_unfavourable: int | None


class DifferenceDict(TypedDict):
    """A metric of `after` less that of `before`, with its paired 95% interval."""

    difference: float
    interval: list[float]


class MeasureDict(TypedDict):
    """One figure of both models. The `change` has a paired 95% `interval` if it is a metric's, and is not zero."""

    name: str
    title: str
    is_share: bool
    before: float | None
    after: float | None
    change: float | None
    interval: list[float] | None


class TermChangeDict(TypedDict):
    """One term of two models, or their baselines, on the score's scale."""

    term: str
    before: float | None
    """Its mean absolute contribution. None in a model that lacks it."""
    after: float | None
    movement: float
    """How far a row's contribution moves, on average, in either direction."""
    mean_change: float


class PriceBandDict(TypedDict):
    """The rows whose prediction moves by about as much, such as `Up 5% to 10%`."""

    band: str
    share: float


class PriceChangesDict(TypedDict):
    """How far each row's prediction moves, as a share of what it was."""

    total: float
    """The change in the sum over all the rows."""
    percentiles: dict[str, float]
    """The 5th, 25th, 50th, 75th and 95th."""
    bands: list[PriceBandDict]


class ComparisonDict(TypedDict):
    """Two models on the same rows. Without rows, `before`, `after` and `flipped` are None."""

    warning: NotRequired[str | None]
    """Why the figures may flatter one of the two. Reports that release 1 stored lack this and `differences`."""
    rows: int
    before: EvaluationDict | None
    after: EvaluationDict | None
    differences: NotRequired[dict[str, DifferenceDict]]
    flipped: FlippedDict | None
    notes: list[str]
    measures: NotRequired[list[MeasureDict]]
    terms: NotRequired[list[TermChangeDict]]
    """The one that moves most first. A variant's own report has none."""
    price_changes: NotRequired[PriceChangesDict]
    """Only between two models with a log link."""
    rule: NotRequired[str]
    """How `after` decides, in a sentence."""


class ChangeDict(TypedDict, total=False):
    """How a variant differs from its parent: a mask's `features` and `method`, a `threshold`, `edits`, or wordings."""

    features: list[str]
    method: MaskMethod
    interactions: list[list[str]]
    """Those that a mask dropped on their own, if any."""
    threshold: float
    """Alone, or with a mask."""
    edits: list[dict[str, Any]]
    """As `Model.edit` takes them."""
    reason_settings: dict[str, Any]
    changeable: dict[str, dict[str, Any]]
    """After a rewording, these two are whole, as the variant's own description has them."""
    descriptions: list[str]
    """The same edits, dropped interactions or wordings, in words."""
    parts: list[str]
    """In place of a parent, the two versions that were combined."""


class DerivationDict(ChangeDict):
    """A change, and its measured effect."""

    report: NotRequired[ComparisonDict]


class EventDetails(ChangeDict, total=False):
    """What an event adds to its common fields: a variant's change, or else these."""

    sha256: str
    """The hash of the file of a version that was deleted, or approved."""
    key: str
    """The name of a key that was created or revoked."""
    scopes: list[str]
    models: list[str]
    owner: str
    issued_by: str
    expires_at: datetime | str | None
    fingerprint: str
    """The start of the hash of a new key's secret."""
    before: datetime | str
    """The time that a prune deleted up to. It is read back as ISO 8601 text."""
    records: int
    """How many records a prune or an erasure deleted, or the demo simulated."""
    sequences: list[int]
    """The numbers of the decisions that were erased, or whose outcomes were withdrawn."""
    public_key: str
    """A new signing key's."""
    lost: str
    """What a recovery answered for, in words."""
    warnings: list[dict[str, str]]
    """The `code` and `message` of each that a promotion gave."""
    approvals: int
    """How many a protected name needs from now on."""
    serving: dict[str, int]
    """The version that each alias named when protection began."""
    request: int
    """The id of the request that was answered, or carried out."""
    summary: str
    """What that request asks for, or the kind of an alert."""
    asked_by: str
    approved_by: list[str]
    follows: str
    at_once: Literal["approved", "inherited"]
    """Why one approver could roll a protected name back."""
    proposal: dict[str, Any]
    """A request's. An `Event` leaves it out."""
    percent: float | None
    """Of a rollout, which without one is a shadow."""
    limits: dict[str, float]
    trial: str
    """That rollout, in words."""
    alert: int
    """The id of one that was acknowledged."""


class VersionDetails(TypedDict, total=False):
    """The `details` column of a version, which lets it be listed and described without opening its file."""

    kind: str
    order: int
    task: str
    masked: list[str]
    schema: SchemaDict
    target: TargetDict
    reason_settings: dict[str, Any]
    changeable: dict[str, dict[str, Any]]
    metrics: dict[str, Any]
    training: dict[str, Any]
    person: str | None
    derivation: DerivationDict
    imported_lineage: list[dict[str, Any]]
    holdout_rows: int
    protected: list[str]
