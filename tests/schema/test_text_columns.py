"""A column of text, read at once, gives what its cells give one at a time."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow
import pytest

from honam.errors import InputError
from honam.schema.frames import _numbers_by_arrow, read_series
from honam.schema.values import CategoryReader, read_number

CATEGORIES = [
    "a",
    "a\0",
    "ab",
    "12345678",
    "123456789",
    "é" * 9,
    "x" * 128,
    "x" * 129,
    *map("zip {}".format, range(300)),
]


@pytest.mark.parametrize("count", [0, 1, 6, len(CATEGORIES)])
def test_categories(count):
    read = CategoryReader((name, code) for code, name in enumerate(CATEGORIES[:count]))
    cells = [*CATEGORIES, None, "", " ", " A ", "1234567", "1234567890", "x" * 127, "x" * 500, "zip 300"]
    chunks = [pyarrow.array(["skipped", *cells])[1:], pyarrow.array([], pyarrow.string()), pyarrow.array(["", None])]
    series = pd.Series(pd.array(pyarrow.chunked_array(chunks), pd.StringDtype("pyarrow")))
    np.testing.assert_array_equal(read_series(series, "c", read), [read(cell) for cell in [*cells, "", None]])


def test_an_ambiguous_category_is_named_by_its_row_in_the_whole_column():
    with pytest.raises(InputError, match="Row 3, 'c': 'Ab' could be any"):
        read_series(pd.Series(["ab", "AB", "new", "Ab"], dtype="string"), "c", CategoryReader([("ab", 0), ("AB", 1)]))


def test_arrow_reads_no_number_that_the_cell_rules_would_read_otherwise():
    pieces = ["", "+", "-", ".", "1", "e", "E", " ", "nan", "inf", "x", "_", "999"]
    texts = {"".join(each) for each in product(pieces, repeat=3)} | {"1e999", "-1.5e-3", "0x1p3", "N/A", "1.e+5"}
    accepted = 0
    for text in texts:
        numbers = _numbers_by_arrow(pyarrow.chunked_array([[text, "1", None]], pyarrow.large_string()))
        if numbers is not None:
            np.testing.assert_array_equal(numbers, [read_number(text), 1, np.nan], err_msg=text)
            accepted += 1
    assert accepted > 50
