"""Decides each training column's type, knots and categories."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats
from honam.errors import DataWarning, InputError, quoted
from honam.schema.columns import Column, Kind
from honam.schema.frames import distinct_cells, holds_numbers, plain_numbers, read_series
from honam.schema.values import (
    BOOLEAN_WORDS,
    LEADING_ZERO,
    MISSING_WORDS,
    NUMBER,
    CellError,
    category_text,
    normalise_text,
    read_boolean,
    read_number,
)

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]?([-/.]\d\d?[-/.]|{MONTH}[-/, ]*)(\d\d|\d{{4}})|{MONTH} \d\d?,? \d{{4}}"
YEAR_MONTH = rf"(19|20)\d\d[-/](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/(19|20)\d\d|{MONTH}[-/ ](\d\d|\d{{4}})"
DATE = re.compile(rf"({DAY})([ T:]\d\d?:\d\d.*)?|{YEAR_MONTH}", re.IGNORECASE)
WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?[^\d]+")
FORMATTED_NUMBER = re.compile(r"[-+(\u2212]?[$€£¥]?\s?-?\d[\d.,'\u2019\s]*[%$€£¥]?\)?")
FEW_NUMBERS = 10  # up to this many distinct numbers beside some text, as in 0, 1, 2, "3+", read as categories
BOOLEAN_NUMBERS = {"0", "1", "0.0", "1.0"}


def infer_kind(series: "pd.Series[Any]", name: str) -> Kind:
    """Boolean for true and false, numeric for numbers, and categorical for text or codes with a leading zero."""
    if holds_numbers(series):
        return "numeric"
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "categorical"
    if plain_numbers(series) is not None and not series.str.strip().str.match(LEADING_ZERO.pattern).any():
        return "numeric"
    counts = Counter(
        {text: n for text, n in count_texts(series, name).items() if normalise_text(text) not in MISSING_WORDS}
    )
    words = [text for text in counts if not NUMBER.fullmatch(text)]
    if not words:
        return "categorical" if _are_codes(name, list(counts)) else "numeric"
    numbers = counts.keys() - words
    if all(normalise_text(word) in BOOLEAN_WORDS for word in words) and numbers <= BOOLEAN_NUMBERS:
        return "boolean"
    _check_not_dates_or_numbers(name, counts, words)
    return "categorical"


def _are_codes(name: str, numbers: list[str]) -> bool:
    """Whether any number has a leading zero, as postcodes do. Warns unless all have the same number of digits."""
    zero_padded = next(filter(LEADING_ZERO.match, numbers), None)
    if zero_padded and not all(text.isdigit() and len(text) == len(zero_padded) for text in numbers):
        message = f"Column {quoted(name)} is read as categorical, because {quoted(zero_padded)} has a leading zero."
        warnings.warn(message, DataWarning, stacklevel=2)
    return zero_padded is not None


def _check_not_dates_or_numbers(name: str, counts: Counter[str], words: list[str]) -> None:
    """Raise, or warn, where text is likelier to be a date or a damaged number than a category."""
    advice = "If the values are categories, name the column in --categorical."
    numbers = [text for text in counts if NUMBER.fullmatch(text) or FORMATTED_NUMBER.fullmatch(text)]
    if sum(counts[word] for word in words if DATE.fullmatch(word)) > counts.total() / 2:
        raise _date_column_error(name, words[0])
    if all(FORMATTED_NUMBER.fullmatch(word) for word in words):
        message = (
            f"Column {quoted(name)} holds numbers such as {quoted(words[0])}. Say how they are written with "
            f"--decimal and --thousands, and remove any unit or currency sign. {advice}"
        )
        raise InputError("ambiguous_column", message, feature=name)
    non_numbers = [word for word in words if not FORMATTED_NUMBER.fullmatch(word)]
    mixed = f"Column {quoted(name)} holds mostly numbers, but also {quoted(non_numbers[:3])}."
    if len(numbers) > max(FEW_NUMBERS, len(non_numbers)) and not any(map(LEADING_ZERO.match, numbers)):
        raise InputError("ambiguous_column", f"{mixed} Correct or empty those cells. {advice}", feature=name)
    if sum(counts[text] for text in numbers) >= counts.total() / 2 or len(numbers) > len(non_numbers):
        warnings.warn(f"{mixed} It is read as categorical.", DataWarning, stacklevel=2)
    elif len(non_numbers) > FEW_NUMBERS and all(map(WITH_UNIT.fullmatch, non_numbers)):
        example = quoted(non_numbers[0])
        message = f"Column {quoted(name)} is read as categorical, because its numbers have units: {example}."
        warnings.warn(message, DataWarning, stacklevel=2)


def _date_column_error(name: str, example: object) -> InputError:
    message = (
        f"Column {quoted(name)} holds dates or times, such as {quoted(example)}. Leave it out with --drop, "
        "turn it into numbers such as a month or an age, or if it holds codes name it in --categorical."
    )
    return InputError("date_column", message, feature=name)


def count_texts(series: "pd.Series[Any]", name: str) -> Counter[str]:
    """How many rows hold each category text. Missing values are left out."""
    codes, cells = distinct_cells(series)
    counts: Counter[str] = Counter()
    for code, (cell, count) in enumerate(zip(cells, np.bincount(codes).tolist(), strict=True)):
        try:
            text = category_text(cell)
        except CellError as error:
            if isinstance(cell, date | time | timedelta):
                raise _date_column_error(name, str(cell)) from None
            row = int(np.argmax(codes == code))
            raise InputError("invalid_value", f"Row {row}, {quoted(name)}: {error}.", row=row, feature=name) from None
        if text is not None:
            counts[text] += count
    return counts


def infer_columns(
    frame: pd.DataFrame,
    max_knots: int,
    categorical: Collection[str] = (),
    special_codes: Mapping[str, Sequence[float]] | None = None,
    min_category_rows: int = 1,
) -> tuple[Column, ...]:
    """Describe each column of a training frame.

    Args:
        frame: The training rows.
        max_knots: The most knots for a numeric column.
        categorical: Columns to read as categories, even if they hold numbers.
        special_codes: For each column, the numbers that are codes rather than amounts.
        min_category_rows: Categories with fewer rows are pooled.
    """
    columns = []
    for name in frame.columns:
        kind = "categorical" if name in categorical else infer_kind(frame[name], name)
        codes = (special_codes or {}).get(name, ())
        if kind == "numeric":
            columns.append(_numeric_column(frame[name], name, max_knots, codes))
        elif kind == "boolean":
            has_missing = np.isnan(read_series(frame[name], name, read_boolean)).any()
            columns.append(Column(name, "boolean", has_gaps=bool(has_missing)))
        else:
            columns.append(_categorical_column(frame[name], name, min_category_rows))
    return tuple(columns)


def _numeric_column(series: "pd.Series[Any]", name: str, max_knots: int, codes: Sequence[float]) -> Column:
    numbers = read_series(series, name, read_number)
    present = numbers[~np.isnan(numbers)]
    ordinary_values = present[~np.isin(present, codes)]
    return Column(
        name,
        "numeric",
        knots=tuple(choose_knots(ordinary_values, max_knots).tolist()) or (0.0,),
        special_codes=tuple(sorted(code for code in set(map(float, codes)) if code in present)),
        unseen_codes=tuple(sorted(code for code in set(map(float, codes)) if code not in present)),
        has_gaps=len(present) < len(numbers),
    )


def choose_knots(numbers: Floats, max_knots: int) -> Floats:
    """Every distinct value if there are few enough, or else quantiles, which include both extremes."""
    distinct = np.unique(numbers)
    if len(distinct) <= max_knots:
        return distinct + 0.0  # turns -0.0 into 0.0
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, max_knots), method="nearest"))
    # Ties, such as a spike at zero, use up quantiles: spend what is left on the distinct values.
    extra_knots = np.quantile(distinct, np.linspace(0, 1, max_knots - len(knots)), method="nearest")
    return np.union1d(knots, extra_knots) + 0.0


def _categorical_column(series: "pd.Series[Any]", name: str, min_rows: int) -> Column:
    counts = count_texts(series, name)
    common = {text for text, count in counts.items() if count >= min_rows}
    if len(common) == len(counts) - 1:
        common = set(counts)  # a pool of one would only lose its name
    spellings = Counter(map(normalise_text, counts))
    if near_duplicates := sorted((text for text in counts if spellings[normalise_text(text)] > 1), key=normalise_text):
        listed = quoted(near_duplicates)
        message = f"Column {quoted(name)} has categories that differ only in case or form, kept apart: {listed}."
        warnings.warn(message, DataWarning, stacklevel=2)
    return Column(
        name,
        "categorical",
        categories=tuple(sorted(common)),
        pooled=tuple(sorted(counts.keys() - common)),
        has_gaps=counts.total() < len(series),
    )
