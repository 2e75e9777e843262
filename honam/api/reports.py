"""Reports on a version. They change nothing.

Each imports its module when it is first measured, so that a client, or a server that only scores, does without pandas.
"""

from abc import abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, ClassVar, Unpack

from pydantic import BeforeValidator, Field, FiniteFloat, SkipValidation

from honam.api.operation import Class, File, Id, Methods, Operation, Result, Table, Time, names
from honam.records.bands import Bands
from honam.records.entries import AuditFilter
from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance, Summary
from honam.records.rights import Scope
from honam.records.stored_types import ComparisonDict, Verbatim
from honam.reports.rows.choice import ColumnOptions, RowChoice, RowOptions
from honam.schema.conversion import Rows
from honam.schema.target import Label

if TYPE_CHECKING:
    from honam.reports.rows.reviewed import Reviewed

BANDS = "The values at which a protected number's groups start, such as `age=25,62;income=30000`."
OwnBands = Annotated[SkipValidation[str | dict[str, list[float]] | None], Field(description=BANDS)]
Favourable = Annotated[Label | None, Field(description="The outcome that is favourable, if the model does not say.")]
Data = Annotated[Table | None, Field(description="Your own rows, each with the same keys, in place of stored ones.")]
Protected = Annotated[
    Annotated[list[str], Field(max_length=20)] | None,
    # A query cannot hold an empty list, so there it is an empty name.
    BeforeValidator(lambda given: [] if given == [""] else [given] if isinstance(given, str) else given),
    Field(description="The columns to compare groups by. By default training's. Empty means none."),
]
ReportedClass = Annotated[
    Label | None, Field(alias="class", description="If multiclass, the class whose rates and calibration to give.")
]


class Report(Operation[Result]):
    scope: ClassVar[Scope] = "reports"
    is_heavy = True

    id: Id

    @abstractmethod
    def measure(self, version: "Reviewed") -> Result: ...


class RowsReport(Report[Result]):
    """A report on the held-out rows, or on the caller's."""

    rows_field, is_upload = "data", True

    data: Data = None
    outcome: str | None = Field(None, description="The key of `data` that holds the outcome. By default the target's.")
    duration: str | None = Field(None, description="For a time to an event, the key of `data` that holds the duration.")
    weight: str | None = Field(None, description="The key of `data` that holds the sample weight.")
    protected: Protected = None
    bands: OwnBands = None

    def choice(self) -> RowChoice:
        return RowChoice(self.data, self.outcome, self.weight, self.protected, self.bands, self.duration)

    def fixed_by(self) -> list[str]:
        return ["id"] if self.data is None else []


class SummaryRequest(Report[Summary]):
    """Every term, with its range and what it buys, the constraints, and who changed what since training."""

    route, scope = "GET /models/{id}/summary", "read"

    explained_class: Class = None

    def fixed_by(self) -> list[str]:
        return ["id"]

    def measure(self, version: "Reviewed") -> Summary:
        from honam.reports.review import summary

        return summary(version, self.explained_class)


class CardRequest(Report[File]):
    """The version's model card, as one self-contained page that prints well."""

    route = "GET /models/{id}/card"

    def measure(self, version: "Reviewed") -> File:
        from honam.reports.review import card

        return File(card(version).encode())


class FairnessRequest(RowsReport[Fairness]):
    """Favourable rates, errors, calibration and proxies for each protected column."""

    route = "GET|POST /models/{id}/fairness"

    explained_class: ReportedClass = None

    def measure(self, version: "Reviewed") -> Fairness:
        from honam.reports.review import fairness_report

        return fairness_report(version, self.choice(), self.explained_class)


class ComparisonRequest(RowsReport[Verbatim[ComparisonDict]]):
    """This version as `before` and another as `after`: by default on rows that both held out, or with a `warning`."""

    route = "GET|POST /models/{id}/comparison"

    against: Id
    explained_class: ReportedClass = None

    def fixed_by(self) -> list[str]:
        return ["id", "against"] if self.data is None else []

    def measure(self, version: "Reviewed") -> ComparisonDict:
        from honam.reports.review import compare_versions

        return compare_versions(version, version.of(version.store, self.against), self.choice(), self.explained_class)


class CutoffsRequest(RowsReport[Cutoffs]):
    """The favourable rate, the outcomes of those favoured and each group's ratio, at every threshold."""

    route = "GET|POST /models/{id}/cutoffs"

    favourable: Favourable = None

    def measure(self, version: "Reviewed") -> Cutoffs:
        from honam.reports.review import cutoff_table

        return cutoff_table(version, self.choice(), self.favourable)


class AlternativesRequest(RowsReport[Alternatives]):
    """Masks that treat protected groups more alike, at an equal favourable rate. It is no claim of compliance."""

    route = "GET|POST /models/{id}/alternatives"

    approval_rate: FiniteFloat | None = Field(None, description="To compare at. By default, the version's own.")
    favourable: Favourable = None

    def measure(self, version: "Reviewed") -> Alternatives:
        from honam.reports.review import search_alternatives

        return search_alternatives(version, self.choice(), self.approval_rate, self.favourable)


class EvaluationRequest(RowsReport[Performance]):
    """The performance report, on these labelled rows or else on the held-out ones."""

    route = "GET|POST /models/{id}/evaluate"

    date: str | None = Field(None, description="The key that holds an ISO 8601 date, to report each month by.")
    by: list[str] = Field([], max_length=20, description="Keys to set actual against expected outcomes by.")
    against_column: str | None = Field(None, description="The key that holds an incumbent's predictions.")
    explained_class: ReportedClass = None

    def measure(self, version: "Reviewed") -> Performance:
        from honam.reports.performance.evaluation import Breakdowns
        from honam.reports.review import evaluate

        return evaluate(
            version, self.choice(), Breakdowns(self.date, self.by, self.against_column), self.explained_class
        )


class DriftRequest(Report[Drift]):
    """The version's latest 10,000 recorded requests in that time, or these rows, against its training rows."""

    route, rows_field, is_upload = "GET|POST /models/{id}/drift", "data", True

    since: Time | None = None
    until: Time | None = None
    data: Data = None

    def measure(self, version: "Reviewed") -> Drift:
        from honam.reports.review import drift_report

        return drift_report(version, {"since": self.since, "until": self.until}, self.data)


class PerformanceRequest(Report[Performance]):
    """The version's decisions against their outcomes, overall and by month."""

    route = "GET|POST /models/{id}/performance"

    since: Time | None = None
    until: Time | None = None
    bands: OwnBands = None
    explained_class: ReportedClass = None

    def measure(self, version: "Reviewed") -> Performance:
        from honam.reports.performance.recorded import recorded_performance

        window: AuditFilter = {"since": self.since, "until": self.until}
        return recorded_performance(version.store.database, version, window, self.bands, self.explained_class)


class ReportMethods(Methods):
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
        return self._run(SummaryRequest.of(id=model_id, explained_class=explained_class))

    def card(self, model_id: str) -> str:
        """Make a version's model card: its terms, constraints, changes, threshold, fairness, and performance so far.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.

        Returns:
            One self-contained HTML page.

        Raises:
            NotFoundError: There is no such model, version or alias.
        """
        return self._run(CardRequest.of(id=model_id)).data.decode()

    def fairness(
        self, model_id: str, *, explained_class: Label | None = None, **options: Unpack[RowOptions]
    ) -> Fairness:
        """Measure how a version treats the groups of each protected column.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            explained_class: One class of a multiclass model. The rates are then of being predicted that class, and the
                mean chances and outcomes are its own. By default the favourable one.
            **options: Any of these:

                - `data`: a table from any library, or a list of dicts, to use in place of the held-out rows
                - `outcome`: its column of outcomes. By default the target's, if it is there
                - `duration`: for a time to an event, its column of durations. By default training's
                - `weight`: its column of sample weights. By default the training job's, if it is there
                - `protected`: the columns to compare groups by. By default those that were named in training
                - `bands`: for protected numbers, the values at which a group starts, such as `{"age": [62]}`

        Returns:
            Favourable rates, errors, calibration and proxies. Its `notes` say what could not be measured.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A column is absent, a value cannot be read, or the class is unknown.
        """
        return self._run(FairnessRequest.of(id=model_id, explained_class=explained_class, **options))

    def compare(
        self, before: str, after: str, *, explained_class: Label | None = None, **options: Unpack[RowOptions]
    ) -> ComparisonDict:
        """Compare two versions of one target on the same rows: by default, those that both held out.

        Args:
            before: The id of the version to compare with.
            after: The id of the other version.
            explained_class: One class of a multiclass model, for each version's fairness and calibration.
            **options: `data`, `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            A dict, in the form of a variant's report. `warning` is set if one version may have been fitted on the rows.
            `before` and `after` hold each version's `threshold`, `approval_rate`, `metrics`, `mean_prediction` and
            `fairness`. `differences` gives each metric's change with a paired 95% interval, `flipped` counts the
            decisions that differ, `terms` says how far each term moves, and `rows` and `notes` say what was
            measured. Two log-link models also have `price_changes`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: They predict different things, or the rows do not hold the inputs of both.
        """
        return self._run(ComparisonRequest.of(id=before, against=after, explained_class=explained_class, **options))

    def cutoffs(self, model_id: str, *, favourable: Label | None = None, **options: Unpack[RowOptions]) -> Cutoffs:
        """Tabulate the favourable rate, the outcomes of those favoured, and each group's ratio, at every threshold.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            favourable: The outcome that is favourable, if the model does not say.
            **options: `data`, `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            A row for about each 1% of the favourable rate, and one for the version's own threshold.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The model is multiclass, no outcome is favourable, or there are no rows that can be read.
        """
        return self._run(CutoffsRequest.of(id=model_id, favourable=favourable, **options))

    def alternatives(
        self,
        model_id: str,
        *,
        approval_rate: float | None = None,
        favourable: Label | None = None,
        **options: Unpack[RowOptions],
    ) -> Alternatives:
        """Search for masks that treat protected groups more alike, at an equal overall favourable rate.

        Masks are chosen on half of the rows, and measured on the rest. The result is evidence, and no claim of
        compliance.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            approval_rate: The rate to compare at. By default, that of the version's own threshold.
            favourable: The outcome that is favourable, if the model does not say.
            **options: `data`, `outcome`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            The frontier of accuracy against disparity. To publish a point, give its `features`, `interactions` and
            `threshold` to `mask`. Those that were no better on the other half of the rows are `rejected`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: As for `cutoffs`, or there are under 200 rows with an outcome, or no two groups to compare.
        """
        request = AlternativesRequest.of(id=model_id, approval_rate=approval_rate, favourable=favourable, **options)
        return self._run(request)

    def evaluate(
        self,
        model_id: str,
        data: Rows | None,
        *,
        date: str | None = None,
        by: Iterable[str] = (),
        against_column: str | None = None,
        explained_class: Label | None = None,
        **options: Unpack[ColumnOptions],
    ) -> Performance:
        """Score a labelled table, and give the same report as `performance`. Nothing is stored.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            data: A table from any library, or a list of dicts. Some rows may have no outcome. None takes the held-out
                rows.
            date: Its column of dates, with the year first, to report each month by.
            by: Any of its columns, to set actual against expected outcomes by. Numbers are cut at their quartiles.
            against_column: Its column of an incumbent's predictions, for a double lift. With an exposure, they are
                amounts for each row's own.
            explained_class: One class of a multiclass model, as for `performance`.
            **options: `outcome`, `duration`, `weight`, `protected` and `bands`, as for `fairness`.

        Returns:
            The report. Its `warning` is set if the table may hold some of the version's training rows.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A column is absent, a value cannot be read, no row has an outcome, or it is the training table.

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
        columns = {"date": date, "by": names(by), "against_column": against_column}
        return self._run(
            EvaluationRequest.of(id=model_id, data=data, explained_class=explained_class, **columns, **options)
        )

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
        return self._run(DriftRequest.of(id=model_id, since=since, until=until, data=data))

    def performance(
        self,
        model_id: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        bands: Bands | str | None = None,
        explained_class: Label | None = None,
    ) -> Performance:
        """Measure a version's recorded decisions against the outcomes from `add_outcomes`, overall and by month.

        Args:
            model_id: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            since: Only decisions from this time on. A time without a zone is in UTC.
            until: Only decisions before this time.
            bands: For features to compare groups by, the values at which a group starts, such as `{"age": [62]}`.
            explained_class: One class of a multiclass model, for the groups' rates, the calibration, and actual against
                expected. The metrics and alarms are over all classes.

        Returns:
            The metrics with their intervals, beside those at training; calibration, fairness, and actual against
            expected along each feature; the share of decisions that have an outcome; and any `alarms`.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: The bands are not valid or name what is not a feature, or the class is unknown.
        """
        window = {"since": since, "until": until}
        return self._run(PerformanceRequest.of(id=model_id, bands=bands, explained_class=explained_class, **window))
