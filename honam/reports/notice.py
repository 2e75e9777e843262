"""A decision notice: one recorded decision as an HTML page with no script, and nothing to fetch."""

from collections.abc import Sequence
from typing import Any

from honam.display.templates import render
from honam.records.decisions import is_favourable
from honam.records.entries import AuditDetail, Event, VersionDetail
from honam.records.lineage import FIRST_VERSION
from honam.schema.target import label_key


def decision_notice(record: AuditDetail, version: VersionDetail) -> str:
    """It says what was recorded, and recomputes nothing."""
    return render(
        "notice.html",
        record=record,
        result=record.result,
        version=version,
        target=version.target,
        is_favourable=version.rule and is_favourable(record.result, version.rule),
        inputs={name: _cell_text(cell) for name, cell in record.inputs.items()},
        approvals=_promotions_in_force(record.history, version.version),
        first_version=FIRST_VERSION,
        text=_cell_text,
    )


def _promotions_in_force(history: Sequence[Event], version: int) -> list[Event]:
    """From the events up to the decision, newest first: the move that left each alias naming the version."""
    latest = {event.alias: event for event in reversed(history) if event.alias}
    return [event for event in latest.values() if event.version == version and event.action != "unaliased"]


def _cell_text(cell: Any) -> str:
    return "(missing)" if cell is None or cell == "" else label_key(cell)
