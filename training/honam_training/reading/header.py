"""Finds the header among a file's first lines, and which cell of each line has which name."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from honam.errors import DataWarning, quoted
from honam.schema.values import normalise_text
from honam_training.problems import Choice, FileProblem, FileProblems, Remedy, refusal
from honam_training.reading.assumptions import Assumption
from honam_training.reading.lines import (
    Cells,
    Line,
    cell_at,
    could_be_a_row,
    count_filled,
    extent,
    is_note,
    looks_like_data,
    looks_like_names,
    name_lines,
    usual_extent,
)
from honam_training.reading.options import ReadOptions


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One for each cell of a line. The name is empty for row numbers, and for a column with nothing in it."""
    has_row_numbers: bool = False
    lines: int = 0
    """How many lines the header takes, with any title above it."""
    cells: Cells = field(default_factory=list)
    """Its first line."""
    assumed: tuple[Assumption, ...] = ()


def read_header(preview: list[Line], options: ReadOptions, wanted: Collection[str]) -> Header:
    """Read the header, or raise `FileProblems` with the options that would.

    Args:
        preview: The first lines that are not empty.
        options: How the file was saved.
        wanted: Names that the header should have, which help to tell it from the lines around it.
    """
    rows, height = [cells for _, cells in preview], options.header_rows or 1
    named = _line_with_names(rows, wanted) if options.has_header else None
    start = _first_full_line(rows) if named is None else named
    title, rest = (preview[:start], preview[start:]) if start >= height else ([], preview)
    if not all(_is_title(cells, rows[start + 1 :], options.has_header) for _, cells in title):
        raise _lines_above(title)
    header = _header_in(rest, options, named is not None) if options.has_header else _header_from_options(rest, options)
    assumed = [Assumption("a title on {}", number) for number, _ in title]
    return replace(header, lines=len(title) + header.lines, assumed=(*assumed, *header.assumed))


def _is_title(cells: Cells, below: list[Cells], has_header: bool) -> bool:
    """Whether a line above the table cannot be one of its rows."""
    if not has_header:
        return is_note(cells, is_ragged=False)
    return not below or 2 * count_filled(cells) <= usual_extent(below) or not looks_like_data(cells, below)


def _header_in(preview: list[Line], options: ReadOptions, has_wanted_name: bool) -> Header:
    """The header that starts on the first line."""
    rows, height = [cells for _, cells in preview], options.header_rows or 1
    assumed = []
    if looks_like_data(rows[0], rows[height:]):
        names = _joined_names(rows[:height])
        if not has_wanted_name or _repeated(names):
            cause = f"Line {preview[0][0]} holds values rather than names, so the file has no header: {quoted(names)}."
            raise refusal(
                cause, {"no_header": True, "header_rows": None}, "To name the columns, use --columns instead."
            )
        warnings.warn(f"Line {preview[0][0]} is read as the header, but looks like data.", DataWarning, stacklevel=2)
    while options.header_rows != 1 and height < len(rows) and looks_like_names(rows[height], rows[height + 1 :]):
        number, cells = preview[height]
        if could_be_a_row(cells, rows[height + 1 :]):
            cause = f"Line {number} has names or units where the lines below it have numbers: {quoted(cells)}."
            raise refusal(cause, {"header_rows": height + 1}, choices=[Choice("If it is a row", "header_rows", 1)])
        assumed.append(Assumption("more of the header on {}", number))
        height += 1
    header = _align(_joined_names(rows[:height]), len(rows[0]), rows[height:], height)
    _refuse_bad_names(header, rows[height:], preview[:height][-1][0])
    if header.has_row_numbers:
        assumed.append(Assumption("row numbers in the column with no name, on {}", preview[0][0]))
    return replace(header, cells=rows[0], assumed=tuple(assumed))


def numbered_name(position: int) -> str:
    return f"column{position + 1}"


def _line_with_names(rows: list[Cells], wanted: Collection[str]) -> int | None:
    """The index of the line where the header starts, if any line has a wanted name."""
    keys, width = set(map(normalise_text, wanted)), usual_extent(rows)
    matches = [len(keys.intersection(map(normalise_text, cells))) for cells in rows]
    for index in sorted(range(len(rows)), key=lambda index: -matches[index]):
        cells = rows[index]
        if not matches[index]:
            break
        # R leaves out the name of its row numbers, so a header may be one cell short.
        if extent(cells) >= width - 1 and (index == 0 or not looks_like_data(cells, rows[index + 1 :])):
            return index - 1 if index and _needs_line_above(cells, rows[index - 1], width) else index
    return None


def _needs_line_above(cells: Cells, above: Cells, width: int) -> bool:
    """Whether these are the lower half of a header: some names repeat, or are only in the line above."""
    names = [cell_at(cells, position) for position in range(width)]
    has_gaps = any(not names[position] and cell_at(above, position) for position in range(1, width))
    return count_filled(above) > 1 and len(above) >= width - 1 and (has_gaps or bool(_repeated(names)))


def _first_full_line(rows: list[Cells]) -> int:
    width = usual_extent(rows)
    return next(index for index, cells in enumerate(rows) if extent(cells) >= width or 2 * count_filled(cells) > width)


def _lines_above(lines: list[Line]) -> FileProblems:
    numbers = [number for number, _ in lines]
    text = next(cell for cell in lines[0][1] if cell.strip())
    cause = f"Above the table there is a title, or else more rows, on {name_lines(numbers)}: {quoted(text)}."
    return refusal(cause, {"skip_rows": numbers[-1]})


def _header_from_options(preview: list[Line], options: ReadOptions) -> Header:
    (number, first), rows = preview[0], [cells for _, cells in preview]
    repeats_names = list(map(normalise_text, first)) == list(map(normalise_text, options.columns))
    if repeats_names or looks_like_names(first, rows[1:]):
        raise refusal(f"Line {number} holds names rather than values: {quoted(first)}.", {"skip_rows": number})
    # Workbooks and trailing separators make lines longer than their values, and missing values make them shorter.
    width = max(usual_extent(rows), *(extent(cells) for cells in rows if len(cells) == len(first)))
    if options.columns and not width <= len(options.columns) <= max(map(len, rows)):
        raise refusal(f"--columns has {len(options.columns)} names, but the lines have {width} cells.")
    return Header(list(options.columns) or [numbered_name(position) for position in range(width)])


def _joined_names(rows: Sequence[Cells]) -> list[str]:
    """A name in the top line stands alone, unless it spans several columns. Then each adds the name below it."""
    width = max(map(extent, rows))
    names = [cell_at(rows[0], position) for position in range(width)]
    for row in rows[1:]:
        below = [cell_at(row, position) for position in range(width)]
        for position in range(1, width):
            if not names[position] and below[position]:
                names[position] = names[position - 1]  # a merged cell has its text in its first column only
        counts = Counter(names)
        names = [
            top if top and counts[top] == 1 else f"{top} {lower}".strip()
            for top, lower in zip(names, below, strict=True)
        ]
    return names


def _align(names: list[str], header_cells: int, body: list[Cells], lines: int) -> Header:
    """Allows for unnamed row numbers in the first column, as R and pandas write them."""
    labels = [cells[0].strip() for cells in body]
    if body and len(names) < usual_extent(body) <= header_cells:
        names = names + [""] * (usual_extent(body) - len(names))
    if not names[0]:
        return Header(names, all(map(str.isdigit, labels)) and len(set(labels)) == len(labels), lines)
    has_surplus = all(len(cells) == header_cells + 1 for cells in body) and any(any(c[len(names) :]) for c in body)
    # Only a count from the start will do: any other surplus cell may be a split number that shifts the rest.
    if has_surplus and len(names) > 1 and labels == [str(count + 1) for count in range(len(body))]:
        return Header(["", *names], True, lines)
    return Header(names, False, lines)


def _repeated(names: list[str]) -> dict[str, int]:
    return {name: count for name, count in Counter(names).items() if name and count > 1}


def _refuse_bad_names(header: Header, body: list[Cells], line: int) -> None:
    unnamed = [
        position
        for position, name in enumerate(header.names)
        if not name and position >= header.has_row_numbers and any(cell_at(cells, position) for cells in body)
    ]
    causes = [f"Column {position + 1} has no name on line {line}." for position in unnamed]
    causes += [f"{count} columns are named {quoted(name)}." for name, count in _repeated(header.names).items()]
    if causes:
        remedy: Remedy = {"skip_rows": line, "columns": _unique_names(header.names), "header_rows": None}
        raise FileProblems([FileProblem("invalid_file" if unnamed else "duplicate_column", " ".join(causes), remedy)])


def _unique_names(names: list[str]) -> list[str]:
    unique: dict[str, None] = {}
    for position, name in enumerate(names):
        candidate = name or numbered_name(position)
        while candidate in unique or (candidate != name and candidate in names):
            candidate += f"_{position + 1}"
        unique[candidate] = None
    return list(unique)
