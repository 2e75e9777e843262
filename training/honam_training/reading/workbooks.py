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
from honam.schema.values import normalise_text
from honam_training.problems import refusal
from honam_training.reading.lines import Lines
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Expected

ZERO_PADDED = re.compile(r"00+")  # the format that shows 1234 as 01234
PERCENTAGE = re.compile(r"[0#] ?%")  # shows 0.135 as 13.5%, which a quoted or escaped % does not
LARGEST_EXACT = 2**53
SEARCHED_ROWS = 20  # of each sheet, for the names that tell which has the table


class Cell(NamedTuple):
    value: object
    number_format: str = ""


Sheet = Callable[[], Iterator[list[Cell]]]


def workbook_lines(file: IO[bytes], file_format: str, options: ReadOptions, expected: Expected) -> Lines:
    try:
        sheets, charts = _xlsx_sheets(file) if file_format == "xlsx" else (_xls_sheets(file), [])
        rows = _chosen_sheet(sheets, charts, options.sheet, expected.names)()
        percent_names = set(map(normalise_text, expected.percentages))
        percent_positions: set[int] = set()
        for number, row in islice(enumerate(rows, 1), options.skip_rows, None):
            if percent_names:
                names = options.columns or [str(cell.value) for cell in row]
                percent_positions |= {at for at, name in enumerate(names) if normalise_text(name) in percent_names}
            yield number, [_text(cell, position in percent_positions, options) for position, cell in enumerate(row)]
    except (BadZipFile, KeyError, ParseError, zlib.error) as error:
        raise refusal(f"The file is not a whole xlsx workbook, or has a password: {error}") from None


def _chosen_sheet(sheets: Mapping[str, Sheet], charts: list[str], name: str | None, wanted: Collection[str]) -> Sheet:
    if name is not None and name in sheets:
        return sheets[name]
    if not sheets:
        raise refusal("The workbook has no sheet of cells.")
    if name is None and len(sheets) == 1:
        return next(iter(sheets.values()))
    if name is None:
        cause = f"The workbook has several sheets: {quoted(list(sheets))}."
    else:
        fault = "is a chart, and has no cells" if name in charts else "is not in the workbook"
        cause = f"The sheet {quoted(name)} {fault}. The sheets of cells are {quoted(list(sheets))}."

    def count_wanted(title: str) -> int:
        texts = {normalise_text(str(cell.value)) for row in islice(sheets[title](), SEARCHED_ROWS) for cell in row}
        return len(texts.intersection(map(normalise_text, wanted)))

    raise refusal(cause, {"sheet": max(sheets, key=count_wanted)})


def _text(cell: Cell, is_percentage_column: bool, options: ReadOptions) -> str:
    """Numbers take the stated decimal mark, so that they read as the text beside them does."""
    value = cell.value
    if not isinstance(value, int | float) or isinstance(value, bool):
        return "" if value is None else str(value)
    if is_percentage_column and PERCENTAGE.search(cell.number_format):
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
        sheet.title: partial(_xlsx_rows, sheet, sources[sheet.title]) for sheet in results.worksheets
    }
    return sheets, [chart.title for chart in results.chartsheets]


def _xlsx_rows(results: Any, sources: Any) -> Iterator[list[Cell]]:
    for sheet in (results, sources):
        sheet.reset_dimensions()  # some writers state them wrongly, and cells beyond would be lost
    for row in zip(results.iter_rows(), sources.iter_rows(), strict=True):
        yield [_xlsx_cell(result, source) for result, source in zip(*row, strict=True)]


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

    return {sheet.name: partial(rows_of, sheet) for sheet in book.sheets()}
