"""Reports on a version's stored rows and records. They hold no one's row, so the `read` scope is enough."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance, Summary
from honam.records.stored_types import ComparisonDict, Verbatim
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import ClassInQuery, ModelIdInPath, Time

router = guarded_router("read", "Reports")

Report = TypeVar("Report")

BANDS = "The values at which a protected number's groups start, such as `age=25,62;income=30000`."


class Groups(BaseModel):
    protected: list[str] | None = Field(
        None, max_length=20, description="By default, those named in training. An empty value means none."
    )
    bands: str | None = Field(None, description=f"{BANDS} On stored rows, it needs the `audit` scope too.")


class ComparisonQuery(Groups):
    against: str = Field(examples=["credit@2"])


class CutoffsQuery(Groups):
    model_config = ConfigDict(extra="forbid")

    favourable: str | None = Field(None, description="The outcome that is an approval, if the model does not say.")


class AlternativesQuery(CutoffsQuery):
    approval_rate: FiniteFloat | None = Field(None, description="To compare at. By default, the version's own.")


class PerformanceQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: Time | None = None
    until: Time | None = None
    bands: str | None = Field(None, description=BANDS)


@router.get("/models/{id}/summary")
def model_summary(request: GuardedRequest, id: ModelIdInPath, label: ClassInQuery = None) -> Summary:
    """Every term, with its range and what it buys, the constraints, and who changed what since training."""
    registry = request.services.registry
    version = registry.describe(id).id
    return request.services.reports.get(
        ("summary", version, label), lambda: registry.summary(version, explained_class=label)
    )


@router.get("/models/{id}/fairness")
def model_fairness(request: GuardedRequest, id: ModelIdInPath, query: Annotated[Groups, Query()]) -> Fairness:
    """Favourable rates, errors, calibration and proxies for each protected column, on the held-out rows."""
    return _on_held_out_rows(request, request.services.registry.fairness, [id], dict(query))


@router.get("/models/{id}/drift")
def model_drift(
    request: GuardedRequest, id: ModelIdInPath, since: Time | None = None, until: Time | None = None
) -> Drift:
    """The version's latest 10,000 recorded requests in that time, against its training rows."""
    return request.services.registry.drift(id, since=since, until=until)


@router.get("/models/{id}/comparison")
def compare_models(
    request: GuardedRequest, id: ModelIdInPath, query: Annotated[ComparisonQuery, Query()]
) -> Verbatim[ComparisonDict]:
    """This version as `before` and another as `after`, on rows that both held out, or else with a `warning`."""
    options = query.model_dump(exclude={"against"})
    return _on_held_out_rows(request, request.services.registry.compare, [id, query.against], options)


@router.get("/models/{id}/performance")
def model_performance(
    request: GuardedRequest, id: ModelIdInPath, query: Annotated[PerformanceQuery, Query()]
) -> Performance:
    """The version's decisions against their outcomes, overall and by month. Any option needs the `audit` scope too."""
    if query.since or query.until or query.bands:
        _require_row_access(request)
    return request.services.registry.performance(id, **dict(query))


@router.get("/models/{id}/cutoffs")
def model_cutoffs(request: GuardedRequest, id: ModelIdInPath, query: Annotated[CutoffsQuery, Query()]) -> Cutoffs:
    """The approval rate, the bad rate among the approved and each group's ratio at every cutoff, on held-out rows."""
    return _on_held_out_rows(request, request.services.registry.cutoffs, [id], dict(query))


@router.get("/models/{id}/alternatives")
def model_alternatives(
    request: GuardedRequest, id: ModelIdInPath, query: Annotated[AlternativesQuery, Query()]
) -> Alternatives:
    """Masks that treat protected groups more alike, at an equal approval rate. Evidence, and no claim of compliance."""
    return _on_held_out_rows(request, request.services.registry.alternatives, [id], dict(query))


@router.get("/models/{id}/card", responses={200: {"content": {"text/html": {}}}})
def model_card(request: GuardedRequest, id: ModelIdInPath) -> HTMLResponse:
    """The version's model card, as one self-contained page that prints well."""
    return HTMLResponse(request.services.registry.card(id))


def _on_held_out_rows(
    request: GuardedRequest, report: Callable[..., Report], ids: list[str], options: dict[str, Any]
) -> Report:
    """Such a report never changes, so it is computed once."""
    if options["bands"]:
        _require_row_access(request)
    if options["protected"] == [""]:
        options["protected"] = []
    versions = [request.services.registry.describe(model_id).id for model_id in ids]
    key = report.__name__, *versions, repr(options)
    return request.services.reports.get(key, lambda: report(*versions, **options))


def _require_row_access(request: GuardedRequest) -> None:
    """A caller who chooses the edges can ask for two reports that differ by one person, and subtract them."""
    request.caller.require("audit")
