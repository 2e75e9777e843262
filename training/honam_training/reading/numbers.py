"""Finds each column's decimal mark, and rewrites its numbers in the one form that the cell rules read.

Most cells have one reading. One such as 1,250 has two, and is open. In training, the column's other cells settle it, or
else the file's. In scoring only the model does, so other rows can stop a file but never change a row's number.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats
from honam.errors import quoted
from honam.schema.columns import Column, DecimalMark
from honam_training.problems import Choice, FileProblem, Remedy
from honam_training.reading.assumptions import Assumption
from honam_training.reading.number_cells import OTHER_MARK, NumberCells
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import Part

MAX_OPEN_PER_COMMA = 50  # among more, a lone 1,25 is likelier a slip for 1,250 than the sign of decimal commas

Known = Mapping[str, Column | None]
"""The columns that must hold numbers, each as it was in training, or with None if a model keeps nothing of it."""


def with_plain_numbers(part: Part, names: Iterable[str], options: ReadOptions, known: Known | None = None) -> Part:
    """Rewrite those of the named columns that hold numbers, and empty their words for a missing one. Units stay."""
    known, stated = known or {}, options.decimal_mark
    texts = {name: _emptied(cells, options.missing) for name, cells in part.texts(names).items()}
    columns = [NumberCells(name, cells, is_known=name in known) for name, cells in texts.items()]
    marks = _Marks(part, columns, stated, known)
    assumed, problems, decimals = [], [], {}
    for column in filter(marks.needs_reading, marks.columns):
        trained = known.get(column.name)
        mark = stated or marks.settle(column)
        if problem := marks.problem(column, mark):
            problems.append(problem)
            continue
        has_no_unit = trained is not None and not (trained.unit or trained.is_fraction)
        texts[column.name], changes = column.plain(mark, drops_currency=has_no_unit)
        assumed += [Assumption(change, column.name) for change in changes]
        if mark:
            decimals[column.name] = mark
    return replace(part.rewritten(texts, assumed, problems), decimals=decimals)


def _emptied(cells: "pd.Series[Any]", words: Iterable[str]) -> "pd.Series[Any]":
    lowered = [word.lower() for word in words]
    return cells.mask(cells.str.strip().str.lower().isin(lowered), "") if lowered else cells


class _Marks:
    """What a file, its options and a model say of its decimal marks."""

    def __init__(self, part: Part, columns: list[NumberCells], stated: DecimalMark | None, known: Known) -> None:
        self._known = known
        self.columns, self._part, self._stated = [each for each in columns if each.holds_numbers], part, stated
        self._shows_commas = any("," in column.marks for column in self.columns if not column.is_plain)
        # Only text that is not parted by commas, and text in a workbook, is likely to be in a local form.
        self._presumes_points = part.separator == "," or (part.separator is None and part.typed_points is None)

    def needs_reading(self, column: NumberCells) -> bool:
        """False for most columns of most files, whose cells are then not looked at again."""
        if not column.is_plain or self._stated:
            return not (column.is_plain and self._stated == ".")
        return not self._has_decimal_points(column) and column.has_open_cells

    def settle(self, column: NumberCells) -> DecimalMark | None:
        """The column's decimal mark, or None if that is not known."""
        if not column.is_open.any():
            return _only_one(column.marks)
        texts, trained = column.texts[column.is_open], self._known.get(column.name)
        with_commas = texts[texts.str.contains(",")]
        has_points = len(with_commas) < len(texts)
        if has_points and self._has_decimal_points(column):
            is_agreed = not trained or with_commas.empty or self._settle_by_model(column, with_commas, trained) == "."
            return "." if is_agreed else None
        looks_like_fraction = has_points and self._presumes_points
        if trained:
            mark = self._settle_by_model(column, texts, trained)
            return None if looks_like_fraction and mark != "." else mark
        if looks_like_fraction and not column.marks:
            return None  # another column's decimal commas are too little to make this one a thousand times larger
        if 0 < MAX_OPEN_PER_COMMA * column.count(column.needs(",")) < column.count(column.is_open):
            return None
        return _only_one(column.marks or self._in_file)

    def problem(self, column: NumberCells, mark: DecimalMark | None) -> FileProblem | None:
        """Why the column cannot be read with this mark."""

        def found(cause: str, remedy: Remedy, alternative: str, *choices: Choice) -> FileProblem:
            return FileProblem(
                "ambiguous_number", f"In {quoted(column.name)}, {cause}", remedy, alternative, column.name, choices
            )

        if self._stated:
            other = OTHER_MARK[self._stated]
            cause = f"does not have the decimal mark {self._stated!r}."
            return found(f"{column.first(column.needs(other))} {cause}", {}, "") if other in column.marks else None
        # A workbook's true numbers have points, whatever was typed as text beside them.
        if len(column.marks) > 1 and self._part.typed_points is None:
            comma, point = column.first(column.needs(",")), column.first(column.needs("."))
            return found(f"{comma} has the decimal mark ',', and {point} has '.'.", {}, "Make them agree.")
        if column.is_open.any() and (mark is None or OTHER_MARK[mark] in column.marks):
            # Semicolons are written where the comma is taken by decimals.
            likelier: DecimalMark = (
                "," if self._shows_commas or (self._part.separator == ";" and "." not in column.marks) else "."
            )
            is_fraction = likelier in column.texts[column.is_open].iloc[0]
            own, rival = ("a fraction", "thousands") if is_fraction else ("thousands", "a fraction")
            cause = f"{column.first(column.is_open)} can be read in two ways."
            rival_mark = Choice(f"For {rival}", "decimal", OTHER_MARK[likelier])
            return found(cause, {"decimal": likelier}, f"That reads it as {own}.", rival_mark)
        return None

    def _settle_by_model(self, column: NumberCells, texts: "pd.Series[Any]", trained: Column) -> DecimalMark | None:
        """The mark that each of these open cells gets by itself, if they all get the same."""
        as_whole = texts.str.replace(r"\D", "", regex=True).astype(float).to_numpy()
        has_comma = texts.str.contains(",").to_numpy(bool)
        is_whole, is_fraction = _could_hold(trained, as_whole), _could_hold(trained, as_whole / 1000)
        is_settled = is_whole != is_fraction
        marks: set[DecimalMark] = {"," if is_comma else "." for is_comma in (has_comma == is_fraction)[is_settled]}
        if is_settled.all():
            return _only_one(marks)
        # With nothing else to go by, a point is the decimal mark, but only once some cell shows that the file has them.
        usual = trained.decimal or ("." if "." in self._in_file and not has_comma[~is_settled].any() else None)
        return usual and _only_one({usual, *marks, *(column.marks or self._in_file)})

    def _has_decimal_points(self, column: NumberCells) -> bool:
        """Whether 1.250 is a fraction because of the file's own form."""
        are_true_numbers = self._part.typed_points is not None and column.name not in self._part.typed_points
        trained = self._known.get(column.name)
        had_commas = trained is not None and trained.decimal == ","
        return are_true_numbers or (self._presumes_points and not (self._shows_commas or had_commas))

    @cached_property
    def _in_file(self) -> set[DecimalMark]:
        return {mark for column in self.columns for mark in column.marks}


def _could_hold(column: Column, sizes: Floats) -> Bools:
    """Whether numbers of these sizes are anything like training's. The two readings are a thousand times apart."""
    low, high = column.knots[0], column.knots[-1]
    least, most = max(low, -high, 0.0), max(-low, high)
    is_near = (least / 10 <= sizes) & (sizes <= 2 * most) & ((sizes % 1 == 0) | (not column.is_whole))
    return np.asarray((is_near | np.isin(sizes, np.abs(column.codes))) & (low < high))


def _only_one(marks: set[DecimalMark]) -> DecimalMark | None:
    return next(iter(marks)) if len(marks) == 1 else None
