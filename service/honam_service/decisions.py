"""The use case behind every scoring route: check the limits, score, and record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from honam import __version__
from honam.entries import AuditRecord
from honam.model.results import RowId
from honam.registry.audit import PreparedRecord, new_audit_id, prepare
from honam.scoring.options import ScoringOptions
from honam_service import logs
from honam_service.access import Caller
from honam_service.audit_writer import AuditWriter
from honam_service.metrics import Metrics
from honam_service.model_cache import LoadedModel, ModelCache
from honam_service.registry_cache import RegistryCache
from honam_service.settings import Settings
from honam_service.workload import Workload

Answer = TypeVar("Answer")

# For less, the hop to a thread costs more than the work.
INLINE_ROWS, INLINE_TERMS = 16, 10_000


class ScoringRequest(NamedTuple):
    model: str
    rows: Sequence[Mapping[str, Any]]
    ids: Sequence[RowId] | None
    options: ScoringOptions
    source: str
    record: bool
    asked_for: str | None = None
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
        self, question: ScoringRequest, caller: Caller, render: Callable[[dict[str, Any]], Answer]
    ) -> Answer:
        """The rendered body, once any records of it are committed."""
        loaded, rows = await self._cache.get(await self._registry_cache.resolve(question.model)), len(question.rows)
        self._enforce_limits(loaded, rows, question.options)
        request_id, metrics, model_id = logs.request_id.get(), self._metrics, loaded.model.id

        def decide() -> tuple[Answer, list[PreparedRecord]]:
            body, records = _decide(loaded, question, caller, request_id)
            for warning in body["warnings"]:
                metrics.warnings(model_id, warning["code"]).inc()
            return render(body), records

        is_large = rows > INLINE_ROWS or rows * loaded.model.function.work_per_row > INLINE_TERMS
        answer, records = await self._workload.run(is_large, decide)
        if records:
            await self._writer.write(records)
            metrics.records(model_id).inc(len(records))
        metrics.rows(model_id, question.source).inc(rows)
        return answer

    def _enforce_limits(self, loaded: LoadedModel, rows: int, options: ScoringOptions) -> None:
        enforce, model = self._settings.enforce, loaded.model
        if not (options.contributions or options.attributions):
            enforce("max_score_rows", rows, "rows")
            return
        enforce("max_contribution_rows", rows, "rows with contributions")
        listed = len(model.features) + model.scorer.listed_count(options.top_interactions)
        enforce("max_listed_terms", rows * listed, "listed terms")
        enforce("max_computed_terms", rows * model.function.work_per_row, "computed terms")


def _decide(
    loaded: LoadedModel, question: ScoringRequest, caller: Caller, request_id: str | None
) -> tuple[dict[str, Any], list[PreparedRecord]]:
    scorer = loaded.model.scorer
    body = scorer.answer(loaded.model.id, question.rows, question.ids, question.options).to_dict()
    if question.record or question.options.attributions:
        for result in body["results"]:
            result["audit_id"] = new_audit_id() if question.record else None
    if not question.record:
        return body, []
    now, options = datetime.now(UTC), {"model": question.asked_for or question.model, **question.options._asdict()}
    records = []
    for row, result, warnings in zip(
        question.rows, body["results"], _warnings_by_row(loaded, question, body), strict=True
    ):
        record = AuditRecord(
            audit_id=result["audit_id"],
            time=now,
            key_name=caller.key_name,
            id=result.get("id"),
            model=body["model"],
            model_sha256=loaded.sha256,
            source=question.source,
            request_id=request_id,
            options=options,
            inputs=scorer.encoder.inputs_of(row),
            result=result,
            warnings=warnings,
            backend=scorer.kernel(rows=len(question.rows)).backend,
            release=__version__,
        )
        records.append(prepare(record, loaded.version))
    return body, records


def _warnings_by_row(loaded: LoadedModel, question: ScoringRequest, body: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """A response stops listing warnings at 100 and names an extra key once, but each record must have its own."""
    if len(question.rows) == 1 or not body["warnings"]:
        return [body["warnings"]] * len(question.rows)
    encode = loaded.model.scorer.encoder.encode
    return [
        [
            vars(warning) | {"row": row, "message": warning.message.removeprefix("Row 0, ")}
            for warning in encode([cells]).warnings
        ]
        for row, cells in enumerate(question.rows)
    ]
