"""Changing the registry: variants and promotions."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Path, Response
from pydantic import BaseModel, ConfigDict, Field

from honam.entries import Promotion, Variant
from honam.ids import checked_name
from honam.model.function import MaskMethod
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import ModelIdInPath, NameInPath

router = guarded_router("admin", "Models")


class Change(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    reason: str = Field(examples=["Fair lending review"])


class MaskRequest(Change):
    features: list[str] = Field(max_length=10_000, examples=[["sex"]])
    method: MaskMethod = "mean"


class PromotionRequest(Change):
    version: int = Field(ge=1, lt=10**9, examples=[2])


@router.post("/models/{id}/mask", status_code=201, responses={200: {"model": Variant, "description": "It existed."}})
def mask_model(request: GuardedRequest, response: Response, id: ModelIdInPath, body: MaskRequest) -> Variant:
    """Publish a variant without these features. An alias names it only after a promotion."""
    registry, actor = request.services.registry, request.caller.key_name
    variant = registry.mask(id, body.features, reason=body.reason, method=body.method, actor=actor)
    response.status_code = 201 if variant.created else 200
    return variant


@router.put("/models/{name}/aliases/{alias}")
async def promote(
    request: GuardedRequest,
    name: NameInPath,
    alias: Annotated[str, Path(examples=["production"])],
    body: PromotionRequest,
) -> Promotion:
    """Point an alias at a version. Every worker follows within a second."""
    services, model_id = request.services, f"{checked_name(name)}@{body.version}"
    # Loaded first, so that an alias never comes to name a version that cannot be served.
    await services.loaded(model_id)
    actor = request.caller.key_name
    promotion = await to_thread(services.registry.promote, model_id, reason=body.reason, alias=alias, actor=actor)
    await services.directory.refresh()
    return promotion
