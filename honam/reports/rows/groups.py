"""Splits rows into the groups of a protected column."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from honam.arrays import Bools, Floats, Ints
from honam.records.bands import band_names
from honam.records.findings import MAX_DISTINCT_NUMBERS, MAX_GROUPS, OTHERS_GROUP, QUANTILE_BINS
from honam.reports.statistics.disclosure import People
from honam.schema.columns import MIN_DISCLOSED_PEOPLE
from honam.schema.frames import distinct_cells, plain_numbers, read_series
from honam.schema.precision import readable_texts
from honam.schema.values import LEADING_ZERO, category_text, normalise_text, read_number


class Grouping(NamedTuple):
    codes: Ints
    """[rows]: each one's index into the names."""
    names: list[str | None]
    """None is the group of the missing values."""


class DisclosedGroups(NamedTuple):
    masks: dict[str | None, Bools]
    """[rows] for each group that a report may show."""
    withheld: Bools
    """[rows]: those in no group."""
    outcome_rows: Bools
    """[rows]: those whose outcomes may be averaged."""


def disclosed_groups(codes: Ints, names: list[str | None], people: People) -> DisclosedGroups:
    """Pool the groups that are too small to show, and withhold the pool if it is too. `codes` is [rows]."""
    all_masks = {name: codes == code for code, name in enumerate(names)}
    masks = {name: rows for name, rows in all_masks.items() if name != OTHERS_GROUP and people.can_disclose(rows)}
    pool, every_row = np.ones(len(codes), bool), np.ones(len(codes), bool)
    for rows in masks.values():
        pool &= ~rows
    if people.can_disclose(pool):
        return DisclosedGroups(masks | {OTHERS_GROUP: pool}, withheld=~every_row, outcome_rows=every_row)
    if not masks or not people.among(pool).size:
        return DisclosedGroups(masks, withheld=pool, outcome_rows=every_row)

    # The overall mean less the groups' means would give the withheld outcomes back, so a few more are hidden with them.
    largest = max(masks, key=lambda name: masks[name].sum())
    rng = np.random.default_rng(np.flatnonzero(pool))
    hidden = masks[largest] & people.rows_of(rng.permutation(people.among(masks[largest]))[:MIN_DISCLOSED_PEOPLE])
    if people.can_disclose(masks[largest] & ~hidden):
        return DisclosedGroups(masks, withheld=pool, outcome_rows=~hidden)
    pool |= masks.pop(largest)
    return DisclosedGroups(masks, withheld=pool, outcome_rows=every_row)


def group_rows(series: "pd.Series[Any]", edges: Sequence[float] | None = None) -> Grouping:
    """Numbers are cut into bands that start at the `edges`. Without any, a continuous column is cut into quartiles."""
    if edges:
        amounts = read_series(series, str(series.name), read_number)
        bands = np.where(np.isnan(amounts), len(edges) + 1, np.searchsorted(edges, amounts, side="right"))
        return Grouping(bands, [*band_names(edges), None])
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


def _category_groups(codes: Ints, texts: list[str | None]) -> Grouping:
    sizes = pd.Series(np.bincount(codes, minlength=len(texts))).groupby(pd.Series(texts, dtype=object)).sum()
    common = set(sizes.nlargest(MAX_GROUPS).index)
    texts = [text if text is None or text in common else OTHERS_GROUP for text in texts]
    names = sorted(set(texts), key=lambda text: (text is None, text == OTHERS_GROUP, text))
    return Grouping(np.array([names.index(text) for text in texts], np.int64)[codes], names)


def _quantile_groups(numbers: Floats) -> Grouping:
    edges = np.unique(np.nanquantile(numbers, np.arange(1, QUANTILE_BINS) / QUANTILE_BINS, method="lower"))
    # Missing values get a bin of their own, after the last.
    bands, codes = np.unique(
        np.where(np.isnan(numbers), QUANTILE_BINS, np.searchsorted(edges, numbers)), return_inverse=True
    )
    members = [numbers[codes == code] for code in range(len(bands))]
    ends = [end for values in members for end in (values.min(), values.max()) if not np.isnan(end)]
    texts = dict(zip(ends, readable_texts(ends), strict=True))

    def name(values: Floats) -> str:
        low, high = values.min(), values.max()
        if low == high:
            return texts[low]
        # The outer bands are left open, since a column's least and greatest values are each one person's.
        is_first, is_last = low == np.nanmin(numbers), high == np.nanmax(numbers)
        if is_last:
            return f"{texts[low]} and over"
        return f"up to {texts[high]}" if is_first else f"{texts[low]} to {texts[high]}"

    names = [None if band == QUANTILE_BINS else name(values) for band, values in zip(bands, members, strict=True)]
    return Grouping(codes, names)
