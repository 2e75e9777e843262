"""Checks every column of a file, and looks for the options under which those that fail would pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from honam.errors import InputError, quoted
from honam.schema.column_problems import ADVICE, ColumnsError
from honam.schema.units import split_unit
from honam.schema.values import MISSING_WORDS, NUMBER
from honam_training.flags import flag_words, shell_text
from honam_training.problems import FileProblem, FileProblems, ListEdit, Remedy
from honam_training.reading.lines import is_like_number, is_word
from honam_training.reading.numbers import ambiguous_points, count_unread, plain_column, with_cells_as_written
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part, with_line_named

MAX_MISSING_WORDS = 3  # more are likelier to be categories than ways to say "missing"


class NumberFormat(NamedTuple):
    decimal: str
    thousands: str | None

    def apply(self, options: ReadOptions) -> ReadOptions:
        return replace(options, decimal=self.decimal, thousands=self.thousands)

    def remedy(self, options: ReadOptions) -> Remedy:
        current = NumberFormat(options.decimal or ".", options.thousands)
        return {name: mark for name, mark, was in zip(self._fields, self, current, strict=True) if mark != was}


POINT_FORMATS = [NumberFormat(".", thousands) for thousands in (None, ",", " ", "'")]
COMMA_FORMATS = [NumberFormat(",", thousands) for thousands in (None, ".", " ", "'")]


@dataclass(frozen=True)
class ColumnCheck:
    """How one column will be read.

    Attributes:
        name: The column.
        read: Raises `InputError` if the cells cannot be used.
        may_hold_numbers: Whether `--decimal`, `--thousands` and `--missing` apply to the cells first.
        leave_out: The options that do without the column, if it can be done without.
    """

    name: str
    read: Callable[["pd.Series[Any]"], object]
    may_hold_numbers: bool = True
    leave_out: Remedy = field(default_factory=dict)

    def error(self, part: Part, options: ReadOptions) -> InputError | None:
        try:
            self.read(plain_column(part, self.name, options) if self.may_hold_numbers else part.column(self.name))
        except InputError as error:
            return error
        return None


def column_problems(part: Part, checks: Sequence[ColumnCheck], options: ReadOptions) -> list[FileProblem]:
    """A problem for each check that fails. A remedy that keeps the column has been tried on it."""
    failures = [(check, error) for check in checks if (error := check.error(part, options))]
    numeric = [check for check in checks if check.may_hold_numbers]
    failed = [check for check, error in failures if _may_be_miswritten(part, check, error)]
    passed = [check for check in numeric if all(check is not other for other, _ in failures)]
    best, *rivals = _best_formats(part, failed, passed, options)
    problems = []
    for check, error in failures:
        if isinstance(error, FileProblems):  # it has its own remedies
            problems += error.problems
            continue
        remedy = _remedy(part, check, options, best) if check in failed else None
        cause, read_with = error, options
        if not remedy:  # name a cell that the likeliest number format leaves unread
            is_open = check in failed and not (best.remedy(options) or options.decimal or options.thousands)
            likeliest = (_closest_format(part, check.name, options) if is_open else best).apply(options)
            if remaining := check.error(part, likeliest):
                cause, read_with = remaining, likeliest
        problem = _problem(part, check, cause, remedy, rivals, options, read_with)
        if check.may_hold_numbers and cause.code != "ambiguous_number":  # which is found before cells are rewritten
            written = with_cells_as_written(problem.cause, cause.row, part, check.name, read_with)
            problem = replace(problem, cause=written)
        problems.append(problem)
    if not best.remedy(options) and (points := ambiguous_points(part, [check.name for check in numeric], options)):
        problems.append(points)
    return problems


def _may_be_miswritten(part: Part, check: ColumnCheck, error: InputError) -> bool:
    is_text = isinstance(part.column(check.name).dtype, pd.StringDtype)
    return check.may_hold_numbers and is_text and error.code != "date_column" and not isinstance(error, FileProblems)


def _best_formats(
    part: Part, failed: list[ColumnCheck], passed: list[ColumnCheck], options: ReadOptions
) -> list[NumberFormat]:
    """The format that settles the most columns, and then any with the other decimal mark that does as well."""
    current = NumberFormat(options.decimal or ".", options.thousands)
    if not failed:
        return [current]
    settled = {
        form: sum(_remedy(part, check, options, form) is not None for check in failed)
        for form in dict.fromkeys([current, *_known_formats(part)])
    }
    better = [
        form
        for form in sorted(settled, key=lambda form: -settled[form])
        if settled[form] > settled[current] and not any(check.error(part, form.apply(options)) for check in passed)
    ]
    if not better:
        return [current]
    best = better[0]
    return [best, *[form for form in better if form.decimal != best.decimal and settled[form] == settled[best]][:1]]


def _closest_format(part: Part, name: str, options: ReadOptions) -> NumberFormat:
    return min(
        [POINT_FORMATS[0], *_known_formats(part)], key=lambda form: count_unread(part, name, form.apply(options))
    )


def _known_formats(part: Part) -> list[NumberFormat]:
    """The likeliest first. Semicolons are written where the comma is taken by decimals."""
    return COMMA_FORMATS + POINT_FORMATS if part.separator == ";" else POINT_FORMATS + COMMA_FORMATS


def _remedy(part: Part, check: ColumnCheck, options: ReadOptions, form: NumberFormat) -> Remedy | None:
    """The options under which the column passes with its numbers in this format, or None if it does not."""
    if check.error(part, form.apply(options)) is None:
        return form.remedy(options)
    words = [word for word in _stray_words(part.column(check.name)) if word not in options.missing]
    amended = replace(form.apply(options), missing=[*options.missing, *words])
    if not words or check.error(part, amended):
        return None
    remedy = {"missing": ListEdit(add=tuple(words))}
    needs_format = check.error(part, replace(options, missing=amended.missing)) is not None
    return {**form.remedy(options), **remedy} if needs_format else remedy


def _stray_words(cells: "pd.Series[Any]") -> list[str]:
    """The few words in a column of numbers. One with a digit, such as "<5", stands for an amount and is left out."""
    texts = cells.dropna().str.strip().unique().tolist()
    # "#DIV/0!" is a spreadsheet's error value.
    words = [text for text in texts if is_word(text) and (text[0] == "#" or not any(map(str.isdigit, text)))]
    return words if len(words) <= MAX_MISSING_WORDS and any(map(is_like_number, texts)) else []


def _problem(
    part: Part,
    check: ColumnCheck,
    error: InputError,
    remedy: Remedy | None,
    rivals: list[NumberFormat],
    options: ReadOptions,
    read_with: ReadOptions,
) -> FileProblem:
    found = error.problems[0] if isinstance(error, ColumnsError) else None
    cause = with_line_named(found.finding if found else error.message, error.row, part.cells)
    typos = _typos(part, check, read_with) if error.code in ("ambiguous_column", "invalid_value") else None
    if found and found.examples and found.cause != "dates":
        at_fault = _texts(part, check, read_with) if typos is None else typos
        firsts = at_fault[at_fault.isin(found.examples)].drop_duplicates()
        places = [f"{quoted(text)} is on {firsts.index.name} {line}" for line, text in firsts.items()]
        cause += f" {', '.join(places)}." if places else ""
    if typos is not None and not remedy:  # one bad cell is no reason to lose the column
        return FileProblem(
            error.code, cause, {}, ADVICE["mostly_numbers"] if found and found.examples else "", check.name
        )
    alternative = ""
    if remedy and "missing" in remedy:
        alternative = "That reads such cells as missing; if they are mistakes, correct them instead."
    elif remedy and rivals:
        flags = [word for name, mark in rivals[0].remedy(options).items() if mark for word in flag_words(name, mark)]
        alternative = f"The numbers can be read in two ways: for the other, use {shell_text(flags)} instead."
    elif not remedy and check.leave_out and found and found.cause != "unreadable":
        alternative = "To keep it, rewrite its cells as plain numbers, or have them read as categories (--categorical)."
    return FileProblem(error.code, cause, remedy or check.leave_out, alternative, check.name)


def _texts(part: Part, check: ColumnCheck, options: ReadOptions) -> "pd.Series[Any]":
    """The cells that are not missing, as the check read them."""
    cells = plain_column(part, check.name, options) if check.may_hold_numbers else part.column(check.name)
    texts = cells.dropna().astype("string").str.strip()
    return texts[~texts.str.lower().isin(MISSING_WORDS)]


def _typos(part: Part, check: ColumnCheck, options: ReadOptions) -> "pd.Series[Any] | None":
    """The cells that are not numbers with the column's usual sign. None unless most cells are."""
    if not (check.may_hold_numbers and isinstance(part.column(check.name).dtype, pd.StringDtype)):
        return None
    texts = _texts(part, check, options)
    split = {text: split_unit(text) for text in texts.unique()}
    signs = texts.map({text: sign or "" for text, (number, sign) in split.items() if NUMBER.fullmatch(number)})
    counts = signs.value_counts()
    return texts[~signs.isin(counts.index[:1])] if len(counts) and counts.iloc[0] > len(texts) / 2 else None
