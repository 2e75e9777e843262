"""Rows that sit on every edge of a model's tables, for checking an export against the service. The tests use it too."""

import numpy as np
import pandas as pd

from honam.model.model import Model
from honam.schema.columns import Column

UNSEEN_CATEGORIES = ("never seen", "'); SELECT 1; --", "%", "\\")


def awkward_rows(model: Model, count: int = 300, seed: int = 0) -> pd.DataFrame:
    """Numbers are floats with NaN, categories text or None, and Booleans True, False or None. None is refused."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({column.name: _values(rng, column, count) for column in model.schema.input_columns})
    if offset := model.schema.offset:
        frame[offset.name] = rng.lognormal(size=count) if offset.is_exposure else rng.normal(size=count)
    return frame


def _values(rng: np.random.Generator, column: Column, count: int) -> pd.Series:
    if column.kind == "numeric":
        return pd.Series(_numbers(rng, column, count))
    if column.kind == "date":
        return pd.Series((np.datetime64("1960-01-01") + rng.integers(0, 30_000, count)).astype(str), dtype=object)
    if column.kind == "boolean":
        return pd.Series(rng.choice(np.array([True, False, None]), count, p=[0.45, 0.45, 0.1]), dtype=object)
    known = np.array(column.categories + column.pooled or UNSEEN_CATEGORIES, object)
    others = np.array([*UNSEEN_CATEGORIES, None, ""], object)
    return pd.Series(
        np.where(rng.random(count) < 0.8, rng.choice(known, count), rng.choice(others, count)), dtype=object
    )


def _numbers(rng: np.random.Generator, column: Column, count: int) -> np.ndarray:
    knots = np.array(column.knots)
    on_knots = rng.choice(knots, count)
    outside = [knots[0] - 1, knots[-1] + 1, -1e300, 1e300, 0.0]
    kinds = [
        (0.4, np.interp(rng.uniform(0, len(knots) - 1, count), np.arange(len(knots)), knots)),
        (0.2, on_knots),
        (0.15, np.nextafter(on_knots, rng.choice([-np.inf, np.inf], count))),
        (0.1, rng.choice(outside, count)),
        (0.15, rng.choice([np.nan, *column.special_codes, *column.unseen_codes], count)),
    ]
    shares, values = zip(*kinds, strict=True)
    return np.choose(rng.choice(len(kinds), count, p=shares), values)
