"""`/predict` and `/explain`, which have a fast path, and `/recourse`."""

import re
from collections.abc import Callable
from functools import partial
from typing import cast

from fastapi import Response
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from honam.api.decisions import ARROW_STREAM, BatchRequest, ExplainRequest, RecordedPart, RecourseRequest, ScoreRequest
from honam.api.operation import validated
from honam.errors import InputError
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
from honam_service.guard import MAX_KEY_CHARACTERS, GuardedRequest, GuardedRoute, guarded_router
from honam_service.one_row import kind_of
from honam_service.workload import LARGE_BYTES, Size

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
ARROW_MEDIA_TYPE = ARROW_STREAM.encode()
WEIGHT = re.compile(rb";\s*q=([01]?\.\d+|[01])")  # Java writes `q=.2`
ARROW_CONTENT: dict[str, object] = {"content": {ARROW_STREAM: {}}}
TAKES_ARROW = {"requestBody": ARROW_CONTENT, "responses": {"200": ARROW_CONTENT}}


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


def _render_arrow(predictions: Predictions, *, takes_json: bool) -> Response:
    from honam.scoring.arrow_results import can_be_read_back, to_arrow  # imports pandas

    if takes_json and not can_be_read_back(predictions):
        return _render(predictions)
    return Response(to_arrow(predictions), media_type=ARROW_STREAM)


def _renderer(request: GuardedRequest) -> Callable[[Predictions], Response]:
    accepted = request.scope["honam.headers"].get(b"accept", b"").lower()
    if ARROW_MEDIA_TYPE not in accepted:
        return _render
    for_arrow, for_json = _weight(accepted, ARROW_MEDIA_TYPE), _weight(accepted, b"application/json")
    if for_arrow == 0 or for_json > for_arrow:
        return _render
    return partial(_render_arrow, takes_json=for_json > 0)


def _weight(accepted: bytes, media_type: bytes) -> float:
    """The `q` that an `Accept` header gives a type, or 0 if it does not name it."""
    for item in accepted.split(b","):
        if item.partition(b";")[0].strip() == media_type:
            stated = WEIGHT.search(item)
            return float(stated[1]) if stated else 1
    return 0


async def _decide(scoring: ScoringRequest, request: GuardedRequest) -> Response:
    services, caller = request.services, request.caller
    snapshot, kind = services.registry_cache.snapshot, kind_of(request.scope["path"], caller, request.document)
    response = await services.decisions.answer(scoring, caller, _renderer(request), request.repeatable(scoring))
    if kind:
        services.one_row.settle(kind, caller, snapshot, scoring)
    return response


@fast_router.post(
    ScoreRequest.path(), response_model=ScoreResponse, description=ScoreRequest.__doc__, openapi_extra=TAKES_ARROW
)
async def predict(body: ScoreRequest, request: GuardedRequest) -> Response:
    settings = request.services.settings
    options, record = body.options(settings.strict), settings.record_predictions
    scoring = ScoringRequest(
        body.model, body.rows, body.ids, options, "/predict", record, body.pinned(), len(request.content)
    )
    return await _decide(scoring, request)


@fast_router.post(
    ExplainRequest.path(),
    response_model=ScoreResponse,
    description=ExplainRequest.__doc__,
    openapi_extra=KEY_HEADER | TAKES_ARROW,
)
async def explain(body: ExplainRequest, request: GuardedRequest) -> Response:
    if not body.record:
        request.require_right_to_ask_what_if(body.model)
    scoring = explanation(body, body.rows, request.services.settings.strict, "/explain", len(request.content))
    return await _decide(scoring, request)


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


FAST_ROUTES = {route.path: route for route in cast(list[GuardedRoute], fast_router.routes)}
BODY_TYPES = {each.path(): each for each in (ScoreRequest, ExplainRequest, BatchRequest)}


async def answer_directly(scope: Scope, receive: Receive, send: Send) -> None:
    """An ASGI application for the `FAST_ROUTES`, without FastAPI's dependency solving."""
    scope["route"] = route = FAST_ROUTES[scope["path"]]
    response = await route.authorise_and_handle(GuardedRequest(scope, receive), _handle)
    await send({"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers})
    await send({"type": "http.response.body", "body": response.body})


async def _handle(request: GuardedRequest) -> Response:
    scope, services = request.scope, request.services
    path, headers = scope["path"], scope["honam.headers"]
    is_arrow = ARROW_MEDIA_TYPE in headers.get(b"content-type", b"").lower()
    if is_arrow or len(request.content) > LARGE_BYTES:
        size: Size = "large" if request.size == "large" else "medium"  # a short stream can hold many rows
        body = await services.workload.run(size, _read_arrow if is_arrow else _read_json, request)
    else:
        request.document = document = request.parse()
        kind = kind_of(path, request.caller, document)
        if kind and (settled := services.one_row.settled(kind, request.caller)):
            render = _renderer(request)
            if render is _render and (response := services.one_row.answer(settled, document)):
                return response
            own = {"rows": document["rows"], "ids": document.get("ids"), "body_bytes": len(request.content)}
            scoring = settled.scoring._replace(**own)
            return await services.decisions.answer(scoring, request.caller, render, request.repeatable(scoring))
        body = validated(BODY_TYPES[path], document)
    answered: Response = await FAST_ROUTES[path].endpoint(body, request)
    return answered


def _read_json(request: GuardedRequest) -> BaseModel:
    return validated(BODY_TYPES[request.scope["path"]], request.parse())


def _read_arrow(request: GuardedRequest) -> BaseModel:
    from honam_service.arrow_bodies import read_rows  # imports pandas

    options = request.query_params
    if len(options) < len(options.multi_items()) or "rows" in options or "ids" in options:
        raise InputError("invalid_request", "The query holds each option once, and the stream the rows and their ids.")
    rows, ids = read_rows(request.content, request.services.settings)
    body = validated(BODY_TYPES[request.scope["path"]], {**options, "rows": [], "ids": ids}, strict=False)
    return body.model_copy(update={"rows": rows})
