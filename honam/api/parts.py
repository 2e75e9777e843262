"""Sends a table that is over a server's limits in parts, and joins their answers. Each part is stored all or none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast

from honam.api.decisions import RecordedPart, ScoringFields
from honam.api.operation import Result
from honam.errors import ErrorDict, HonamError, LimitError
from honam.schema.conversion import PlainRows, as_rows
from honam.schema.input_warnings import MAX_WARNINGS, InputWarning
from honam.scoring.predictions import Predictions
from honam.scoring.result_columns import ResultRecords
from honam.scoring.scorer import checked_ids

MAX_REQUEST_ROWS = 10_000  # a server's default limit. A part that is refused as too large is halved.
ROW_NUMBER = re.compile(r"^Row (\d+)")


def in_parts(request: ScoringFields[Result], key: str, send: Callable[[ScoringFields[Result], str], Result]) -> Result:
    """`send` takes a request and its idempotency key. The same table is always cut the same way, so it can resume."""
    rows = as_rows(request.rows)
    ids = None if request.ids is None else checked_ids(request.ids, len(rows))
    parts: list[tuple[int, Result]] = []
    start, size, version = 0, MAX_REQUEST_ROWS, request.version
    while not parts or start < len(rows):
        own = slice(start, min(start + size, len(rows)))
        fields = {"rows": _sliced(rows, own), "ids": None if ids is None else ids[own], "version": version}
        try:
            answer = send(request.model_copy(update=fields), f"{key} {own.stop}" if start else key)
        except HonamError as error:
            if isinstance(error, LimitError) and own.stop - start > 1:
                size = (own.stop - start + 1) // 2
                continue
            raise _counted_from(error, start, key if request.writes() else None) from error.__cause__
        if isinstance(answer, Predictions):
            version = int(str(answer.model).partition("@")[2])
        parts.append((start, answer))
        start = own.stop
    return (
        parts[0][1] if len(parts) == 1 else cast(Result, _joined(parts, None if isinstance(rows, list) else rows.index))
    )


def _sliced(rows: PlainRows, part: slice) -> PlainRows:
    return rows[part] if isinstance(rows, list) else rows.iloc[part]


def _renumbered(message: str, start: int) -> str:
    return ROW_NUMBER.sub(lambda found: f"Row {int(found[1]) + start}", message)


def _counted_from(error: HonamError, start: int, key: str | None) -> HonamError:
    """With the rows numbered as in the whole table. `key` is that of a request which records."""
    message = _renumbered(error.message, start)
    is_final = error.code in ("erased", "idempotency_key_reused")
    if key and not is_final and (start or error.code in ("server_unreachable", "audit_unavailable")):
        recorded = f"The first {start:,} rows are recorded" if start else "It may have been recorded"
        message += f" {recorded}, and will not be again if you repeat the call with idempotency_key={key!r}."
    moved = type(error)(error.code, message, None if error.row is None else error.row + start, error.feature)
    moved.rows = [
        cast(ErrorDict, {**each, "row": each["row"] + start, "message": _renumbered(each["message"], start)})
        for each in error.rows
    ]
    return moved


def _joined(parts: Sequence[tuple[int, Any]], index: Any) -> Predictions | RecordedPart:
    answers = [answer for _, answer in parts]
    if isinstance(answers[0], RecordedPart):
        audit_ids, scores = chain(*(each.audit_ids for each in answers)), chain(*(each.scores for each in answers))
        return RecordedPart(list(audit_ids), list(scores), sum(each.repeated for each in answers))
    extra_columns: dict[str, InputWarning] = {}
    others = []
    for start, answer in parts:
        for warning in answer.warnings:
            row = None if warning.row is None else warning.row + start
            moved = replace(warning, row=row, message=_renumbered(warning.message, start))
            if warning.code == "extra_column":
                extra_columns.setdefault(warning.feature, moved)
            else:
                others.append(moved)
    warnings = [*extra_columns.values(), *others]
    omitted = sum(each.warnings_omitted for each in answers) + len(warnings[MAX_WARNINGS:])
    results = ResultRecords([result for each in answers for result in each.to_dict()["results"]])
    first: Predictions = answers[0]
    return replace(first, warnings=warnings[:MAX_WARNINGS], warnings_omitted=omitted, _results=results, _index=index)
