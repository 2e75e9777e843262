"""The reports that a `Registry` and a `Client` both give, under the same names, and their shared options."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict, Unpack

from honam.records.entries import Promotion
from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance, Summary
from honam.records.ids import PRODUCTION
from honam.records.stored_types import ComparisonDict
from honam.reports.rows.bands import Bands
from honam.schema.conversion import Rows
from honam.schema.target import Label


class ColumnOptions(TypedDict, total=False):
    """`Reports.fairness` describes each."""

    outcome: str | None
    weight: str | None
    protected: Sequence[str] | None
    bands: Bands | str | None


class RowOptions(ColumnOptions, total=False):
    data: Rows | None


@dataclass(frozen=True, kw_only=True)
class RowChoice:
    """`RowOptions`, with None for what was not given."""

    data: Rows | None = None
    outcome: str | None = None
    weight: str | None = None
    protected: Sequence[str] | None = None
    bands: Bands | str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.protected, str):
            object.__setattr__(self, "protected", [self.protected])


class Reports(ABC):
    """Each takes a version as `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`, and changes nothing."""

    @abstractmethod
    def fairness(self, model_id: str, **options: Unpack[RowOptions]) -> Fairness:
        """Measure how a version treats the groups of each protected column.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            **options: Any of these:

                - `data`: a table from any library, or a list of dicts, to use in place of the held-out rows
                - `outcome`: its column of outcomes. By default the target's, if it is there
                - `weight`: its column of sample weights. By default the training job's, if it is there
                - `protected`: the columns to compare groups by. By default those that were named in training
                - `bands`: for protected numbers, the values at which a group starts, such as `{"age": [62]}`

        Returns:
            Favourable rates, errors, calibration and proxies. Its `notes` say what could not be measured.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A column is absent, or a value cannot be read.
        """

    @abstractmethod
    def drift(
        self, model_id: str, *, since: datetime | None = None, until: datetime | None = None, data: Rows | None = None
    ) -> Drift:
        """Compare a version's latest 10,000 recorded requests, or any table, with its training rows.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            since: Only records from this time on. A time without a zone is in UTC.
            until: Only records before this time.
            data: A table from any library, or a list of dicts, to use in place of the records.

        Returns:
            The population stability index of the score and of each feature. With under 100 rows, only a note.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The data lacks a feature, or a value cannot be read.
        """

    @abstractmethod
    def compare(self, before: str, after: str, **options: Unpack[RowOptions]) -> ComparisonDict:
        """Compare two versions of one target on the same rows: by default, those that both held out.

        Args:
            before: The id of the version to compare with.
            after: The id of the other version.
            **options: `data`, `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            A dict, in the form of a variant's report. `warning` is set if one version may have been fitted on the rows.
            `before` and `after` hold each version's `threshold`, `approval_rate`, `metrics`, `mean_prediction` and
            `fairness`. `differences` gives each metric's change with a paired 95% interval, `flipped` counts the
            decisions that differ, and `rows` and `notes` say what was measured.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: They predict different things, or the rows do not hold the inputs of both.
        """

    @abstractmethod
    def summary(self, model_id: str, *, explained_class: Label | None = None) -> Summary:
        """List a version's terms, with the range of each and what it buys, its constraints, and who changed what.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            explained_class: One class of a multiclass model. By default the favourable one, or else the likeliest.

        Returns:
            The summary. It has every term of a compact model, and of another kind the ten strongest interactions.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The class is unknown.
        """

    @abstractmethod
    def preview_promotion(self, model_id: str, *, alias: str = PRODUCTION) -> Promotion:
        """Find what `promote` would replace, how the two differ, and what it would undo. Nothing changes.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            alias: The alias that would be created or moved.

        Returns:
            What `promote` would, with its `differences` and `warnings`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            ConflictError: The alias differs from an existing one only by letter case.
        """

    @abstractmethod
    def card(self, model_id: str) -> str:
        """Make a version's model card: its terms, constraints, changes, cutoff, fairness, and performance so far.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            One self-contained HTML page.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """

    @abstractmethod
    def performance(
        self,
        model_id: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        bands: Bands | str | None = None,
    ) -> Performance:
        """Measure a version's recorded decisions against the outcomes from `add_outcomes`, overall and by month.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            since: Only decisions from this time on. A time without a zone is in UTC.
            until: Only decisions before this time.
            bands: For features to compare groups by, the values at which a group starts, such as `{"age": [62]}`.

        Returns:
            The metrics with their intervals, beside those at training; calibration, fairness, and actual against
            expected along each feature; the share of decisions that have an outcome; and any `alarms`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The bands are not valid, or name what is not a feature.
        """

    @abstractmethod
    def evaluate(
        self, model_id: str, data: Rows, *, date: str | None = None, **options: Unpack[ColumnOptions]
    ) -> Performance:
        """Score a labelled table, and give the same report as `performance`. Nothing is stored.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            data: A table from any library, or a list of dicts. Some rows may have no outcome.
            date: Its column of dates, with the year first, to report each month by.
            **options: `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            The report. Its `warning` is set if the table seems to hold the version's training rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A column is absent, a value cannot be read, or no row has an outcome.

        Examples:
            >>> from honam import HONAMClassifier, Registry
            >>> from honam_training.simulated import simulated_credit
            >>> table = simulated_credit(1000)
            >>> model = HONAMClassifier(order=1, random_state=0).fit(table[["debt_ratio"]], table["outcome"]).model_
            >>> with Registry("sqlite:///evaluate.db") as registry:
            ...     version = registry.register("credit", model)
            ...     report = registry.evaluate("credit", simulated_credit(1000, seed=1), protected=["sex"])
            >>> low, high = report.intervals["auroc"]
            >>> 0.5 < low < report.metrics["auroc"] < high
            True
        """

    @abstractmethod
    def cutoffs(self, model_id: str, *, favourable: Label | None = None, **options: Unpack[RowOptions]) -> Cutoffs:
        """Tabulate the approval rate, the bad rate among the approved, and each group's ratio, at every cutoff.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            favourable: The outcome that counts as an approval, if the model does not say.
            **options: `data`, `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            A row for about each 1% of the approval rate, and one for the version's own threshold.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model is multiclass, no outcome is favourable, or there are no rows that can be read.
        """

    @abstractmethod
    def alternatives(
        self,
        model_id: str,
        *,
        approval_rate: float | None = None,
        favourable: Label | None = None,
        **options: Unpack[RowOptions],
    ) -> Alternatives:
        """Search for masks that treat protected groups more alike, at an equal overall approval rate.

        Masks are chosen on half of the rows, and measured on the rest. The result is evidence, and no claim of
        compliance.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            approval_rate: The rate to compare at. By default, that of the version's own threshold.
            favourable: The outcome that counts as an approval, if the model does not say.
            **options: `data`, `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            The frontier of accuracy against disparity. To publish a point, give its `features` and `interactions` to
            `mask`, and then its `threshold` to `set_threshold`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: As for `cutoffs`, or there are under 200 rows with an outcome, or no two groups to compare.
        """
