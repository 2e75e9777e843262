"""`/recourse`. A search takes milliseconds a row, so it is heavy work, and never runs on the event loop."""

from typing import Any

from anyio.from_thread import run as run_on_event_loop
from fastapi import Response
from pydantic import Field, SkipValidation

from honam.scoring.recourse.results import Recourse
from honam_service.bodies import JsonResponse
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.scoring import EXAMPLE_REQUEST, RowsRequest

router = guarded_router("predict", "Decisions")

EXAMPLE_CHANGEABLE = {"debt_ratio": {"direction": "decreasing", "min": 0.2}, "has_guarantor": {}}


class RecourseRequest(
    RowsRequest, json_schema_extra={"examples": [EXAMPLE_REQUEST | {"changeable": EXAMPLE_CHANGEABLE}]}
):
    changeable: SkipValidation[dict[str, dict[str, Any]] | list[str] | None] = Field(
        None,
        description=(
            "The features that may change, each with any of `direction`, `min`, `max`, `max_move`, `step`, `levels` "
            "and `cost`. By default, those stored with the version."
        ),
    )
    max_changes: int | None = Field(None, description="In one plan, up to 6. By default 3, or as few more as it takes.")


@router.post("/recourse", response_model=Recourse)
def recourse(body: RecourseRequest, request: GuardedRequest) -> Response:
    """For each unfavourable decision, the cheapest changes that would make it favourable. Nothing is recorded."""
    services = request.services
    if services.settings.what_if_needs_admin:
        request.caller.require("admin")
    services.settings.enforce("max_recourse_rows", len(body.rows), "rows")
    model = run_on_event_loop(services.loaded, body.model).model
    answer = model.recourse(body.rows, body.changeable, ids=body.ids, max_changes=body.max_changes, strict=body.strict)
    services.metrics.rows(model.id, "/recourse").inc(len(body.rows))
    return JsonResponse(answer)
