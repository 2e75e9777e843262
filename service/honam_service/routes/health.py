"""Probes, which need no key and say nothing about any model, and the metrics, which do."""

from asyncio import to_thread, wait_for
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric

from honam import __version__
from honam.errors import UnavailableError
from honam.kernels.devices import resolve_device
from honam_service.bodies import JsonResponse
from honam_service.errors import ERROR_RESPONSES, error_response
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.metrics import registry_metrics
from honam_service.services import Services

WAIT_SECONDS = 2

router = APIRouter(tags=["Operations"])
metrics_router = guarded_router("metrics", "Operations")


@router.get("/health/live")
@router.get("/v2/health/live")
async def live() -> dict[str, bool]:
    """The process answers."""
    return {"live": True}


@router.get("/health/ready", responses={503: ERROR_RESPONSES[503]})
@router.get("/ping")
@router.get("/health")
async def ready(request: Request) -> dict[str, bool | str]:
    """The kernels are compiled, the `production` models are loaded, and the keys are recent enough to trust."""
    services: Services = request.app.state.services
    services.warm_up.require_done()
    if services.settings.device == "cuda":  # some CUDA errors last until the process ends, so it must be replaced
        await to_thread(resolve_device, "cuda")
    if services.registry_cache.age > services.settings.key_grace_seconds:
        raise UnavailableError("database_unavailable", "The registry has been unreachable for too long.")
    return {"live": True, "ready": True, "database": services.registry_cache.is_reachable, "device": services.device}


@router.get("/v2/health/ready", responses={400: {"description": "Not ready."}})
async def open_inference_ready(request: Request) -> Response:
    """As `/health/ready`. The protocol says false with a 4xx."""
    try:
        return JsonResponse(await ready(request))
    except UnavailableError as error:
        return error_response(error, request.scope["path"], 400)


@router.get("/version", response_class=PlainTextResponse)
async def version() -> str:
    """This release's number, where MLflow's clients look for their server's."""
    return __version__


@metrics_router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: GuardedRequest) -> Response:
    """For Prometheus: the sum over this server's workers."""
    services, registry = request.services, request.services.registry_cache
    shared: list[Metric] = []
    if registry.is_reachable:
        with suppress(TimeoutError):  # a registry that hangs must not hide the server's own figures
            shared = await wait_for(
                to_thread(registry_metrics, services.store.database, registry.snapshot), WAIT_SECONDS
            )
    text = await to_thread(services.metrics.exposition, services.device, request.caller, shared)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
