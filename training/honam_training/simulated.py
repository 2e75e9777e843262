"""Simulated loan applications, patients and motor policies. No row describes a real person."""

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


def simulated_patients(rows: int = 6000, seed: int = 0, *, with_truth: bool = False) -> pd.DataFrame:
    """Patients who were followed for `days`, and then `died` (1) or were last seen alive (0), as about 70% are.

    - A curve that is no line: both a low and a high `sodium` raise the hazard.
    - An interaction: being `treated` helps only at a late `stage`.
    - `with_truth` adds `true_risk`, the chance of death within 1,825 days.
    """
    rng = np.random.default_rng(seed)
    age = rng.integers(35, 91, rows)
    stage = rng.choice(["I", "II", "III", "IV"], rows, p=[0.3, 0.3, 0.25, 0.15])
    albumin, sodium = np.round(rng.normal(3.8, 0.5, rows), 1), np.round(rng.normal(139, 4, rows))
    is_treated, is_female = rng.random(rows) < 0.5, rng.random(rows) < 0.5
    log_hazard = (
        0.035 * (age - 62)
        + np.select([stage == "II", stage == "III", stage == "IV"], [0.4, 1.1, 1.8])
        - 0.6 * (albumin - 3.8)
        + 0.09 * np.abs(sodium - 139)
        - 0.8 * (is_treated & np.isin(stage, ["III", "IV"]))
    )
    scale, shape = 9000, 1.3  # of a Weibull baseline
    death = scale * (rng.exponential(1, rows) / np.exp(log_hazard)) ** (1 / shape)
    last_seen = rng.uniform(30, 3650, rows)
    table = pd.DataFrame(
        {
            "age": age,
            "stage": stage,
            "albumin": np.where(rng.random(rows) < 0.03, np.nan, albumin),
            "sodium": sodium,
            "treated": is_treated,
            "sex": np.where(is_female, "female", "male"),
            "days": np.ceil(np.minimum(death, last_seen)).astype(int),
            "died": (death <= last_seen).astype(int),
        }
    )
    return table.assign(true_risk=-np.expm1(-((1825 / scale) ** shape) * np.exp(log_hazard))) if with_truth else table


def simulated_policies(rows: int = 60_000, seed: int = 0) -> pd.DataFrame:
    """Motor policies that ran for some `years`, with their `claims`, the `mean_claim` if any, and the total `cost`.

    - Interactions: young drivers claim far more often in powerful cars, and old cars cost less only out of town.
    - `current_premium` is an incumbent's price for the same years, which knows neither, and has a margin.
    - `broker` has no effect.
    """
    rng = np.random.default_rng(seed)
    driver_age, car_age = rng.integers(18, 86, rows), np.minimum(rng.poisson(7, rows), 20)
    power = np.round(rng.lognormal(4.5, 0.3, rows) / 5) * 5
    area = rng.choice(["city", "town", "rural"], rows, p=[0.3, 0.4, 0.3])
    years = np.round(np.minimum(rng.uniform(0.05, 2, rows), 1), 2)
    youth, log_power, in_city = np.exp(-(driver_age - 18) / 9), np.log(power / 90), area == "city"
    log_frequency = -2.2 + 1.1 * youth + (0.2 + 2.2 * youth) * log_power + 0.35 * in_city - 0.2 * (area == "rural")
    log_severity = 7.5 + 0.6 * log_power + 0.1 * in_city - 0.09 * (car_age - 7) * ~in_city
    claims = rng.poisson(years * np.exp(log_frequency))
    cost = np.round(rng.gamma(2 * claims, np.exp(log_severity) / 2), 2)
    return pd.DataFrame(
        {
            "driver_age": driver_age,
            "power": power,
            "car_age": car_age,
            "area": area,
            "broker": rng.choice(["north", "south", "online"], rows),
            "years": years,
            "claims": claims,
            "mean_claim": np.round(cost / np.where(claims > 0, claims, np.nan), 2),
            "cost": cost,
            "current_premium": np.round(years * np.exp(5.6 + 0.8 * (driver_age < 25) + log_power + 0.3 * in_city), 2),
        }
    )
