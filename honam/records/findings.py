"""What the reports return. Nothing here imports pandas, so a `Client` can decode them cheaply.

A field that follows from the others is set in `__post_init__`, so that a report which was stored without it gains it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Literal, TypeVar

from honam.display.formats import ROUNDING, metric_names, number, signed
from honam.errors import ErrorDict
from honam.records.entries import Change
from honam.records.stored_types import Verbatim
from honam.schema.target import Label
from honam.scoring.json_types import ResultDict
from honam.scoring.results import RowId

MAX_DISTINCT_NUMBERS = 12  # a column with more is continuous, and is cut at its quantiles
QUANTILE_BINS = 4
MAX_GROUPS = 50
OTHERS_GROUP = "(all others)"
SMALL_GROUP = 30
MAX_LISTED_REPLAYS = 1000

Interval = tuple[float, float]
Shift = Literal["stable", "moderate", "major"]
_Rated = TypeVar("_Rated", "Group", "GroupRate")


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
        mean_outcome: The mean observed outcome, or None if too few rows have one.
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
    mean_outcome: float | None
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
        lowest_group: The group with the lowest ratio, as `Cutoff.lowest_ratios` finds it.
        notable_proxies: Every feature's name: those that carry most of the gap and the most informative, in turn.
        gap_message: The `score_gap` in words, with any part of it that no feature carries.
    """

    column: str
    is_feature: bool
    reference: str | None
    groups: list[Group]
    score_gap: ScoreGap | None
    proxies: list[Proxy]
    withheld_rows: int = 0
    lowest_group: str | None = None
    notable_proxies: list[str] = field(default_factory=list)
    gap_message: str | None = None

    def __post_init__(self) -> None:
        lowest = _lowest(sorted(self.groups, key=lambda group: group.group == self.reference))  # it loses a tie
        carriers = sorted(self.proxies, key=lambda proxy: -abs(proxy.gap or 0))
        in_turn = (proxy.feature for pair in zip(carriers, self.proxies, strict=True) for proxy in pair)
        object.__setattr__(self, "lowest_group", lowest and lowest.group)
        object.__setattr__(self, "notable_proxies", list(dict.fromkeys(in_turn)))
        object.__setattr__(self, "gap_message", self.score_gap and _gap_message(self.score_gap, self.proxies))


def _lowest(groups: Sequence[_Rated]) -> _Rated | None:
    compared = [group for group in groups if group.group is not None and not group.small and group.ratio is not None]
    return min(compared, key=lambda group: group.ratio or 0) if len(compared) > 1 else None


def _lowest_ratios(columns: Mapping[str, Sequence["GroupRate"]]) -> dict[str, float | None]:
    return {column: lowest.ratio if (lowest := _lowest(groups)) else None for column, groups in columns.items()}


def _gap_message(gap: ScoreGap, proxies: Sequence[Proxy]) -> str:
    meaning = {True: ", and higher is better", False: ", and higher is worse", None: ""}[gap.higher_is_favourable]
    message = f"The mean score is {number(gap.gap)} higher for {gap.higher} than for {gap.lower}{meaning}."
    rest = gap.gap - sum(proxy.gap or 0 for proxy in proxies)
    if abs(rest) > max(0.001 * gap.gap, ROUNDING):
        message += f" Of that, {signed(rest)} comes from the offset or exposure."
    return message


@dataclass(frozen=True)
class Fairness:
    """How a model treats protected groups.

    Attributes:
        model: The version's id.
        rows: How many rows were measured.
        favourable: The outcome that the favourable rates count, which is the chosen class if there is one.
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
        direction: What there is more of than in training, such as `higher values` or `more 'rent'`. It is for
            people, and its wording may change. None while it is stable.
    """

    feature: str
    psi: float
    shift: Shift
    gap_rate: float
    training_gap_rate: float
    unseen_rate: float
    out_of_range_rate: float
    direction: str | None = None


@dataclass(frozen=True)
class Drift:
    """How far a version's recorded requests, or other rows, have moved from its training rows.

    Attributes:
        model: The version's id.
        records: How many records were measured.
        score_psi: The population stability index of the score, or None if it could not be measured.
        score_shift: That index in a word, as in `FeatureDrift.shift`.
        features: Each feature, with the largest index first.
        notes: What could not be measured, and cautions about what was.
        score_direction: `higher` or `lower`, once the score has shifted. None for a multiclass model.
        first_time: When the earliest of the records was made. None for a table of your own.
        last_time: When the latest was.
    """

    model: str | None
    records: int
    score_psi: float | None
    score_shift: Shift | None
    features: list[FeatureDrift]
    notes: list[str]
    score_direction: Literal["higher", "lower"] | None = None
    first_time: datetime | None = None
    last_time: datetime | None = None


@dataclass(frozen=True)
class GroupRate:
    """How often one group is given the favourable decision.

    Attributes:
        group: Its name, or None for the rows where the protected column is missing.
        small: Whether it has under 30 rows.
        approval_rate: The share that is approved.
        ratio: That share over the highest group's, small groups aside. None if no one is approved.
    """

    group: str | None
    small: bool
    approval_rate: float
    ratio: float | None


@dataclass(frozen=True)
class CalibrationBin:
    """A tenth of the rows, by prediction. With an exposure, it is a tenth of the exposure, and the figures are rates.

    Attributes:
        rows: How many are in it.
        predicted: The mean prediction or, for a classifier, probability.
        observed: The mean outcome.
        lift: That over the mean outcome of all the rows. None for multiclass, or if outcomes can be negative.
    """

    rows: int
    predicted: float
    observed: float
    lift: float | None


@dataclass(frozen=True)
class AtHorizon:
    """How right the risks by one horizon are. The last four are empty if too few were followed that long.

    Attributes:
        horizon: In the durations' units.
        followed: How many rows were followed that long.
        predicted: The mean risk.
        observed: Kaplan and Meier's estimate of it.
        auroc: The area under the ROC curve, with censoring weights.
        brier: The Brier score, with the same.
        calibration: From the lowest risks to the highest, each against its own Kaplan-Meier estimate.
    """

    horizon: float
    followed: int
    predicted: float
    observed: float | None
    auroc: float | None
    brier: float | None
    calibration: list[CalibrationBin]


@dataclass(frozen=True)
class NetBenefit:
    """What acting at one risk gains, as events caught for each row, less what acting in vain costs. Not acting gains 0.

    Attributes:
        threshold: The risk by the first horizon at which acting is just worth its cost.
        flagged: The share of the rows at or above it.
        model: The net benefit of acting on those.
        everyone: That of acting on all.
    """

    threshold: float
    flagged: float
    model: float
    everyone: float


@dataclass(frozen=True)
class TimeToEvent:
    """What the validation of a time to an event adds.

    Attributes:
        events: How many rows had the event, at any time.
        horizons: Each of the model's, in its order.
        net_benefit: The decision curve, by ascending threshold.
        changing_effects: By feature, a warning that its hazards are not proportional in these rows.
    """

    events: int
    horizons: list[AtHorizon]
    net_benefit: list[NetBenefit]
    changing_effects: dict[str, str]


@dataclass(frozen=True)
class Measurement:
    """How well a model did on some rows. With outcomes for under 5 people, only `rows` is filled.

    Attributes:
        rows: How many have an outcome.
        metrics: By name, such as `auroc`, `gini`, `ks` and `lift`. One that the rows cannot give is None.
        intervals: The metrics' 95% intervals.
        calibration: From the lowest predictions to the highest.
        time_to_event: For such a model, in a whole report and its `training`.
    """

    rows: int
    metrics: dict[str, float | None]
    intervals: dict[str, Interval]
    calibration: list[CalibrationBin]
    time_to_event: TimeToEvent | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Alarm:
    """A metric that is worse than at training, by more than chance explains and by enough to matter.

    Attributes:
        period: The month, or None for all the rows together.
        metric: Its name.
        value: What was measured.
        reference: The same on the held-out rows, weighted to be like the decisions that have an outcome.
        message: All that in a sentence.
    """

    period: str | None
    metric: str
    value: float
    reference: float
    message: str


@dataclass(frozen=True)
class Period(Measurement):
    """A `Measurement` of one month's decisions.

    Attributes:
        period: The month, in UTC, such as `2026-03`.
        decisions: How many were made, with or without an outcome.
        outcome_share: The share that has one.
        approval_rate: The share that was favourable, or None if the model has no such decision.
        groups: The same for the groups of each protected column.
        alarms: What is worse than at training.
        lowest_ratios: As in `Cutoff`.
    """

    period: str
    decisions: int
    outcome_share: float
    approval_rate: float | None
    groups: dict[str, list[GroupRate]]
    alarms: list[Alarm]
    lowest_ratios: dict[str, float | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "lowest_ratios", _lowest_ratios(self.groups))


@dataclass(frozen=True)
class FeatureBin:
    """The rows in one range or category of a feature. With an exposure, the figures are rates.

    Attributes:
        bin: Its name, or None for missing values.
        rows: How many were measured.
        actual: The mean outcome: for two classes the positive one's share, and for more the chosen or likeliest one's.
        actual_interval: Its 95% interval.
        expected: The mean prediction of that.
    """

    bin: str | None
    rows: int
    actual: float
    actual_interval: Interval
    expected: float


@dataclass(frozen=True)
class FeatureFit:
    """Actual against expected outcomes along one feature.

    Attributes:
        feature: Its name.
        bins: Its training deciles or commonest categories, and then its special codes and missing values.
    """

    feature: str
    bins: list[FeatureBin]


@dataclass(frozen=True)
class LiftBin:
    """A tenth of the exposure, by the model's prediction over the incumbent's. With an exposure, the figures are rates.

    Attributes:
        rows: How many are in it.
        ratio: `model` over `incumbent`.
        actual: The mean outcome.
        model: The model's mean prediction, rebased.
        incumbent: The incumbent's, rebased.
    """

    rows: int
    ratio: float
    actual: float
    model: float
    incumbent: float


@dataclass(frozen=True)
class DoubleLift:
    """Which of two predictions is nearer the outcomes, where they differ. Each is rebased to the actual total.

    Attributes:
        column: The incumbent's.
        bins: From where the model is lowest against the incumbent, to where it is highest.
        model_level: The model's total over the actual total, before it was rebased.
        incumbent_level: The same for the incumbent, which shows any margin.
        model_error: The model's mean distance from `actual` over the bins, as a share of the mean outcome.
        incumbent_error: The same for the incumbent.
        message: Those four, in words.
    """

    column: str
    bins: list[LiftBin]
    model_level: float
    incumbent_level: float
    model_error: float
    incumbent_error: float
    message: str


@dataclass(frozen=True)
class Performance(Measurement):
    """A `Measurement` of a version's decisions or of a labelled table, with all that bears on it.

    Attributes:
        model: The version's id.
        decisions: How many were made, with or without an outcome.
        outcome_share: The share that has one, or None if there are none.
        approved_outcome_share: The same among the favourable decisions.
        declined_outcome_share: The same among the others.
        approval_rate: The share of all decisions that was favourable.
        training: The version on its held-out rows or, without any, the metrics that it was registered with.
        periods: Each month, oldest first.
        alarms: Those of every period, and of all the rows together.
        fairness: Favourable rates over all decisions, and errors over those that have an outcome.
        features: Actual against expected, along each.
        notes: What could not be measured, and cautions about what was.
        warning: Why the figures may flatter the model, if they may.
        metric_names: The title of each metric that has a value.
        is_like_training: False if mostly the approved have an outcome, so that `training` describes other people.
        by: Actual against expected, by each column that was asked for.
        double_lift: Against the incumbent's column, if one was named.
    """

    model: str | None
    decisions: int
    outcome_share: float | None
    approved_outcome_share: float | None
    declined_outcome_share: float | None
    approval_rate: float | None
    training: Measurement
    periods: list[Period]
    alarms: list[Alarm]
    fairness: Fairness
    features: list[FeatureFit]
    notes: list[str]
    warning: str | None = None
    metric_names: dict[str, str] = field(default_factory=dict)
    is_like_training: bool = True
    by: list[FeatureFit] = field(default_factory=list)
    double_lift: DoubleLift | None = None

    def __post_init__(self) -> None:
        approved, declined = self.approved_outcome_share or 0, self.declined_outcome_share
        object.__setattr__(self, "is_like_training", declined is None or declined >= approved / 2)
        object.__setattr__(self, "metric_names", metric_names(self.metrics))


@dataclass(frozen=True)
class Cutoff:
    """What one threshold would do.

    Attributes:
        threshold: As `Registry.set_threshold` takes it.
        approval_rate: The share of the rows that gets the favourable decision.
        approved: Their number.
        outcome_share: The share of them that has an outcome.
        bad_rate: For a binary model, the share of those outcomes that is unfavourable. None if they are too few, or
            if those who have one are not like all the approved.
        mean_outcome: For a regression, their mean, likewise.
        groups: The approval rate and its ratio, for the groups of each protected column.
        is_current: Whether it is the version's own threshold.
        lowest_ratios: For each protected column, the lowest of its groups' ratios, or None if there are not two to
            compare. Small groups are left out, and so are the rows where the column is missing, who are no one group.
    """

    threshold: float
    approval_rate: float
    approved: int
    outcome_share: float | None
    bad_rate: float | None
    mean_outcome: float | None
    groups: dict[str, list[GroupRate]]
    is_current: bool
    lowest_ratios: dict[str, float | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "lowest_ratios", _lowest_ratios(self.groups))


@dataclass(frozen=True)
class Cutoffs:
    """A version's cutoff table.

    Attributes:
        model: The version's id.
        rows: How many rows were measured.
        favourable: The outcome that is favourable.
        cutoffs: By ascending approval rate, about 1% apart.
        notes: Cautions about what was measured.
    """

    model: str | None
    rows: int
    favourable: Label | None
    cutoffs: list[Cutoff]
    notes: list[str]


@dataclass(frozen=True)
class Alternative:
    """One mask, measured on rows that the search did not see. Intervals are at 95%, and those of changes are paired.

    Attributes:
        features: The features that it removes, as `Registry.mask` takes them.
        interactions: The interactions that it drops on their own, likewise.
        threshold: The one at which it gives the approval rate that all are compared at.
        approval_rate: The rate that this gives, which ties can move a little.
        accuracy: AUROC or, for a regression, R².
        accuracy_interval: Its interval.
        accuracy_change: It less the unmasked model's.
        accuracy_change_interval: Its interval.
        ratio: The lowest group's approval rate over the highest's, in the protected column where that is least.
        ratio_interval: Its interval.
        ratio_change: It less the unmasked model's.
        ratio_change_interval: Its interval.
        column: That protected column.
        lowest_group: The group that is approved least.
        highest_group: The group that is approved most.
        search_accuracy: The accuracy on the rows that it was chosen on.
        search_ratio: The ratio on those rows, which choosing makes optimistic.
    """

    features: list[str]
    interactions: list[list[str]]
    threshold: float
    approval_rate: float
    accuracy: float
    accuracy_interval: Interval | None
    accuracy_change: float
    accuracy_change_interval: Interval | None
    ratio: float
    ratio_interval: Interval | None
    ratio_change: float
    ratio_change_interval: Interval | None
    column: str
    lowest_group: str
    highest_group: str
    search_accuracy: float
    search_ratio: float


@dataclass(frozen=True)
class KnownProxy:
    """A feature that tells of a protected column.

    Attributes:
        feature: Its name.
        column: The protected column.
        information: As in `Proxy`.
        has_term: False if the model gives it no effect, so that no mask needs it. A refit might give it one.
    """

    feature: str
    column: str
    information: float
    has_term: bool


@dataclass(frozen=True)
class Alternatives:
    """The result of a search for less discriminatory alternatives.

    Attributes:
        model: The version's id.
        metric: What `accuracy` is: `auroc` or `r2`.
        approval_rate: The overall rate at which every mask is compared.
        search_rows: How many rows the masks were chosen on.
        report_rows: How many others they were measured on.
        tried: How many masks were tried.
        current: The version itself.
        frontier: The masks that no other beat on both accuracy and ratio in the search, and whose ratio is above the
            version's on the other rows too. The most accurate in the search is first.
        proxies: The features that tell of a protected column.
        notes: Cautions about what was measured.
        metric_name: The metric's title.
        rejected: Those that looked better in the search, and did not raise the ratio on the other rows.
    """

    model: str | None
    metric: str
    approval_rate: float
    search_rows: int
    report_rows: int
    tried: int
    current: Alternative
    frontier: list[Alternative]
    proxies: list[KnownProxy]
    notes: list[str]
    metric_name: str = ""
    rejected: list[Alternative] = field(default_factory=list)


@dataclass(frozen=True)
class Effect:
    """What a term adds to the score at one place.

    Attributes:
        contribution: On the score's scale.
        at: The value of each of the term's features, as a chart labels it.
        interval: The 95% interval. None for an interaction, an edited term, or a model that was fitted without any.
    """

    contribution: float
    at: list[str]
    interval: Interval | None


@dataclass(frozen=True)
class TermSummary:
    """One main effect or interaction.

    Attributes:
        features: The names of its features.
        importance: Its mean absolute contribution.
        lowest: Its lowest effect where there are training rows. None for a term of over four features.
        highest: Its highest, likewise.
        gain: What it buys: how much lower the held-out loss is with it than with it alone removed, as a share. None
            unless the model is compact and has held-out rows.
        is_edited: Whether an edit changed it.
    """

    features: tuple[str, ...]
    importance: float
    lowest: Effect | None
    highest: Effect | None
    gain: float | None
    is_edited: bool


@dataclass(frozen=True)
class Summary:
    """A version at one reading.

    Attributes:
        model: The version's id.
        description: Its kind and size, in words.
        explained_class: For a multiclass model, the class that the importances and effects are of.
        terms: The most important first.
        has_every_term: False if only the strongest interactions are listed.
        loss: The metric that gains are measured in, such as `log_loss`.
        unused: The features that are in no term.
        monotone: `increasing` or `decreasing`, for each feature that training or an edit has constrained the score in.
        changes: Each step from training to this version, oldest first, with its author.
        loss_name: The loss's title.
        constraints: `monotone` in sentences.
        size: As `Model.size`.
        baseline: The score less all its terms.
    """

    model: str | None
    description: str
    explained_class: Label | None
    terms: list[TermSummary]
    has_every_term: bool
    loss: str | None
    unused: list[str]
    monotone: dict[str, str]
    changes: list[Change]
    loss_name: str | None = None
    constraints: list[str] = field(default_factory=list)
    size: int | None = None
    baseline: float | None = None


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
    recorded_prediction: Label | None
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
        """Add another tally's counts to these."""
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
        """List a replay, or count it as omitted if the list is full."""
        if len(self.items) < MAX_LISTED_REPLAYS:
            self.items.append(replay)
        else:
            self.items_omitted += 1

    def extend(self, page: "ReplaySummary") -> None:
        """Add the summary that this one's `next` led to."""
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
