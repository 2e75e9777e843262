"""Reads a data frame's column by the rules in `values.py`, once for each distinct value where the type allows."""

from collections import Counter
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from honam.arrays import Floats, Ints
from honam.errors import InputError, quoted
from honam.kernels.text_lookup import NOT_FOUND
from honam.schema.date_reader import DateReader
from honam.schema.dates import DateOrder, shown_order
from honam.schema.number_reader import NumberReader
from honam.schema.precision import NARROW_TYPES, widen
from honam.schema.series import arrow_text, cells_of, plain_series
from honam.schema.values import MISSING_WORDS, NUMBER, CategoryReader, CellError, category_text, read_number

Value = TypeVar("Value")

PLAIN_NUMBER_TYPES = {int, float, np.int64, np.float64, NoneType}
PROBED_ROWS = 100


def holds_numbers(series: "pd.Series[Any]") -> bool:
    """Whether the column has an integer or floating-point dtype."""
    return series.dtype.kind in "iuf"


def plain_numbers(series: "pd.Series[Any]") -> Floats | None:
    """`read_number` of a whole column at once, or None if a cell must be read on its own."""
    numbers = finite_floats(series)
    return None if numbers is None else widen(numbers)


def finite_floats(series: "pd.Series[Any]") -> Floats | None:
    """As `plain_numbers`, but a float32 or float16 column stays at its own precision."""
    series = plain_series(series)
    if series.dtype.type in NARROW_TYPES:
        numbers = series.to_numpy()
    elif isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu":
        return series.to_numpy(np.float64)
    elif holds_numbers(series):
        numbers = series.to_numpy(np.float64, na_value=np.nan)
    elif isinstance(series.dtype, pd.StringDtype):
        if (parsed := _numbers_by_arrow(arrow_text(series))) is not None:
            return parsed
        text = series.str.strip()
        text = text.mask(text.str.lower().isin(MISSING_WORDS))
        if not text.dropna().str.fullmatch(NUMBER.pattern.replace(r"\d", "[0-9]")).all():
            return None
        numbers = pyarrow.array(text).cast(pyarrow.float64()).to_numpy(zero_copy_only=False)
    elif series.dtype == object and all(type(cell) in PLAIN_NUMBER_TYPES for cell in series.to_numpy()):
        try:
            numbers = series.to_numpy().astype(np.float64)
        except OverflowError:
            return None
    else:
        return None
    return None if np.isinf(numbers).any() else numbers


def _numbers_by_arrow(texts: Any) -> Floats | None:
    """None unless every cell is a finite number or a word for a missing one, with no space around it.

    Arrow's parser accepts what `NUMBER` does, and words such as "inf" besides.
    """
    is_word = pc.or_(pc.less(texts, "+"), pc.greater_equal(texts, ":"))  # signs, the point and digits lie between
    if pc.any(is_word).as_py():
        if not MISSING_WORDS.issuperset(map(str.lower, texts.filter(is_word).unique().to_pylist())):
            return None
        texts = pc.if_else(is_word, None, texts)
    try:
        texts[:PROBED_ROWS].cast(pyarrow.float64())  # a cast goes on past a bad cell, at great cost for each
        numbers: Floats = texts.cast(pyarrow.float64()).to_numpy()
    except pyarrow.ArrowInvalid:
        return None
    return numbers if np.count_nonzero(np.isfinite(numbers)) == len(texts) - texts.null_count else None


def distinct_cells(series: "pd.Series[Any]") -> tuple[Ints, Sequence[Any]]:
    """Each row's index into the distinct cells, which come in order of first appearance."""
    series = keys = plain_series(series)
    if series.dtype == object:
        # pandas holds True and 1 equal, and cannot hash a list; the cell rules must see each as it is.
        keys = pd.Series([cell if type(cell) is str else (type(cell), repr(cell)) for cell in series], dtype=object)
    elif series.dtype == np.float16:  # which pandas cannot index
        keys = series.astype(np.float32)
    codes, distinct = pd.factorize(keys, use_na_sentinel=False)
    if series.dtype.kind in "biu" or isinstance(series.dtype, pd.StringDtype):  # the types that factorize leaves exact
        return codes, distinct.tolist()
    first_rows = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(distinct)))
    return codes, cells_of(series.iloc[first_rows])


def read_distinct(
    series: "pd.Series[Any]", name: str, read: Callable[[object], Value], rows: Ints | None = None
) -> tuple[Ints, list[Value]]:
    """As `distinct_cells`, with each cell read. An error names the column, and the first row at fault.

    Where the series is part of a column, `rows` gives each cell's row in the whole.
    """
    codes, cells = distinct_cells(series)
    values = []
    for code, cell in enumerate(cells):
        try:
            values.append(read(cell))
        except CellError as error:
            place = int(np.argmax(codes == code))
            row = place if rows is None else int(rows[place])
            raise InputError("invalid_value", f"Row {row}, {quoted(name)}: {error}.", row=row, feature=name) from None
    return codes, values


def read_series(series: "pd.Series[Any]", name: str, read: Callable[[object], float]) -> Floats:
    """[rows]: each cell's number or code."""
    series = plain_series(series)
    if read is read_number:
        read = NumberReader()
    if isinstance(read, NumberReader) and (numbers := finite_floats(series)) is not None:
        return read.read_array(numbers)
    if isinstance(read, CategoryReader) and isinstance(series.dtype, pd.StringDtype):
        return _read_categories(series, name, read, np.empty(len(series)))
    if isinstance(read, DateReader) and series.dtype.kind == "M":
        moments = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy().astype("datetime64[s]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))
    codes, values = read_distinct(series, name, read)
    return np.array(values, np.float64)[codes]


def read_series_into(values: Floats, series: "pd.Series[Any]", name: str, read: Callable[[object], float]) -> None:
    """As `read_series`, into [rows]. The commonest columns need no array in between."""
    series = plain_series(series)
    is_whole = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu"
    if is_whole and isinstance(read, NumberReader) and read.keeps_floats:
        values[:] = series.to_numpy()
    elif isinstance(read, CategoryReader) and isinstance(series.dtype, pd.StringDtype):
        _read_categories(series, name, read, values)
    else:
        values[:] = read_series(series, name, read)


def date_order_of(series: "pd.Series[Any]") -> DateOrder | None:
    """Whether the day or the month comes first in a column of dates, if any cell shows that."""
    if series.dtype.kind in "iufM":
        return None
    return shown_order(cell.strip() for cell in distinct_cells(series)[1] if isinstance(cell, str))


def read_dates(series: "pd.Series[Any]", name: str) -> Floats:
    """[rows]: seconds since 1970, or NaN. For a column that no model reads, and which must show its own order."""
    return read_series(series, name, DateReader(date_order_of(series)))


def _read_categories(series: "pd.Series[Any]", name: str, read: CategoryReader, codes: Floats) -> Floats:
    """Fills `codes`, [rows]. Only cells that are neither empty nor spelt exactly as a category meet the reader."""
    read.lookup.codes(arrow_text(series), codes)
    if len(rest := np.flatnonzero(codes == NOT_FOUND)):
        rest_codes, values = read_distinct(series.iloc[rest], name, read, rows=rest)
        codes[rest] = np.array(values, np.float64)[rest_codes]
    return codes


def count_texts(series: "pd.Series[Any]", name: str) -> Counter[str]:
    """How many rows hold each category text. Missing values are left out."""
    codes, texts = read_distinct(series, name, category_text)
    counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        if text is not None:
            counts[text] += count
    return counts


def count_people(series: "pd.Series[Any]", name: str, people: Ints) -> Counter[str]:
    """As `count_texts`, but the rows that share a code in `people`, [rows], count once."""
    codes, texts = read_distinct(series, name, category_text)
    counts = pd.Series(people).groupby(np.array(texts, object)[codes]).nunique()
    return Counter({str(text): count for text, count in counts.items()})
