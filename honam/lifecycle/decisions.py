"""Deciding rows, and the audit records of that. A server calls these steps itself, each in its own place."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import msgspec

from honam.api.decisions import (
    BATCH_LIFETIME,
    BatchRequest,
    ExplainRequest,
    RecordedPart,
    ScoreRequest,
)
from honam.errors import HonamError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.scoring import Answer, Loaded, Part, ScoringRequest, answer
from honam.lifecycle.shadow import shadow_now
from honam.model.model import Model
from honam.records.ids import ModelId
from honam.records.raw_records import StoredRecord
from honam.schema.binding import bind
from honam.schema.input_warnings import as_of_a_table
from honam.schema.json_rows import json_cells, json_rows, objects_of
from honam.scoring.joining import moved
from honam.scoring.predictions import (
    Predictions,
    ids_and_scores,
    result_slices,
    warning_dicts,
    without_results,
)
from honam.storage.audit import AuditLog, Submission, prepare
from honam.storage.commit_order import PreparedRecord
from honam.storage.first_answers import FirstAnswer, first_answer
from honam.storage.idempotency import Claim, Repeatable
from honam.storage.snapshot import resolve

if TYPE_CHECKING:
    import pandas as pd

RELEASE = installed_version("honam")
BATCH_SOURCE = "batch"


def audit_records(
    part: Part, key_name: str | None = None, request_id: str | None = None
) -> Iterator[StoredRecord[Any]]:
    """Each row's record, only to be written as JSON. Making an `AuditRecord` would double the time."""
    (_, model, sha256), resolution, request, scored, places = part
    now, model_id, input_warnings = datetime.now(UTC), str(model.id), scored.input_warnings
    options = msgspec.Raw(msgspec.json.encode({"model": request.model, **request.options._asdict()}))
    warned = input_warnings.rows_with_any()
    results = chain.from_iterable(result_slices(scored.predictions, objects_of))
    for row, (result, inputs) in enumerate(zip(results, _inputs(model, request.rows), strict=True)):
        audit_id, warnings = cast(str, result["audit_id"]), []
        if row in warned:
            own = input_warnings.for_row(row)
            warnings = warning_dicts([moved(each, places) for each in own] if places else own)
        # By position, since keywords would add a tenth to the time of making a record.
        yield StoredRecord(
            audit_id, now, key_name, result.get("id"), model_id, sha256, request.source, request_id, options,
            inputs, result, warnings, scored.backend, RELEASE, resolution.alias, resolution.promotion_id,
        )  # fmt: skip


def _inputs(model: Model, rows: "list[dict[str, Any]] | pd.DataFrame") -> Iterator[Any]:
    """The part of each row that the model reads."""
    if isinstance(rows, list):
        return map(model.scorer.encoder.inputs_of, rows)
    keys = bind(model.schema, list(rows.columns)).keys.values()
    return objects_of({str(key): json_cells(rows[key]) for key in keys}, len(rows))


def submission_of(
    answered: Answer,
    repeatable: Repeatable | None,
    key_name: str | None = None,
    request_id: str | None = None,
    to_list: Callable[[Iterable[PreparedRecord]], list[PreparedRecord]] = list,
) -> Submission:
    """Its records are in the order of the parts."""
    predictions, parts, _ = answered
    prepared = to_list(
        prepare(record, part.decider.version) for part in parts for record in audit_records(part, key_name, request_id)
    )
    if not repeatable:
        return Submission(prepared)
    envelope = None if repeatable.lifetime == BATCH_LIFETIME else without_results(predictions)  # a batch gets only ids
    audit_ids = [each.audit_id for each in prepared] if len(parts) == 1 else ids_and_scores(predictions)[0]
    return Submission(prepared, Claim.of(repeatable, envelope, cast(list[str], audit_ids)))


def explanation(
    request: ExplainRequest | BatchRequest, rows: list[dict[str, Any]], strict: bool, source: str, body_bytes: int = 0
) -> ScoringRequest:
    options = request.options(strict, attributions=True, reference=request.reference)
    return ScoringRequest(
        request.model, rows, request.ids, options, source, request.writes(), request.pinned(), body_bytes
    )


def repeatable_batch(caller: str | None, key: str, scoring: ScoringRequest) -> Repeatable:
    """It is the same batch, whichever id it names its version by."""
    return Repeatable(
        caller,
        key,
        [msgspec.json.encode([scoring.pinned, scoring.row_dicts(), scoring.ids, scoring.options])],
        BATCH_LIFETIME,
    )


def recorded_part(answered: Predictions | FirstAnswer) -> RecordedPart:
    if isinstance(answered, Predictions):
        return RecordedPart(*ids_and_scores(answered), repeated=0)
    audit_ids = [result["audit_id"] if result else None for result in answered.results]
    return RecordedPart(audit_ids, [result["score"] if result else None for result in answered.results], len(audit_ids))


@carry_out.register
def predict(request: ScoreRequest, context: Context) -> Predictions:
    options, resolution = request.options(context.strict), resolve(context.database, request.pinned() or request.model)
    scoring = ScoringRequest(request.model, [], request.ids, options, "Registry", record=False)
    if scoring.canary(resolution):
        rows, index = json_rows(request.rows)
        return _for_table(_decide(context, scoring._replace(rows=rows), None), index)
    model = context.served(str(resolution.version))
    return model.scorer.answer(model.id, request.rows, request.ids, options)


@carry_out.register
def explain(request: ExplainRequest, context: Context) -> Predictions:
    rows, index = json_rows(request.rows)  # as a record holds them
    scoring, key = explanation(request, rows, context.strict, "Registry"), context.idempotency_key
    repeatable = Repeatable(None, key, [msgspec.json.encode(scoring)]) if key and scoring.record else None
    return _for_table(_decide(context, scoring, repeatable), index)


def _for_table(answered: Predictions | FirstAnswer, index: Any) -> Predictions:
    predictions = answered if isinstance(answered, Predictions) else answered.predictions()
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
    champion, challenger = _load(context, str(resolution.version)), None
    if canary := scoring.canary(resolution):
        with suppress(HonamError):  # its rows then stay with the champion
            challenger = _load(context, canary.challenger)
    answered = answer(scoring, resolution, champion, challenger)
    if scoring.record and len(scoring.rows):
        submission = submission_of(answered, repeatable)
        (is_stored,) = AuditLog(database).submit([submission])
        if not is_stored:
            return _decide(context, scoring, repeatable)  # another was first
        if resolution.rollout:
            shadow_now(context.store, resolution.rollout, answered, submission)
    return answered.predictions


def _load(context: Context, version: str) -> Loaded:
    return Loaded(ModelId.parse(version), *context.store.load_with_hash(version))
