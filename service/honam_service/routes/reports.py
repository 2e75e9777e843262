"""Reports on a version. They hold no one's row, so the `read` scope is enough."""

from typing import Annotated

from fastapi import Query
from fastapi.responses import HTMLResponse

from honam.reports.findings import Drift, Fairness
from honam.stored_types import ComparisonDict, Verbatim
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import ModelIdInPath, Time

router = guarded_router("read", "Reports")


@router.get("/models/{id}/fairness")
def model_fairness(request: GuardedRequest, id: ModelIdInPath) -> Fairness:
    """Favourable rates, errors, calibration and proxies for each protected column, on the held-out rows."""
    registry = request.services.registry
    version = registry.describe(id).id
    return request.services.reports.get(("fairness", version), lambda: registry.fairness(version))


@router.get("/models/{id}/drift")
def model_drift(
    request: GuardedRequest, id: ModelIdInPath, since: Time | None = None, until: Time | None = None
) -> Drift:
    """The version's latest 10,000 recorded requests in that time, against its training rows."""
    return request.services.registry.drift(id, since=since, until=until)


@router.get("/models/{id}/comparison")
def compare_models(
    request: GuardedRequest, id: ModelIdInPath, against: Annotated[str, Query(examples=["credit@2"])]
) -> Verbatim[ComparisonDict]:
    """This version as `before` and another as `after`, on the same held-out rows."""
    registry = request.services.registry
    before, after = registry.describe(id).id, registry.describe(against).id
    return request.services.reports.get(("comparison", before, after), lambda: registry.compare(before, after))


@router.get("/models/{id}/card", responses={200: {"content": {"text/html": {}}}})
def model_card(request: GuardedRequest, id: ModelIdInPath) -> HTMLResponse:
    """The version's model card, as one self-contained page that prints well."""
    return HTMLResponse(request.services.registry.card(id))
