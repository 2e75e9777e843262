"""Reading the registry, and what its models have learned."""

from asyncio import to_thread
from datetime import datetime
from typing import Annotated

from fastapi import Path, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict

from honam.entries import Event, Page, Version, VersionDetail
from honam.model.importances import Importances
from honam.model.shapes import MAX_FEATURES, Shape
from honam.registry.pages import DEFAULT_PAGE, MAX_PAGE
from honam_service.guard import GuardedRequest, guarded_router

router = guarded_router("read", "Models")

ModelIdInPath = Annotated[str, Path(examples=["credit@1"])]
NameInPath = Annotated[str, Path(examples=["credit"])]
AliasInPath = Annotated[str, Path(examples=["production"])]
ClassInQuery = Annotated[str | None, Query(alias="class", description="The class to explain, if multiclass.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
# pydantic alone would read 20270101 as seconds since 1970.
Time = Annotated[datetime, BeforeValidator(lambda given: datetime.fromisoformat(str(given)))]


class PromotionQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    at: Time | None = None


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


@router.get("/models/{name}/aliases/{alias}")
def alias_promotion(
    request: GuardedRequest, name: NameInPath, alias: AliasInPath, query: Annotated[PromotionQuery, Query()]
) -> Event:
    """The promotion that was in force `at` a time, or is now: which version the alias named, by whom and why."""
    return request.services.registry.promotion(name, alias, at=query.at)


@router.get("/models/{id}/importances")
async def model_importances(request: GuardedRequest, id: ModelIdInPath, label: ClassInQuery = None) -> Importances:
    """Each feature's and interaction's mean absolute contribution, over the features' training distributions."""
    loaded = await request.services.loaded(id)
    return await to_thread(loaded.model.importances, explained_class=label)


@router.get("/models/{id}/shape")
async def model_shape(
    request: GuardedRequest,
    id: ModelIdInPath,
    features: Annotated[
        list[str], Query(max_length=MAX_FEATURES, description="One to four names: `a,b`, or the key repeated.")
    ],
    label: ClassInQuery = None,
) -> Shape:
    """One term at each of its features' values, with the training density and a main effect's 95% interval."""
    model = (await request.services.loaded(id)).model
    if len(features) == 1 and features[0] not in model.features:  # a feature's own name may hold a comma
        features = features[0].split(",")
    return await to_thread(model.shape, *features, explained_class=label)
