"""Moves a schema's knots to round numbers, which a reader can take in, and which give away no training row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from honam.arrays import Floats, Ints
from honam.fit.derived import source_of
from honam.schema.columns import MAX_WIDTHS_OUTSIDE, MIN_DISCLOSED_PEOPLE, Column
from honam.schema.encoder import Encoder
from honam.schema.infer import choose_knots
from honam.schema.inputs import Schema
from honam.schema.precision import rounded_range, roundest


def least_rows(rows: float) -> int:
    """The fewest that a knot or a cell may stand for. A toy table could learn nothing from cells of five."""
    return int(np.clip(round(rows) // 10, 2, MIN_DISCLOSED_PEOPLE))


def with_round_knots(schema: Schema, frame: pd.DataFrame, max_knots: int, people: Ints | None) -> Schema:
    """`people` is [rows]. A value that one person's rows repeat counts once."""
    values = Encoder(schema).read(frame[list(schema.inputs)]).values
    least = least_rows(len(frame))
    columns = [
        _rounded(column, own, max_knots, least, people) if column.is_continuous else column
        for column, own in zip(schema.slot_columns, values, strict=False)
    ]
    features, sources = columns[: len(schema.columns)], columns[len(schema.columns) :]
    return replace(schema, columns=tuple(features), sources=tuple(source_of(each, frame) for each in sources))


def _rounded(column: Column, values: Floats, max_knots: int, least: int, people: Ints | None) -> Column:
    is_amount = np.isfinite(values) & ~np.isin(values, column.codes)
    amounts = values[is_amount]
    if not len(amounts):
        return column
    if people is not None:
        amounts = amounts[~pd.MultiIndex.from_arrays([people[is_amount], amounts]).duplicated()]
    low, high = float(amounts.min()), float(amounts.max())
    reach = MAX_WIDTHS_OUTSIDE * (high - low)
    return replace(
        column,
        knots=round_knots(np.sort(amounts), max_knots, least),
        step=column.value_step,
        limits=rounded_range(low - reach, high + reach, high - low) if 0 < 2 * reach < np.inf else None,
    )


def round_knots(ascending: Floats, max_knots: int, least: int) -> tuple[float, ...]:
    """Each is a value that `least` rows have, or the roundest number near a quantile, with that many on each side."""
    quantiles = choose_knots(ascending, max_knots)
    holders = np.searchsorted(ascending, quantiles, "right") - np.searchsorted(ascending, quantiles, "left")
    is_shared = holders >= least
    if len(quantiles) == 1:
        return (float(quantiles[0] if is_shared[0] else f"{quantiles[0]:.0e}"),)
    has_every_value = holders.sum() == len(ascending)
    is_kept = is_shared & (has_every_value | (holders >= len(ascending) / max_knots / 2))
    values, middles = quantiles.tolist(), (quantiles[:-1] / 2 + quantiles[1:] / 2).tolist()
    low, high = rounded_range(values[0], values[-1])
    knots = [values[0] if is_shared[0] else low]
    passed = np.searchsorted(ascending, knots[0], "right")
    for value, stays, start, stop in zip(values[1:], is_kept[1:], middles, middles[1:], strict=False):
        knot = value if stays or not start < value <= stop else roundest(start, stop)[0]
        reached = np.searchsorted(ascending, knot, "right")
        if stays or min(reached - passed, len(ascending) - reached) >= least:
            knots.append(knot)
            passed = reached
    # Neighbouring doubles, as sums of decimals give, can round to one knot. Adding zero turns -0.0 into 0.0.
    return tuple((np.unique([*knots, values[-1] if is_shared[-1] else high]) + 0.0).tolist())
