"""Finds which cells of each line belong to which column name."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from honam.errors import DataWarning, InputError
from honam.schema.binding import refuse_repeats
from honam_training.reading.delimited import Lines

PREVIEW_LINES = 100
TITLE_ADVICE = "If the file has a title above its header, pass --skip-rows; or else check --separator and the quotes."


@dataclass(frozen=True)
class Header:
    names: list[str]
    first: int
    """1 where each line starts with an unnamed row number, as R and pandas write it."""


def frames_of(lines: Lines, cells_per_frame: int, is_ragged: bool) -> Iterator[pd.DataFrame]:
    """Frames of text, indexed by line number. `is_ragged` lets a line leave out its last, empty cells."""
    non_empty = _non_empty(lines)
    preview = list(islice(non_empty, PREVIEW_LINES))
    if not preview:
        raise InputError("invalid_file", "The file is empty.")
    header = _read_header(*preview[0], [cells for _, cells in preview[1:]])
    body, width = chain(preview[1:], non_empty), header.first + len(header.names)
    size = max(1, cells_per_frame // width)
    chunk = list(islice(body, size))
    while True:
        rows = [
            cells if len(cells) == width else _pad_or_trim(number, cells, width, is_ragged) for number, cells in chunk
        ]
        index = pd.Index([number for number, _ in chunk], name="line")
        frame = pd.DataFrame(rows, index, range(width), dtype="string[pyarrow]")
        yield frame.iloc[:, header.first :].set_axis(header.names, axis=1)
        if not (chunk := list(islice(body, size))):
            return


def _read_header(number: int, cells: list[str], rows: list[list[str]]) -> Header:
    names = [cell.strip() for cell in cells]
    while not names[-1]:
        names.pop()
    first, labels = 0, [row[0].strip() for row in rows]
    if not names[0] and all(map(str.isdigit, labels)) and len(set(labels)) == len(labels):
        names, first = names[1:], 1
    elif all(len(row) == len(cells) + 1 for row in rows) and any(any(row[len(names) :]) for row in rows):
        # Only a count from the start will do: any other surplus cell may be a split number that shifts the rest.
        first = int(len(names) > 1 and labels == [str(count + 1) for count in range(len(rows))])
    if first:
        warnings.warn(
            "The first column has no name and holds row numbers, so it is dropped.", DataWarning, stacklevel=2
        )
    if "" in names:
        place = names.index("") + first + 1
        raise InputError("invalid_file", f"Column {place} has no name on line {number}. {TITLE_ADVICE}")
    refuse_repeats(names)
    return Header(names, first)


def _non_empty(lines: Lines) -> Lines:
    blank_lines = []
    for number, cells in lines:
        if any(map(str.strip, cells)):
            yield number, cells
        elif len(cells) > 1:
            blank_lines.append(number)
    if blank_lines:
        message = f"{len(blank_lines):,} rows with every cell empty are skipped, from line {blank_lines[0]}."
        warnings.warn(message, DataWarning, stacklevel=2)


def _pad_or_trim(number: int, cells: list[str], width: int, is_ragged: bool) -> list[str]:
    if any(map(str.strip, cells[width:])) or (len(cells) < width and not is_ragged):
        raise InputError(
            "invalid_file", f"Line {number} has {len(cells)} cells, and the header {width}. {TITLE_ADVICE}"
        )
    return cells[:width] + [""] * (width - len(cells))
