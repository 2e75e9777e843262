"""Rewrites numbers with decimal commas or thousands separators in the one form that the cell rules read."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from honam.errors import InputError, quoted
from honam_training.reading.options import ReadOptions

GROUPED_BY_POINT = r"[+-]?[1-9]\d{0,2}\.\d{3}"
WITH_POINT = r"[+-]?\d*\.\d+([eE][+-]?\d+)?"
SPELLINGS = {" ": "[ \u00a0\u202f]", "'": "['\u2019]"}


def with_plain_numbers(frame: pd.DataFrame, names: Sequence[str], options: ReadOptions) -> pd.DataFrame:
    """The named columns may hold numbers. A frame says whether it `is_text`, and with what `separator`."""
    if frame.attrs.get("is_text") and (options.decimal == "," or options.thousands):
        rewritten = frame.copy(deep=False)
        for name in names:
            rewritten[name] = _rewritten(frame[name].str.strip(), name, options)
        return rewritten
    if frame.attrs.get("separator") not in (None, ",") and options.decimal is None:
        _refuse_ambiguous_points(frame[list(names)])
    return frame


def _rewritten(cells: "pd.Series[Any]", name: str, options: ReadOptions) -> "pd.Series[Any]":
    decimal = options.decimal or "."
    group = options.thousands and SPELLINGS.get(options.thousands, re.escape(options.thousands))
    whole = rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)" if group else r"\d*"
    numbers = cells.str.fullmatch(rf"[+-]?{whole}({re.escape(decimal)}\d+)?([eE][+-]?\d+)?")
    if decimal == "," and (with_point := cells[~numbers & cells.str.fullmatch(WITH_POINT)]).size:
        message = (
            f"Line {with_point.index[0]}, {quoted(name)}: {quoted(with_point.iloc[0])} has a point, "
            "but --decimal is ','. "
            "If points group thousands, pass --thousands '.'."
        )
        raise InputError("ambiguous_number", message, feature=name)
    plain = cells.str.replace(group, "", regex=True) if group else cells
    return cells.mask(numbers, plain.str.replace(decimal, "."))


def _refuse_ambiguous_points(frame: pd.DataFrame) -> None:
    """Without commas between cells, 1.250 may well be 1250. One number such as 0.5 or 1.25 settles it."""
    first_ambiguous = None
    for name in frame.columns:
        cells = frame[name].str.strip()
        pointed = cells[cells.str.fullmatch(WITH_POINT)]
        if not pointed.str.fullmatch(GROUPED_BY_POINT).all():
            return
        if pointed.size:
            first_ambiguous = first_ambiguous or f"Line {pointed.index[0]}, {quoted(name)}: {quoted(pointed.iloc[0])}"
    if first_ambiguous:
        advice = "Pass --decimal '.' for a fraction, or --decimal ',' --thousands '.' for thousands."
        raise InputError("ambiguous_number", f"{first_ambiguous} can be read in two ways. {advice}")
