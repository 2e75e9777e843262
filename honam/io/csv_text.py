"""Turns a frame into CSV text a column at a time, spelt as pandas spells it, and safe to open in a spreadsheet.

pandas formats each cell in Python, which is many times slower. Arrow's own writer would change what readers get: it
writes 1.0 as `1` and True as `true`, and quotes every text.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from honam.arrays import Floats
from honam.errors import InputError, quoted
from honam.io.csv_cells import FORMULA_START
from honam.kernels.compiler import over_columns
from honam.schema.series import arrow_text, cells_of, plain_series
from honam.schema.values import NUMBER

TEXT = pyarrow.large_string()
# Outside these magnitudes, Arrow and Python differ on when to write an exponent, and how.
LEAST_PLAIN, GREATEST_PLAIN = 1e-4, 1e10


def header_line(names: Sequence[object], separator: str) -> bytes:
    cells = _safe_text(pyarrow.array(list(map(str, names)), TEXT), separator)
    return f"{separator.join(cells.to_pylist())}\n".encode()


def csv_lines(frame: pd.DataFrame, separator: str) -> memoryview:
    """The rows in UTF-8, each ended by a line feed."""
    columns = [(str(name), series) for name, series in frame.items()]
    cells = over_columns(lambda index: _cells(*columns[index], separator), len(columns), len(frame))
    if len(cells) == 1:  # a line with nothing on it would not be read as a row
        cells[0] = pc.if_else(pc.equal(cells[0].fill_null(""), ""), _text('""'), cells[0])
    cells[-1] = _joined(cells[-1].fill_null(""), "\n")
    lines = pc.binary_join_element_wise(*cells, _text(separator), null_handling="replace")
    size = pc.sum(pc.binary_length(lines)).as_py()
    return memoryview(lines.buffers()[2])[:size] if size else memoryview(b"")  # Arrow stores the lines end to end


def _cells(name: str, series: "pd.Series[Any]", separator: str) -> Any:
    """The column as an Arrow array of text, with nulls for missing values."""
    series = plain_series(series)
    if series.dtype == np.float64:
        return _floats(series.to_numpy())
    if series.dtype.kind in "iu":
        return pyarrow.array(series).cast(TEXT)
    if series.dtype.kind == "b":
        return pc.if_else(pyarrow.array(series), _text("True"), _text("False"))
    if isinstance(series.dtype, pd.StringDtype):
        return _safe_text(arrow_text(series).combine_chunks(), separator)
    cells = cells_of(series)
    texts = pyarrow.array([_cell_text(cell, name) for cell in cells], TEXT, mask=series.isna().to_numpy())
    is_text = pyarrow.array([isinstance(cell, str) for cell in cells], pyarrow.bool_())
    return pc.if_else(is_text, _safe_text(texts, separator), _in_quotes_if_needed(texts, separator))


def _cell_text(cell: object, name: str) -> str:
    if isinstance(cell, bytes | list | dict):
        message = f"Column {quoted(name)} holds values such as {quoted(cell)}, which CSV cannot. Write a .parquet file."
        raise InputError("invalid_value", message, feature=name)
    return f"{cell:f}" if isinstance(cell, Decimal) else str(cell)


def _floats(numbers: Floats) -> Any:
    """As `repr` gives each."""
    bits = numbers.view(np.int64)
    if len(numbers) > 1 and (bits == bits[0]).all():  # such as the baseline, or a feature that has no term
        return pyarrow.repeat(_floats(numbers[:1])[0], len(numbers))
    texts = pyarrow.array(numbers, from_pandas=True).cast(TEXT)
    sizes = np.abs(numbers)
    if (is_whole := sizes == np.floor(sizes)).any():
        texts = pc.if_else(is_whole, _joined(texts, ".0"), texts)
    if (is_extreme := ((sizes > 0) & (sizes < LEAST_PLAIN)) | (sizes >= GREATEST_PLAIN)).any():
        spelt = pyarrow.array(list(map(repr, numbers[is_extreme].tolist())), TEXT)
        texts = pc.replace_with_mask(texts, is_extreme, spelt)
    return texts


def _safe_text(texts: Any, separator: str) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    encoded = texts.dictionary_encode()  # names and wordings repeat, so each is looked at once
    distinct = encoded.dictionary
    is_number = pc.match_substring_regex(distinct, rf"\A(?:{NUMBER.pattern})\z")
    is_formula = pc.and_not(pc.match_substring_regex(distinct, FORMULA_START), is_number)
    safe = _in_quotes_if_needed(pc.if_else(is_formula, _joined("'", distinct), distinct), separator)
    return texts if safe.equals(distinct) else safe.take(encoded.indices)


def _in_quotes_if_needed(texts: Any, separator: str) -> Any:
    needs_quotes = pc.match_substring_regex(texts, f'["\r\n{separator}]')
    if not pc.any(needs_quotes).as_py():
        return texts
    return pc.if_else(needs_quotes, _joined('"', pc.replace_substring(texts, '"', '""'), '"'), texts)


def _joined(*pieces: Any) -> Any:
    """Arrays of text and constant texts, put end to end in each row."""
    return pc.binary_join_element_wise(*(_text(each) if isinstance(each, str) else each for each in (*pieces, "")))


def _text(text: str) -> Any:
    return pyarrow.scalar(text, TEXT)
