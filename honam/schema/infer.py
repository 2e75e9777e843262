"""Decides each training column's type, knots and categories."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.errors import DataWarning, InputError, quoted
from honam.schema.categories import categorical_column
from honam.schema.column_problems import ColumnProblem, ColumnsError
from honam.schema.columns import Column, DecimalMark, Kind
from honam.schema.date_reader import DateReader
from honam.schema.dates import DateOrder, date_parts, is_temporal, temporal_text
from honam.schema.frames import (
    count_people,
    count_texts,
    date_order_of,
    finite_floats,
    holds_numbers,
    read_distinct,
    read_series,
)
from honam.schema.number_reader import NumberReader, float32_aliases
from honam.schema.precision import widen_scalar
from honam.schema.series import plain_series
from honam.schema.suspect_text import (
    FEW_NUMBERS,
    FORMATTED_NUMBER,
    are_dates,
    check_not_numbers,
    check_padded_numbers,
    refuse_named_amounts,
    time_error,
    unit_of,
)
from honam.schema.units import split_unit
from honam.schema.values import (
    BOOLEAN_WORDS,
    LEADING_ZERO,
    MISSING_CODES,
    MISSING_WORDS,
    NUMBER,
    UNSEEN,
    category_text,
    is_missing,
    normalise_text,
    read_boolean,
    refuse_first,
)

__all__ = [
    "FEW_NUMBERS",
    "ColumnType",
    "choose_knots",
    "count_texts",
    "distinct_numbers",
    "infer_columns",
    "infer_feature_type",
    "infer_type",
    "infer_types",
    "numeric_column",
    "ordered_column",
    "typed_column",
]

BOOLEAN_NUMBERS = {"0", "1", "0.0", "1.0"}
MAX_EXACT_INTEGER = 2**53  # from here on, a float64 stands for several whole numbers
MAX_MAGNITUDE, MIN_KNOT_GAP = 1e300, 1e-307  # past these, a curve's widths or slopes overflow


class ColumnType(NamedTuple):
    """A column's kind, and how its cells were written. Each field is as in `Column`."""

    kind: Kind
    unit: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    is_fraction: bool = False

    def reader(self, special_codes: Sequence[float] = ()) -> Callable[[object], float]:
        """A function from a cell of a numeric, Boolean or date column to its number."""
        if self.kind == "boolean":
            return read_boolean
        if self.kind == "date":
            return DateReader(self.date_order)
        codes = sorted(map(widen_scalar, special_codes))
        return NumberReader(self.unit, known=codes, aliases=float32_aliases(codes), is_fraction=self.is_fraction)


def infer_types(
    frame: pd.DataFrame,
    categorical: Collection[str] = (),
    special_codes: Mapping[str, Sequence[float]] | None = None,
    dates: Collection[str] = (),
) -> dict[str, ColumnType]:
    """Each column's type, where `dates` must hold dates. Raises one `ColumnsError` for all that cannot be read."""
    types: dict[str, ColumnType] = {}
    problems: list[ColumnProblem] = []
    for name in frame.columns:
        series, codes = plain_series(frame[name]), (special_codes or {}).get(name, ())
        try:
            if name in dates:
                types[name] = ColumnType("date", date_order=date_order_of(series))
            else:
                types[name] = infer_feature_type(series, name, name in categorical, codes)
        except ColumnsError as error:
            problems += error.problems
    if problems:
        raise ColumnsError(problems)
    return types


def infer_feature_type(
    series: "pd.Series[Any]", name: str, is_categorical: bool = False, special_codes: Sequence[float] = ()
) -> ColumnType:
    """As `infer_type`, but whole numbers that are too long to tell apart as amounts are categories.

    Raises:
        ColumnsError: As `infer_type` does, or if such codes are stored as floats, and so have lost digits already.
    """
    column_type, series = infer_type(series, name, is_categorical, special_codes), plain_series(series)
    is_float = holds_numbers(series) and series.dtype.kind == "f"
    if column_type.kind != ("categorical" if is_float else "numeric") or column_type.unit:
        return column_type
    if (numbers := finite_floats(series)) is None:  # such as decimals
        numbers = read_series(series, name, NumberReader())
    if not (np.abs(numbers) > 2.0 ** (np.finfo(numbers.dtype).nmant + 1)).any():
        return column_type
    if is_float:
        finding = f"holds codes that are too long for its type, {series.dtype}. Store them as whole numbers or as text."
        raise ColumnsError([ColumnProblem(name, "unreadable", f"Column {quoted(name)} {finding}")])
    would_merge = len(np.unique(numbers[~np.isnan(numbers)])) < len(distinct_numbers(series, name))
    return ColumnType("categorical") if would_merge else column_type


def infer_type(
    series: "pd.Series[Any]", name: str, is_categorical: bool = False, special_codes: Sequence[float] = ()
) -> ColumnType:
    """Boolean for true and false, numeric for numbers, a date, or categorical for text or codes with a leading zero.

    Raises:
        ColumnsError: The column holds durations, numbers that could be read in two ways, or a cell of no usable type.
    """
    try:
        return _infer_type(plain_series(series), name, is_categorical, special_codes)
    except ColumnsError:
        raise
    except InputError as error:
        raise ColumnsError([ColumnProblem(name, "unreadable", error.message, row=error.row)]) from None


def _infer_type(
    series: "pd.Series[Any]", name: str, is_categorical: bool, special_codes: Sequence[float]
) -> ColumnType:
    if is_categorical or isinstance(series.dtype, pd.CategoricalDtype):
        count_texts(series, name)  # refuses a cell that is no category
        return ColumnType("categorical")
    if finite_floats(series) is not None:
        is_text = isinstance(series.dtype, pd.StringDtype)
        if not (is_text and series.str.strip().str.match(LEADING_ZERO.pattern).any()):
            return ColumnType("numeric")
    first = next((cell for cell in series if not is_missing(cell)), None)
    if is_temporal(first):
        if date_parts(text := temporal_text(first)):
            return ColumnType("date")
        raise time_error(name, text)
    return _type_of_texts(name, _without_missing(count_texts(series, name)), special_codes)


def _without_missing(counts: Counter[str]) -> Counter[str]:
    """Stata's and SAS's codes, such as `.a`, mean missing only beside numbers."""
    missing = MISSING_WORDS | MISSING_CODES if any(map(FORMATTED_NUMBER.fullmatch, counts)) else MISSING_WORDS
    return Counter({text: count for text, count in counts.items() if normalise_text(text) not in missing})


def _type_of_texts(name: str, counts: Counter[str], special_codes: Sequence[float]) -> ColumnType:
    words = [text for text in counts if not NUMBER.fullmatch(text)]
    if not words:
        return ColumnType("categorical" if _are_codes(name, list(counts)) else "numeric")
    numbers = counts.keys() - words
    if all(normalise_text(word) in BOOLEAN_WORDS for word in words) and numbers <= BOOLEAN_NUMBERS:
        return ColumnType("boolean")
    if are_dates(counts, words):
        return ColumnType("date")
    if all(map(FORMATTED_NUMBER.fullmatch, words)):
        return ColumnType("numeric", unit_of(name, list(counts), set(map(widen_scalar, special_codes))))
    refuse_named_amounts(name, words)
    check_not_numbers(name, counts, words)
    return ColumnType("categorical")


def _are_codes(name: str, numbers: list[str]) -> bool:
    """Whether any number has a leading zero, as postcodes do."""
    if zero_padded := next(filter(LEADING_ZERO.match, numbers), None):
        check_padded_numbers(name, numbers, zero_padded)
    return zero_padded is not None


def distinct_numbers(series: "pd.Series[Any]", name: str, unit: str | None = None) -> tuple[float, ...]:
    """A numeric column's values in order. If all are whole they are ints, with every digit."""
    numbers = read_series(series, name, NumberReader(unit))
    is_present = ~np.isnan(numbers)
    distinct = np.unique(numbers[is_present])
    if (distinct != distinct.round()).any():
        return tuple(distinct.tolist())
    if (np.abs(distinct) < MAX_EXACT_INTEGER).all():
        return tuple(map(int, distinct))
    texts = count_texts(plain_series(series)[is_present], name)
    return tuple(sorted({int(Decimal(split_unit(text)[0])) for text in texts}))


def typed_column(
    series: "pd.Series[Any]", name: str, column_type: ColumnType, special_codes: Sequence[float] = ()
) -> Any:
    """The cells, parsed once, as an array whose dtype says their kind: float64, `boolean`, `category` or a time."""
    if column_type.kind == "categorical":
        codes, texts = read_distinct(series, name, category_text)
        return pd.Categorical(texts)[codes]
    numbers = read_series(series, name, column_type.reader(special_codes))
    if column_type.kind == "date":
        return numbers.astype("datetime64[s]")
    return numbers if column_type.kind == "numeric" else pd.Series(numbers).astype("boolean").array


def infer_columns(
    frame: pd.DataFrame,
    max_knots: int,
    categorical: Collection[str] = (),
    special_codes: Mapping[str, Sequence[float]] | None = None,
    min_category_rows: int = 1,
    people: Ints | None = None,
    *,
    ordered: Mapping[str, Sequence[str]] | None = None,
    dates: Collection[str] = (),
) -> tuple[Column, ...]:
    """Describe each column of a training frame.

    Args:
        frame: The training rows.
        max_knots: The most knots for a numeric column.
        categorical: Columns to read as categories, even if they hold numbers.
        special_codes: For each column, the numbers that are codes rather than amounts.
        min_category_rows: Categories with fewer rows are pooled.
        people: [rows], a code for each row's person. One person's rows then count as one towards that limit.
        ordered: For some columns, their categories in ascending order.
        dates: Columns to read as dates, even if they hold numbers such as 20240131.

    Raises:
        ColumnsError: With every column that cannot be read.
    """
    columns, ordered = [], ordered or {}
    for name, column_type in infer_types(frame, {*categorical, *ordered}, special_codes, dates).items():
        series = frame[name]
        if name in ordered:
            columns.append(ordered_column(series, name, ordered[name]))
        elif column_type.kind == "date":
            columns.append(Column(name, "date", date_order=column_type.date_order))
        elif column_type.kind == "numeric":
            columns.append(numeric_column(series, name, column_type, max_knots, (special_codes or {}).get(name, ())))
        elif column_type.kind == "boolean":
            has_missing = np.isnan(read_series(series, name, read_boolean)).any()
            columns.append(Column(name, "boolean", has_gaps=bool(has_missing)))
        else:
            counts = count_texts(series, name)
            holders = counts if people is None else count_people(series, name, people)
            common = [text for text, count in holders.items() if count >= min_category_rows]
            columns.append(categorical_column(name, counts, common, has_gaps=counts.total() < len(series)))
            _warn_of_spellings(columns[-1], counts)
    return tuple(columns)


def ordered_column(series: "pd.Series[Any]", name: str, levels: Sequence[str]) -> Column:
    """Every level is kept, however few rows hold it, since the user named it. Raises for a cell that is none."""
    column = Column(name, "ordered", categories=tuple(levels))
    codes = read_series(series, name, column.reader())
    if (is_unlisted := codes == UNSEEN).any():
        unlisted = quoted(list(count_texts(series[is_unlisted], name)))
        refuse_first(
            is_unlisted, name, f"its order does not list {unlisted}. Add each in its place, or empty its cells"
        )
    return replace(column, has_gaps=bool(np.isnan(codes).any()))


def numeric_column(
    series: "pd.Series[Any]", name: str, column_type: ColumnType, max_knots: int, special_codes: Sequence[float] = ()
) -> Column:
    codes = sorted(set(map(widen_scalar, special_codes)))
    numbers = read_series(series, name, column_type.reader(codes))
    present = numbers[~np.isnan(numbers)]
    ordinary_values = present[~np.isin(present, codes)]
    knots = choose_knots(ordinary_values, max_knots)
    _check_magnitudes(name, knots)
    return Column(
        name,
        "numeric",
        knots=tuple(knots.tolist()) or (0.0,),
        special_codes=tuple(code for code in codes if code in present),
        unseen_codes=tuple(code for code in codes if code not in present),
        has_gaps=len(present) < len(numbers),
        unit=column_type.unit,
        code_aliases=float32_aliases(codes),
    )


def _check_magnitudes(name: str, knots: Floats) -> None:
    if (is_huge := np.abs(knots) > MAX_MAGNITUDE).any():
        finding = f"holds {knots[is_huge][0]}, which is too large, unless you name it as a special code."
    elif (np.diff(knots) < MIN_KNOT_GAP).any():
        finding = f"holds numbers that are less than {MIN_KNOT_GAP} apart."
    else:
        return
    raise ColumnsError([ColumnProblem(name, "unreadable", f"Column {quoted(name)} {finding}")])


def choose_knots(numbers: Floats, max_knots: int) -> Floats:
    """Every distinct value if there are few enough, or else quantiles, which include both extremes."""
    distinct = np.unique(numbers)
    if len(distinct) <= max_knots:
        return distinct + 0.0  # turns -0.0 into 0.0
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, max_knots), method="nearest"))
    # Ties, such as a spike at zero, use up quantiles: spend what is left on the distinct values.
    extra_knots = np.quantile(distinct, np.linspace(0, 1, max_knots - len(knots)), method="nearest")
    return np.union1d(knots, extra_knots) + 0.0


def _look(text: str) -> str:
    """Equal for texts that look alike, as with a no-break space, a double space or full-width letters."""
    return " ".join(normalise_text(unicodedata.normalize("NFKC", text)).split())


def _warn_of_spellings(column: Column, texts: Iterable[str]) -> None:
    """A rare text is named only if it looks like a category that the model holds."""
    spellings: dict[str, list[str]] = {_look(text): [] for text in column.categories}
    for text in texts:
        spellings.get(_look(text), []).append(text)
    if near_duplicates := [text for _, alike in sorted(spellings.items()) if len(alike) > 1 for text in sorted(alike)]:
        listed = quoted(near_duplicates)
        message = f"Column {quoted(column.name)} has categories that differ only in case or form, kept apart: {listed}."
        warnings.warn(message, DataWarning, stacklevel=2)
