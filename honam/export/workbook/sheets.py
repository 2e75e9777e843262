"""The one way that cells are written: text is never a formula or a link, and a number keeps all its digits."""

import math
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import IO, Any

import xlsxwriter

from honam.errors import LimitError, quoted

Cell = str | float | None
Style = Mapping[str, Any]
"""XlsxWriter's format properties."""

NAVY, PALE = "#1F3864", "#E8EDF5"
TITLE: Style = {"bold": True, "font_size": 15, "font_color": NAVY}
SECTION: Style = {"bold": True, "font_size": 12, "font_color": NAVY}
NOTE: Style = {"font_color": "#595959"}
BODY: Style = {"align": "left", "valign": "top", "text_wrap": True, "bottom": 1, "bottom_color": "#D9D9D9"}
FIGURE: Style = {**BODY, "align": "right", "text_wrap": False}
KEY: Style = {**BODY, "bg_color": PALE}
HEADER: Style = {"bold": True, "font_color": "white", "bg_color": NAVY, "valign": "top", "text_wrap": True}
FIGURE_HEADER: Style = {**HEADER, "align": "right"}

LINE_HEIGHT, MAX_LINES = 15, 27  # a row is at most 409 points high
MAX_SHEET_NAME = 31
# What Excel forbids in a name, what would need quoting in a chart's range, and what it would read as an escape.
UNSAFE_IN_SHEET_NAME = re.compile(r"[^\w .,()%+×-]|[\U00010000-\U0010FFFF]|_(?=x[0-9A-Fa-f]{4})")


def sheet_name(number: int, title: str) -> str:
    """The number keeps apart titles that differ only past the length limit, by case, or by an unsafe character."""
    return UNSAFE_IN_SHEET_NAME.sub(" ", f"{number} {title}")[:MAX_SHEET_NAME].strip()


class _AllDigits(float):
    """XlsxWriter prints 16 digits. A double can need 17, and a band's edge must not move past a row that is on it."""

    def __format__(self, _spec: str) -> str:
        return repr(self).removesuffix(".0")


class Book:
    def __init__(self, file: IO[bytes], footer: str) -> None:
        self.workbook = xlsxwriter.Workbook(file, {"in_memory": True})
        self._footer = "&L&8" + " " + footer.replace("&", "&&") + "&R&8Page &P of &N"

    def add_sheet(self, name: str) -> "Sheet":
        worksheet = self.workbook.add_worksheet(name)
        worksheet.hide_gridlines(2)
        worksheet.set_footer(self._footer)
        worksheet.fit_to_pages(1, 0)
        return Sheet(self.workbook, worksheet)

    def close(self) -> None:
        self.workbook.close()


class Sheet:
    """Written from top to bottom. `row` is the next free one, counted from 0."""

    def __init__(self, workbook: xlsxwriter.Workbook, worksheet: Any) -> None:
        self.workbook, self.worksheet = workbook, worksheet
        self.row = 0
        self._widths: dict[int, int] = {}
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def set_widths(self, widths: Iterable[int]) -> None:
        """In characters, from the first column."""
        self._widths = dict(enumerate(widths))
        for column, width in self._widths.items():
            self.worksheet.set_column(column, column, width)

    def add_row(self, *runs: tuple[Iterable[Cell], Style]) -> None:
        """Each run is some neighbouring cells, and their style."""
        lines = 1
        for column, (cell, style) in enumerate((cell, style) for cells, style in runs for cell in cells):
            self._write(column, cell, style)
            if isinstance(cell, str) and style.get("text_wrap") and len(cell) > self._widths[column]:
                lines = max(lines, len(textwrap.wrap(cell, self._widths[column])))
        if lines > 1:
            # Not every spreadsheet program fits a row to its text when it opens a file.
            self.worksheet.set_row(self.row, LINE_HEIGHT * min(lines, MAX_LINES))
        self.row += 1

    def add_line(self, text: str, style: Style) -> None:
        self.add_row(([text], style))

    def add_section(self, title: str) -> None:
        self.row += 1
        self.add_line(title, SECTION)

    def _write(self, column: int, cell: Cell, style: Style) -> None:
        if cell is None:
            status = self.worksheet.write_blank(self.row, column, None, self._format(style))
        elif isinstance(cell, str):
            # The prefix is not part of the text. It keeps the cell text after someone edits it.
            status = self.worksheet.write_string(self.row, column, cell, self._format({**style, "quote_prefix": True}))
        elif not math.isfinite(cell):
            message = f"A figure on the sheet {quoted(self.worksheet.name)} is too large for a cell. Check any edits."
            raise LimitError("too_large", message)
        else:
            status = self.worksheet.write_number(self.row, column, _AllDigits(cell + 0.0), self._format(style))
        if status:
            message = (
                f"The sheet {quoted(self.worksheet.name)} cannot hold {quoted(cell)}: Excel allows 32,767 characters "
                "in a cell, 16,384 columns and 1,048,576 rows."
            )
            raise LimitError("too_large", message)

    def _format(self, style: Style) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(dict(style))
        return self._formats[key]
