"""Sends a table that is over a server's limits in parts, and joins their answers. Each part is stored all or none."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, cast

from honam.api.decisions import RecordedPart, ScoringFields
from honam.api.operation import Result
from honam.errors import ErrorDict, HonamError, LimitError
from honam.schema.conversion import PlainRows, as_rows
from honam.scoring.joining import Places, joined, naming_model, renumbered
from honam.scoring.predictions import Predictions
from honam.scoring.result_columns import ResultColumns
from honam.scoring.scorer import checked_ids

MAX_REQUEST_ROWS = 10_000  # a server's default limit. A part that is refused as too large is halved.


def in_parts(request: ScoringFields[Result], key: str, send: Callable[[ScoringFields[Result], str], Result]) -> Result:
    """`send` takes a request and its idempotency key. The same table is always cut the same way, so it can resume."""
    rows = as_rows(request.rows)
    ids = None if request.ids is None else checked_ids(request.ids, len(rows))
    parts: list[tuple[Places, Result]] = []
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
            raise _counted_from(
                error, range(start, len(rows) + 1), key if request.writes() else None
            ) from error.__cause__
        # Under a canary each id has its own version, and a pinned part would all go to one.
        if isinstance(answer, Predictions) and own.stop < len(rows) and not _models_in(answer):
            version = int(str(answer.model).partition("@")[2])
        parts.append((range(start, own.stop), answer))
        start = own.stop
    return (
        parts[0][1] if len(parts) == 1 else cast(Result, _joined(parts, None if isinstance(rows, list) else rows.index))
    )


def _sliced(rows: PlainRows, part: slice) -> PlainRows:
    return rows[part] if isinstance(rows, list) else rows.iloc[part]


def _models_in(answer: Predictions) -> set[str | None]:
    """Those that its results name."""
    if isinstance(answer._results, ResultColumns):
        return set()
    return {result["model"] for result in answer.to_dict()["results"] if "model" in result}


def _counted_from(error: HonamError, places: Places, key: str | None) -> HonamError:
    """With the rows numbered as in the whole table. `key` is that of a request which records."""
    start, message = places[0], renumbered(error.message, places)
    is_final = error.code in ("erased", "idempotency_key_reused")
    if key and not is_final and (start or error.code in ("server_unreachable", "audit_unavailable")):
        recorded = f"The first {start:,} rows are recorded" if start else "It may have been recorded"
        message += f" {recorded}, and will not be again if you repeat the call with idempotency_key={key!r}."
    moved = type(error)(error.code, message, None if error.row is None else error.row + start, error.feature)
    moved.rows = [
        cast(ErrorDict, {**each, "row": each["row"] + start, "message": renumbered(each["message"], places)})
        for each in error.rows
    ]
    return moved


def _joined(parts: Sequence[tuple[Places, Any]], index: Any) -> Predictions | RecordedPart:
    answers = [answer for _, answer in parts]
    if isinstance(answers[0], RecordedPart):
        audit_ids, scores = chain(*(each.audit_ids for each in answers)), chain(*(each.scores for each in answers))
        return RecordedPart(list(audit_ids), list(scores), sum(each.repeated for each in answers))
    if not any(map(_models_in, answers)):
        return joined(parts, index)
    # A part that is mixed has the champion at its top, as the whole must.
    named = [(places, naming_model(answer)) for places, answer in parts]
    return joined(sorted(named, key=lambda part: -len(_models_in(part[1]))), index)
