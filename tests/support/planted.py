"""A small compact model with one of everything that a shape can show."""

from functools import cache

import numpy as np
import pandas as pd

from honam import HONAMRegressor


@cache
def planted_model():
    """Two pairs and a triple. It has empty cells, a code, missing values, shared categories and an unused feature."""
    rng, count = np.random.default_rng(0), 1400
    x, flag, shop = rng.random(count), rng.random(count) < 0.5, np.arange(count) % 70
    y = 100 * (x + rng.random(count))
    target = x + y / 100 + flag + shop % 2 + (x - 0.5) * (y / 100 - 1) * (1 + 6 * flag) + rng.normal(0, 0.1, count)
    x[::19], x[::23] = -9, np.nan
    frame = pd.DataFrame(
        {"x": x, "y": y, "flag": flag, "shop": [f"s{each}" for each in shop], "noise": rng.random(count)}
    )
    interactions = [("x", "y"), ("y", "shop"), ("x", "y", "flag")]
    options = {"select": 4, "special_codes": [-9], "max_size": "full"}
    estimator = HONAMRegressor(order=3, interactions=interactions, random_state=0, **options)
    return estimator.fit(frame, target).model_, frame
