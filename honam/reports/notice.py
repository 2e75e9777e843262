"""A decision notice: one recorded decision as an HTML page with no script, and nothing to fetch."""

from typing import Any

from honam.display.templates import render
from honam.records.decisions import is_favourable
from honam.records.entries import AuditDetail, VersionDetail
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
        text=_cell_text,
    )


def _cell_text(cell: Any) -> str:
    return "(missing)" if cell is None or cell == "" else label_key(cell)
