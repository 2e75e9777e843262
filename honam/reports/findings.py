"""What the reports return. Nothing here imports pandas, so a `Client` can decode them cheaply."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Literal

from honam.errors import ErrorDict
from honam.model.results import RowId
from honam.schema.target import Label
from honam.scoring.json_types import ResultDict
from honam.stored_types import Verbatim

MAX_LISTED_REPLAYS = 1000

Interval = tuple[float, float]
Shift = Literal["stable", "moderate", "major"]


@dataclass(frozen=True)
class Group:
    """How a model treats one group of a protected column.

    Means and rates use the sample weights. A figure that the task or the rows cannot give is None.

    Attributes:
        group: The group's name, or None for the rows where the protected column is missing.
        rows: How many rows are in it.
        small: Whether it has under 30 rows, too few to rely on.
        mean_score: The mean score.
        mean_prediction: The mean prediction or, for a classifier, probability. Beside `mean_outcome`, this is the
            group's calibration.
        mean_outcome: The mean observed outcome.
        favourable_rate: The share that is given the favourable decision.
        favourable_rate_interval: Its 95% Wilson interval.
        ratio: The favourable rate divided by the reference group's: the disparate impact.
        ratio_interval: Its 95% interval.
        error_rate: For a classifier, the share that is misclassified.
        false_positive_rate: For a binary model, the share of negatives that is predicted positive.
        false_negative_rate: For a binary model, the share of positives that is predicted negative.
        mean_error: For a regression, the mean of prediction minus outcome.
        rmse: For a regression, the root mean squared error.
    """

    group: str | None
    rows: int
    small: bool
    mean_score: float
    mean_prediction: float
    mean_outcome: float
    favourable_rate: float | None = None
    favourable_rate_interval: Interval | None = None
    ratio: float | None = None
    ratio_interval: Interval | None = None
    error_rate: float | None = None
    false_positive_rate: float | None = None
    false_negative_rate: float | None = None
    mean_error: float | None = None
    rmse: float | None = None


@dataclass(frozen=True)
class Proxy:
    """How far one feature stands in for a protected column.

    Attributes:
        feature: The feature's name.
        information: The share of the protected column's entropy that this feature removes, from 0 to 1.
        gap: Its part of the `ScoreGap`: the difference between the two groups' mean Shapley values. None if there are
            not two groups.
        gap_share: That part as a share of the whole difference.
    """

    feature: str
    information: float
    gap: float | None
    gap_share: float | None


@dataclass(frozen=True)
class ScoreGap:
    """The difference in mean score between the highest and the lowest group.

    Attributes:
        higher: The group with the highest mean score.
        lower: The group with the lowest.
        gap: The difference, on the score's scale.
        higher_is_favourable: Whether a higher score is better for the person, or None if no outcome is favourable.
    """

    higher: str | None
    lower: str | None
    gap: float
    higher_is_favourable: bool | None


@dataclass(frozen=True)
class Disparity:
    """The fairness report for one protected column.

    Attributes:
        column: The column's name.
        is_feature: Whether the model reads it.
        reference: The group that ratios are taken against: the one with the highest favourable rate, small groups
            aside.
        groups: Each group's figures. Those of under 5 people are pooled as `(all others)`.
        score_gap: The largest difference in mean score, or None if there are not two groups.
        proxies: Every feature, with the most informative about this column first.
        withheld_rows: How many rows are in no group, because their pool is still too small to show.
    """

    column: str
    is_feature: bool
    reference: str | None
    groups: list[Group]
    score_gap: ScoreGap | None
    proxies: list[Proxy]
    withheld_rows: int = 0


@dataclass(frozen=True)
class Fairness:
    """How a model treats protected groups, on its held-out rows.

    Attributes:
        model: The version's id.
        rows: How many held-out rows were measured.
        favourable: The outcome that the favourable rates count.
        columns: One report for each protected column.
        notes: What could not be measured, and cautions about what was.
    """

    model: str | None
    rows: int
    favourable: Label | None
    columns: list[Disparity]
    notes: list[str]


@dataclass(frozen=True)
class FeatureDrift:
    """How far one feature's recorded values have moved from its training values.

    Attributes:
        feature: The feature's name.
        psi: The population stability index.
        shift: `stable` for an index under 0.1, `moderate` for one under 0.25, or else `major`, after allowing for what
            chance gives with this many rows.
        gap_rate: The share of records in which the value is missing.
        training_gap_rate: The share of training rows in which it was missing.
        unseen_rate: The share of records with a category that training never saw, or saw too rarely to name.
        out_of_range_rate: The share of records with a number outside the training range.
    """

    feature: str
    psi: float
    shift: Shift
    gap_rate: float
    training_gap_rate: float
    unseen_rate: float
    out_of_range_rate: float


@dataclass(frozen=True)
class Drift:
    """How far a version's recorded requests have moved from its training rows.

    Attributes:
        model: The version's id.
        records: How many records were measured.
        score_psi: The population stability index of the score, or None if it could not be measured.
        score_shift: That index in a word, as in `FeatureDrift.shift`.
        features: Each feature, with the largest index first.
        notes: What could not be measured, and cautions about what was.
    """

    model: str | None
    records: int
    score_psi: float | None
    score_shift: Shift | None
    features: list[FeatureDrift]
    notes: list[str]


@dataclass(frozen=True)
class Replay:
    """One recorded decision, recomputed.

    Attributes:
        audit_id: The record's id.
        id: The caller's id for the row.
        time: When the decision was made.
        recorded_model: The version that made it.
        model: The version that it was recomputed with.
        matches: Whether the new result equals the recorded one, up to rounding.
        flipped: Whether the decision changed: the predicted label, or a regression's side of its threshold.
        differences: The fields that differ, such as `score` and `attributions.age`.
        recorded_prediction: The prediction in the record.
        result: The new result, or None if there is an error.
        error: Why it could not be recomputed, such as a feature that the record lacks.
    """

    audit_id: str
    id: RowId | None
    time: datetime
    recorded_model: str
    model: str
    matches: bool
    flipped: bool
    differences: list[str]
    recorded_prediction: Label
    result: Verbatim[ResultDict] | None
    error: Verbatim[ErrorDict] | None = None


@dataclass
class Flips:
    """Counts of replayed decisions.

    Attributes:
        records: How many were replayed.
        flipped: How many changed.
        to_favourable: How many changed to the favourable outcome.
        to_unfavourable: How many changed from it.
    """

    records: int = 0
    flipped: int = 0
    to_favourable: int = 0
    to_unfavourable: int = 0

    def add(self, other: "Flips") -> None:
        """Add another tally's counts to these.

        Args:
            other: The tally to add.
        """
        for count in fields(Flips):
            setattr(self, count.name, getattr(self, count.name) + getattr(other, count.name))


@dataclass
class ReplaySummary(Flips):
    """The outcome of replaying many decisions. It also has the counts of `Flips`, over all of them.

    Attributes:
        against: The version that they were recomputed with, or None for each record's own.
        matched: How many equal their record.
        failed: How many could not be recomputed.
        undecided: How many cannot flip, because a version is a regression with no threshold.
        largest_change: For a regression, the largest absolute change in a prediction.
        groups: The counts for each column that was grouped by, and each of its groups.
        items: Up to 1,000 replays that failed or flipped, or that differ from their own version.
        items_omitted: How many more there were.
        next: A cursor, if a limit left records unread.
    """

    against: str | None = None
    matched: int = 0
    failed: int = 0
    undecided: int = 0
    largest_change: float | None = None
    groups: dict[str, dict[str, Flips]] = field(default_factory=dict)
    items: list[Replay] = field(default_factory=list)
    items_omitted: int = 0
    next: str | None = None

    def list_item(self, replay: Replay) -> None:
        """List a replay, or count it as omitted if the list is full.

        Args:
            replay: The replay to list.
        """
        if len(self.items) < MAX_LISTED_REPLAYS:
            self.items.append(replay)
        else:
            self.items_omitted += 1

    def extend(self, page: "ReplaySummary") -> None:
        """Add the next page's summary to this one.

        Args:
            page: The summary that this one's `next` led to.
        """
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
