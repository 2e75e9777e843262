"""Reads the cells of one column of dates."""

import math
from dataclasses import dataclass

from honam.errors import quoted
from honam.schema.dates import DateOrder, parse_date, seconds_of
from honam.schema.values import MISSING_WORDS, CellError, category_text


@dataclass(frozen=True)
class DateReader:
    """Maps a cell to its seconds since 1970 in UTC, or to NaN if it is missing. `order` is its column's, if known."""

    order: DateOrder | None = None

    def __call__(self, cell: object) -> float:
        try:
            text = cell.strip() if type(cell) is str else category_text(cell)
        except CellError:
            raise CellError(f"expected a date, got {quoted(cell)}") from None
        if text is None or text.lower() in MISSING_WORDS or text == "NaT":
            return math.nan
        try:
            return seconds_of(parse_date(text, self.order))
        except ValueError as error:
            raise CellError(f"{quoted(text)} {error}") from None
