"""Numbered lines of cells, as text files and workbooks give them, and what a line looks like."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from honam.schema.values import LIKELY_MISSING, MISSING_WORDS, normalise_text

Cells = list[str]
Line = tuple[int, Cells]
Lines = Iterator[Line]

LIKE_NUMBER = re.compile(r"\W*\d[\W\d]*(e[+-]?\d+)?", re.IGNORECASE)  # amounts and dates, however they are written
NUMBER_SHARE = 0.8  # of a column's cells, for it to be one of numbers despite a footer or a stray word
SAMPLED_LINES = 30


class Block(NamedTuple):
    """Consecutive lines that are all ordinary rows."""

    first_line: int
    table: Any
    """An Arrow table of text, whose columns are named by their positions."""


def is_like_number(cell: str) -> bool:
    return LIKE_NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor missing."""
    return not is_like_number(cell) and normalise_text(cell) not in MISSING_WORDS


def count_filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def extent(cells: Cells) -> int:
    """The number of cells up to the last that is not empty."""
    return max((position + 1 for position, cell in enumerate(cells) if cell.strip()), default=0)


def usual_extent(rows: Sequence[Cells]) -> int:
    counts = Counter(map(extent, rows))
    return max(counts, key=lambda width: (counts[width], width))


def cell_at(cells: Cells, position: int) -> str:
    return cells[position].strip() if position < len(cells) else ""


def is_note(cells: Cells, is_ragged: bool) -> bool:
    """Whether the line is only some words in its first cell. Among empty cells, one word is likelier to be an id."""
    has_no_separator = len(cells) == 1 and not is_ragged
    return not any(map(str.strip, cells[1:])) and is_word(cells[0]) and (has_no_separator or " " in cells[0].strip())


def number_columns(rows: Sequence[Cells]) -> list[int]:
    """The positions of the columns that hold numbers."""
    positions = []
    for position in range(max(map(len, rows), default=0)):
        cells = [cell_at(row, position) for row in rows[:SAMPLED_LINES]]
        numbers, words = sum(map(is_like_number, cells)), sum(map(is_word, cells))
        if numbers and numbers >= NUMBER_SHARE * (numbers + words):
            positions.append(position)
    return positions


def looks_like_data(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a line has numbers wherever the lines below do or, if they have none, mostly repeats their values."""
    if numeric := number_columns(below or [cells]):
        return not any(is_word(cell_at(cells, position)) for position in numeric)
    others = [row for row in below if row != cells]
    return 2 * sum(_recurs(cells, position, others) for position in range(len(cells))) > len(cells)


def looks_like_names(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a line has names or units, and no number, where the lines below have numbers."""
    numeric = number_columns(below)
    if len(cells) < 2 or len(numeric) < 2 or any(is_like_number(cell_at(cells, position)) for position in numeric):
        return False
    return any(is_word(cell_at(cells, position)) and not _recurs(cells, position, below) for position in numeric)


def could_be_a_row(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a line of words has one of its column's values, an id, or a word for a missing number."""
    numeric = number_columns(below)
    return any(
        _recurs(cells, position, below)
        or normalise_text(cell) in {*LIKELY_MISSING, "none"} - {"-"}
        or (position not in numeric and any(map(str.isdigit, cell)))
        for position, cell in enumerate(cells)
        if is_word(cell)
    )


def _recurs(cells: Cells, position: int, below: Sequence[Cells]) -> bool:
    return any(cell_at(row, position) == cell_at(cells, position) for row in below)


def name_lines(numbers: Sequence[int]) -> str:
    """Such as "line 4", or "lines 4, 9, 12 and 30 more"."""
    if len(numbers) == 1:
        return f"line {numbers[0]}"
    shown = [*map(str, numbers[:3]), *([f"{len(numbers) - 3:,} more"] if len(numbers) > 3 else [])]
    return f"lines {', '.join(shown[:-1])} and {shown[-1]}"
