"""A sheet of an xlsx or xls workbook, as numbered lines of cells."""

import io
import re
import struct
import warnings
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from honam.errors import quoted
from honam.interruption import checkpoint
from honam.schema.values import normalise_text
from honam_training.problems import refusal
from honam_training.reading.assumptions import Assumption
from honam_training.reading.lines import Lines, is_like_number
from honam_training.reading.number_cells import OPEN
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Expected

ZERO_PADDED = re.compile(r"00+")  # the format that shows 1234 as 01234
LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')  # in a format. Only a % outside these shows 0.135 as 13.5%
MERGED = re.compile(rb"<(?:\w+:)?mergeCell [^>]*ref=.([A-Z]+[0-9]+:[A-Z]+[0-9]+)")
CHUNK_BYTES = 2**20
LARGEST_EXACT = 2**53
SEARCHED_ROWS = 20  # of each sheet, for the names that tell which has the table


class Cell(NamedTuple):
    value: object
    number_format: str = ""


class Merged(NamedTuple):
    """A range of cells that shows the value of its first. Rows and columns count from 0."""

    rows: range
    columns: range


class Sheet(NamedTuple):
    rows: Callable[[], Iterator[list[Cell]]]
    merged: Callable[[], list[Merged]]


class Worksheet:
    """The sheet that has the table.

    Attributes:
        lines: Its rows as text.
        assumed: Grows as the lines are read.
        fractions, typed_points: So do these, which are as in `Part`, by position.
    """

    separator = None

    def __init__(self, file: IO[bytes], file_format: str, options: ReadOptions, expected: Expected) -> None:
        self.assumed: list[Assumption] = []
        self.fractions: set[int] = set()
        self.typed_points: set[int] = set()
        self.lines = self._lines(file, file_format, options, expected)

    def _lines(self, file: IO[bytes], file_format: str, options: ReadOptions, expected: Expected) -> Lines:
        try:
            sheets, charts = _xlsx_sheets(file) if file_format == "xlsx" else (_xls_sheets(file), [])
            title = _chosen_sheet(sheets, charts, options.sheet, expected.names)
            if len(sheets) > 1 and options.sheet is None:
                self.assumed.append(Assumption("the table is the sheet {}", title))
            percent_names = set(map(normalise_text, expected.percentages))
            in_percent: set[int] = set()
            for number, row in islice(enumerate(self._unmerged(sheets[title]), 1), options.skip_rows, None):
                if percent_names:
                    names = options.columns or [str(cell.value) for cell in row]
                    in_percent |= {at for at, name in enumerate(names) if normalise_text(name) in percent_names}
                self.fractions |= {at for at, cell in enumerate(row) if _is_percentage(cell)} - in_percent
                self.typed_points |= {at for at, cell in enumerate(row) if _is_typed_point(cell)}
                yield number, [_text(cell, position in in_percent, options) for position, cell in enumerate(row)]
        except (BadZipFile, KeyError, ParseError, zlib.error) as error:
            raise refusal(f"The file is not a whole xlsx workbook, or has a password: {error}") from None

    def _unmerged(self, sheet: Sheet) -> Iterator[list[Cell]]:
        """A merged value belongs to each row that it spans and, beside numbers, to each column. A title's does not."""
        starting: dict[int, list[Merged]] = {}
        for merged in sheet.merged():
            starting.setdefault(merged.rows.start, []).append(merged)
        current: list[tuple[Merged, Cell]] = []
        widest = 0
        for index, row in enumerate(sheet.rows()):
            checkpoint()
            widest = max(widest, len(row))
            current = [(merged, cell) for merged, cell in current if index in merged.rows]
            current += [
                (each, row[each.columns.start]) for each in starting.get(index, ()) if each.columns.start < len(row)
            ]
            if current and any(cell.value not in (None, "") for cell in row):
                row = row + [Cell(None)] * (widest - len(row))
                has_numbers = sum(isinstance(cell.value, int | float) for cell in row) > 1
                for merged, cell in current:
                    if cell.value is not None and (has_numbers or len(merged.columns) == 1):
                        for position in range(merged.columns.start, min(merged.columns.stop, widest)):
                            row[position] = cell
                        self.assumed.append(Assumption("each merged cell has its range's value on {}", index + 1))
            yield row


def _chosen_sheet(sheets: Mapping[str, Sheet], charts: list[str], name: str | None, wanted: Collection[str]) -> str:
    if name is not None and name in sheets:
        return name
    if not sheets:
        raise refusal("The workbook has no sheet of cells.")
    if name is None and len(sheets) == 1:
        return next(iter(sheets))
    matches = {title: _count_names(sheet, wanted) for title, sheet in sheets.items()}
    best = max(matches, key=lambda title: matches[title])
    rivals = [title for title in sheets if 2 * matches[title] > matches[best]]
    if name is None and len(rivals) == 1:
        return best
    if name is None:
        cause = f"The table could be on any of the sheets {quoted(rivals or list(sheets))}."
    else:
        fault = "is a chart, and has no cells" if name in charts else "is not in the workbook"
        cause = f"The sheet {quoted(name)} {fault}. The sheets of cells are {quoted(list(sheets))}."
    raise refusal(cause, {"sheet": best})


def _count_names(sheet: Sheet, wanted: Collection[str]) -> int:
    """The most wanted names in one row. A sheet that describes the columns has them one below another instead."""
    rows = [[normalise_text(str(cell.value)) for cell in row] for row in islice(sheet.rows(), SEARCHED_ROWS)]
    keys, counts = set(map(normalise_text, wanted)), [0]
    for index, row in enumerate(rows):
        has_numbers_below = any(is_like_number(cell) for below in rows[index + 1 :] for cell in below)
        found = len(keys.intersection(row))
        counts.append(found if found > 1 or has_numbers_below or index == 0 else 0)
    return max(counts)


def _is_typed_point(cell: Cell) -> bool:
    return isinstance(cell.value, str) and "." in cell.value and re.fullmatch(OPEN, cell.value.strip()) is not None


def _is_percentage(cell: Cell) -> bool:
    has_sign = "%" in cell.number_format and "%" in LITERAL.sub("", cell.number_format)
    return has_sign and isinstance(cell.value, int | float)


def _text(cell: Cell, is_percentage_column: bool, options: ReadOptions) -> str:
    """Numbers take the stated decimal mark, so that they read as the text beside them does."""
    value = cell.value
    if not isinstance(value, int | float) or isinstance(value, bool):
        return "" if value is None else str(value)
    if is_percentage_column and _is_percentage(cell):
        text = f"{Decimal(str(value)).scaleb(2):f}%"
    elif isinstance(value, int) or (value.is_integer() and abs(value) <= LARGEST_EXACT):
        digits = len(cell.number_format) if ZERO_PADDED.fullmatch(cell.number_format) else 0
        text = str(int(value)).zfill(digits)
    else:
        text = str(value)
    return text.replace(".", options.decimal or ".")


def _xlsx_sheets(file: IO[bytes]) -> tuple[dict[str, Sheet], list[str]]:
    """The sheets of cells, and the names of the chart sheets."""
    import openpyxl

    # openpyxl gives a cell's formula or its stored result, but never both.
    with warnings.catch_warnings(action="ignore"):  # about styles that are not read
        results, sources = (openpyxl.load_workbook(file, read_only=True, data_only=flag) for flag in (True, False))
    sheets: dict[str, Sheet] = {
        sheet.title: Sheet(partial(_xlsx_rows, sheet, sources[sheet.title]), partial(_xlsx_merged, sheet))
        for sheet in results.worksheets
    }
    return sheets, [chart.title for chart in results.chartsheets]


def _xlsx_rows(results: Any, sources: Any) -> Iterator[list[Cell]]:
    for sheet in (results, sources):
        sheet.reset_dimensions()  # some writers state them wrongly, and cells beyond would be lost
    for row in zip(results.iter_rows(), sources.iter_rows(), strict=True):
        yield [_xlsx_cell(result, source) for result, source in zip(*row, strict=True)]


def _xlsx_merged(sheet: Any) -> list[Merged]:
    """openpyxl gives these only for a workbook that it holds whole, since they follow the rows in the file."""
    from openpyxl.worksheet.cell_range import CellRange

    references, rest = [], b""
    with sheet._get_source() as source:
        while chunk := source.read(CHUNK_BYTES):
            whole_tags, _, rest = (rest + chunk).rpartition(b">")
            references += MERGED.findall(whole_tags) if b"mergeCell" in whole_tags else []
    try:
        ranges = [CellRange(reference.decode()) for reference in references]
    except ValueError as error:
        raise refusal(f"The workbook has merged cells that cannot be read: {error}") from None
    return [Merged(range(each.min_row - 1, each.max_row), range(each.min_col - 1, each.max_col)) for each in ranges]


def _xlsx_cell(result: Any, source: Any) -> Cell:
    if result.value is None and source.data_type == "f" and result.data_type == "n":
        raise refusal(f"Cell {source.coordinate} is a formula with no stored result. Open the workbook and save it.")
    return Cell(result.value, result.number_format or "")


def _xls_sheets(file: IO[bytes]) -> dict[str, Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=file.read() or b" ", formatting_info=True, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, struct.error, IndexError, AssertionError) as error:
        raise refusal(f"The file is not a whole xls workbook: {error}. Save it as xlsx or CSV.") from None

    def cell_of(cell: Any) -> Cell:
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            return Cell(cell.value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str or "")
        if cell.ctype == xlrd.XL_CELL_DATE:
            return Cell(xlrd.xldate_as_datetime(cell.value, book.datemode))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return Cell(xlrd.error_text_from_code[cell.value])
        return Cell(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)

    def rows_of(sheet: Any) -> Iterator[list[Cell]]:
        return ([cell_of(cell) for cell in row] for row in sheet.get_rows())

    def merged_of(sheet: Any) -> list[Merged]:
        return [Merged(range(top, bottom), range(left, right)) for top, bottom, left, right in sheet.merged_cells]

    return {sheet.name: Sheet(partial(rows_of, sheet), partial(merged_of, sheet)) for sheet in book.sheets()}
