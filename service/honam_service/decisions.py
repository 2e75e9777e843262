"""The use case behind every scoring route: check the limits, score, and record."""

from asyncio import to_thread
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from honam.errors import ConflictError, InputError, LimitError, NotFoundError, UnavailableError
from honam.lifecycle.decisions import submission_of
from honam.lifecycle.scoring import Answer, ScoringRequest, answer
from honam.lifecycle.shadow import count_rows
from honam.records.ids import ModelId
from honam.records.rights import Caller
from honam.records.rollouts import Rollout
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions
from honam.storage.audit import Submission
from honam.storage.database import Database
from honam.storage.first_answers import FirstAnswer, first_answer
from honam.storage.idempotency import Repeatable
from honam.storage.snapshot import Resolution
from honam.storage.traffic import BAD_INPUT, REQUESTS, Tallied
from honam_service import logs
from honam_service.audit_writer import AuditWriter
from honam_service.metrics import Metrics
from honam_service.model_cache import LoadedModel, ModelCache
from honam_service.pauses import free_gradually
from honam_service.registry_cache import RegistryCache
from honam_service.settings import Settings
from honam_service.shadowing import Shadowing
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
    _counts: Counter[Tallied]
    _shadowing: Shadowing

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
        if request.record and resolved.rollout and not isinstance(request.rows, list):  # a shadow takes rows
            request = await self._workload.run("large", request.by_row)
        rows, request_id, work = len(request.rows), logs.request_id.get(), loaded.work_per_row
        self._enforce_limits(loaded, rows, request.options)
        challenger = None
        if resolved.rollout and request.ids and request.canary(resolved):
            challenger = await self._challenger(resolved.rollout, request)
            work += challenger.work_per_row if challenger else 0
        size = size_of_batch(rows, rows * work)

        def score_and_render() -> tuple[Answer, Rendered, Submission | None]:
            answered = answer(request, resolved, loaded.decider, challenger and challenger.decider)
            submission = None
            if request.record and rows:
                to_list = self._bulk_writer.list_compressing if size == "large" else list
                submission = submission_of(answered, repeatable, caller.recorded_name, request_id, to_list)
            response = render(answered.predictions)
            if size == "large" and isinstance(request.rows, list) and not (submission and resolved.rollout):
                free_gradually(request.rows)  # unless a shadow still needs them
            return answered, response, submission

        try:
            answered, response, submission = (
                score_and_render() if size == "small" else await self._workload.run(size, score_and_render)
            )
        except InputError as error:
            self._count_refusal(request, loaded, error)
            raise
        if submission and not await (self._writer if rows <= MAX_SHARED_RECORDS else self._bulk_writer).write(
            submission
        ):
            return None
        self._count(request, resolved, answered)
        if submission and resolved.rollout:
            self._shadowing.add(resolved.rollout, answered, submission, request.body_bytes)
        return response

    async def _challenger(self, canary: Rollout, request: ScoringRequest) -> LoadedModel | None:
        """None if it cannot be loaded, or this request would be past a limit for it."""
        loaded = await self._cache.get_if_able(ModelId.parse(canary.challenger))
        with suppress(LimitError):
            if loaded:
                self._enforce_limits(loaded, len(request.rows), request.options)
            return loaded
        return None

    def _count(self, request: ScoringRequest, resolved: Resolution, answered: Answer) -> None:
        metrics = self._metrics
        for decider, _, _, scored, _ in answered.parts:
            model_id, rows = decider.model.id, len(scored.predictions)
            metrics.rows(model_id, request.source).inc(rows)
            for warning in scored.predictions.warnings:
                metrics.warnings(model_id, warning.code).inc()
            if scored.backend != "cpu":
                metrics.gpu_rows(model_id, scored.backend).inc(rows)
            if request.record:
                metrics.records(model_id).inc(rows)
        if not request.is_what_if:
            self._counts[Tallied(resolved.version.name, None, REQUESTS)] += 1
            if resolved.rollout:
                count_rows(self._counts, resolved.rollout, answered)

    def _count_refusal(self, request: ScoringRequest, loaded: LoadedModel, error: InputError) -> None:
        """Only a name of the model's own is kept, and nothing that the caller wrote."""
        if error.row is not None and not request.is_what_if:
            cause = f"{BAD_INPUT} {error.feature}" if error.feature in loaded.model.schema.slots else BAD_INPUT
            self._counts.update(Tallied(loaded.version.name, None, kind) for kind in (REQUESTS, cause))

    def _enforce_limits(self, loaded: LoadedModel, rows: int, options: ScoringOptions) -> None:
        enforce, model = self._settings.enforce, loaded.model
        if not (options.contributions or options.attributions):
            enforce("max_score_rows", rows, "rows")
            return
        enforce("max_contribution_rows", rows, "rows with contributions")
        listed = len(model.features) + model.scorer.listed_count(options.top_interactions)
        enforce("max_listed_terms", rows * listed, "listed terms")
        enforce("max_computed_terms", rows * loaded.work_per_row, "computed terms")
