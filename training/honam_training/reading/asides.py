"""Tells a table's rows from what people put around them: notes, remarks and totals."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import quoted
from honam.schema.values import LIKELY_MISSING, normalise_text
from honam_training.problems import FileProblem, FileProblems
from honam_training.reading.header import Header
from honam_training.reading.lines import (
    NUMBER_SHARE,
    Cells,
    cell_at,
    count_filled,
    is_like_number,
    is_note,
    is_word,
    number_columns,
)
from honam_training.reading.options import ReadOptions
from honam_training.reading.part import place_of

PROSE = re.compile(r"[#*]+ ?[^\W\d].* .*|.*[^\W\d]: .*|.*[^\W\d]:")  # a comment, a footnote, or such as "Source: …"
RULE = re.compile(r"([-=_*~`#])\1\1+\w*")  # a ruled line, or the fence around a pasted table
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
LABELLED_TOLERANCE = 1e-3
UNLABELLED_TOLERANCE = 1e-4  # tighter, since the sum is then the only evidence


class Asides:
    """Each test is true only where the line can have no other meaning. `first_rows` show what a row looks like."""

    def __init__(self, first_rows: list[Cells], header: Header, is_ragged: bool) -> None:
        self._width, self._header_cells, self._is_ragged = len(header.names), len(header.cells), is_ragged
        rows = [cells for cells in first_rows if not is_note(cells, is_ragged) and not self._is_short(cells)]
        starts = [cells[0].strip() for cells in rows]
        self._numeric = number_columns(rows)
        self._most_words = max((len(start.split()) for start in starts), default=np.inf)
        self._starts_with_prose = any(map(PROSE.fullmatch, starts))
        self._last_values = Counter(cell_at(cells, self._width - 1) for cells in rows)
        self.starts_with_one_word = self._width > 2 and self._most_words <= 1

    def is_note(self, cells: Cells) -> bool:
        """Whether the line has little but words that could not start a row."""
        if len(cells) == self._width > 1 and cells[1].strip():
            return False
        first, filled, is_short = cells[0].strip(), count_filled(cells), self._is_short(cells)
        if not is_word(first) or not (filled == 1 or is_short):
            return False
        if RULE.fullmatch(first):
            return self._width > 1
        if (PROSE.fullmatch(first) and not self._starts_with_prose) or len(first.split()) > self._most_words + 1:
            return self._width > 1
        is_value = normalise_text(first) in LIKELY_MISSING or (" " not in first and any(map(str.isdigit, first)))
        return 0 in self._numeric and not is_value and filled <= 2 and (self._width > 2 or is_short)

    def has_remark(self, cells: Cells) -> bool:
        """Whether there are cells to the right of the table, and none could have been pushed out of it."""
        if not any(map(str.strip, cells[self._width :])) or not (self._is_ragged or len(cells) == self._header_cells):
            return False
        beside = cell_at(cells, self._width)
        if self._width - 1 in self._numeric:
            return not is_like_number(beside) or not any(map(str.strip, cells[: self._width]))
        return not beside or (
            beside not in self._last_values and self._last_values[cell_at(cells, self._width - 1)] > 1
        )

    def _is_short(self, cells: Cells) -> bool:
        return 2 * count_filled(cells) < self._width if self._is_ragged else len(cells) < self._width


def ends_with_totals(cells: pd.DataFrame) -> bool:
    """Whether the last line alone is labelled as a total, and holds a sum or has that label in a column of numbers.

    `cells` is the text of a file's last part, so a total may well exceed the sum of the rows above it.
    """
    labels = [name for name, cell in cells.iloc[-1].items() if TOTAL.fullmatch(cell.strip())]
    if len(cells) < 3 or not labels or (cells[labels[0]].str.strip() == cells[labels[0]].iloc[-1].strip()).sum() > 1:
        return False
    # Without their marks and signs, amounts with the same number of decimals still add up.
    digits = cells.apply(lambda column: column.str.replace(r"[^\w-]", "", regex=True))
    for texts in (cells, digits):
        numbers = texts.apply(pd.to_numeric, errors="coerce").astype(float)
        last, above = numbers.iloc[-1], numbers.iloc[:-1]
        is_sum = (last > above.abs().sum()) | np.isclose(above.sum(), last, rtol=LABELLED_TOLERANCE)
        if (is_sum & (above.count() > 1) & (last != 0)).any() or above[labels[0]].count() >= NUMBER_SHARE * len(above):
            return True
    return False


def refuse_summed_target(rows: pd.DataFrame, outcomes: Floats, target: str, options: ReadOptions) -> None:
    """Raise if a regression's last outcome is the sum of the rest. With no label, that could also be a true row."""
    last, above = outcomes[-1], outcomes[:-1]
    if last > above.max() and np.isclose(last, above.sum(), rtol=UNLABELLED_TOLERANCE):
        cause = f"{place_of(rows, -1)} looks like a row of totals: its {quoted(target)} is the sum of the rest."
        if rows.index.name != "line":  # only a file of lines has a footer to skip
            raise FileProblems([FileProblem("footer", cause, alternative="Remove it.")])
        raise FileProblems([FileProblem("footer", cause, {"skip_footer": options.skip_footer + 1})])
