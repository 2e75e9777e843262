"""The Open Inference Protocol (KServe V2) over REST."""

from typing import Annotated, Any

import msgspec
from fastapi import Path, Response
from pydantic import BaseModel

from honam import __version__
from honam.errors import InputError, quoted
from honam.lifecycle.scoring import ScoringRequest
from honam.scoring.predictions import Predictions
from honam_service.bodies import JsonResponse
from honam_service.errors import foreign_responses
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.protocols.outputs import SCORES_ALONE, inputs_of, outputs_of
from honam_service.protocols.rows import Parameters
from honam_service.protocols.tensors import LENGTH_HEADER, read_request

NameInPath = Annotated[str, Path(examples=["credit"])]


class InferenceError(BaseModel):
    error: str


router = guarded_router("predict", "Open Inference Protocol", foreign_responses(InferenceError))

TENSORS = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}


def _permitted_id(request: GuardedRequest, name: str, version: str | None) -> str:
    model_id = f"{name}@{version}" if version else name
    request.caller.require_model(model_id, "predict")
    return model_id


def _response(document: dict[str, Any], binary: list[bytes] | None) -> Response:
    """JSON alone, or in the binary extension's form: JSON of a stated length, and then the tensors' bytes."""
    if binary is None:
        return JsonResponse(document)
    header = msgspec.json.encode(document)
    headers = {LENGTH_HEADER: str(len(header))}
    return Response(b"".join([header, *binary]), headers=headers, media_type="application/octet-stream")


@router.get("/v2")
async def server_metadata(request: GuardedRequest) -> dict[str, Any]:
    return {"name": "honam", "version": __version__, "extensions": ["binary_tensor_data"]}


@router.get("/v2/models/{name}")
@router.get("/v2/models/{name}/versions/{version}")
async def model_metadata(request: GuardedRequest, name: NameInPath, version: str | None = None) -> dict[str, Any]:
    """The tensors of a version or an alias, which is `production` by default."""
    loaded = await request.services.loaded(_permitted_id(request, name, version))
    known = {each.version for each in request.services.registry_cache.snapshot.resolutions.values()}
    return {
        "name": loaded.version.name,
        "versions": [str(n) for n in sorted(int(n) for owner, n in known if owner == loaded.version.name)],
        "platform": "honam",
        "inputs": inputs_of(loaded.model),
        "outputs": [output.describe(title) for title, output in outputs_of(loaded.model).items()],
    }


@router.get("/v2/models/{name}/ready")
@router.get("/v2/models/{name}/versions/{version}/ready")
async def model_ready(request: GuardedRequest, name: NameInPath, version: str | None = None) -> dict[str, Any]:
    return {"name": (await request.services.loaded(_permitted_id(request, name, version))).version.name, "ready": True}


@router.post("/v2/models/{name}/infer", openapi_extra=TENSORS)
@router.post("/v2/models/{name}/versions/{version}/infer", openapi_extra=TENSORS)
async def infer(request: GuardedRequest, name: NameInPath, version: str | None = None) -> Response:
    """As `/predict`, from one tensor a feature. With no `outputs` named, it returns them all."""
    services, length = request.services, request.headers.get(LENGTH_HEADER)
    model_id = _permitted_id(request, name, version)
    resolution = await services.registry_cache.resolve(model_id)
    loaded = await services.cache.get(resolution.version)
    infer_request, rows = await services.workload.run(
        request.size, read_request, request.content, length, loaded.model.schema, services.settings
    )
    parameters = infer_request.parameters or Parameters.model_validate({})
    outputs = outputs_of(loaded.model, parameters.top_interactions)
    wanted = dict.fromkeys([output.name for output in infer_request.outputs or ()] or outputs)
    if unknown := wanted.keys() - outputs.keys():
        raise InputError(
            "unknown_output", f"There is no output {quoted(min(unknown))}; there are {', '.join(outputs)}."
        )
    as_binary = set(filter(infer_request.wants_binary, wanted))

    def render(predictions: Predictions) -> Response:
        body = predictions.to_dict()
        # The version is repeated because KServe's client drops `model_version`.
        model_version = {"model_version": str(body["model"]).partition("@")[2]}
        warnings = msgspec.json.encode(body["warnings"]).decode()
        tensors = [outputs[title].tensor(title, body["results"], as_binary=title in as_binary) for title in wanted]
        document = {
            "model_name": loaded.version.name,
            **model_version,
            "id": infer_request.id or "",
            "parameters": model_version | {"scale": body["scale"], "warnings": warnings},
            "outputs": [described for described, _ in tensors],
        }
        return _response(document, [data for _, data in tensors] if as_binary else None)

    scoring = ScoringRequest(
        model=model_id,
        rows=rows,
        ids=[infer_request.id] * len(rows) if infer_request.id else None,
        options=parameters.options(services.settings, contributions=bool(wanted.keys() - SCORES_ALONE)),
        source="/v2",
        record=services.settings.record_predictions,
        body_bytes=len(request.content),
    )
    return await services.decisions.answer(scoring, request.caller, render, request.repeatable(scoring), resolution)
