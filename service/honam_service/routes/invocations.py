"""MLflow's scoring route."""

from fastapi import Response
from pydantic import BaseModel

from honam.errors import InputError
from honam.lifecycle.scoring import ScoringRequest
from honam.records.ids import ModelId
from honam.scoring.predictions import Predictions
from honam_service.bodies import JsonResponse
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
    services, settings = request.services, request.services.settings
    content_type = request.headers.get("content-type", "")
    model_id = model or settings.default_model
    if not (model_id and (model or request.caller.sees(ModelId.parse(model_id).name))):
        raise InputError("invalid_model_id", "Name the model with `?model=`, or set HONAM_DEFAULT_MODEL.")
    request.caller.require_model(model_id, "predict")
    resolution = await services.registry_cache.resolve(model_id)
    loaded = await services.cache.get(resolution.version)
    rows, given = await services.workload.run(
        "large" if "parquet" in content_type.lower() else request.size,  # a small file can hold many rows
        read_invocation,
        *(request.content, content_type, loaded.model.schema, settings),
    )
    params = given or Params.model_validate({})

    def render(predictions: Predictions) -> Response:
        body = predictions.to_dict()
        listed = body["results"] if params.contributions else [result["prediction"] for result in body["results"]]
        return JsonResponse({"predictions": listed} | {key: value for key, value in body.items() if key != "results"})

    scoring = ScoringRequest(
        model=model_id,
        rows=rows,
        ids=None,
        options=params.options(settings, params.contributions),
        source="/invocations",
        record=settings.record_predictions,
        body_bytes=len(request.content),
    )
    return await services.decisions.answer(scoring, request.caller, render, request.repeatable(scoring), resolution)
