"""Puts the lines below a header into frames, and notes the lines that are not rows of the table."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow

from honam.errors import quoted
from honam_training.problems import FileProblem, refusal
from honam_training.reading.asides import Asides, ends_with_totals
from honam_training.reading.assumptions import Assumption
from honam_training.reading.delimited import DelimitedText
from honam_training.reading.header import Header, read_header
from honam_training.reading.lines import Block, Cells, Line, Lines, is_note, is_word, name_lines
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part, rows_per_part
from honam_training.reading.workbooks import Worksheet

PREVIEW_LINES = 100
MAX_FOOTER_LINES = 30
TEXT = pd.StringDtype("pyarrow")
NOTE = "a note on {}"

Piece = Line | Block


def parts_of(
    source: DelimitedText | Worksheet, options: ReadOptions, wanted: Collection[str], cells_per_part: int
) -> Iterator[Part]:
    """Parts of text, indexed by line number."""
    text = source if isinstance(source, DelimitedText) else None
    lines = _without_footer(_without_empty(source.lines, source.assumed), options.skip_footer)
    if options.skip_notes:
        lines = _without_notes(lines, source.assumed, is_ragged=text is None)
    preview = list(islice(lines, PREVIEW_LINES))
    if not preview:
        is_skipping = options.skip_rows or options.skip_footer or options.skip_notes
        raise refusal(
            "The file is empty, apart from any lines that are skipped." if is_skipping else "The file is empty."
        )
    header = read_header(preview, options, wanted)
    source.assumed += header.assumed
    body = _Body(header, [cells for _, cells in preview[header.lines :]], options, source)
    # A footer is known only by counting lines back from the end.
    rest = _with_blocks(lines, text, body) if text and not options.skip_footer else lines
    rows = body.rows(chain(preview[header.lines :], rest))
    for chunk, is_last in _chunks(rows, size=rows_per_part(cells_per_part, len(header.names))):
        yield body.part(chunk, is_last)


def _with_blocks(lines: Lines, text: DelimitedText, body: "_Body") -> Iterator[Piece]:
    while piece := text.take_block(body.width, body.header_cells) or next(lines, None):
        yield piece


def _chunks(pieces: Iterable[Piece], size: int) -> Iterator[tuple[list[Piece], bool]]:
    """At least one chunk of up to `size` rows, and whether it is the last."""
    chunk: list[Piece] = []
    room = size
    for piece in pieces:
        while (count := len(piece.table) if isinstance(piece, Block) else 1) > room:
            if isinstance(piece, Block) and room:
                chunk.append(Block(piece.first_line, piece.table[:room]))
                piece = Block(piece.first_line + room, piece.table[room:])
            yield chunk, False
            chunk, room = [], size
        chunk.append(piece)
        room -= count
    yield chunk, True


def _frame_of(chunk: list[Piece], width: int) -> pd.DataFrame:
    """Its columns are named by their positions."""
    schema = pyarrow.schema([(str(position), pyarrow.large_string()) for position in range(width)])
    tables, numbers = [schema.empty_table()], [np.empty(0, np.int64)]
    for is_block, pieces in groupby(chunk, lambda piece: isinstance(piece, Block)):
        if is_block:
            for first_line, table in pieces:
                tables.append(table)
                numbers.append(np.arange(first_line, first_line + len(table)))
        else:
            line_numbers, rows = zip(*pieces, strict=True)
            tables.append(pyarrow.table(list(map(list, zip(*rows, strict=True))), schema=schema))
            numbers.append(np.array(line_numbers))
    columns = {position: pd.array(cells, TEXT) for position, cells in enumerate(pyarrow.concat_tables(tables).columns)}
    return pd.DataFrame(columns, pd.Index(np.concatenate(numbers), name="line"), copy=False)


class _Misfit(NamedTuple):
    """A line with more or fewer cells than the header."""

    number: int
    width: int
    first_cell: str
    is_note: bool


class _Body:
    """`first_rows` are a sample of the lines below the header, which shows what a row looks like."""

    def __init__(
        self, header: Header, first_rows: list[Cells], options: ReadOptions, source: DelimitedText | Worksheet
    ) -> None:
        self._header, self._options, self._source = header, options, source
        self.width = len(header.names)
        self._is_ragged = source.separator is None  # a workbook's line leaves out its last, empty cells
        self.header_cells = header.cells if self.width > 1 and any(map(is_word, header.cells)) else None
        self._asides = Asides(first_rows, header, self._is_ragged)
        self._misfits: list[_Misfit] = []

    def rows(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """The lines that are rows, at the header's width. What is in doubt is kept for the next part to report."""
        width, assumed = self.width, self._source.assumed
        for piece in pieces:
            if isinstance(piece, Block):
                yield piece
                continue
            number, cells = piece
            if cells == self.header_cells:
                assumed.append(Assumption("the header again on {}", number))
            elif self._asides.is_note(cells):
                assumed.append(Assumption(NOTE, number))
            elif len(cells) == width:
                yield piece
            elif self._asides.has_remark(cells):
                assumed.append(Assumption("a remark beside the table on {}", number))
                if any(map(str.strip, cells[:width])):
                    yield number, cells[:width]
            elif any(map(str.strip, cells[width:])) or (len(cells) < width and not self._is_ragged):
                self._misfits.append(_Misfit(number, len(cells), cells[0], is_note(cells, self._is_ragged)))
            else:
                yield number, cells[:width] + [""] * (width - len(cells))

    def part(self, chunk: list[Piece], is_last: bool) -> Part:
        frame, source = _frame_of(chunk, self.width), self._source
        last_row = int(frame.index[-1]) if chunk and is_last else None
        if last_row and ends_with_totals(frame):
            source.assumed.append(Assumption("totals on {}", last_row))
            frame = frame.iloc[:-1]
        named = {position: name for position, name in enumerate(self._header.names) if name}
        part = Part(
            frame[list(named)].set_axis(list(named.values()), axis=1),
            separator=source.separator,
            problems=(*self._misfit_problems(last_row), *self._unnamed_problems(frame)),
            doubts=self._padded_notes([piece for piece in chunk if not isinstance(piece, Block)]),
            assumed=tuple(source.assumed),
        )
        if isinstance(source, Worksheet):
            fractions = frozenset(named[position] for position in named.keys() & source.fractions)
            typed_points = frozenset(named[position] for position in named.keys() & source.typed_points)
            part = replace(part, fractions=fractions, typed_points=typed_points)
        self._misfits.clear()
        source.assumed.clear()
        return part

    def _misfit_problems(self, last_row: int | None) -> Iterator[FileProblem]:
        """`last_row` is the line of the table's last row, if the file has ended."""
        footer = [line for line in self._misfits if last_row is not None and line.number > last_row]
        is_footer = len(footer) <= MAX_FOOTER_LINES and all(line.width < self.width for line in footer)
        if not is_footer or all(line.is_note for line in footer):
            footer = []
        others = self._misfits[: len(self._misfits) - len(footer)]
        if notes := [line for line in others if line.is_note]:
            yield _notes_problem([line.number for line in notes], notes[0].first_cell)
        if broken := [line for line in others if not line.is_note]:
            reasons = "A cell that holds the separator needs double quotes around it."
            yield FileProblem("ragged_line", self._describe(broken), alternative="" if self._is_ragged else reasons)
        if footer:
            cause = f"{self._describe(footer)} This is a footer, or else the file was cut short."
            yield FileProblem("footer", cause, {"skip_footer": self._options.skip_footer + len(footer)})

    def _describe(self, lines: list[_Misfit]) -> str:
        cause = f"Line {lines[0].number} has {lines[0].width} cells, and the header {self.width}."
        return (
            f"{cause} Others that do not fit: {name_lines([line.number for line in lines[1:]])}."
            if lines[1:]
            else cause
        )

    def _unnamed_problems(self, frame: pd.DataFrame) -> Iterator[FileProblem]:
        for position, name in enumerate(self._header.names):
            is_unnamed = not name and position >= self._header.has_row_numbers
            if is_unnamed and len(filled := frame.index[frame[position].str.strip() != ""]):
                yield FileProblem(
                    "invalid_file", f"Column {position + 1} has no name, but has a value on line {filled[0]}."
                )

    def _padded_notes(self, chunk: list[Line]) -> dict[int, FileProblem]:
        """A spreadsheet saves a note with as many cells as a row."""
        if not self._asides.starts_with_one_word:
            return {}
        notes = {number: cells[0] for number, cells in chunk if not cells[1] and is_note(cells, self._is_ragged)}
        return dict.fromkeys(notes, _notes_problem(list(notes), next(iter(notes.values())))) if notes else {}


def _notes_problem(numbers: list[int], text: str) -> FileProblem:
    cause = f"There is a note, or else a row with only its first cell, on {name_lines(numbers)}: {quoted(text)}."
    return FileProblem("notes", cause, {"skip_notes": True})


def _without_empty(lines: Lines, assumed: list[Assumption]) -> Lines:
    for number, cells in lines:
        if any(map(str.strip, cells)):
            yield number, cells
        elif len(cells) > 1:
            assumed.append(Assumption("no row on the empty {}", number))


def _without_footer(lines: Lines, count: int) -> Lines:
    held_back: deque[tuple[int, Cells]] = deque()
    for line in lines:
        held_back.append(line)
        if len(held_back) > count:
            yield held_back.popleft()


def _without_notes(lines: Lines, assumed: list[Assumption], *, is_ragged: bool) -> Lines:
    for number, cells in lines:
        if is_note(cells, is_ragged):
            assumed.append(Assumption(NOTE, number))
        else:
            yield number, cells
