"""Reads float32 and float16 as the decimals that they were made from.

A plain cast turns a float32 −999.9 into −999.9000244140625, which is another number to a special code or a category.
"""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honam.arrays import Floats

NARROW_TYPES = (np.float32, np.float16)
EXACT_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])  # all that a float64 holds exactly
EXTRA_DIGITS = 3  # a float32 always keeps 6 digits, and 9 always identify one
TYPED_DIGITS, LEAST_DIGITS = 7, 4
CHUNK = 16_384  # values whose intermediate arrays stay in cache


def decimals_of(numbers: Iterable[float]) -> int:
    """The decimal places that it takes to write all these finite numbers."""
    exponents = (Decimal(repr(float(number))).normalize().as_tuple().exponent for number in numbers)
    return max([0, *(-int(exponent) for exponent in exponents)])


def common_step(numbers: Sequence[float]) -> float:
    """The largest decimal that they are all multiples of. Two numbers show no pattern, and give a power of ten."""
    decimals = decimals_of(numbers)
    units = [int(Decimal(repr(float(number))).scaleb(decimals)) for number in numbers]
    return float(Decimal(math.gcd(*units) if len(units) > 2 else 1).scaleb(-decimals)) or math.ulp(0)


def widen_scalar(value: Any) -> float:
    """A number as a Python float. A float32 or a float16 becomes the shortest decimal that rounds to it."""
    return float(np.format_float_scientific(value) if type(value) in NARROW_TYPES else value)


def widen(values: NDArray[Any]) -> Floats:
    """`widen_scalar` of each number in an array of any shape. A float64 array is returned as it is."""
    if values.dtype.type not in NARROW_TYPES:
        return values.astype(np.float64, copy=False)
    flat, wide = values.ravel(), np.empty(values.size)
    for start in range(0, len(flat), CHUNK):
        wide[start : start + CHUNK] = _shortest_decimals(flat[start : start + CHUNK])
    return wide.reshape(values.shape)


@np.errstate(over="ignore", invalid="ignore")
def _shortest_decimals(values: Floats) -> Floats:
    """Round to more and more digits, until each value survives the round trip. Printing is many times slower."""
    wide, limits = values.astype(np.float64), np.finfo(values.dtype)
    pending = np.flatnonzero(np.isfinite(wide) & (wide != 0))
    magnitudes = np.abs(wide[pending])
    places = limits.precision - 1 - np.floor(np.log10(magnitudes)).astype(np.int64)
    is_extreme = (np.abs(places) + EXTRA_DIGITS >= len(EXACT_POWERS_OF_TEN)) | (magnitudes < limits.smallest_normal)
    # At a power of two the spacing of floats changes, so the nearest decimal is not always the one that fits.
    needs_printing = is_extreme | (np.frexp(magnitudes)[0] == 0.5)
    printed, pending, places = pending[needs_printing], pending[~needs_printing], places[~needs_printing]
    for extra in range(EXTRA_DIGITS + 1):
        up, down = (EXACT_POWERS_OF_TEN[np.maximum(sign * (places + extra), 0)] for sign in (1, -1))
        exact = wide[pending]
        rounded = np.rint(exact * up / down) * down / up
        fits = rounded.astype(values.dtype) == values[pending]
        wide[pending] = np.where(fits, rounded, exact)
        unsolved = np.flatnonzero(~fits)
        pending, places = pending[unsolved], places[unsolved]
    distinct = np.unique(values[printed])
    wide[printed] = np.array([widen_scalar(value) for value in distinct])[np.searchsorted(distinct, values[printed])]
    return wide


@np.errstate(over="ignore")
def rounded_to(narrow_type: type[np.floating[Any]], numbers: Iterable[float]) -> list[float]:
    """The exact value of each number once it is stored at that precision, which is infinite if it does not fit."""
    rounded: list[float] = np.array(list(numbers), np.float64).astype(narrow_type).tolist()
    return rounded


@np.errstate(over="ignore")
def tensor_cells(cells: list[Any], narrow_type: type[np.floating[Any]]) -> list[Any]:
    """The cells of a tensor that is declared as float32 or float16, with its floats as scalars of that type.

    JSON can hold a number that the type cannot, such as 0.1. That one was never rounded, and stays as it was written.
    """
    return [narrow if type(cell) is float and float(narrow := narrow_type(cell)) == cell else cell for cell in cells]


def roundest(low: float, high: float) -> tuple[float, float]:
    """The roundest number over `low` and up to `high`, and the logarithm of the unit that it is a multiple of.

    The units are the powers of ten and their halves.
    """
    top = Decimal(repr(high))
    first_exponent = Decimal(repr(max(abs(low), abs(high)))).adjusted() + 1
    if low < 0 <= high:
        return 0.0, max(first_exponent, 1)
    units = (Decimal(factor).scaleb(exponent) for exponent in count(first_exponent, -1) for factor in ("1", "0.5"))
    multiples = ((float(math.floor(top / unit) * unit), float(unit.log10())) for unit in units)
    return next(pair for pair in multiples if pair[0] > low)


def significant_digits(number: float) -> float:
    """A last digit of 5 counts as half of one."""
    digits = Decimal(repr(float(number))).normalize().as_tuple().digits
    return len(digits) - (0.5 if len(digits) > 1 and digits[-1] == 5 else 0)


def rounded_range(low: float, high: float, width: float | None = None) -> tuple[float, float]:
    """Widened to round numbers, since a column's least and greatest values are each one person's.

    Each end moves by under half of `width`, which is by default the range's own.
    """
    if not 0 < high - low < math.inf:
        return low, high
    step = Decimal(10) ** math.floor(math.log10(width or high - low) - math.log10(2))
    return float(math.floor(Decimal(str(low)) / step) * step), float(math.ceil(Decimal(str(high)) / step) * step)


def number_text(number: float) -> str:
    """The shortest text that is exactly the number. Adding zero drops the sign of −0."""
    return repr(float(number) + 0.0).removesuffix(".0")


def readable_texts(numbers: Sequence[float]) -> list[str]:
    """For the ends of bands. Long numbers are rounded, but never so far that two read the same or change places."""
    distinct = sorted(set(map(float, numbers)))
    for digits in count(LEAST_DIGITS):
        shown = {number: _readable(number, digits) for number in distinct}
        if digits >= 17 or all(low < high for low, high in pairwise(shown.values())):
            break
    return [number_text(shown[float(number)]) for number in numbers]


def _readable(number: float, digits: int) -> float:
    """A number that somebody could have typed stays as it is, and so does the whole part of any."""
    if significant_digits(number) <= TYPED_DIGITS:
        return number
    return float(f"{number:.{max(digits, len(f'{abs(number):.0f}'))}g}")
