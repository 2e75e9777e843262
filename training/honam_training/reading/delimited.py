"""Delimited text, as numbered lines of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from honam.errors import quoted
from honam.schema.values import normalise_text
from honam_training.problems import refusal
from honam_training.reading.lines import Cells, Lines, is_like_number
from honam_training.reading.options import WHITESPACE, ReadOptions

SEPARATORS = ",;\t|"
RARE_SEPARATORS = "~^:"  # advised, but never assumed
SNIFFED_LINES = 100
SEPARATOR_LINE = re.compile(r'"?sep=([^"])"?', re.IGNORECASE)  # Excel's way to state it


def text_lines(file: IO[bytes], options: ReadOptions, wanted: Collection[str]) -> tuple[Lines, str]:
    """The lines, and the separator. `wanted` are names that the header should have."""
    lines = decoded_lines(file, options.encoding)
    first = next(lines)
    stated = SEPARATOR_LINE.fullmatch(first.rstrip("\r\n"))
    skipped = max(options.skip_rows, 1 if stated else 0)
    lines = islice(chain([first], lines), skipped, None)
    head = list(islice(lines, SNIFFED_LINES))
    separator = _separator([line for line in head if line.strip()], options.delimiter or (stated and stated[1]), wanted)
    return _split(chain(head, lines), separator, skipped), separator


def decoded_lines(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    """At least one line, which is empty if the file is."""
    try:
        with io.TextIOWrapper(file, encoding or "utf-8", newline="") as text:
            first = text.readline()
            if "\0" in first:
                raise UnicodeError
            yield first.removeprefix("\ufeff")
            yield from text
    except UnicodeError:
        if encoding:
            raise refusal(f"The file is not {encoding} text. It has another encoding, or is not text at all.") from None
        raise refusal(
            "The file is not utf-8 text. Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from None


def _separator(head: list[str], stated: str | None, wanted: Collection[str]) -> str:
    """The one that splits the most lines into the same number of cells. A title is left for the header to name."""

    def fit(separator: str) -> tuple[int, int]:
        widths = Counter(map(len, _lenient_rows(head, separator)))
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
        return (count, width) if width > 1 else (0, 1)

    def splits(separator: str) -> bool:
        return fit(separator)[0] > 0

    separator = stated or max(SEPARATORS, key=fit)
    is_one_column = not head or normalise_text(head[0].strip().strip('"')) in map(normalise_text, wanted)
    if splits(separator) or is_one_column:
        return separator
    # Words also have spaces between them, so it takes a number to show that spaces separate cells.
    has_numbers = any(is_like_number(cell) for row in _lenient_rows(head, WHITESPACE) for cell in row)
    if not stated and splits(WHITESPACE) and has_numbers:
        return WHITESPACE
    if splits(other := max([*SEPARATORS, WHITESPACE, *RARE_SEPARATORS], key=fit)):
        name = "tab" if other == "\t" else other
        raise refusal(f"Each line is read as one cell, but {quoted(name)} would split it.", {"separator": name})
    return separator


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    if separator == WHITESPACE:
        spaced = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(spaced, delimiter=" ", skipinitialspace=True, strict=strict)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _lenient_rows(lines: list[str], separator: str) -> list[Cells]:
    try:
        return list(_reader(lines, separator, strict=False))
    except csv.Error:
        return []


def _split(lines: Iterator[str], separator: str, skipped: int) -> Lines:
    reader, last = _reader(lines, separator, strict=True), skipped
    try:
        for cells in reader:
            last = reader.line_num + skipped
            yield last, cells
    except csv.Error as error:
        # A quote that is never closed fails only at the end of the file, so name the line where it opened.
        cause = f"Line {last + 1} cannot be split into cells: {error}. Look for a stray quote."
        raise refusal(cause) from None
