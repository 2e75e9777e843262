"""Delimited text, as numbered lines of cells."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from honam.errors import InputError
from honam_training.reading.options import ReadOptions

Lines = Iterator[tuple[int, list[str]]]

SEPARATORS = ",;\t|"
SNIFFED_LINES = 20


def text_lines(file: BinaryIO, options: ReadOptions, is_gzip: bool) -> tuple[Lines, str]:
    """The lines, and the separator."""
    lines = islice(_decoded(file, options.encoding or "utf-8", is_gzip), options.skip_rows, None)
    head = list(islice(lines, SNIFFED_LINES))
    separator = options.delimiter or _separator(head)
    return _split(chain(head, lines), separator, options.skip_rows), separator


def _decoded(file: BinaryIO, encoding: str, is_gzip: bool) -> Iterator[str]:
    try:
        with io.TextIOWrapper(gzip.GzipFile(fileobj=file) if is_gzip else file, encoding, newline="") as text:
            first = text.readline()
            if "\0" in first:
                raise UnicodeError
            yield first.removeprefix("\ufeff")
            yield from text
    except UnicodeError:
        message = f"The file is not {encoding} text. Name its encoding with --encoding, such as cp1252 or utf-16."
        raise InputError("invalid_file", message) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError("invalid_file", f"The file cannot be decompressed: {error}") from None


def _separator(head: list[str]) -> str:
    """The one that splits every line, the header too, into the most cells. A title line is left for later to name."""
    non_empty = [line for line in head if line.strip()]

    def widths(separator: str) -> tuple[int, int]:
        counts = sorted(len(row) for row in _lenient_rows(non_empty, separator)) or [0]
        return counts[0], counts[len(counts) // 2]

    return max(SEPARATORS, key=widths)


def _lenient_rows(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator))
    except csv.Error:
        return []


def _split(lines: Iterator[str], separator: str, skipped: int) -> Lines:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    try:
        for cells in reader:
            yield reader.line_num + skipped, cells
    except csv.Error as error:
        message = f"Line {reader.line_num + skipped} cannot be split into cells: {error}. Look for a stray quote."
        raise InputError("invalid_file", message) from None
