"""Joins the answers for some rows each into the answer for them all."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from honam.schema.input_warnings import MAX_WARNINGS, InputWarning
from honam.scoring.json_types import ResultDict
from honam.scoring.predictions import Predictions, result_slices
from honam.scoring.result_columns import ResultRecords

ROW_NUMBER = re.compile(r"^Row (\d+)")

Places = Sequence[int]
"""For each row of a part, its place among all the rows."""


def renumbered(message: str, places: Places) -> str:
    return ROW_NUMBER.sub(lambda found: f"Row {places[int(found[1])]}", message)


def moved(warning: InputWarning, places: Places) -> InputWarning:
    row = None if warning.row is None else places[warning.row]
    return replace(warning, row=row, message=renumbered(warning.message, places))


def naming_model(answer: Predictions) -> Predictions:
    """With the version and its threshold in each result that does not name its own."""
    own: Any = {"model": answer.model, "threshold": answer.threshold}
    records = [each if "model" in each else each | own for each in chain.from_iterable(result_slices(answer))]
    return replace(answer, _results=ResultRecords(records))


def joined(parts: Sequence[tuple[Places, Predictions]], index: Any = None) -> Predictions:
    """What is not of one row is the first part's."""
    extra_columns: dict[str, InputWarning] = {}
    others, by_place = [], dict[int, ResultDict]()
    for places, answer in parts:
        by_place.update(zip(places, chain.from_iterable(result_slices(answer)), strict=True))
        for warning in answer.warnings:
            if warning.code == "extra_column":
                extra_columns.setdefault(warning.feature, moved(warning, places))
            else:
                others.append(moved(warning, places))
    warnings = [*extra_columns.values(), *sorted(others, key=lambda warning: warning.row or 0)]
    return replace(
        parts[0][1],
        warnings=warnings[:MAX_WARNINGS],
        warnings_omitted=sum(answer.warnings_omitted for _, answer in parts) + len(warnings[MAX_WARNINGS:]),
        max_reasons=max(answer.max_reasons or 0 for _, answer in parts) or None,
        _results=ResultRecords([by_place[place] for place in range(len(by_place))]),
        _index=index,
    )
