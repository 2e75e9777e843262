"""`/predict` and `/explain`, which have a fast path, and `/recourse`."""

from fastapi import Response
from pydantic import BaseModel, Field

from honam.api.decisions import BatchRequest, ExplainRequest, RecordedPart, RecourseRequest, ScoreRequest
from honam.kinds.interface import Decomposition
from honam.lifecycle.context import carry_out
from honam.lifecycle.decisions import BATCH_SOURCE, explanation, recorded_part, repeatable_batch
from honam.lifecycle.scoring import ScoringRequest
from honam.schema.input_warnings import InputWarning
from honam.schema.target import Scale
from honam.scoring.predictions import Predictions, to_json
from honam.scoring.recourse.results import Recourse
from honam.scoring.results import Ranking, Reference, Result
from honam.storage.first_answers import FirstAnswer
from honam_service.bodies import EncodedJsonResponse, JsonResponse
from honam_service.guard import MAX_KEY_CHARACTERS, GuardedRequest, guarded_router

fast_router = guarded_router(ScoreRequest.scope, "Decisions")
router = guarded_router(RecourseRequest.scope, "Decisions")

KEY_HEADER = {
    "parameters": [
        {
            "name": "Idempotency-Key",
            "in": "header",
            "description": "The same request under the same key gets the first answer, and is recorded once.",
            "schema": {"type": "string", "pattern": "^[!-~]+$", "maxLength": MAX_KEY_CHARACTERS},
        }
    ]
}


class ScoreResponse(BaseModel):
    model: str = Field(
        description="The version that answered. The champion, if a canary has only some rows.", examples=["credit@3"]
    )
    scale: Scale
    threshold: float | None
    decomposition: Decomposition
    ranking: Ranking
    reference: Reference | None = Field(description="Whom the reasons compare with. Null where there are none.")
    max_reasons: int | None = Field(description="The most that a row is given. Null where there are none.")
    warnings: list[InputWarning]
    warnings_omitted: int = Field(description="How many more there were than the 100 listed.")
    results: list[Result]


def _render(predictions: Predictions) -> Response:
    return EncodedJsonResponse(to_json(predictions))


@fast_router.post(ScoreRequest.path(), response_model=ScoreResponse, description=ScoreRequest.__doc__)
async def predict(body: ScoreRequest, request: GuardedRequest) -> Response:
    services = request.services
    options, record = body.options(services.settings.strict), services.settings.record_predictions
    scoring = ScoringRequest(
        body.model, body.rows, body.ids, options, "/predict", record, body.pinned(), len(request.content)
    )
    return await services.decisions.answer(scoring, request.caller, _render, request.repeatable(scoring))


@fast_router.post(
    ExplainRequest.path(), response_model=ScoreResponse, description=ExplainRequest.__doc__, openapi_extra=KEY_HEADER
)
async def explain(body: ExplainRequest, request: GuardedRequest) -> Response:
    if not body.record:
        request.require_right_to_ask_what_if(body.model)
    scoring = explanation(body, body.rows, request.services.settings.strict, "/explain", len(request.content))
    return await request.services.decisions.answer(scoring, request.caller, _render, request.repeatable(scoring))


@fast_router.post(
    BatchRequest.path(), response_model=RecordedPart, description=BatchRequest.__doc__, openapi_extra=KEY_HEADER
)
async def record_batch(body: BatchRequest, request: GuardedRequest) -> Response:
    def render(answer: Predictions | FirstAnswer) -> Response:
        return JsonResponse(recorded_part(answer))

    services, key = request.services, request.idempotency_key()
    scoring = explanation(body, body.rows, services.settings.strict, BATCH_SOURCE, len(request.content))
    repeatable = (
        await services.workload.run(request.size, repeatable_batch, request.caller.lasting_id, key, scoring)
        if key
        else None
    )
    return await services.decisions.answer(scoring, request.caller, render, repeatable, render_again=render)


@router.post(RecourseRequest.path(), response_model=Recourse, description=RecourseRequest.__doc__)
def recourse(body: RecourseRequest, request: GuardedRequest) -> Response:
    """A search takes milliseconds a row, so it is heavy work, and never runs on the event loop."""
    services = request.services
    request.require_right_to_ask_what_if(body.model)
    services.settings.enforce(body.row_limit, len(body.rows), "rows")
    answer: Recourse = carry_out(body, request.context(body))
    services.metrics.rows(answer.model, "/recourse").inc(len(body.rows))
    return JsonResponse(answer)
