"""Deciding rows, what would change a decision, and what happened afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, SkipValidation

from honam.api.operation import CallerId, Class, Methods, Name, Operation, Reason, Result, Table
from honam.kinds.interface import Decomposition
from honam.records.entries import OutcomeCounts
from honam.records.ids import checked_idempotency_key
from honam.schema.conversion import Rows
from honam.schema.json_rows import json_ids
from honam.schema.outcome_reader import outcome_rows
from honam.schema.target import Label
from honam.scoring.options import ScoringOptions, TopInteractions
from honam.scoring.predictions import Predictions
from honam.scoring.recourse.limits import Changeable
from honam.scoring.recourse.results import Recourse
from honam.scoring.results import Reference, RowId

ARROW_STREAM = "application/vnd.apache.arrow.stream"
BATCH_LIFETIME = timedelta(days=30)
"""Of the key of a part of a recorded batch, and so how long an interrupted batch can be resumed for."""

EXAMPLE_ROW = {
    "age": 41,
    "income": 52000,
    "debt_ratio": 0.45,
    "years_employed": 6,
    "late_payments": 1,
    "housing": "rent",
    "district": "north",
    "has_guarantor": False,
    "sex": "female",
}
EXAMPLE_REQUEST: Any = {"model": "credit", "rows": [EXAMPLE_ROW], "ids": ["application-1187"]}
EXAMPLE_CHANGEABLE = {"debt_ratio": {"direction": "decreasing", "min": 0.2}, "has_guarantor": {}}


class RowsRequest(Operation[Result], json_schema_extra={"examples": [EXAMPLE_REQUEST]}):
    scope, rows_field = "predict", "rows"

    model: str = Field(description="`credit@3`, `credit@ALIAS`, or `credit` for `credit@production`.")
    rows: Table = Field(description="Each maps feature names to values.")
    ids: list[CallerId] | None = Field(None, description="One a row, echoed.")
    strict: bool | None = Field(
        None,
        description=(
            "Refuse an unseen category, a missing value where training had none, or a number far outside the training "
            "range. True by default, unless the server's HONAM_STRICT says otherwise."
        ),
    )

    def is_strict(self, default: bool) -> bool:
        return default if self.strict is None else self.strict


class ScoringFields(RowsRequest[Result]):
    version: int | None = Field(
        None,
        ge=1,
        description="For a later part of a table: the version that answered the first, should the alias move.",
    )
    contributions: bool = Field(True, description="False leaves out the baseline, features and interactions.")
    top_interactions: NonNegativeInt | Literal["all"] = Field(10, description="How many interactions to list.")
    decomposition: Decomposition = "centred"
    explained_class: Class = None
    uncertainty: bool = Field(False, description="Add the prediction's 95% `interval`, and the score's `spread`.")

    def pinned(self) -> str | None:
        return None if self.version is None else f"{self.model.partition('@')[0]}@{self.version}"

    def options(self, strict: bool, *, attributions: bool = False, reference: Reference = "all") -> ScoringOptions:
        return ScoringOptions(
            contributions=self.contributions,
            attributions=attributions,
            top_interactions=self.top_interactions,
            decomposition=self.decomposition,
            strict=self.is_strict(strict),
            explained_class=self.explained_class,
            uncertainty=self.uncertainty,
            reference=reference,
        )


class ScoreRequest(ScoringFields[Predictions]):
    """Each row's prediction, with contributions that sum to its score."""

    route = "POST /predict"


class ExplainRequest(ScoreRequest):
    """As `/predict`, with Shapley values and reasons. Each row is in the audit log before the answer is sent."""

    route = "POST /explain"

    record: bool = Field(True, description="False makes this a what-if, of which nothing is stored.")
    reference: Reference = Field("all", description="Reasons compare with `all` applicants, or those at the `cutoff`.")

    def writes(self) -> bool:
        return self.record


@dataclass(frozen=True)
class RecordedPart:
    """Some rows of a recorded batch.

    Attributes:
        audit_ids: Each row's. None for a row that was recorded before, and has been erased since.
        scores: Each row's, as it was recorded.
        repeated: How many of the rows had been recorded already under their key.
    """

    audit_ids: list[str | None]
    scores: list[float | None]
    repeated: int


class BatchRequest(ScoringFields[RecordedPart]):
    """Record rows as `/explain` does, and answer with their audit ids alone. Its `Idempotency-Key` lasts 30 days."""

    route = "POST /explain/batch"

    reference: Reference = "all"

    def writes(self) -> bool:
        return True


class RecourseRequest(
    RowsRequest[Recourse], json_schema_extra={"examples": [EXAMPLE_REQUEST | {"changeable": EXAMPLE_CHANGEABLE}]}
):
    """For each unfavourable decision, the cheapest changes that would make it favourable. Nothing is recorded."""

    route, row_limit = "POST /recourse", "max_recourse_rows"

    changeable: SkipValidation[dict[str, dict[str, Any]] | list[str] | None] = Field(
        None,
        description=(
            "The features that may change, each with any of `direction`, `min`, `max`, `max_move`, `step`, `levels` "
            "and `cost`. By default, those stored with the version."
        ),
    )
    max_changes: int | None = Field(None, description="In one plan, up to 6. By default 3, or as few more as it takes.")


class OutcomesRequest(Operation[OutcomeCounts]):
    """Store what happened after recorded decisions. Sending one twice changes nothing, and a bad one stores none."""

    route, scope, is_heavy = "POST /outcomes", "outcomes", True
    rows_field, is_upload, row_limit = "outcomes", True, "max_outcomes"
    streams_rows = True

    model: Name = Field(description="The model's name, with no version.")
    outcomes: Table = Field(
        description="Each has an `outcome`, the caller's `id` or an `audit_id`, and a time to an event's `duration`.",
        examples=[[{"id": "application-1187", "outcome": "default"}]],
    )


@dataclass(frozen=True)
class Withdrawn:
    """How many decisions' outcomes were withdrawn."""

    outcomes: int


class WithdrawOutcomeRequest(Operation[Withdrawn]):
    """Take an outcome back, so that no report counts it. It is kept, and marked, and this goes in the history."""

    route, scope = "POST /outcomes/withdraw", "outcomes"

    model: Name = Field(description="The model's name, with no version.")
    id: CallerId = Field(description="The caller's id for the row, or an audit id.", examples=["application-1187"])
    reason: Reason


class DecisionMethods(Methods):
    def _score(self, request: ScoringFields[Result], idempotency_key: str | None = None) -> Result:
        """A `Client` sends it in parts, if it must."""
        return self._run(request, None, None if idempotency_key is None else checked_idempotency_key(idempotency_key))

    def predict(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        contributions: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool | None = None,
        explained_class: Label | None = None,
        uncertainty: bool = False,
    ) -> Predictions:
        """Score rows, with each feature's and each interaction's contribution.

        A `Registry` loads the version at each call. To score often in one process, `load` it once.

        Args:
            model: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            rows: A table, or a list of dicts from feature name to value. None and NaN are missing values.
            ids: Your own id for each row, which comes back in its result and is kept in any audit record.
            contributions: Whether to break each score down into terms. False is faster.
            top_interactions: How many of the largest interactions to list, or `all`. The rest are summed in
                `remainder`.
            decomposition: `centred` gives each term a mean of zero over its features' training distributions. `raw`
                gives the terms as they were fitted.
            strict: As `Model.predict` describes it. True by default, unless a server's `HONAM_STRICT` says otherwise.
            explained_class: For a multiclass model, the class whose score is explained. The default is the predicted
                one.
            uncertainty: Add `interval`, the prediction's 95% limits, and `spread`, the score's standard error.

        Returns:
            One result for each row, in order, with any warnings about the inputs.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A row or an option is not valid. The error's `row` and `feature` say where.
            LimitError: One row is larger than the server allows. A `Client` sends a table that is too large in parts.

        Examples:
            >>> from honam import Client
            >>> row = {"age": 41, "income": 52000, "debt_ratio": 0.45, "years_employed": 6, "late_payments": 1}
            >>> row |= {"housing": "rent", "district": "north", "has_guarantor": False, "sex": "female"}
            >>> with Client() as client:  # doctest: +SKIP
            ...     result = client.predict("credit", [row]).results[0]
            ...     sorted(result.probabilities)
            ['default', 'repaid']
        """
        request = ScoreRequest.of(
            model=model,
            rows=rows,
            ids=None if ids is None else json_ids(ids),
            contributions=contributions,
            top_interactions=top_interactions,
            decomposition=decomposition,
            strict=strict,
            explained_class=explained_class,
            uncertainty=uncertainty,
        )
        return self._score(request)

    def explain(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId] | None = None,
        record: bool = True,
        top_interactions: TopInteractions = 10,
        decomposition: Decomposition = "centred",
        strict: bool | None = None,
        explained_class: Label | None = None,
        uncertainty: bool = False,
        reference: Reference = "all",
        idempotency_key: str | None = None,
    ) -> Predictions:
        """Score rows as `predict` does, add Shapley values and reasons, and record each decision.

        Args:
            model, rows, ids, top_interactions, decomposition, strict, explained_class, uncertainty: As for `predict`.
            record: Whether each row goes in the audit log.
            reference: Whom reasons compare a row with: `all` the reference rows, or those near the `cutoff`.
            idempotency_key: Up to 200 characters. For 24 hours, the same call under it gives the first one's answer,
                and records nothing more. Without one, a `Client` makes its own, which covers only its own retries.

        Returns:
            One result for each row, with `attributions`, with `reasons` if the model has a favourable outcome, and with
            an `audit_id` if it was recorded.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError: A row or an option is not valid. The error's `row` and `feature` say where.
            LimitError: One row is larger than the server allows. A `Client` sends a table that is too large in parts.
            GoneError: The key's first answer has been erased.

        Examples:
            >>> from honam import Client
            >>> row = {"age": 41, "income": 52000, "debt_ratio": 0.45, "years_employed": 6, "late_payments": 1}
            >>> row |= {"housing": "rent", "district": "north", "has_guarantor": False, "sex": "female"}
            >>> with Client() as client:  # doctest: +SKIP
            ...     result = client.explain("credit", [row], ids=["application-17"]).results[0]
            ...     client.audit_record(result.audit_id).id
            'application-17'
        """
        request = ExplainRequest.of(
            model=model,
            rows=rows,
            ids=None if ids is None else json_ids(ids),
            record=record,
            top_interactions=top_interactions,
            decomposition=decomposition,
            strict=strict,
            explained_class=explained_class,
            uncertainty=uncertainty,
            reference=reference,
        )
        return self._score(request, idempotency_key)

    def record_batch(
        self,
        model: str,
        rows: Rows,
        *,
        ids: Sequence[RowId],
        idempotency_key: str,
        version: int | None = None,
        strict: bool | None = None,
        uncertainty: bool = False,
        reference: Reference = "all",
    ) -> RecordedPart:
        """Record one part of a batch as `explain` would, and get back only its audit ids and scores, which is quicker.

        Args:
            model, rows, ids, strict, uncertainty, reference: As for `explain`.
            idempotency_key: This part's own. For 30 days, the same part under it is not recorded again.
            version: The number of the version that must decide, so that the parts agree even if an alias moves.

        Returns:
            Each row's audit id and score.

        Raises:
            NotFoundError, InputError: As for `explain`. Nothing of a part that is refused is recorded.
        """
        options: dict[str, Any] = {"strict": strict, "uncertainty": uncertainty, "reference": reference}
        request = BatchRequest.of(model=model, version=version, rows=rows, ids=json_ids(ids), **options)
        return self._score(request, idempotency_key)

    def recourse(
        self,
        model: str,
        rows: Rows,
        changeable: Changeable | None = None,
        *,
        ids: Sequence[RowId] | None = None,
        max_changes: int | None = None,
        strict: bool | None = None,
    ) -> Recourse:
        """For each unfavourable decision, up to three plans that would make it favourable. Nothing is recorded.

        Args:
            model: The version: `NAME@VERSION`, `NAME@ALIAS`, or `NAME` for `NAME@production`.
            rows, changeable, ids, max_changes, strict: As `Model.recourse` describes them.

        Returns:
            A result for each row, with its `plans`, cheapest first, or else the `nearest` that it can come.

        Raises:
            NotFoundError: There is no such model, version or alias.
            InputError, LimitError: As for `Model.recourse`, or there are more rows than the server allows.
        """
        ids = None if ids is None else json_ids(ids)
        request = RecourseRequest.of(
            model=model, rows=rows, changeable=changeable, ids=ids, max_changes=max_changes, strict=strict
        )
        return self._run(request)

    def add_outcomes(self, name: str, outcomes: Rows, *, actor: str | None = None) -> OutcomeCounts:
        """Store what happened after recorded decisions, for `performance` to measure them by.

        Sending an outcome twice changes nothing. A different one is a correction, and what it replaces is kept. By the
        caller's id, an outcome goes to the latest decision of each version that decided the id, and stays with those.
        If the id has several decisions, a different outcome could be another's, so it must be sent by audit id.

        Args:
            name: The model's name, with no version.
            outcomes: A table or a list of dicts, with `outcome`, and either the caller's `id` or an `audit_id`. For a
                time to an event it has a `duration` too, from the decision, which a later call can extend. An iterator
                of such tables or dicts is read in flat memory.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            How many were added, unchanged and corrected, and how many have no decision and so were not stored.

        Raises:
            NotFoundError: There is no model of that name.
            InputError: An id is missing, an outcome does not fit, one decision is given two, or it is not clear which
                decision one is for. None is then stored.
            LimitError: There are more than a server allows at once, which is a million by default.
        """
        return self._run(OutcomesRequest.of(model=name, outcomes=outcome_rows(outcomes)), actor)

    def withdraw_outcome(self, name: str, id: RowId, *, reason: str, actor: str | None = None) -> int:
        """Take an outcome back, as when it was sent for the wrong person. Another can be sent for the decision later.

        Args:
            name: The model's name, with no version.
            id: The caller's id for the row, or the decision's audit id.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            How many decisions had it.

        Raises:
            NotFoundError: There is no model of that name, or the id has no outcome.
        """
        return self._run(WithdrawOutcomeRequest.of(model=name, id=id, reason=reason), actor).outcomes
