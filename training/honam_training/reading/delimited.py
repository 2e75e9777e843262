"""Delimited text, as numbered lines of cells."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from honam.errors import quoted
from honam.interruption import checkpoint
from honam.schema.values import normalise_text
from honam_training.problems import ENCODINGS, refusal
from honam_training.reading.assumptions import Assumption
from honam_training.reading.lines import Block, Cells, Lines, is_like_number
from honam_training.reading.options import WHITESPACE, ReadOptions
from honam_training.reading.plain_rows import plain_rows

SEPARATORS = ",;\t|"
RARE_SEPARATORS = "~^:"  # advised, but never assumed
SNIFFED_LINES = 100
FIRST_BLOCK_CHARACTERS, BLOCK_CHARACTERS = 2**16, 2**22
SEPARATOR_LINE = re.compile(r'"?sep=([^"])"?', re.IGNORECASE)  # Excel's way to state it


class DelimitedText:
    """A file's `lines`, some of which can be taken a block at a time instead.

    Args:
        wanted: Names that the header should have.
    """

    def __init__(self, file: IO[bytes], options: ReadOptions, wanted: Collection[str]) -> None:
        self.assumed: list[Assumption] = []
        self._blocks = _decoded_blocks(file, options.encoding)
        self._waiting: deque[str] = deque()  # the rest of a block that is being read by line
        self._lines_read = 0
        lines = self._unsplit_lines()
        head = list(islice(lines, 1))
        stated = SEPARATOR_LINE.fullmatch("".join(head).rstrip("\r\n"))
        skipped = max(options.skip_rows, 1 if stated else 0)
        head = list(islice(chain(head, lines), skipped, skipped + SNIFFED_LINES))
        filled = [line for line in head if line.strip()]
        self.separator = _separator(filled, options.delimiter or (stated and stated[1]), wanted)
        self._waiting.extendleft(reversed(head))
        self._lines_read -= len(head)
        self.lines = self._split(self._unsplit_lines())

    def take_block(self, width: int, header: Cells | None) -> Block | None:
        """The next block, if `lines` has not begun it, and it has only ordinary rows of this width."""
        if self._waiting or not (text := next(self._blocks, "")):
            return None
        if (table := plain_rows(text, self.separator, width, header)) is None:
            self._waiting.extend(_lines_of(text))
            return None
        block = Block(self._lines_read + 1, table)
        self._lines_read += len(table)
        return block

    def _unsplit_lines(self) -> Iterator[str]:
        while True:
            if not self._waiting:
                self._waiting.extend(_lines_of(next(self._blocks, "")))
            if not self._waiting:
                return
            self._lines_read += 1
            yield self._waiting.popleft()

    def _split(self, lines: Iterator[str]) -> Lines:
        first_line = self._lines_read + 1
        try:
            for cells in _reader(lines, self.separator, strict=True):
                yield self._lines_read, cells
                first_line = self._lines_read + 1
        except csv.Error as error:
            # A quote that is never closed fails only at the end of the file, so name the line where it opened.
            raise refusal(f"Line {first_line} cannot be split into cells: {error}. Look for a stray quote.") from None


def decoded_lines(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    """At least one line, which is empty if the file is."""
    for block in _decoded_blocks(file, encoding):
        yield from _lines_of(block) if block else [""]


def _lines_of(block: str) -> Iterator[str]:
    return io.StringIO(block, newline="")  # `splitlines` would also split at form feeds and the like


def _decoded_blocks(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    """At least one block of whole lines. They start short, as those with the header are read by line."""
    try:
        with io.TextIOWrapper(file, encoding or "utf-8", newline="") as text:
            first = text.readline()
            if "\0" in first:
                raise UnicodeError
            size = FIRST_BLOCK_CHARACTERS
            yield first.removeprefix("\ufeff") + text.read(size) + text.readline()
            while block := text.read(size := min(2 * size, BLOCK_CHARACTERS)):
                checkpoint()
                yield block + text.readline()
    except UnicodeError:
        if encoding:
            raise refusal(f"The file is not {encoding} text. It has another encoding, or is not text at all.") from None
        raise refusal("The file is not utf-8 text, so its encoding must be named.", choices=ENCODINGS) from None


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
