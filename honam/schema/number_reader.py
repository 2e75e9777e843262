"""Reads the cells of one numeric column, which may have a unit sign and special codes."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats
from honam.errors import quoted
from honam.schema.precision import NARROW_TYPES, rounded_to, widen
from honam.schema.units import split_unit
from honam.schema.values import NUMBER, UNSEEN, CellError, read_number

CodeAliases = tuple[tuple[float, float], ...]


def float32_aliases(codes: Sequence[float]) -> CodeAliases:
    """Pairs of what a code becomes on its way through a float32, such as −999.9000244140625, and the code.

    A whole number is no alias, since it may well be a true amount.
    """
    pairs = zip(rounded_to(np.float32, codes), codes, strict=True)
    return tuple(
        (alias, code) for alias, code in pairs if math.isfinite(alias) and not alias.is_integer() and alias not in codes
    )


class NumberReader:
    """Maps a cell to its number, to NaN if it is missing, or to `UNSEEN` for a code that training never saw.

    Args:
        unit: The sign that text may carry.
        known: Numbers that must be recognised at any precision. A float32 or a float16 is read as the first of them
            that rounds to it.
        aliases: Pairs of a number and the code that it stands for.
        unseen_codes: Special codes that have no effect of their own.
        is_fraction: Whether text with a percent sign is read as hundredths.
    """

    def __init__(
        self,
        unit: str | None = None,
        *,
        known: Sequence[float] = (),
        aliases: CodeAliases = (),
        unseen_codes: Iterable[float] = (),
        is_fraction: bool = False,
    ) -> None:
        self._unit, self._known, self._is_fraction = "%" if is_fraction else unit, known, is_fraction
        self._aliases, self._unseen_codes = dict(aliases), frozenset(unseen_codes)
        self._known_by_type: dict[type, dict[float, float]] = {}
        self.keeps_floats = not (self._aliases or self._unseen_codes)
        """Whether every finite Python float is read as itself."""

    def __call__(self, cell: object) -> float:
        number = self.number(cell)
        return UNSEEN if number in self._unseen_codes else number

    def number(self, cell: Any) -> float:
        """The cell's value, even if that is an unseen code."""
        if type(cell) in NARROW_TYPES:
            known = self._known_at(type(cell)).get(float(cell))
            return read_number(cell) if known is None else known
        number = self._number_with_unit(cell) if self._unit and isinstance(cell, str) else read_number(cell)
        return self._aliases.get(number, number)

    def read_array(self, values: NDArray[Any]) -> Floats:
        """The same for [rows] floats of any precision, of which none is infinite."""
        is_narrow = values.dtype.type in NARROW_TYPES
        numbers = widen(values)
        for stored, number in (self._known_at(values.dtype.type) if is_narrow else self._aliases).items():
            numbers = np.where(values == stored, number, numbers)
        for code in self._unseen_codes:
            numbers = np.where(numbers == code, UNSEEN, numbers)
        return numbers

    def _known_at(self, narrow_type: type[np.floating[Any]]) -> dict[float, float]:
        if narrow_type not in self._known_by_type:
            pairs = zip(rounded_to(narrow_type, self._known), self._known, strict=True)
            finite = [(stored, number) for stored, number in pairs if math.isfinite(stored)]
            self._known_by_type[narrow_type] = dict(reversed(finite))
        return self._known_by_type[narrow_type]

    def _number_with_unit(self, cell: str) -> float:
        text, sign = split_unit(cell.strip())
        if sign is None or not NUMBER.fullmatch(text):
            return read_number(cell)
        if sign != self._unit:
            raise CellError(f"expected a number in {self._unit}, got {quoted(cell)}")
        number = read_number(text)
        return float(Decimal(repr(number)).scaleb(-2)) if self._is_fraction else number
