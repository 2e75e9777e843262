"""Rewrites numbers with decimal commas or thousands separators in the one form that the cell rules read."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from honam.errors import InputError, quoted
from honam.schema.inputs import find_name
from honam.schema.units import AFTER_NUMBER, BEFORE_NUMBER
from honam_training.problems import FileProblem, FileProblems, Remedy
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part

EXPONENT = r"([eE][+-]?\d+)?"
GROUPED_BY_POINT = rf"{BEFORE_NUMBER}[1-9]\d{{0,2}}\.\d{{3}}{AFTER_NUMBER}"
WITH_POINT = rf"{BEFORE_NUMBER}\d*\.\d+{EXPONENT}{AFTER_NUMBER}"
SPELLINGS = {" ": "[ \u00a0\u202f]", "'": "['\u2019]"}


def with_plain_numbers(part: Part, names: Iterable[str], options: ReadOptions) -> pd.DataFrame:
    """The part's cells, with those of the named columns, which may hold numbers, rewritten."""
    names = list(names)
    if problem := ambiguous_points(part, names, options):
        raise FileProblems([problem])
    frame = part.cells.copy(deep=False)
    for name in names:
        frame[name] = plain_column(part, name, options)
    return frame


def plain_column(part: Part, name: str, options: ReadOptions) -> "pd.Series[Any]":
    """The column with its numbers rewritten, and the words of `--missing` emptied. A unit sign stays."""
    cells = part.column(name)
    if not isinstance(cells.dtype, pd.StringDtype):
        return cells
    if options.missing:
        cells = cells.mask(cells.str.strip().str.lower().isin([word.lower() for word in options.missing]), "")
    if not _is_rewritten(cells, options):
        return cells
    cells = cells.str.strip()
    plain = _rewritten(cells, options)
    if options.decimal == "," and (has_point := _matches(cells.where(plain == cells), WITH_POINT)).any():
        message = f"{_first(cells[has_point], name)} has a point, but the decimal mark is a comma."
        raise InputError("ambiguous_number", message, feature=name)
    return plain


def with_cells_as_written(message: str, row: int | None, part: Part, name: str, options: ReadOptions) -> str:
    """A message about `plain_column`, or about one `row` of it, that quotes the file's own cells instead."""
    if not _is_rewritten(part.column(name), options):
        return message
    written = part.column(name).iloc[slice(None) if row is None else [row]].str.strip().dropna().drop_duplicates()
    originals: dict[str, str] = {}
    for plain, cell in zip(_rewritten(written, options), written, strict=True):
        if plain != name and quoted(plain) in message:
            originals.setdefault(quoted(plain), quoted(cell))
    return (
        re.sub("|".join(map(re.escape, originals)), lambda found: originals[found[0]], message)
        if originals
        else message
    )


@contextmanager
def quoting_as_written(part: Part, options: ReadOptions) -> Iterator[None]:
    """Make errors about the part's rewritten numbers quote the file's own cells."""
    try:
        yield
    except InputError as error:
        if error.row is None or error.feature is None:
            raise
        message = with_cells_as_written(error.message, error.row, part, find_name(error.feature, part.names), options)
        raise InputError(error.code, message, error.row, error.feature) from None


def count_unread(part: Part, name: str, options: ReadOptions) -> int:
    """How many cells of a column of text are not plain numbers under these options."""
    cells = _rewritten(part.column(name).str.strip(), options)
    return int((~_matches(cells, rf"{BEFORE_NUMBER}\d*\.?\d+{EXPONENT}{AFTER_NUMBER}")).sum())


def _is_rewritten(cells: "pd.Series[Any]", options: ReadOptions) -> bool:
    return isinstance(cells.dtype, pd.StringDtype) and bool(options.decimal == "," or options.thousands)


def _rewritten(cells: "pd.Series[Any]", options: ReadOptions) -> "pd.Series[Any]":
    decimal = options.decimal or "."
    group = options.thousands and SPELLINGS.get(options.thousands, re.escape(options.thousands))
    in_threes = rf"[1-9]\d{{0,2}}({group}\d{{3}})+"
    in_lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if group == "," else ""  # as India writes 12,34,567
    whole = rf"(\d*|{in_threes}{in_lakhs})" if group else r"\d*"
    is_number = _matches(cells, rf"{BEFORE_NUMBER}{whole}({re.escape(decimal)}\d+)?{EXPONENT}{AFTER_NUMBER}")
    plain = cells.str.replace(group, "", regex=True) if group else cells
    return cells.mask(is_number, plain.str.replace(decimal, "."))


def ambiguous_points(part: Part, names: Iterable[str], options: ReadOptions) -> FileProblem | None:
    """Without commas between cells, 1.250 may well be 1250. One number such as 0.5 or 1.25 settles it."""
    if part.separator in (None, ",") or options.decimal or options.thousands:
        return None
    first = None
    for name in names:
        cells = part.column(name).str.strip()
        pointed = cells[_matches(cells, WITH_POINT)]
        if not _matches(pointed, GROUPED_BY_POINT).all():
            return None
        if pointed.size:
            first = first or _first(pointed, name)
    if first is None:
        return None
    # Semicolons are written where the comma is taken by decimals.
    if part.separator == ";":
        remedy: Remedy = {"decimal": ",", "thousands": "."}
        alternative = "That reads the point as grouping thousands. For a fraction, use --decimal '.' instead."
    else:
        remedy = {"decimal": "."}
        alternative = "That reads it as a fraction. For thousands, use --decimal ',' --thousands '.' instead."
    return FileProblem("ambiguous_number", f"{first} can be read in two ways.", remedy, alternative)


def _matches(cells: "pd.Series[Any]", pattern: str) -> "pd.Series[bool]":
    return cells.str.fullmatch(pattern, na=False).astype(bool)


def _first(cells: "pd.Series[Any]", name: str) -> str:
    return f"{str(cells.index.name).title()} {cells.index[0]}, {quoted(name)}: {quoted(cells.iloc[0])}"
