"""Parses a single cell as a number, a Boolean or a category. Files, JSON and data frames all come through here."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

import numpy as np

from honam.arrays import Bools
from honam.errors import InputError, quoted

MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "?", "nan", "null"})
BOOLEAN_WORDS = {"false": 0.0, "true": 1.0}
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
LEADING_ZERO = re.compile(r"0\d", re.ASCII)
UNSEEN = -math.inf  # the code of an unseen category; no cell reads as infinite, so it cannot clash
MAX_EXPONENT_CHARACTERS = 4  # Decimal refuses enormous exponents


class CellError(ValueError):
    """A cell that its column cannot hold. The caller knows the row and the column."""


def refuse_first(is_bad: Bools, name: str, rule: str) -> None:
    """Raise for the first bad row of a column, if there is one."""
    if is_bad.any():
        row = int(is_bad.argmax())
        raise InputError("invalid_value", f"Row {row}, {quoted(name)}: {rule}.", row=row, feature=name)


def is_missing(cell: object) -> bool:
    """Whether the cell is missing in a column of any type."""
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    # By name, so that scoring a list of dicts never imports pandas.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def read_number(cell: object) -> float:
    """The cell's finite value, or NaN for a missing value."""
    if type(cell) is float:
        number = cell
    elif isinstance(cell, str):
        number = _number_in_text(cell)
    elif type(cell) is int or (isinstance(cell, Real | Decimal) and not isinstance(cell, bool)):
        try:
            number = float(cell)
        except OverflowError:
            raise CellError("the number is too large") from None
    elif is_missing(cell):
        return math.nan
    else:
        raise CellError(f"expected a number, got {quoted(cell)}")
    if math.isinf(number):
        raise CellError(f"expected a finite number, got {quoted(cell)}")
    return number


def _number_in_text(cell: str) -> float:
    text = cell.strip()
    if NUMBER.fullmatch(text):
        return float(text)
    if text.casefold() in MISSING_WORDS:
        return math.nan
    raise CellError(f"expected a number, got {quoted(cell)}")


def read_boolean(cell: object) -> float:
    """0 for false, 1 for true, or NaN for a missing value."""
    if isinstance(cell, bool | np.bool_):
        return float(cell)
    if isinstance(cell, str) and normalise_text(cell) in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[normalise_text(cell)]
    try:
        number = read_number(cell)
    except CellError:
        number = math.inf
    if number in (0, 1) or math.isnan(number):
        return abs(number)  # turns -0.0 into 0.0
    raise CellError(f"expected true or false, got {quoted(cell)}")


def category_text(cell: object) -> str | None:
    """The cell as a category's name, or None for a missing value. Numbers and Booleans take their JSON spelling."""
    if is_missing(cell):
        return None
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, int | np.integer):
        return str(cell)
    if isinstance(cell, Real | Decimal):
        number = read_number(cell)
        return str(int(number)) if number.is_integer() else str(cell)
    if type(cell).__name__ == "Interval":  # what pandas.cut makes
        return str(cell)
    raise CellError(f"expected a category, got {quoted(cell)}")


def plain_cell(cell: object) -> bool | int | float | str | None:
    """A cell that has been read without error, as JSON can hold it."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, str | int):
        return cell
    if is_missing(cell):
        return None
    return float(cell) if isinstance(cell, Real | Decimal) else str(cell)


def normalise_text(text: str) -> str:
    """For matching across letter case, outer spaces, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def _loose_key(text: str) -> str | Decimal:
    """A key that is equal for spellings of one number, such as 1 and 1.0, or of one text, such as Flat and flat."""
    if NUMBER.fullmatch(text) and not LEADING_ZERO.match(text):
        _, _, exponent = text.casefold().partition("e")
        if len(exponent) <= MAX_EXPONENT_CHARACTERS:
            return Decimal(text)  # keeps long account numbers apart, which floats would merge
    return normalise_text(text)


class CategoryReader:
    """Maps a cell to its category's code: by exact text, or else by a looser match that has one answer."""

    def __init__(self, codes: Iterable[tuple[str, int]]) -> None:
        self._exact = {text: float(code) for text, code in codes}
        self._loose: dict[str | Decimal, list[str]] = {}
        for text in self._exact:
            self._loose.setdefault(_loose_key(text), []).append(text)

    def __call__(self, cell: object) -> float:
        text = cell if type(cell) is str and cell in self._exact else category_text(cell)
        if text is None:
            return math.nan
        if text in self._exact:
            return self._exact[text]
        matches = self._loose.get(_loose_key(text))
        if matches is None:
            return UNSEEN
        if len({self._exact[match] for match in matches}) > 1:
            raise CellError(f"{quoted(cell)} could be any of the categories {quoted(matches)}; send the exact text")
        return self._exact[matches[0]]
