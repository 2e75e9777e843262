"""What the console's screens show that the API does not give. These routes are the console's own."""

from asyncio import to_thread
from typing import Annotated, Any

import msgspec
from fastapi import Body, Query, Response

from honam.api.operation import validated
from honam.api.variants import EditRequest
from honam.changes import Reword
from honam.display.formats import METRIC_MEANINGS
from honam.display.term_tables import TermTable, term_table
from honam.lifecycle.checks import CHECKS
from honam.lifecycle.context import carry_out
from honam.lifecycle.disclosure import disclosed
from honam.model.shapes import MAX_FEATURES, Shape
from honam.records.ids import ModelId
from honam.records.rights import EVERY_MODEL
from honam.storage.alerts import standing_alerts
from honam.storage.schedule import completions
from honam_service.bodies import NO_STORE
from honam_service.guard import GuardedRequest, guarded_router

MAX_TABLE_NUMBERS = 400

ClassQuery = Annotated[str | None, Query(alias="class")]

router = guarded_router("read", "Console")
preview_router = guarded_router("develop", "Console")
audit_router = guarded_router("audit", "Console")
any_key_router = guarded_router(None, "Console")


@router.get("/models/{id}/chart", include_in_schema=False)
def shape_chart(
    request: GuardedRequest,
    id: str,
    features: Annotated[list[str], Query(max_length=MAX_FEATURES)],
    label: ClassQuery = None,
) -> Response:
    request.caller.require_model(id, "read")
    shape = request.services.served(id).shape(*features, explained_class=label)
    shown = disclosed(shape, request.caller.scopes_for(ModelId.parse(id).name))
    return _as_json({**vars(_chart(shown)), "table": _table(shown)})


@router.get("/models/{id}/code-totals", include_in_schema=False)
def special_codes(request: GuardedRequest, id: str, label: ClassQuery = None) -> Response:
    from honam.reports.made_up_cases import code_totals  # imports Jinja

    request.caller.require_model(id, "read")
    return _as_json(code_totals(request.services.served(id), label))


@preview_router.post("/models/{id}/edit/charts", include_in_schema=False)
def edit_charts(request: GuardedRequest, id: str, body: Annotated[dict[str, Any], Body()]) -> Response:
    """A dry run of edits, with each term that changes as a chart."""
    request.caller.require_model(id, "develop")
    request.caller.require_model(id, "reports")
    asked = validated(EditRequest, body | {"id": id, "dry_run": True})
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
    return _as_json({**vars(variant), "curves": curves, "interactions": []})


@preview_router.post("/models/{id}/reword/notice", include_in_schema=False)
def notice_preview(
    request: GuardedRequest,
    id: str,
    change: Annotated[dict[str, Any], Body()],
    about: Annotated[dict[str, Any], Body(max_length=20)],
) -> Response:
    """The customer's copy of a made-up decision, as it would read after a rewording."""
    from honam.reports.made_up_cases import example_notice  # imports Jinja

    request.caller.require_model(id, "develop")
    request.caller.require_model(id, "reports")  # the case has the ends of the training ranges
    parent, rewording = request.services.served(id), validated(Reword, change)
    variant = parent if rewording.is_made(parent) else rewording.apply(parent, None).variant
    return _as_json({"page": example_notice(variant, about)})


@any_key_router.get("/metric-meanings", include_in_schema=False)
async def metric_meanings() -> Response:
    return _as_json(METRIC_MEANINGS)


@any_key_router.get("/log-status", include_in_schema=False)
async def log_status(request: GuardedRequest) -> Response:
    """What the last scheduled check of the log found. An alert that was acknowledged counts while its cause lasts."""
    request.caller.require("audit", "reports", "approve", names=[EVERY_MODEL])

    def read() -> dict[str, Any]:
        with request.services.store.database.transaction() as connection:
            faults = [alert.message for alert in standing_alerts(connection, "log")]
            return {"checked_at": completions(connection).get("log"), "faults": faults}

    return _as_json(await to_thread(read))


@audit_router.post("/audit/check", include_in_schema=False, status_code=204)
def check_log(request: GuardedRequest) -> None:
    """The scheduled check, made now, so that the home page and the alerts agree with what a person has just found."""
    request.caller.require("audit", names=[EVERY_MODEL])
    CHECKS["log"](request.services.store)


def _chart(shape: Shape) -> object:
    from honam.display.charts import interaction_chart, main_effect_chart  # imports Matplotlib

    return main_effect_chart(shape) if len(shape.axes) == 1 else interaction_chart(shape)


def _table(shape: Shape) -> TermTable | None:
    """None if it is too long to read."""
    table = term_table(shape)
    return table if len(table.lines) * len(table.headers) <= MAX_TABLE_NUMBERS else None


def _as_json(value: Any) -> Response:
    """NumPy's arrays become lists, and NaN null."""
    content = msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    return Response(content, headers=NO_STORE, media_type="application/json")
