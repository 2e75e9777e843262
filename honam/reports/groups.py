"""Splits rows into the groups of a protected column."""

from typing import Any

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.reports.limits import BANDS, MOST_GROUPS, MOST_NUMBERS, OTHERS
from honam.schema.frames import distinct_cells, plain_numbers
from honam.schema.values import LEADING_ZERO, category_text, normalise_text


def group_rows(series: "pd.Series[Any]") -> tuple[Ints, list[str | None]]:
    """Each row's index into the groups, and their names. Amounts such as ages are cut into quartiles."""
    codes, cells = distinct_cells(series)
    texts = [category_text(cell) for cell in cells]
    numbers = plain_numbers(pd.Series(texts, dtype="string"))
    are_codes = any(text and LEADING_ZERO.match(text) for text in texts)
    if numbers is not None and not are_codes:
        is_amount = len(np.unique(numbers)) > MOST_NUMBERS
        return _bands(numbers[codes]) if is_amount else _named(codes, [category_text(n) for n in numbers.tolist()])
    # `Male` and `male` are one group, under the spelling that came first.
    spellings: dict[str, str] = {}
    return _named(codes, [text and spellings.setdefault(normalise_text(text), text) for text in texts])


def _named(codes: Ints, texts: list[str | None]) -> tuple[Ints, list[str | None]]:
    sizes = pd.Series(np.bincount(codes, minlength=len(texts))).groupby(pd.Series(texts, dtype=object)).sum()
    common = set(sizes.nlargest(MOST_GROUPS).index)
    texts = [text if text is None or text in common else OTHERS for text in texts]
    names = sorted(set(texts), key=lambda text: (text is None, text == OTHERS, text))
    return np.array([names.index(text) for text in texts])[codes], names


def _bands(numbers: Floats) -> tuple[Ints, list[str | None]]:
    edges = np.unique(np.nanquantile(numbers, np.arange(1, BANDS) / BANDS, method="lower"))
    bands, codes = np.unique(np.where(np.isnan(numbers), BANDS, np.searchsorted(edges, numbers)), return_inverse=True)

    def name(members: Floats) -> str:
        return " to ".join(dict.fromkeys(f"{end:.10g}" for end in (members.min(), members.max())))

    return codes, [None if band == BANDS else name(numbers[codes == code]) for code, band in enumerate(bands)]
