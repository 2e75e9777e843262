"""Splits rows into the groups of a protected column."""

from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.reports.group_limits import MAX_DISTINCT_NUMBERS, MAX_GROUPS, OTHERS_GROUP, QUANTILE_BINS
from honam.schema.frames import distinct_cells, plain_numbers
from honam.schema.values import LEADING_ZERO, category_text, normalise_text


def group_rows(series: "pd.Series[Any]") -> tuple[Ints, list[str | None]]:
    """Each row's index into the groups, and their names. Continuous columns are cut into quartiles."""
    codes, cells = distinct_cells(series)
    texts = [category_text(cell) for cell in cells]
    numbers = plain_numbers(pd.Series(texts, dtype="string"))
    are_codes = any(text and LEADING_ZERO.match(text) for text in texts)
    if numbers is not None and not are_codes:
        if len(np.unique(numbers)) > MAX_DISTINCT_NUMBERS:
            return _quantile_groups(numbers[codes])
        return _category_groups(codes, [category_text(n) for n in numbers.tolist()])
    # `Male` and `male` are one group, under the spelling that came first.
    spellings: dict[str, str] = {}
    return _category_groups(codes, [text and spellings.setdefault(normalise_text(text), text) for text in texts])


def _category_groups(codes: Ints, texts: list[str | None]) -> tuple[Ints, list[str | None]]:
    sizes = pd.Series(np.bincount(codes, minlength=len(texts))).groupby(pd.Series(texts, dtype=object)).sum()
    common = set(sizes.nlargest(MAX_GROUPS).index)
    texts = [text if text is None or text in common else OTHERS_GROUP for text in texts]
    names = sorted(set(texts), key=lambda text: (text is None, text == OTHERS_GROUP, text))
    return np.array([names.index(text) for text in texts])[codes], names


def _quantile_groups(numbers: Floats) -> tuple[Ints, list[str | None]]:
    edges = np.unique(np.nanquantile(numbers, np.arange(1, QUANTILE_BINS) / QUANTILE_BINS, method="lower"))
    # Missing values get a bin of their own, after the last.
    bands, codes = np.unique(
        np.where(np.isnan(numbers), QUANTILE_BINS, np.searchsorted(edges, numbers)), return_inverse=True
    )

    def name(values: Floats) -> str:
        low, high = f"{values.min():.10g}", f"{values.max():.10g}"
        return low if low == high else f"{low} to {high}"

    return codes, [None if band == QUANTILE_BINS else name(numbers[codes == code]) for code, band in enumerate(bands)]
