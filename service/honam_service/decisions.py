"""The use case behind every scoring route: check the limits, score, and record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from honam.lifecycle.decisions import ScoringRequest, audit_records, score
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions
from honam.storage.audit import PreparedRecord, prepare
from honam.storage.snapshot import Resolution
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


@dataclass(frozen=True)
class Decisions:
    _settings: Settings
    _registry_cache: RegistryCache
    _cache: ModelCache
    _writer: AuditWriter
    _workload: Workload
    _metrics: Metrics

    async def answer(
        self,
        request: ScoringRequest,
        caller: Caller,
        render: Callable[[Predictions], Rendered],
        resolution: Resolution | None = None,
    ) -> Rendered:
        """The response that `render` makes of the predictions, once any records of them are committed.

        A route that needed the model to read its rows gives the `resolution` that it used.
        """
        resolved = resolution or self._registry_cache.snapshot.resolutions.get(request.model)
        resolved = resolved or await self._registry_cache.resolve(request.model)
        loaded = self._cache.peek(resolved.version) or await self._cache.get(resolved.version)
        rows, model_id, request_id = len(request.rows), loaded.model.id, logs.request_id.get()
        self._enforce_limits(loaded, rows, request.options)
        size = size_of_batch(rows, rows * loaded.work_per_row)

        def score_and_render() -> tuple[Rendered, list[PreparedRecord]]:
            scored = score(loaded.model, request)
            for warning in scored.predictions.warnings:
                self._metrics.warnings(model_id, warning.code).inc()
            if scored.backend != "cpu":
                self._metrics.gpu_rows(model_id, scored.backend).inc(rows)
            records = []
            if request.record:
                made = audit_records(
                    loaded.model, loaded.sha256, resolved, request, scored, caller.key_name, request_id
                )
                records = [prepare(record, loaded.version) for record in made]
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
