"""Splits a block of delimited text with Arrow, many times faster than a line at a time.

Arrow is lenient where the line reader names a fault, and knows nothing of notes or line numbers. So it is given only
the blocks in which every line is one ordinary row, for which the two give the same cells.
"""

import csv
from collections.abc import Callable
from typing import Any

import pyarrow
import pyarrow.compute as pc
import pyarrow.csv

from honam_training.reading.lines import Cells


def plain_rows(text: str, separator: str, width: int, header: Cells | None) -> Any | None:
    """The block's cells as an Arrow table of text, or None if any line needs the line reader."""
    can_be_split = width > 1 and len(separator) == 1 and separator.isascii() and separator != " "
    if not can_be_split or text.startswith("\ufeff"):  # Arrow would drop that mark, as if a file began here
        return None
    data, has_quotes = text.encode(errors="surrogatepass"), '"' in text
    if has_quotes and not _is_plainly_quoted(data, separator):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pyarrow.large_string()), check_utf8=not text.isascii()
            ),
        )
    except pyarrow.ArrowInvalid:  # a line of another width
        return None
    if any(pc.max(pc.binary_length(column)).as_py() > csv.field_size_limit() for column in table.columns):
        return None
    if not has_quotes and " " in text:
        table = pyarrow.table(list(map(_without_leading_spaces, table.columns)), names)
    # An empty line, a note or a total has nothing after its first cell.
    if _has_row(table.drop_columns(names[0]), lambda cells, _: pc.equal(pc.utf8_trim_whitespace(cells), "")):
        return None
    if header and len(header) == width and _has_row(table, lambda cells, position: pc.equal(cells, header[position])):
        return None
    return table


def _is_plainly_quoted(data: bytes, separator: str) -> bool:
    """Whether quotes only ever enclose a whole cell, on one line, and no cell has a space before it."""
    mark = f"\\x{ord(separator):02x}"
    cell = rf'("([^"\r\n]|"")*"|[^ "{mark}\r\n][^"{mark}\r\n]*)?'
    pattern = rf"\A{cell}([{mark}\r\n]{cell})*\z"
    return bool(pc.match_substring_regex(pyarrow.scalar(data, pyarrow.large_binary()), pattern).as_py())


def _without_leading_spaces(cells: Any) -> Any:
    return pc.ascii_ltrim(cells, " ") if pc.any(pc.starts_with(cells, " ")).as_py() else cells


def _has_row(table: Any, matches: Callable[[Any, int], Any]) -> bool:
    """Whether some row `matches` in every column. The first column or two nearly always rule them all out."""
    rows = None
    for position, cells in enumerate(table.columns):
        rows = matches(cells, position) if rows is None else pc.and_(rows, matches(cells, position))
        if not pc.any(rows).as_py():
            return False
    return True
