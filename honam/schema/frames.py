"""Reads a data frame's column by the rules in `values.py`, once for each distinct value where the type allows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.schema.values import MISSING_WORDS, NUMBER, CellError, read_number


def holds_numbers(series: "pd.Series[Any]") -> bool:
    """Whether the column has an integer or floating-point dtype."""
    return series.dtype.kind in "iuf"


def plain_numbers(series: "pd.Series[Any]") -> Floats | None:
    """`read_number` of a whole column at once, or None if a cell must be read on its own."""
    if holds_numbers(series):
        numbers = series.to_numpy(np.float64, na_value=np.nan)
    elif isinstance(series.dtype, pd.StringDtype):
        text = series.str.strip()
        text = text.mask(text.str.lower().isin(MISSING_WORDS))
        if not text.dropna().str.fullmatch(NUMBER.pattern.replace(r"\d", "[0-9]")).all():
            return None
        numbers = pyarrow.array(text).cast(pyarrow.float64()).to_numpy(zero_copy_only=False)
    else:
        return None
    return None if np.isinf(numbers).any() else numbers


def distinct_cells(series: "pd.Series[Any]") -> tuple[Ints, Sequence[Any]]:
    """Each row's index into the distinct cells, which come in order of first appearance."""
    if series.dtype != object:
        codes, cells = pd.factorize(series, use_na_sentinel=False)
        return codes, cells.tolist()
    # pandas holds True and 1 equal, and cannot hash a list; the cell rules must see each as it is.
    keys = [cell if type(cell) is str else (type(cell), repr(cell)) for cell in series]
    codes, _ = pd.factorize(pd.Series(keys, dtype=object))
    return codes, series.to_numpy()[np.unique(codes, return_index=True)[1]].tolist()


def read_series(series: "pd.Series[Any]", name: str, read: Callable[[object], float]) -> Floats:
    """[rows]: each cell's number or code."""
    if read is read_number and (numbers := plain_numbers(series)) is not None:
        return numbers
    codes, cells = distinct_cells(series)
    values = np.empty(len(cells))
    for code, cell in enumerate(cells):
        try:
            values[code] = read(cell)
        except CellError as error:
            row = int(np.argmax(codes == code))
            raise InputError("invalid_value", f"Row {row}, {quoted(name)}: {error}.", row=row, feature=name) from None
    return values[codes]
