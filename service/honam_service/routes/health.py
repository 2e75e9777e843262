"""Probes. They need no key, and say nothing about any model."""

from fastapi import APIRouter, Request

from honam.errors import UnavailableError
from honam_service.errors import ERROR_RESPONSES
from honam_service.services import Services

router = APIRouter(tags=["Operations"])


@router.get("/health/live")
async def live() -> dict[str, bool]:
    """The process answers."""
    return {"live": True}


@router.get("/health/ready", responses={503: ERROR_RESPONSES[503]})
async def ready(request: Request) -> dict[str, bool | str]:
    """The `production` models are loaded, and the keys are recent enough to trust."""
    services: Services = request.app.state.services
    if not services.is_warm:
        raise UnavailableError("not_ready", "The production models are loading.")
    if services.directory.age > services.settings.key_grace_seconds:
        raise UnavailableError("database_unavailable", "The registry has been unreachable for too long.")
    return {"ready": True, "database": services.directory.is_reachable, "device": services.device}
