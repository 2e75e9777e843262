"""Simulated loan applications. No row describes a real person."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulated_credit(rows: int = 12_000, seed: int = 0) -> pd.DataFrame:
    """Applications with an `outcome` of default or repaid, and three things planted in them.

    - An interaction: a high `debt_ratio` is far riskier for those who rent.
    - A bias: the recorded outcome is worse for women, all else being equal.
    - A proxy: `district` has no effect of its own, but says much about `sex`.
    """
    rng = np.random.default_rng(seed)
    is_female = rng.random(rows) < 0.5
    age = rng.integers(19, 76, rows)
    income = np.round(rng.lognormal(10.7, 0.45, rows), -2)
    debt_ratio = np.round(rng.beta(2, 4, rows), 3)
    years_employed = np.minimum(np.round(rng.exponential(7, rows)), age - 18)
    late_payments = rng.poisson(0.6, rows)
    housing = rng.choice(["own", "mortgage", "rent"], rows, p=[0.25, 0.35, 0.4])
    has_guarantor = rng.random(rows) < 0.2
    lives_north = rng.random(rows) < np.where(is_female, 0.7, 0.15)
    log_odds = (
        -1.6
        - 1.1 * (np.log(income) - 10.7)
        + 0.9 * np.exp(-(age - 19) / 12)
        - 0.05 * np.minimum(years_employed, 15)
        + 0.55 * late_payments
        - 0.6 * has_guarantor
        + (debt_ratio - 1 / 3) * np.where(housing == "rent", 7.0, 1.0)
        + 0.9 * is_female
    )
    return pd.DataFrame(
        {
            "age": age,
            "income": income,
            "debt_ratio": debt_ratio,
            "years_employed": np.where(rng.random(rows) < 0.04, np.nan, years_employed),
            "late_payments": late_payments,
            "housing": housing,
            "district": np.where(lives_north, "north", rng.choice(["south", "east", "west"], rows)),
            "has_guarantor": has_guarantor,
            "sex": np.where(is_female, "female", "male"),
            "outcome": np.where(rng.random(rows) < expit(log_odds), "default", "repaid"),
        }
    )
