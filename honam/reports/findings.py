"""What the reports return. Nothing here imports pandas, so a `Client` can decode them cheaply."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Literal

from honam.errors import ErrorDict
from honam.model.results import RowId
from honam.schema.target import Label
from honam.scoring.json_types import ResultDict
from honam.stored_types import Verbatim

MOST_LISTED = 1000

Interval = tuple[float, float]
Shift = Literal["stable", "moderate", "major"]


@dataclass(frozen=True)
class Group:
    """A figure that the task or the rows cannot give is None. Intervals are at 95%."""

    group: str | None
    """None for the rows with a gap in the protected column."""
    rows: int
    small: bool
    mean_score: float
    mean_prediction: float
    """Beside `mean_outcome`, this is the group's calibration."""
    mean_outcome: float
    favourable_rate: float | None = None
    favourable_rate_interval: Interval | None = None
    ratio: float | None = None
    """Its favourable rate over the reference group's."""
    ratio_interval: Interval | None = None
    error_rate: float | None = None
    false_positive_rate: float | None = None
    false_negative_rate: float | None = None
    mean_error: float | None = None
    rmse: float | None = None


@dataclass(frozen=True)
class Proxy:
    feature: str
    information: float
    """The share of the protected column's entropy that this feature removes, from 0 to 1."""
    gap: float | None
    """Its part of the gap in mean score."""
    gap_share: float | None


@dataclass(frozen=True)
class ScoreGap:
    """Between the groups with the highest and the lowest mean score."""

    higher: str | None
    lower: str | None
    gap: float
    higher_is_favourable: bool | None


@dataclass(frozen=True)
class Disparity:
    column: str
    is_feature: bool
    reference: str | None
    """The group that ratios are taken against: the one with the highest favourable rate, small groups aside."""
    groups: list[Group]
    score_gap: ScoreGap | None
    proxies: list[Proxy]


@dataclass(frozen=True)
class Fairness:
    model: str | None
    rows: int
    favourable: Label | None
    """The outcome that the favourable rates count."""
    columns: list[Disparity]
    notes: list[str]


@dataclass(frozen=True)
class FeatureDrift:
    feature: str
    psi: float
    shift: Shift
    gap_rate: float
    training_gap_rate: float
    unseen_rate: float
    out_of_range_rate: float


@dataclass(frozen=True)
class Drift:
    model: str | None
    records: int
    score_psi: float | None
    score_shift: Shift | None
    features: list[FeatureDrift]
    notes: list[str]


@dataclass(frozen=True)
class Replay:
    audit_id: str
    id: RowId | None
    time: datetime
    recorded_model: str
    model: str
    """The version that it was recomputed with."""
    matches: bool
    flipped: bool
    """Whether the decision changed: the predicted label, or a regression's side of its threshold."""
    differences: list[str]
    """The fields that differ, such as `score` and `attributions.age`."""
    recorded_prediction: Label
    result: Verbatim[ResultDict] | None
    error: Verbatim[ErrorDict] | None = None
    """Why it could not be recomputed, such as a feature that the record lacks."""


@dataclass
class Flips:
    records: int = 0
    flipped: int = 0
    to_favourable: int = 0
    to_unfavourable: int = 0

    def add(self, other: "Flips") -> None:
        for count in fields(Flips):
            setattr(self, count.name, getattr(self, count.name) + getattr(other, count.name))


@dataclass
class ReplaySummary(Flips):
    against: str | None = None
    matched: int = 0
    failed: int = 0
    undecided: int = 0
    """Those that cannot flip, because a version is a regression with no threshold."""
    largest_change: float | None = None
    """Of a regression's prediction."""
    groups: dict[str, dict[str, Flips]] = field(default_factory=dict)
    """For each column that was grouped by, and each of its recorded values."""
    items: list[Replay] = field(default_factory=list)
    """Those that failed or flipped, or that differ from their own version."""
    items_omitted: int = 0
    next: str | None = None
    """A cursor, if a limit left records unread."""

    def list_item(self, replay: Replay) -> None:
        if len(self.items) < MOST_LISTED:
            self.items.append(replay)
        else:
            self.items_omitted += 1

    def extend(self, page: "ReplaySummary") -> None:
        self.add(page)
        self.next = page.next
        self.matched += page.matched
        self.failed += page.failed
        self.undecided += page.undecided
        if page.largest_change is not None:
            self.largest_change = max(page.largest_change, self.largest_change or 0.0)
        for column, groups in page.groups.items():
            for name, flips in groups.items():
                self.groups[column].setdefault(name, Flips()).add(flips)
        for replay in page.items:
            self.list_item(replay)
