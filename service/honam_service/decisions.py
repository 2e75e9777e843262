"""The use case behind every scoring route: check the limits, score, and record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple, TypeVar, cast

from honam import __version__
from honam.records.entries import AuditRecord
from honam.scoring.json_types import RecordedOptions
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions, result_slices, warning_dicts, with_audit_ids
from honam.scoring.results import RowId
from honam.scoring.scorer import ScoredRows
from honam.storage.audit import PreparedRecord, new_audit_id, prepare
from honam_service import logs
from honam_service.access import Caller
from honam_service.audit_writer import AuditWriter
from honam_service.metrics import Metrics
from honam_service.model_cache import LoadedModel, ModelCache
from honam_service.pauses import free_gradually
from honam_service.registry_cache import RegistryCache
from honam_service.settings import Settings
from honam_service.workload import Workload, size_of_batch

Rendered = TypeVar("Rendered")

RECORDS_AT_ONCE = 50  # a commit of thousands would stall every other decision, which must wait for the next


class ScoringRequest(NamedTuple):
    """What every scoring route turns its own protocol into."""

    model: str
    rows: list[dict[str, Any]]
    """A large request's list is emptied once it is answered."""
    ids: Sequence[RowId] | None
    options: ScoringOptions
    source: str
    """The route, for the audit record and the metrics."""
    record: bool
    requested_model: str | None = None
    """The id that the caller sent, where `model` is already the version that it named."""


@dataclass(frozen=True)
class Decisions:
    _settings: Settings
    _registry_cache: RegistryCache
    _cache: ModelCache
    _writer: AuditWriter
    _workload: Workload
    _metrics: Metrics

    async def answer(
        self, request: ScoringRequest, caller: Caller, render: Callable[[Predictions], Rendered]
    ) -> Rendered:
        """The response that `render` makes of the predictions, once any records of them are committed."""
        loaded = self._cache.peek(self._registry_cache.snapshot.versions.get(request.model))
        loaded = loaded or await self._cache.get(await self._registry_cache.resolve(request.model))
        rows, model_id, request_id = len(request.rows), loaded.model.id, logs.request_id.get()
        self._enforce_limits(loaded, rows, request.options)
        size = size_of_batch(rows, rows * loaded.work_per_row)

        def score_and_render() -> tuple[Rendered, list[PreparedRecord]]:
            scored = _score(loaded, request)
            for warning in scored.predictions.warnings:
                self._metrics.warnings(model_id, warning.code).inc()
            if scored.backend != "cpu":
                self._metrics.gpu_rows(model_id, scored.backend).inc(rows)
            records = _audit_records(loaded, request, scored, caller, request_id) if request.record else []
            response = render(scored.predictions)
            if size == "large":
                free_gradually(request.rows)
            return response, records

        response, records = score_and_render() if size == "small" else await self._workload.run(size, score_and_render)
        while records:
            part, records = records[:RECORDS_AT_ONCE], records[RECORDS_AT_ONCE:]
            await self._writer.write(part)
            self._metrics.records(model_id).inc(len(part))
        self._metrics.rows(model_id, request.source).inc(rows)
        return response

    def _enforce_limits(self, loaded: LoadedModel, rows: int, options: ScoringOptions) -> None:
        enforce, model = self._settings.enforce, loaded.model
        if not (options.contributions or options.attributions):
            enforce("max_score_rows", rows, "rows")
            return
        enforce("max_contribution_rows", rows, "rows with contributions")
        listed = len(model.features) + model.scorer.listed_count(options.top_interactions)
        enforce("max_listed_terms", rows * listed, "listed terms")
        enforce("max_computed_terms", rows * loaded.work_per_row, "computed terms")


def _score(loaded: LoadedModel, request: ScoringRequest) -> ScoredRows:
    """Results that will be recorded get their audit ids here. A what-if explanation's are null."""
    scored = loaded.model.scorer.score_rows(loaded.model.id, request.rows, request.ids, request.options)
    if not (request.record or request.options.attributions):
        return scored
    audit_ids = [new_audit_id() if request.record else None for _ in request.rows]
    return ScoredRows(with_audit_ids(scored.predictions, audit_ids), scored.input_warnings, scored.backend)


def _audit_records(
    loaded: LoadedModel, request: ScoringRequest, scored: ScoredRows, caller: Caller, request_id: str | None
) -> list[PreparedRecord]:
    now, encoder = datetime.now(UTC), loaded.model.scorer.encoder
    options = cast(RecordedOptions, {"model": request.requested_model or request.model, **request.options._asdict()})
    records = []
    for row, result in enumerate(chain.from_iterable(result_slices(scored.predictions))):
        record = AuditRecord(
            audit_id=str(result["audit_id"]),
            time=now,
            key_name=caller.key_name,
            id=result.get("id"),
            model=str(loaded.model.id),
            model_sha256=loaded.sha256,
            source=request.source,
            request_id=request_id,
            options=options,
            inputs=encoder.inputs_of(request.rows[row]),
            result=result,
            warnings=warning_dicts(scored.input_warnings.for_row(row)),
            backend=scored.backend,
            release=__version__,
        )
        records.append(prepare(record, loaded.version))
    return records
