"""Checks every column of a file, once its numbers are plain, and names the cells at fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from honam.errors import InputError, quoted
from honam.schema.column_problems import ADVICE, ColumnsError
from honam.schema.frames import date_order_of
from honam.schema.units import split_unit
from honam.schema.values import MISSING_WORDS, NUMBER
from honam_training.problems import FileProblem, FileProblems, ListEdit, Remedy, choices_for
from honam_training.reading.lines import is_like_number
from honam_training.reading.part import Part, with_line_named

MAX_MISSING_WORDS = 3  # more are likelier to be categories than ways to say "missing"


@dataclass(frozen=True)
class ColumnCheck:
    """How one column will be read.

    Attributes:
        name: The column.
        read: Raises `InputError` if the cells cannot be used.
        leave_out: The options that do without the column, if it can be done without.
    """

    name: str
    read: Callable[["pd.Series[Any]"], object]
    leave_out: Remedy = field(default_factory=dict)

    def error(self, part: Part) -> InputError | None:
        try:
            self.read(part.column(self.name))
        except InputError as error:
            return error
        return None


def column_problems(part: Part, checks: Sequence[ColumnCheck]) -> list[FileProblem]:
    """A problem for each check that fails, unless the part has one for that column already."""
    reported, problems = {problem.column for problem in part.problems}, []
    for check in checks:
        if check.name not in reported and (error := check.error(part)):
            problems += error.problems if isinstance(error, FileProblems) else [_problem(part, check, error)]
    return problems


def _problem(part: Part, check: ColumnCheck, error: InputError) -> FileProblem:
    found = error.problems[0] if isinstance(error, ColumnsError) else None
    cause = with_line_named(found.finding if found else error.message, error.row, part.cells)
    cells = part.texts([check.name]).get(check.name, pd.Series(dtype="string")).str.strip()
    texts = cells[cells.notna() & ~cells.str.lower().isin(MISSING_WORDS)]
    typos = _typos(texts) if error.code in ("ambiguous_column", "invalid_value") else None
    if found:
        at_fault = texts if typos is None else typos
        firsts = at_fault[at_fault.isin(found.examples)].drop_duplicates()
        places = [f"{quoted(text)} is on {firsts.index.name} {line}" for line, text in firsts.items()]
        cause += f" {', '.join(places)}." if places else ""
    if error.code == "invalid_value" and (order := date_order_of(texts)):
        return FileProblem(error.code, cause, {"date_order": order}, column=check.name)
    if choices := choices_for(error):
        return FileProblem(error.code, cause, column=check.name, choices=choices)
    words = _stray_words(texts)
    if words and not check.error(part.rewritten({check.name: cells.mask(cells.isin(words), "")})):
        alternative = "That reads such cells as missing; if they are mistakes, correct them instead."
        return FileProblem(error.code, cause, {"missing": ListEdit(add=tuple(words))}, alternative, check.name)
    if typos is not None:  # one bad cell is no reason to lose the column
        return FileProblem(
            error.code, cause, {}, ADVICE["mostly_numbers"] if found and found.examples else "", check.name
        )
    can_be_kept = check.leave_out and found and found.cause != "unreadable"
    alternative = "To keep it, rewrite its cells as plain numbers, or have them read as categories (--categorical)."
    return FileProblem(error.code, cause, check.leave_out, alternative if can_be_kept else "", check.name)


def _stray_words(texts: "pd.Series[Any]") -> list[str]:
    """The few words in a column of numbers. One with a digit, such as "<5", stands for an amount and is left out."""
    distinct = texts.unique().tolist()
    # "#DIV/0!" is a spreadsheet's error value.
    words = [text for text in distinct if text[0] == "#" or not any(map(str.isdigit, text))]
    return words if len(words) <= MAX_MISSING_WORDS and any(map(is_like_number, distinct)) else []


def _typos(texts: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """The cells that are not numbers with the column's usual sign. None unless most cells are."""
    split = {text: split_unit(text) for text in texts.unique()}
    signs = texts.map({text: sign or "" for text, (number, sign) in split.items() if NUMBER.fullmatch(number)})
    counts = signs.value_counts()
    return texts[~signs.isin(counts.index[:1])] if len(counts) and counts.iloc[0] > len(texts) / 2 else None
