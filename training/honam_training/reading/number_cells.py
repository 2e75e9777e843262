"""One column of text as numbers: which decimal marks its cells allow, and the cells in plain form."""

import re
from functools import cached_property
from typing import Any

import pandas as pd

from honam.arrays import Bools
from honam.errors import quoted
from honam.schema.columns import DecimalMark
from honam.schema.frames import finite_floats
from honam.schema.suspect_text import FEW_NUMBERS
from honam.schema.units import AFTER_NUMBER, BEFORE_NUMBER, MINUS, SIGN, SPACE
from honam.schema.values import LIKELY_MISSING, MISSING_WORDS

OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
GAP = "[ \u00a0\u2009\u202f'\u2019]"
OPEN = rf"{BEFORE_NUMBER}[1-9]\d{{0,2}}[.,]\d{{3}}{AFTER_NUMBER}-?"
"""A number that has two readings, such as 1,250."""
ACCOUNTING_NEGATIVE = r"^(?:\(([^-+]*)\)|([^-+(]*)-)$"
WORDS_FOR_MISSING = LIKELY_MISSING - {"-", "--"}  # in accounts, a dash is zero
PERCENT_SIGNS = {"%", "\u2030", "\uff05"}


class NumberCells:
    """Each distinct cell is looked at once, and only when something is asked. Flags are [distinct cells].

    Args:
        is_known: Whether the column is known to hold numbers, so that it need not show that it does.
    """

    def __init__(self, name: str, cells: "pd.Series[Any]", *, is_known: bool) -> None:
        self.name, self.cells, self._is_known = name, cells, is_known
        self.is_plain = finite_floats(cells) is not None

    @cached_property
    def holds_numbers(self) -> bool:
        if self._is_known or self.is_plain:
            return True
        is_missing = self.texts.str.lower().isin(MISSING_WORDS | WORDS_FOR_MISSING).to_numpy(bool)
        return self.count(self._is_number) > self.count(~(self._is_number | is_missing))

    @cached_property
    def has_open_cells(self) -> bool:
        return bool(_matches(self.cells.str.strip(), OPEN).any())

    @cached_property
    def is_open(self) -> Bools:
        return _matches(self.texts, OPEN)

    @cached_property
    def marks(self) -> set[DecimalMark]:
        """The decimal marks that some cell must have, as 12,5 and 1.234.567 must have the comma."""
        return {mark for mark in OTHER_MARK if self.needs(mark).any()}

    @cached_property
    def texts(self) -> "pd.Series[Any]":
        """The distinct cells."""
        return pd.Series(self._factorized[1])

    def needs(self, mark: DecimalMark) -> Bools:
        return self._fits[mark] & ~self._fits[OTHER_MARK[mark]]

    def count(self, flags: Bools) -> int:
        """The rows that hold these cells."""
        return int(flags[self._factorized[0]].sum())

    def first(self, flags: Bools) -> str:
        """The first of these cells, and its line."""
        row = int(flags[self._factorized[0]].argmax())
        return f"{quoted(self.cells.iloc[row].strip())} on {self.cells.index.name} {self.cells.index[row]}"

    def plain(self, mark: DecimalMark | None, *, drops_currency: bool) -> tuple["pd.Series[Any]", list[str]]:
        """The cells, with any open ones read by `mark`, and the template of each kind of change that was made."""
        is_number, has_comma = self._is_number, self.needs(",") | (self.is_open & (mark == ","))
        steps = [
            ("grouped digits in {}", has_comma, r"\.", ""),
            ("grouped digits in {}", is_number & ~has_comma, ",", ""),
            ("grouped digits in {}", is_number, rf"(\d){GAP}(\d)", r"\1\2"),
            ("decimal commas in {}", has_comma, ",", "."),
            ("negative amounts in {}", is_number, MINUS, "-"),
        ]
        signs = set(re.findall(SIGN, "".join(self.texts[is_number]))) if drops_currency else set()
        if len(signs) == 1 and not signs & PERCENT_SIGNS:
            steps.append(("the currency of training in {}", is_number, f"{SPACE}{SIGN}{SPACE}", ""))
        # Among a few values, these are likelier to be categories, such as the grade 2-.
        if self._is_known or is_number.sum() > FEW_NUMBERS:
            is_word = self.texts.str.lower().isin(WORDS_FOR_MISSING).to_numpy(bool)
            steps.append(("negative amounts in {}", is_number, ACCOUNTING_NEGATIVE, r"-\1\2"))
            steps.append(("words for a missing number in {}", is_word, ".+", ""))
        texts, changes = self.texts, []
        for change, flags, pattern, new in steps:
            if flags.any() and not (changed := texts.mask(flags, texts.str.replace(pattern, new, regex=True))).equals(
                texts
            ):
                texts = changed
                changes.append(change)
        return (texts.take(self._factorized[0]).set_axis(self.cells.index) if changes else self.cells), changes

    @cached_property
    def _factorized(self) -> tuple[Any, Any]:
        return pd.factorize(self.cells.fillna("").str.strip())

    @cached_property
    def _fits(self) -> dict[DecimalMark, Bools]:
        return {mark: _matches(self.texts, _number_pattern(mark)) for mark in OTHER_MARK}

    @cached_property
    def _is_number(self) -> Bools:
        return self._fits["."] | self._fits[","]


def _number_pattern(mark: DecimalMark) -> str:
    grouped = [rf"[1-9]\d{{0,2}}({group}\d{{3}})+" for group in (re.escape(OTHER_MARK[mark]), GAP)]
    in_lakhs = [r"[1-9]\d?(,\d\d)+,\d{3}"] if mark == "." else []  # as India writes 12,34,567
    whole, fraction = "|".join([r"\d+", *grouped, *in_lakhs]), rf"{re.escape(mark)}\d+"
    return rf"{BEFORE_NUMBER}(({whole})({fraction})?|{fraction})([eE][+-]?\d+)?{AFTER_NUMBER}-?"


def _matches(texts: "pd.Series[Any]", pattern: str) -> Bools:
    return texts.str.fullmatch(pattern, na=False).to_numpy(bool)
