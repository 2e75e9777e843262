"""Reading the registry, and what its models have learned."""

from asyncio import to_thread
from datetime import datetime
from typing import Annotated

from fastapi import Depends, Path, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict

from honam.model.importances import Importances
from honam.model.model import Model
from honam.model.shapes import MAX_FEATURES, Shape
from honam.records.entries import Event, Page, Promotion, Version, VersionDetail
from honam.records.ids import PRODUCTION
from honam.storage.pages import DEFAULT_PAGE, MAX_PAGE
from honam_service.guard import GuardedRequest, guarded_router

router = guarded_router("read", "Models")

ModelIdInPath = Annotated[str, Path(examples=["credit@1"])]
NameInPath = Annotated[str, Path(examples=["credit"])]
AliasInPath = Annotated[str, Path(examples=["production"])]
ClassInQuery = Annotated[str | None, Query(alias="class", description="The class to explain, if multiclass.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
# pydantic alone would read 20270101 as seconds since 1970.
Time = Annotated[datetime, BeforeValidator(lambda given: datetime.fromisoformat(str(given)))]


async def _load_model(request: GuardedRequest, id: ModelIdInPath) -> Model:
    return (await request.services.loaded(id)).model


ModelInPath = Annotated[Model, Depends(_load_model)]
FeaturesInQuery = Annotated[
    list[str], Query(max_length=MAX_FEATURES, description="One to four names: `a,b`, or the key repeated.")
]


class PromotionQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    at: Time | None = None


@router.get("/models")
async def list_models(
    request: GuardedRequest, name: str | None = None, limit: Limit = DEFAULT_PAGE, cursor: str | None = None
) -> Page[Version]:
    """Every version, by name and number."""
    return await to_thread(request.services.registry.models, name, limit=limit, cursor=cursor)


@router.get("/models/{id}")
async def describe_model(request: GuardedRequest, id: ModelIdInPath) -> VersionDetail:
    """A version's schema, metrics, lineage, data hash and settings."""
    return await to_thread(request.services.registry.describe, id)


@router.get("/models/{name}/history")
async def model_history(
    request: GuardedRequest, name: NameInPath, limit: Limit = DEFAULT_PAGE, cursor: str | None = None
) -> Page[Event]:
    """Who trained, masked, promoted or rolled back what, newest first."""
    return await to_thread(request.services.registry.history, name, limit=limit, cursor=cursor)


@router.get("/models/{name}/aliases/{alias}")
async def alias_promotion(
    request: GuardedRequest, name: NameInPath, alias: AliasInPath, query: Annotated[PromotionQuery, Query()]
) -> Event:
    """The promotion that was in force `at` a time, or is now: which version the alias named, by whom and why."""
    return await to_thread(request.services.registry.promotion, name, alias, at=query.at)


@router.get("/models/{id}/promotion-preview")
async def preview_promotion(request: GuardedRequest, id: ModelIdInPath, alias: str = PRODUCTION) -> Promotion:
    """What promoting this version would replace, how the two differ, and what it would undo. Nothing changes."""
    return await to_thread(request.services.registry.preview_promotion, id, alias=alias)


@router.get("/models/{id}/importances")
def model_importances(request: GuardedRequest, model: ModelInPath, label: ClassInQuery = None) -> Importances:
    """Each feature's and interaction's mean absolute contribution, over the features' training distributions."""
    key = ("importances", model.id, label)
    return request.services.reports.get(key, lambda: model.importances(explained_class=label))


@router.get("/models/{id}/shape")
def model_shape(model: ModelInPath, features: FeaturesInQuery, label: ClassInQuery = None) -> Shape:
    """One term at each of its features' values, with the training density and a main effect's 95% interval."""
    if len(features) == 1 and features[0] not in model.features:  # a feature's own name may hold a comma
        features = features[0].split(",")
    return model.shape(*features, explained_class=label)
