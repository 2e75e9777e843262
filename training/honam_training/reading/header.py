"""Finds which cells of each line belong to which column name."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from honam.errors import InputError
from honam.schema.binding import refuse_repeats
from honam_training.reading.sources import Lines

PREVIEW_LINES = 100
TITLE_ADVICE = "If the file has a title above its header, pass --skip-rows; or else check --separator and the quotes."


@dataclass(frozen=True)
class Header:
    names: list[str]
    first: int
    """1 where each line starts with an unnamed row number, as R and pandas write it."""


def frames_of(lines: Lines, cells_per_frame: int, is_ragged: bool) -> Iterator[pd.DataFrame]:
    """Frames of text, indexed by line number. `is_ragged` lets a line leave out its last, empty cells."""
    filled = (line for line in lines if any(map(str.strip, line[1])))
    preview = list(islice(filled, PREVIEW_LINES))
    if not preview:
        raise InputError("invalid_file", "The file is empty.")
    header = _read_header(*preview[0], [cells for _, cells in preview[1:]])
    body, width = chain(preview[1:], filled), header.first + len(header.names)
    size = max(1, cells_per_frame // width)
    chunk = list(islice(body, size))
    while True:
        rows = [cells if len(cells) == width else _fit(number, cells, width, is_ragged) for number, cells in chunk]
        index = pd.Index([number for number, _ in chunk], name="line")
        frame = pd.DataFrame(rows, index, range(width), dtype="string[pyarrow]")
        yield frame.iloc[:, header.first :].set_axis(header.names, axis=1)
        if not (chunk := list(islice(body, size))):
            return


def _read_header(number: int, cells: list[str], rows: list[list[str]]) -> Header:
    names = [cell.strip() for cell in cells]
    while not names[-1]:
        names.pop()
    first = 0
    if not names[0] and _are_row_numbers(rows):
        names, first = names[1:], 1
    elif all(len(row) == len(cells) + 1 for row in rows) and any(any(row[len(names) :]) for row in rows):
        first = int(len(names) > 1 and _are_row_numbers(rows))
    if "" in names:
        place = names.index("") + first + 1
        raise InputError("invalid_file", f"Column {place} has no name on line {number}. {TITLE_ADVICE}")
    refuse_repeats(names)
    return Header(names, first)


def _are_row_numbers(rows: list[list[str]]) -> bool:
    numbers = {row[0].strip() for row in rows}
    return len(numbers) == len(rows) and all(map(str.isdigit, numbers))


def _fit(number: int, cells: list[str], width: int, is_ragged: bool) -> list[str]:
    if any(map(str.strip, cells[width:])) or (len(cells) < width and not is_ragged):
        raise InputError(
            "invalid_file", f"Line {number} has {len(cells)} cells, and the header {width}. {TITLE_ADVICE}"
        )
    return cells[:width] + [""] * (width - len(cells))
