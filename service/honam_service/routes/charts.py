"""Shapes as the console draws them. These routes are the console's own, and no part of the API."""

from typing import Annotated, Any

import msgspec
from fastapi import Body, Query, Response

from honam.api.variants import EditRequest
from honam.display.term_tables import TermTable, term_table
from honam.edits.operations import parse_edits
from honam.edits.wording import describe_edit
from honam.lifecycle.context import carry_out
from honam.lifecycle.disclosure import disclosed
from honam.model.shapes import MAX_FEATURES, Shape
from honam.records.ids import ModelId
from honam_service.guard import GuardedRequest, guarded_router

MAX_TABLE_NUMBERS = 400

router = guarded_router("read", "Console")


@router.get("/models/{id}/chart", include_in_schema=False)
def shape_chart(
    request: GuardedRequest,
    id: str,
    features: Annotated[list[str], Query(max_length=MAX_FEATURES)],
    label: Annotated[str | None, Query(alias="class")] = None,
) -> Response:
    request.caller.require_model(id, "read")
    shape = request.services.served(id).shape(*features, explained_class=label)
    shown = disclosed(shape, request.caller.scopes_for(ModelId.parse(id).name))
    return _as_json({**vars(_chart(shown)), "table": _table(shown)})


@router.post("/models/{id}/edit/charts", include_in_schema=False)
def edit_charts(request: GuardedRequest, id: str, edits: Annotated[Any, Body(embed=True)]) -> Response:
    """A dry run of edits, with each term that changes as a chart."""
    request.caller.require_model(id, "develop")
    request.caller.require_model(id, "reports")
    asked = EditRequest.of(id=id, edits=edits, dry_run=True)
    variant = carry_out(asked, request.context(asked))
    curves = [
        {
            "name": curve.feature,
            "class": curve.after.explained_class,
            "before": _chart(curve.before),
            "after": _chart(curve.after),
        }
        for curve in (*variant.curves, *variant.interactions)
    ]
    descriptions = [describe_edit(edit) for edit in parse_edits(edits)]
    effects = {"curves": curves, "largest_change": variant.largest_change}
    return _as_json({"report": variant.report, "descriptions": descriptions, **effects})


def _chart(shape: Shape) -> object:
    from honam.display.charts import interaction_chart, main_effect_chart  # imports Matplotlib

    return main_effect_chart(shape) if len(shape.axes) == 1 else interaction_chart(shape)


def _table(shape: Shape) -> TermTable | None:
    """None if it is too long to read."""
    table = term_table(shape)
    return table if len(table.lines) * len(table.headers) <= MAX_TABLE_NUMBERS else None


def _as_json(value: Any) -> Response:
    """NumPy's arrays become lists, and NaN null."""
    return Response(msgspec.json.encode(value, enc_hook=lambda array: array.tolist()), media_type="application/json")
