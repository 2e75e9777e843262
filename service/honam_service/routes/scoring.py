"""`/predict` and `/explain`."""

from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, SkipValidation

from honam.kinds.interface import Decomposition
from honam.schema.input_warnings import InputWarning
from honam.schema.target import Label, Scale
from honam.scoring.options import ScoringOptions
from honam.scoring.predictions import Predictions, to_json
from honam.scoring.results import Ranking, Reference, Result
from honam_service.bodies import EncodedJsonResponse
from honam_service.decisions import ScoringRequest
from honam_service.guard import GuardedRequest, guarded_router

router = guarded_router("predict", "Decisions")

EXAMPLE_ROW = {
    "age": 41,
    "income": 52000,
    "debt_ratio": 0.45,
    "years_employed": 6,
    "late_payments": 1,
    "housing": "rent",
    "district": "north",
    "has_guarantor": False,
    "sex": "female",
}
EXAMPLE_REQUEST: Any = {"model": "credit", "rows": [EXAMPLE_ROW], "ids": ["application-1187"]}


class RowsRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", json_schema_extra={"examples": [EXAMPLE_REQUEST]})

    model: str = Field(description="`credit@3`, `credit@ALIAS`, or `credit` for `credit@production`.")
    rows: list[SkipValidation[dict[str, Any]]] = Field(description="Each maps feature names to values.")
    ids: list[Annotated[str, Field(max_length=256)] | int] | None = Field(None, description="One a row, echoed.")
    strict: bool = Field(False, description="Refuse an unseen category, or a missing value where training had none.")


class ScoreRequest(RowsRequest):
    contributions: bool = Field(True, description="False leaves out the baseline, features and interactions.")
    top_interactions: NonNegativeInt | Literal["all"] = Field(10, description="How many interactions to list.")
    decomposition: Decomposition = "centred"
    explained_class: Label | None = Field(None, alias="class", description="The class to explain, if multiclass.")

    uncertainty: bool = Field(False, description="Add `spread`: the score's standard deviation over the ensemble.")

    def options(self, *, attributions: bool = False, reference: Reference = "all") -> ScoringOptions:
        return ScoringOptions(
            contributions=self.contributions,
            attributions=attributions,
            top_interactions=self.top_interactions,
            decomposition=self.decomposition,
            strict=self.strict,
            explained_class=self.explained_class,
            uncertainty=self.uncertainty,
            reference=reference,
        )


class ExplainRequest(ScoreRequest):
    record: bool = Field(True, description="False makes this a what-if, of which nothing is stored.")
    reference: Reference = Field("all", description="Reasons compare with `all` applicants, or those at the `cutoff`.")


class ScoreResponse(BaseModel):
    model: str = Field(description="The version that answered.", examples=["credit@3"])
    scale: Scale
    threshold: float | None
    decomposition: Decomposition
    ranking: Ranking
    reference: Reference | None = Field(description="Whom the reasons compare with. Null where there are none.")
    max_reasons: int | None = Field(description="The most that a row is given. Null where there are none.")
    warnings: list[InputWarning]
    warnings_omitted: int = Field(description="How many more there were than the 100 listed.")
    results: list[Result]


def _render(predictions: Predictions) -> Response:
    return EncodedJsonResponse(to_json(predictions))


@router.post("/predict", response_model=ScoreResponse)
async def predict(body: ScoreRequest, request: GuardedRequest) -> Response:
    """Each row's prediction, with contributions that sum to its score."""
    services = request.services
    record = services.settings.record_predictions
    scoring = ScoringRequest(body.model, body.rows, body.ids, body.options(), source="/predict", record=record)
    return await services.decisions.answer(scoring, request.caller, _render)


@router.post("/explain", response_model=ScoreResponse)
async def explain(body: ExplainRequest, request: GuardedRequest) -> Response:
    """As `/predict`, with Shapley values and reasons. Each row is in the audit log before the answer is sent."""
    if not body.record and request.services.settings.what_if_needs_admin:
        request.caller.require("admin")
    options = body.options(attributions=True, reference=body.reference)
    scoring = ScoringRequest(body.model, body.rows, body.ids, options, source="/explain", record=body.record)
    return await request.services.decisions.answer(scoring, request.caller, _render)
