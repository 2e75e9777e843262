"""Which of a feature's table rows the service reads for a value, if any. Every format follows these rules."""

import sys
from typing import NamedTuple

from honam.schema.columns import Column

LARGEST = sys.float_info.max


class Accepted(NamedTuple):
    """The values of one feature that the service scores, by the rules of `Strictness`.

    Attributes:
        missing: Whether it scores a missing value.
        unknown: Whether it scores a category that the column does not name.
        low, high: The finite range of the numbers that it scores.
        codes: The special codes that it scores although they lie outside that range.
        refused_codes: The special codes that it refuses, wherever they lie.
    """

    missing: bool
    unknown: bool
    low: float
    high: float
    codes: list[float]
    refused_codes: list[float]


def accepted_values(column: Column, *, strict: bool) -> Accepted:
    if not strict:
        return Accepted(True, True, -LARGEST, LARGEST, [], [])
    low, high = column.accepted_range
    rows = code_rows_with_aliases(column)
    unseen = [code for code, row in rows.items() if row == _average_row(column)]
    outside = [code for code in rows if code not in unseen and not low <= code <= high]
    may_be_missing = column.has_gaps or column.formula is not None
    return Accepted(may_be_missing, column.pools_unknown, max(low, -LARGEST), min(high, LARGEST), outside, unseen)


def row_for_missing(column: Column) -> int:
    """Its own row, or the average's if training had no missing value."""
    return column.missing_row if column.has_gaps else _average_row(column)


def code_rows(column: Column) -> dict[float, int]:
    """The row of each special code. One that training never saw has the average's."""
    rows = {code: row for row, code in enumerate(column.special_codes, column.levels)}
    return rows | dict.fromkeys(column.unseen_codes, _average_row(column))


def code_rows_with_aliases(column: Column) -> dict[float, int]:
    """As `code_rows`, and then each code as single precision rounds it."""
    rows = code_rows(column)
    return rows | {alias: rows[code] for alias, code in column.code_aliases}


def category_rows(column: Column) -> dict[str, int]:
    """The row of each category that the column names. Any other has `column.unknown_row`."""
    rows = {text: row for row, text in enumerate(column.categories)}
    return rows | dict.fromkeys(column.pooled, len(column.categories))


def _average_row(column: Column) -> int:
    return column.size - 1
