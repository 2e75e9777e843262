"""An xlsx sheet, as numbered lines of cells."""

import re
import warnings
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from honam.errors import InputError, quoted
from honam_training.reading.delimited import Lines
from honam_training.reading.options import ReadOptions

ZERO_PADDED = re.compile(r"00+")  # the format that shows 1234 as 01234


def workbook_lines(file: BinaryIO, options: ReadOptions) -> Lines:
    try:
        # openpyxl gives a cell's formula or its stored result, but never both.
        rows = zip(_rows(file, options, results=True), _rows(file, options, results=False), strict=True)
        for number, row in islice(enumerate(rows, 1), options.skip_rows, None):
            yield number, [_text(result, source, options) for result, source in zip(*row, strict=True)]
    except (BadZipFile, KeyError, ParseError, zlib.error) as error:
        raise InputError("invalid_file", f"The file is not a whole xlsx workbook: {error}") from None


def _rows(file: BinaryIO, options: ReadOptions, results: bool) -> Iterator[Any]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles that are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=results)
    if options.sheet not in book.sheetnames and (options.sheet or len(book.sheetnames) > 1):
        raise InputError("invalid_file", f"Choose one of the sheets {quoted(book.sheetnames)} with --sheet.")
    sheet = book[options.sheet or book.sheetnames[0]]
    sheet.reset_dimensions()  # some writers state them wrongly, and cells beyond would be lost
    yield from sheet.iter_rows()


def _text(cell: Any, source: Any, options: ReadOptions) -> str:
    """Numbers take the stated decimal mark, so that they read as the text beside them does."""
    if cell.value is None:
        if source.data_type == "f" and cell.data_type == "n":
            message = f"Cell {source.coordinate} is a formula with no stored result. Open the workbook and save it."
            raise InputError("invalid_file", message)
        return ""
    if type(cell.value) is int and ZERO_PADDED.fullmatch(cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return str(cell.value).replace(".", options.decimal or ".") if type(cell.value) is float else str(cell.value)
