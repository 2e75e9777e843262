"""Shapes as the console draws them. These routes are the console's own, and no part of the API."""

from typing import Any

import msgspec
from fastapi import Response

from honam.edits.operations import parse_edits
from honam.edits.wording import describe_edit
from honam.model.shapes import Shape
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import ClassInQuery, FeaturesInQuery, ModelIdInPath, ModelInPath
from honam_service.routes.publishing import EditRequest

router = guarded_router("read", "Console")


@router.get("/models/{id}/chart", include_in_schema=False)
def shape_chart(model: ModelInPath, features: FeaturesInQuery, label: ClassInQuery = None) -> Response:
    return _as_json(_chart(model.shape(*features, explained_class=label)))


@router.post("/models/{id}/edit/charts", include_in_schema=False)
def edit_charts(request: GuardedRequest, id: ModelIdInPath, body: EditRequest) -> Response:
    """A dry run of edits, with each curve that changes as a chart."""
    request.caller.require("admin")
    variant = request.services.registry.edit(id, body.edits, dry_run=True)
    curves = [
        {"class": curve.after.explained_class, "before": _chart(curve.before), "after": _chart(curve.after)}
        for curve in variant.curves
    ]
    descriptions = [describe_edit(edit) for edit in parse_edits(body.edits)]
    return _as_json({"report": variant.report, "descriptions": descriptions, "curves": curves})


def _chart(shape: Shape) -> object:
    from honam.display.charts import interaction_chart, main_effect_chart  # imports Matplotlib

    return main_effect_chart(shape) if len(shape.axes) == 1 else interaction_chart(shape)


def _as_json(value: Any) -> Response:
    """NumPy's arrays become lists, and NaN null."""
    return Response(msgspec.json.encode(value, enc_hook=lambda array: array.tolist()), media_type="application/json")
