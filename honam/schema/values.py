"""Parses a single cell as a number, a Boolean or a category. Files, JSON and data frames all come through here."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from numbers import Real
from string import ascii_lowercase
from typing import Any
from uuid import UUID

import numpy as np

from honam.arrays import Bools
from honam.errors import InputError, quoted
from honam.kernels.text_lookup import TextLookup
from honam.schema.dates import is_temporal, parse_iso_date, temporal_text
from honam.schema.precision import NARROW_TYPES, rounded_to, widen_scalar

MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "?", ".", "nan", "null"})
LIKELY_MISSING = frozenset({"unknown", "unk", "not known", "missing", "n.a.", "not available", "-", "--"})
MISSING_CODES = frozenset(f".{letter}" for letter in f"{ascii_lowercase}_")  # Stata's and SAS's, in numeric columns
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
    if isinstance(cell, Decimal):
        return cell.is_nan()
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return bool(np.isnat(cell))
    # By name, so that scoring a list of dicts never imports pandas.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _is_number(cell: object) -> bool:
    """Python counts a Boolean as a number, and NumPy a duration."""
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool | np.timedelta64)


def _as_sent(cell: object) -> object:
    """JSON has no infinity, so `json_rows` sends an object in its place. It is refused as the infinity would be."""
    if isinstance(cell, dict) and str(cell.get("number")) in ("inf", "-inf"):
        return float(cell["number"])
    return cell


def _is_interval(cell: object) -> bool:
    """Whether the cell is one of the bands that `pandas.cut` makes."""
    return type(cell).__name__ == "Interval"


def read_number(cell: object) -> float:
    """The cell's finite value, or NaN for a missing value."""
    if type(cell) is float:
        number = cell
    elif isinstance(cell, str):
        number = _number_in_text(cell)
    elif type(cell) is not int and is_missing(cell):
        return math.nan
    elif type(cell) is int or _is_number(cell := _as_sent(cell)):
        try:
            number = widen_scalar(cell)
        except OverflowError:
            raise CellError("the number is too large") from None
    else:
        raise CellError(f"expected a number, got {quoted(cell)}")
    if math.isinf(number):
        raise CellError(f"expected a finite number, got {quoted(cell)}")
    return number


def _number_in_text(cell: str) -> float:
    text = cell.strip()
    if NUMBER.fullmatch(text):
        return float(text)
    if text.casefold() in MISSING_WORDS or text.casefold() in MISSING_CODES:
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
    raise CellError(f"expected true or false, got {quoted(_as_sent(cell))}")


def category_text(cell: object) -> str | None:
    """The cell as a category's name, or None for a missing value. Numbers and Booleans take their JSON spelling."""
    if type(cell) is float and math.isfinite(cell):  # the commonest by far, in a large batch's reasons
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if is_missing(cell):
        return None
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if _is_number(cell := _as_sent(cell)):
        return _number_text(cell)
    if is_temporal(cell):
        return temporal_text(cell)
    if isinstance(cell, UUID) or _is_interval(cell):
        return str(cell)
    raise CellError(f"expected a category, got {quoted(cell)}")


def _number_text(cell: Any) -> str:
    """An int or a decimal keeps every digit."""
    if isinstance(cell, int | np.integer):
        return str(cell)
    number = read_number(cell)  # refuses what is not finite
    exact = cell if isinstance(cell, Decimal) else number
    return str(int(exact)) if exact == int(exact) else str(exact)


def plain_cell(cell: Any) -> bool | int | float | str | None:
    """The cell as JSON can hold it, with the same meaning in any column. Raises `CellError` if no column takes it."""
    if isinstance(cell, np.str_ | np.bool_):
        cell = cell.item()
    if isinstance(cell, str | int):
        return cell
    if is_missing(cell):
        return None
    if not _is_number(cell):
        return category_text(cell)
    number = read_number(cell)
    if isinstance(cell, np.integer) or (isinstance(cell, Decimal) and cell == int(cell)):
        return int(cell)
    has_more_digits = isinstance(cell, Decimal) and cell != Decimal(repr(number))
    return str(cell) if has_more_digits else number


def normalise_text(text: str) -> str:
    """For matching across letter case, outer spaces, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def loose_key(text: str, has_dates: bool = False) -> str | Decimal | datetime:
    """A key that is equal for spellings of one number, such as 1 and 1.0, of one text, or of one ISO date."""
    if has_dates and (moment := parse_iso_date(text)):
        return moment
    if NUMBER.fullmatch(text) and not LEADING_ZERO.match(text):
        _, _, exponent = text.casefold().partition("e")
        if len(exponent) <= MAX_EXPONENT_CHARACTERS:
            return Decimal(text)  # keeps long account numbers apart, which floats would merge
    return normalise_text(text)


def _interval_spellings(interval: Any) -> list[str]:
    """A band with whole ends, as (0, 5] and as (0.0, 5.0]. pandas changes one to the other beside a missing value."""
    ends = interval.left, interval.right
    if not all(_is_number(end) and float(end).is_integer() for end in ends):
        return []
    return [str(type(interval)(*map(number_type, ends), interval.closed)) for number_type in (int, float)]


class CategoryReader:
    """Maps a cell to its category's code: by exact text, or else by a looser match that has one answer.

    Args:
        codes: Each category's text and code.
        unknown: The code of any other value.
        has_dates: Whether to match the spellings of an ISO date.
    """

    def __init__(self, codes: Iterable[tuple[str, int]], *, unknown: float = UNSEEN, has_dates: bool = False) -> None:
        self.exact_codes = {text: float(code) for text, code in codes}
        self._unknown, self._has_dates = unknown, has_dates
        self._loose: dict[str | Decimal | datetime, list[str]] = {}
        for text in self.exact_codes:
            self._loose.setdefault(loose_key(text, has_dates), []).append(text)
        self._numbers_by_type: dict[type, dict[float, list[Decimal]]] = {}

    def __call__(self, cell: object) -> float:
        text = cell if type(cell) is str and cell in self.exact_codes else category_text(self.at_full_precision(cell))
        if text is None:
            return math.nan
        if text in self.exact_codes:
            return self.exact_codes[text]
        matches = self._loose.get(loose_key(text, self._has_dates))
        if matches is None:
            spellings = _interval_spellings(cell) if _is_interval(cell) else []
            return next((self.exact_codes[each] for each in spellings if each in self.exact_codes), self._unknown)
        if len({self.exact_codes[match] for match in matches}) > 1:
            raise CellError(f"{quoted(cell)} could be any of the categories {quoted(matches)}; send the exact text")
        return self.exact_codes[matches[0]]

    @cached_property
    def lookup(self) -> TextLookup:
        """For a whole column of text."""
        return TextLookup({"": math.nan} | self.exact_codes)

    def at_full_precision(self, cell: Any) -> object:
        """For a float32 or a float16, the numeric category that rounds to it. Any other cell is returned as it is."""
        if type(cell) not in NARROW_TYPES or not math.isfinite(cell):
            return cell
        matches = self._numbers_at(type(cell)).get(float(cell), [cell])
        if len(matches) > 1:
            raise CellError(f"as a {cell.dtype}, {cell} could be any of {len(matches)} categories; send it in full")
        return matches[0]

    def _numbers_at(self, narrow_type: type[np.floating[Any]]) -> dict[float, list[Decimal]]:
        if narrow_type not in self._numbers_by_type:
            numbers = [key for key in self._loose if isinstance(key, Decimal)]
            by_rounded: dict[float, list[Decimal]] = {}
            for rounded, number in zip(rounded_to(narrow_type, map(float, numbers)), numbers, strict=True):
                by_rounded.setdefault(rounded, []).append(number)
            self._numbers_by_type[narrow_type] = by_rounded
        return self._numbers_by_type[narrow_type]
