"""Accepting outcomes."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from honam.records.entries import OutcomeCounts
from honam_service.guard import GuardedRequest, guarded_router

router = guarded_router("outcomes", "Outcomes")


class OutcomesRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    model: str = Field(description="The model's name, with no version.", examples=["credit"])
    outcomes: list[dict[str, Any]] = Field(
        description="Each has an `outcome`, and the caller's `id` or an `audit_id`.",
        examples=[[{"id": "application-1187", "outcome": "default"}]],
    )


@router.post("/outcomes")
def add_outcomes(request: GuardedRequest, body: OutcomesRequest) -> OutcomeCounts:
    """Store what happened after recorded decisions. Sending one twice changes nothing, and a bad one stores none."""
    request.services.settings.enforce("max_score_rows", len(body.outcomes), "outcomes")
    return request.services.registry.add_outcomes(body.model, body.outcomes, actor=request.caller.key_name)
