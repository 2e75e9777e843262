"""Changing the registry: variants and promotions."""

from asyncio import to_thread
from typing import Any

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, SkipValidation

from honam.edits.operations import OPERATIONS
from honam.errors import InputError
from honam.kinds.interface import MaskMethod
from honam.records.entries import Promotion, Variant
from honam.records.ids import checked_name
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import AliasInPath, ModelIdInPath, NameInPath

router = guarded_router("admin", "Models")


REASON = "Fair lending review"
NOT_CREATED: dict[int | str, dict[str, Any]] = {200: {"model": Variant, "description": "It existed, or a dry run."}}


class ChangeRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class DerivationRequest(ChangeRequest):
    reason: str | None = Field(None, description="Required, except for a dry run.", examples=[REASON])
    dry_run: bool = Field(False, description="Give the report, and publish nothing.")


class MaskRequest(DerivationRequest):
    features: list[str] = Field(max_length=10_000, examples=[["sex"]])
    interactions: list[list[str]] = Field([], description="For a compact model, those to drop on their own.")
    method: MaskMethod = "mean"


class EditRequest(DerivationRequest):
    edits: list[dict[str, Any]] = Field(
        description=f"Made in order. Each has an `op` ({', '.join(OPERATIONS)}), and that operation's keys.",
        examples=[[{"op": "cap", "feature": "late_payments", "above": 3}]],
    )


class RewordRequest(DerivationRequest):
    wordings: dict[str, Any] | None = Field(
        None,
        description="For each feature, a text, or its `text` and `code`. Features that share a code are one reason.",
        examples=[{"debt_ratio": {"code": "DTI", "text": "Your debts are high for your income"}}],
    )
    value_reasons: list[dict[str, Any]] | None = Field(
        None,
        description="Added to the parent's. Each has a `text`, a `code`, any `features`, and a `level` or a range.",
        examples=[[{"feature": "years_employed", "to": 0, "code": "NEW", "text": "Under a year in employment"}]],
    )
    max_reasons: int | None = Field(None, description="From 1 to 20.", examples=[4])
    min_shortfall: float | None = Field(None, description="On the score's scale.", examples=[0.05])
    changeable: SkipValidation[dict[str, dict[str, Any]] | list[str] | None] = Field(
        None, description="What `/recourse` may change by default, in place of the parent's.", examples=[None]
    )
    from_scratch: bool = Field(False, description="Drop the parent's wordings, and start from the defaults.")


class ThresholdRequest(DerivationRequest):
    threshold: FiniteFloat | None = Field(
        None, description="A probability, or for a regression an amount.", examples=[0.4]
    )
    approval_rate: FiniteFloat | None = Field(
        None, description="In place of it: the share to approve.", examples=[None]
    )


class PromotionRequest(ChangeRequest):
    version: int = Field(ge=1, lt=10**9, examples=[2])
    reason: str = Field(examples=[REASON])
    replaces: int | None = Field(
        None, description="Refuse unless the alias still names this number; 0 for a new alias.", examples=[None]
    )


def _with_status(variant: Variant, response: Response) -> Variant:
    response.status_code = 201 if variant.created else 200
    return variant


@router.post("/models/{id}/mask", status_code=201, responses=NOT_CREATED)
def mask_model(request: GuardedRequest, response: Response, id: ModelIdInPath, body: MaskRequest) -> Variant:
    """Publish a variant without these features. An alias names it only after a promotion."""
    variant = request.services.registry.mask(id, **dict(body), actor=request.caller.key_name)
    return _with_status(variant, response)


@router.post("/models/{id}/edit", status_code=201, responses=NOT_CREATED)
def edit_model(request: GuardedRequest, response: Response, id: ModelIdInPath, body: EditRequest) -> Variant:
    """Publish a variant of a compact model with these edits. An alias names it only after a promotion."""
    variant = request.services.registry.edit(id, **dict(body), actor=request.caller.key_name)
    return _with_status(variant, response)


@router.post("/models/{id}/reword", status_code=201, responses=NOT_CREATED)
def reword_model(request: GuardedRequest, response: Response, id: ModelIdInPath, body: RewordRequest) -> Variant:
    """Publish a variant that words its reasons differently. An alias names it only after a promotion."""
    variant = request.services.registry.reword(id, **dict(body), actor=request.caller.key_name)
    return _with_status(variant, response)


@router.post("/models/{id}/threshold", status_code=201, responses=NOT_CREATED)
def set_threshold(request: GuardedRequest, response: Response, id: ModelIdInPath, body: ThresholdRequest) -> Variant:
    """Publish a variant that decides at another cutoff. An alias names it only after a promotion."""
    registry, actor = request.services.registry, request.caller.key_name
    if body.threshold is not None and body.approval_rate is None:
        variant = registry.set_threshold(id, body.threshold, reason=body.reason, dry_run=body.dry_run, actor=actor)
    elif body.approval_rate is not None and body.threshold is None:
        variant = registry.set_approval_rate(
            id, body.approval_rate, reason=body.reason, dry_run=body.dry_run, actor=actor
        )
    else:
        raise InputError("invalid_request", "Give either threshold or approval_rate.")
    return _with_status(variant, response)


@router.delete("/models/{id}", status_code=204)
async def delete_model(request: GuardedRequest, id: ModelIdInPath, reason: str) -> None:
    """Delete a version that no alias, variant or audit record refers to."""
    await to_thread(request.services.registry.delete, id, reason=reason, actor=request.caller.key_name)
    await request.services.registry_cache.refresh()


@router.put("/models/{name}/aliases/{alias}")
async def promote(
    request: GuardedRequest,
    name: NameInPath,
    alias: AliasInPath,
    body: PromotionRequest,
) -> Promotion:
    """Point an alias at a version, with `warnings` of what that undoes. Every worker follows within a second."""
    services = request.services
    model_id = f"{checked_name(name)}@{body.version}"
    # Loaded first, so that this server's own limits apply and the first request finds the model ready.
    await services.loaded(model_id)
    actor = request.caller.key_name
    promotion = await to_thread(
        services.registry.promote, model_id, reason=body.reason, alias=alias, actor=actor, replaces=body.replaces
    )
    await services.registry_cache.refresh()
    return promotion


@router.delete("/models/{name}/aliases/{alias}", status_code=204)
async def remove_alias(request: GuardedRequest, name: NameInPath, alias: AliasInPath, reason: str) -> None:
    """Remove any alias but `production`. Its history stays."""
    await to_thread(request.services.registry.remove_alias, name, alias, reason=reason, actor=request.caller.key_name)
    await request.services.registry_cache.refresh()
