"""Reading the registry."""

from typing import Annotated

from fastapi import Path, Query

from honam.entries import Event, Page, Version, VersionDetail
from honam.registry.pages import DEFAULT_PAGE, MAX_PAGE
from honam_service.guard import GuardedRequest, guarded_router

router = guarded_router("read", "Models")

ModelIdInPath = Annotated[str, Path(examples=["credit@1"])]
NameInPath = Annotated[str, Path(examples=["credit"])]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


@router.get("/models")
def list_models(
    request: GuardedRequest, name: str | None = None, limit: Limit = DEFAULT_PAGE, cursor: str | None = None
) -> Page[Version]:
    """Every version, by name and number."""
    return request.services.registry.models(name, limit=limit, cursor=cursor)


@router.get("/models/{id}")
def describe_model(request: GuardedRequest, id: ModelIdInPath) -> VersionDetail:
    """A version's schema, metrics, lineage, data hash and settings."""
    return request.services.registry.describe(id)


@router.get("/models/{name}/history")
def model_history(
    request: GuardedRequest, name: NameInPath, limit: Limit = DEFAULT_PAGE, cursor: str | None = None
) -> Page[Event]:
    """Who trained, masked, promoted or rolled back what, newest first."""
    return request.services.registry.history(name, limit=limit, cursor=cursor)
