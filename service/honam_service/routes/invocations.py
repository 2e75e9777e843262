"""MLflow's scoring route."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel

from honam.errors import InputError
from honam_service.bodies import JsonResponse
from honam_service.decisions import ScoringRequest
from honam_service.errors import foreign_responses
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.protocols.mlflow import PARQUET, Params, read_invocation


class MlflowError(BaseModel):
    error_code: str
    message: str


router = guarded_router("predict", "MLflow", foreign_responses(MlflowError))

FORMATS = {"application/json": {"schema": {"type": "object"}}, "text/csv": {"schema": {"type": "string"}}, PARQUET: {}}


@router.post("/invocations", openapi_extra={"requestBody": {"required": True, "content": FORMATS}})
async def invocations(request: GuardedRequest, model: str | None = None) -> Response:
    """Each row's prediction, or with `"params": {"contributions": true}` its whole result, as from `/predict`."""
    services, settings, content_type = (
        request.services,
        request.services.settings,
        request.headers.get("content-type", ""),
    )
    if not (model_id := model or settings.default_model):
        raise InputError("invalid_model_id", "Name the model with `?model=`, or set HONAM_DEFAULT_MODEL.")
    loaded = await services.loaded(model_id)
    rows, given = await services.workload.run(
        request.is_large or "parquet" in content_type.lower(),
        read_invocation,
        *(request.content, content_type, loaded.model.schema, settings),
    )
    params = given or Params.model_validate({})

    def respond(body: dict[str, Any]) -> Response:
        results = body.pop("results")
        return JsonResponse(
            {"predictions": results if params.contributions else [r["prediction"] for r in results], **body}
        )

    options = params.options(params.contributions)
    question = ScoringRequest(
        str(loaded.version), rows, None, options, "/invocations", settings.record_predictions, model_id
    )
    return await services.decisions.answer(question, request.caller, respond)
