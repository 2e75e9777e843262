"""Scoring rows, and the audit records of that. A server calls these steps itself, each in its own place."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from itertools import chain
from typing import Any, NamedTuple, cast

import msgspec

from honam.api.decisions import (
    BATCH_LIFETIME,
    BatchRequest,
    ExplainRequest,
    RecordedPart,
    RecourseRequest,
    ScoreRequest,
)
from honam.errors import ConflictError
from honam.lifecycle.context import Context, carry_out
from honam.model.model import Model
from honam.records.entries import AuditRecord
from honam.records.ids import ModelId
from honam.schema.input_warnings import as_of_a_table
from honam.schema.json_rows import json_rows
from honam.scoring.json_types import RecordedOptions
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import (
    Predictions,
    ids_and_scores,
    result_slices,
    warning_dicts,
    with_audit_ids,
    without_results,
)
from honam.scoring.recourse.results import Recourse
from honam.scoring.results import RowId
from honam.scoring.scorer import ScoredRows
from honam.storage.audit import AuditLog, Submission, new_audit_id, prepare
from honam.storage.first_answers import FirstAnswer, first_answer
from honam.storage.idempotency import Claim, Repeatable
from honam.storage.snapshot import Resolution, resolve

RELEASE = installed_version("honam")
BATCH_SOURCE = "batch"


class ScoringRequest(NamedTuple):
    """What every scoring route turns its own protocol into."""

    model: str
    """The id that the caller sent."""
    rows: list[dict[str, Any]]
    """A large request's list is emptied once it is answered."""
    ids: Sequence[RowId] | None
    options: ScoringOptions
    source: str
    """The route, for the audit record and the metrics."""
    record: bool
    pinned: str | None = None
    """The version that must answer, even if the alias has moved on."""

    def if_alias_moved(self, resolution: Resolution) -> "ScoringRequest | None":
        """The request for its pinned version by number, which no promotion covers. None if the alias names that."""
        return self._replace(model=self.pinned) if self.pinned and self.pinned != str(resolution.version) else None

    def require_approved(self, resolution: Resolution) -> None:
        if self.record and resolution.objection:
            raise ConflictError(*resolution.objection)


def score(model: Model, request: ScoringRequest) -> ScoredRows:
    """Results that will be recorded get their audit ids here. A what-if explanation's are null."""
    scored = model.scorer.score_rows(model.id, request.rows, request.ids, request.options)
    if not (request.record or request.options.attributions):
        return scored
    audit_ids = [new_audit_id() if request.record else None for _ in request.rows]
    return ScoredRows(with_audit_ids(scored.predictions, audit_ids), scored.input_warnings, scored.backend)


def audit_records(
    model: Model,
    sha256: str,
    resolution: Resolution,
    request: ScoringRequest,
    scored: ScoredRows,
    key_name: str | None = None,
    request_id: str | None = None,
) -> Iterator[AuditRecord]:
    now, encoder = datetime.now(UTC), model.scorer.encoder
    options = cast(RecordedOptions, {"model": request.model, **request.options._asdict()})
    for row, result in enumerate(chain.from_iterable(result_slices(scored.predictions))):
        yield AuditRecord(
            audit_id=str(result["audit_id"]),
            time=now,
            key_name=key_name,
            id=result.get("id"),
            model=str(model.id),
            model_sha256=sha256,
            source=request.source,
            request_id=request_id,
            options=options,
            inputs=encoder.inputs_of(request.rows[row]),
            result=result,
            warnings=warning_dicts(scored.input_warnings.for_row(row)),
            backend=scored.backend,
            release=RELEASE,
            alias=resolution.alias,
            promotion_id=resolution.promotion_id,
        )


def submission_of(
    records: Iterable[AuditRecord], version: ModelId, predictions: Predictions, repeatable: Repeatable | None
) -> Submission:
    prepared = [prepare(record, version) for record in records]
    if not repeatable:
        return Submission(prepared)
    envelope = None if repeatable.lifetime == BATCH_LIFETIME else without_results(predictions)  # a batch gets only ids
    return Submission(prepared, Claim.of(repeatable, envelope, [each["audit_id"] for each in prepared]))


def explanation(
    request: ExplainRequest | BatchRequest, rows: list[dict[str, Any]], strict: bool, source: str
) -> ScoringRequest:
    options = request.options(strict, attributions=True, reference=request.reference)
    return ScoringRequest(request.model, rows, request.ids, options, source, request.writes(), request.pinned())


def repeatable_batch(caller: str | None, key: str, scoring: ScoringRequest) -> Repeatable:
    """It is the same batch, whichever id it names its version by."""
    return Repeatable(
        caller, key, [msgspec.json.encode([scoring.pinned, scoring.rows, scoring.ids, scoring.options])], BATCH_LIFETIME
    )


def recorded_part(answer: Predictions | FirstAnswer) -> RecordedPart:
    if isinstance(answer, Predictions):
        return RecordedPart(*ids_and_scores(answer), repeated=0)
    audit_ids = [result["audit_id"] if result else None for result in answer.results]
    return RecordedPart(audit_ids, [result["score"] if result else None for result in answer.results], len(audit_ids))


@carry_out.register
def predict(request: ScoreRequest, context: Context) -> Predictions:
    model = context.served(request.pinned() or request.model)
    return model.scorer.answer(model.id, request.rows, request.ids, request.options(context.strict))


@carry_out.register
def explain(request: ExplainRequest, context: Context) -> Predictions:
    rows, index = json_rows(request.rows)  # as a record holds them
    scoring, key = explanation(request, rows, context.strict, "Registry"), context.idempotency_key
    repeatable = Repeatable(None, key, [msgspec.json.encode(scoring)]) if key and scoring.record else None
    answer = _decide(context, scoring, repeatable)
    predictions = answer if isinstance(answer, Predictions) else answer.predictions()
    if index is not None:
        predictions.warnings[:] = as_of_a_table(predictions.warnings)
    return replace(predictions, _index=index)


@carry_out.register
def record_batch(request: BatchRequest, context: Context) -> RecordedPart:
    scoring, key = (
        explanation(request, json_rows(request.rows)[0], context.strict, BATCH_SOURCE),
        context.idempotency_key,
    )
    return recorded_part(_decide(context, scoring, repeatable_batch(None, key, scoring) if key else None))


def _decide(context: Context, scoring: ScoringRequest, repeatable: Repeatable | None) -> Predictions | FirstAnswer:
    database = context.database
    if repeatable and (first := first_answer(database, repeatable)):
        return first
    resolution = resolve(database, scoring.model)
    if by_number := scoring.if_alias_moved(resolution):
        return _decide(context, by_number, repeatable)
    scoring.require_approved(resolution)
    model, sha256 = context.store.load_with_hash(str(resolution.version))
    scored = score(model, scoring)
    if scoring.record and scoring.rows:
        records = audit_records(model, sha256, resolution, scoring, scored)
        (is_stored,) = AuditLog(database).submit(
            [submission_of(records, resolution.version, scored.predictions, repeatable)]
        )
        if not is_stored:
            return _decide(context, scoring, repeatable)  # another was first
    return scored.predictions


@carry_out.register
def recourse(request: RecourseRequest, context: Context) -> Recourse:
    return context.served(request.model).recourse(
        request.rows,
        request.changeable,
        ids=request.ids,
        max_changes=request.max_changes,
        strict=request.is_strict(context.strict),
    )
