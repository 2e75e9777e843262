"""The use case behind every scoring route: check the limits, score, and record."""

from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from honam.errors import ConflictError, InputError, NotFoundError, UnavailableError
from honam.lifecycle.decisions import ScoringRequest, audit_records, score, submission_of
from honam.records.rights import Caller
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions
from honam.storage.audit import Submission
from honam.storage.database import Database
from honam.storage.first_answers import FirstAnswer, first_answer
from honam.storage.idempotency import Repeatable
from honam.storage.snapshot import Resolution
from honam_service import logs
from honam_service.audit_writer import AuditWriter
from honam_service.metrics import Metrics
from honam_service.model_cache import LoadedModel, ModelCache
from honam_service.pauses import free_gradually
from honam_service.registry_cache import RegistryCache
from honam_service.settings import Settings
from honam_service.workload import Workload, size_of_batch

Rendered = TypeVar("Rendered")

MAX_SHARED_RECORDS = 50  # a commit of more has a writer of its own, or every other decision would wait behind it


@dataclass(frozen=True)
class Decisions:
    _settings: Settings
    _database: Database
    _registry_cache: RegistryCache
    _cache: ModelCache
    _writer: AuditWriter
    _bulk_writer: AuditWriter
    _workload: Workload
    _metrics: Metrics

    async def answer(
        self,
        request: ScoringRequest,
        caller: Caller,
        render: Callable[[Predictions], Rendered],
        repeatable: Repeatable | None,
        resolution: Resolution | None = None,
        render_again: Callable[[FirstAnswer], Rendered] | None = None,
    ) -> Rendered:
        """The response that `render` makes of the predictions, once any records of them are committed.

        A repeat is found out by its commit, so that a new request needs no query. It gets the first answer even if it
        could not be scored now. A route that needed the model to read its rows gives the `resolution` that it used.
        """
        caller.require_model(request.model, "predict")
        try:
            response = await self._decide(request, caller, render, repeatable, resolution)
        except (InputError, NotFoundError, ConflictError):
            if not (repeatable and (first := await to_thread(first_answer, self._database, repeatable))):
                raise
        else:
            if response is not None:
                return response
            if not (repeatable and (first := await to_thread(first_answer, self._database, repeatable))):
                raise UnavailableError("audit_unavailable", "The request's key has just expired. Send it again.")
        return await to_thread(lambda: render_again(first) if render_again else render(first.predictions()))

    async def _decide(
        self,
        request: ScoringRequest,
        caller: Caller,
        render: Callable[[Predictions], Rendered],
        repeatable: Repeatable | None,
        resolution: Resolution | None,
    ) -> Rendered | None:
        """None if its key is taken."""
        resolved = resolution or self._registry_cache.snapshot.resolutions.get(request.model)
        resolved = resolved or await self._registry_cache.resolve(request.model)
        if by_number := request.if_alias_moved(resolved):
            return await self._decide(by_number, caller, render, repeatable, None)
        request.require_approved(resolved)
        loaded = self._cache.peek(resolved.version) or await self._cache.get(resolved.version)
        rows, model_id, request_id = len(request.rows), loaded.model.id, logs.request_id.get()
        self._enforce_limits(loaded, rows, request.options)
        size = size_of_batch(rows, rows * loaded.work_per_row)

        def score_and_render() -> tuple[Rendered, Submission | None]:
            scored = score(loaded.model, request)
            for warning in scored.predictions.warnings:
                self._metrics.warnings(model_id, warning.code).inc()
            if scored.backend != "cpu":
                self._metrics.gpu_rows(model_id, scored.backend).inc(rows)
            submission = None
            if request.record and rows:
                made = audit_records(
                    loaded.model, loaded.sha256, resolved, request, scored, caller.recorded_name, request_id
                )
                submission = submission_of(made, loaded.version, scored.predictions, repeatable)
            response = render(scored.predictions)
            if size == "large":
                free_gradually(request.rows)
            return response, submission

        response, submission = (
            score_and_render() if size == "small" else await self._workload.run(size, score_and_render)
        )
        if submission:
            if not await (self._writer if rows <= MAX_SHARED_RECORDS else self._bulk_writer).write(submission):
                return None
            self._metrics.records(model_id).inc(rows)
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
