"""The same reports on rows that the caller sends. Nothing is stored."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, SkipValidation

from honam.records.findings import Alternatives, Cutoffs, Drift, Fairness, Performance
from honam.records.stored_types import ComparisonDict, Verbatim
from honam.schema.target import Label
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import ModelIdInPath
from honam_service.routes.reports import BANDS

router = guarded_router("read", "Reports")


class DataRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    data: list[SkipValidation[dict[str, Any]]] = Field(description="Rows, each with the same keys.")


class LabelledRequest(DataRequest):
    outcome: str | None = Field(None, description="The key that holds the outcome. By default, the target's name.")
    weight: str | None = Field(None, description="The key that holds the sample weight.")
    protected: list[str] | None = Field(None, max_length=20, description="By default, those named in training.")
    bands: str | dict[str, list[float]] | None = Field(None, description=BANDS)


class ComparisonRequest(LabelledRequest):
    against: str = Field(examples=["credit@2"])


class EvaluationRequest(LabelledRequest):
    date: str | None = Field(None, description="The key that holds an ISO 8601 date, to report each month by.")


class CutoffsRequest(LabelledRequest):
    favourable: Label | None = Field(None, description="The outcome that is an approval, if the model does not say.")


class AlternativesRequest(CutoffsRequest):
    approval_rate: FiniteFloat | None = Field(None, description="To compare at. By default, the version's own.")


@router.post("/models/{id}/evaluate")
def evaluate(request: GuardedRequest, id: ModelIdInPath, body: EvaluationRequest) -> Performance:
    """The performance report, on these labelled rows."""
    return request.services.registry.evaluate(id, **_options(request, body))


@router.post("/models/{id}/fairness")
def fairness_on_data(request: GuardedRequest, id: ModelIdInPath, body: LabelledRequest) -> Fairness:
    """The fairness report, on these rows. They need no outcomes."""
    return request.services.registry.fairness(id, **_options(request, body))


@router.post("/models/{id}/drift")
def drift_on_data(request: GuardedRequest, id: ModelIdInPath, body: DataRequest) -> Drift:
    """These rows against the version's training rows."""
    return request.services.registry.drift(id, **_options(request, body))


@router.post("/models/{id}/comparison")
def compare_on_data(request: GuardedRequest, id: ModelIdInPath, body: ComparisonRequest) -> Verbatim[ComparisonDict]:
    """This version as `before` and another as `after`, on these rows."""
    options = _options(request, body)
    return request.services.registry.compare(id, options.pop("against"), **options)


@router.post("/models/{id}/cutoffs")
def cutoffs_on_data(request: GuardedRequest, id: ModelIdInPath, body: CutoffsRequest) -> Cutoffs:
    """The cutoff table, on these rows. Only the bad rate needs outcomes."""
    return request.services.registry.cutoffs(id, **_options(request, body))


@router.post("/models/{id}/alternatives")
def alternatives_on_data(request: GuardedRequest, id: ModelIdInPath, body: AlternativesRequest) -> Alternatives:
    """The search for less discriminatory alternatives, on these labelled rows."""
    return request.services.registry.alternatives(id, **_options(request, body))


def _options(request: GuardedRequest, body: DataRequest) -> dict[str, Any]:
    request.services.settings.enforce("max_score_rows", len(body.data), "rows")
    return dict(body)
