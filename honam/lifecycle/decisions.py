"""Scoring rows, and the audit records of that. A server calls these steps itself, each in its own place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version as installed_version
from itertools import chain
from typing import Any, NamedTuple, cast

from honam.api.decisions import ExplainRequest, RecourseRequest, ScoreRequest
from honam.lifecycle.context import Context, carry_out
from honam.model.model import Model
from honam.records.entries import AuditRecord
from honam.schema.input_warnings import as_of_a_table
from honam.schema.json_rows import json_rows
from honam.scoring.json_types import RecordedOptions
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions, result_slices, warning_dicts, with_audit_ids
from honam.scoring.recourse.results import Recourse
from honam.scoring.results import RowId
from honam.scoring.scorer import ScoredRows
from honam.storage.audit import AuditLog, new_audit_id, prepare
from honam.storage.snapshot import Resolution, resolve

RELEASE = installed_version("honam")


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


@carry_out.register
def predict(request: ScoreRequest, context: Context) -> Predictions:
    model = context.served(request.model)
    return model.scorer.answer(model.id, request.rows, request.ids, request.options(context.strict))


@carry_out.register
def explain(request: ExplainRequest, context: Context) -> Predictions:
    resolution = resolve(context.database, request.model)
    model, sha256 = context.store.load_with_hash(str(resolution.version))
    rows, index = json_rows(request.rows)  # as a record holds them
    options = request.options(context.strict, attributions=True, reference=request.reference)
    scoring = ScoringRequest(request.model, rows, request.ids, options, source="Registry", record=request.record)
    scored = score(model, scoring)
    if request.record and rows:
        made = audit_records(model, sha256, resolution, scoring, scored)
        records = [prepare(record, resolution.version) for record in made]
        AuditLog(context.database).append(records, set_time=True)
    if index is not None:
        scored.predictions.warnings[:] = as_of_a_table(scored.predictions.warnings)
    return replace(scored.predictions, _index=index)


@carry_out.register
def recourse(request: RecourseRequest, context: Context) -> Recourse:
    return context.served(request.model).recourse(
        request.rows,
        request.changeable,
        ids=request.ids,
        max_changes=request.max_changes,
        strict=request.is_strict(context.strict),
    )
