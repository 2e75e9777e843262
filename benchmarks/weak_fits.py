"""Cases that are hard to fit: a pure triple for NIT, a category of many levels, skewed targets and repeated rows."""

from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.cache import cached
from benchmarks.datasets import Dataset, load_dataset
from benchmarks.markdown import print_table
from benchmarks.peers import fit_catboost, fit_xgboost
from honam import HONAMClassifier, HONAMRegressor, NITRegressor
from honam.arrays import Floats

TEST_ROWS = 10_000
TRIPLE_ROWS, TRIPLE_SEEDS = 2500, range(100, 105)
TRIPLE_CASES = {"4·a·d·g": 0, "4·a·d·g + 4·b·c + 2·f": 2}
CATEGORY_ROWS, LEVELS = 50_000, 5000
SKEWED_ROWS, SKEWED_SEEDS = 5000, range(2)
LOSS_OF_SKEWED_CASE = {"log-normal 0.3": "gamma", "log-normal 1": "gamma", "claims": "tweedie"}


def fit_triple(other_effects: float, seed: int) -> dict[str, Any]:
    """Seven features that are uniform on (−1, 1), and normal noise of 0.3."""
    rng, rows = np.random.default_rng(seed), TRIPLE_ROWS
    x = pd.DataFrame(rng.uniform(-1, 1, (rows + TEST_ROWS, 7)), columns=[*"abcdefg"])
    y = 4 * x["a"] * x["d"] * x["g"] + other_effects * (2 * x["b"] * x["c"] + x["f"]) + rng.normal(0, 0.3, len(x))
    estimator = NITRegressor(order=3, random_state=seed).fit(x[:rows], y[:rows])
    return estimator.fit_summary_ | {
        "is_found": ("a", "d", "g") in estimator.model_.terms,
        "r2": estimator.score(x[rows:], y[rows:]),
    }


def fit_many_levels() -> dict[str, float]:
    """A standard normal effect for each level, plus 0.5·x + 0.3·z and normal noise of 0.35."""
    rng, rows = np.random.default_rng(0), CATEGORY_ROWS
    levels = rng.integers(LEVELS, size=rows + TEST_ROWS)
    x = pd.DataFrame({"shop": [f"s{level}" for level in levels]})
    x["x"], x["z"] = rng.normal(size=(2, len(x)))
    y = rng.normal(size=LEVELS)[levels] + 0.5 * x["x"] + 0.3 * x["z"] + rng.normal(0, 0.35, len(x))
    one_hot = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["shop"]), remainder="passthrough")
    models = {"HONAM": HONAMRegressor(random_state=0), "One-hot ridge": make_pipeline(one_hot, Ridge())}
    return {name: model.fit(x[:rows], y[:rows]).score(x[rows:], y[rows:]) for name, model in models.items()}


def simulate_skewed(case: str, seed: int) -> tuple[pd.DataFrame, Floats, Floats]:
    """Six normal features, of which four multiply the mean. Return them, the outcomes and the true means."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(SKEWED_ROWS + TEST_ROWS, 6)), columns=[*"abcdef"])
    means = np.exp(0.6 * x["a"] + 0.5 * np.sin(2 * x["b"]) + 0.4 * (x["c"] > 0) - 0.3 * x["d"]).to_numpy()
    if case == "claims":
        frequencies, shape = 0.08 * means, 0.7
        return x, rng.gamma(shape * rng.poisson(frequencies), 1 / shape), frequencies
    sigma = float(case.removeprefix("log-normal "))
    return x, means * rng.lognormal(-(sigma**2) / 2, sigma, len(x)), means


def fit_skewed(case: str, seed: int) -> dict[str, float]:
    """R² is against the true mean, since a few huge outcomes would decide it against the observed ones."""
    (x, y, means), rows = simulate_skewed(case, seed), SKEWED_ROWS
    train = Dataset(x[:rows], pd.Series(y[:rows]), "regression")
    models = {
        "HONAM": HONAMRegressor(random_state=seed).fit(x[:rows], y[:rows]),
        "HONAM, advised loss": HONAMRegressor(loss=LOSS_OF_SKEWED_CASE[case], random_state=seed).fit(
            x[:rows], y[:rows]
        ),
        "XGBoost": fit_xgboost(train, seed),
        "CatBoost": fit_catboost(train, seed),
    }
    predictions = {name: model.predict(x[rows:]) for name, model in models.items()}
    scores = {name: float(r2_score(means[rows:], predicted)) for name, predicted in predictions.items()}
    return scores | {"HONAM's share below 0": float(np.mean(predictions["HONAM"] < 0))}


def fit_wine() -> list[list[object]]:
    """Log loss on a fifth of the training rows, by whether a row is a copy of one that was fitted."""
    train, validation = load_dataset("wine").split(0)[0].split(1)
    fitted_rows = set(train.features.itertuples(index=False))
    is_copy = np.array([row in fitted_rows for row in validation.features.itertuples(index=False)])
    models = {
        "HONAM": HONAMClassifier(random_state=0).fit(train.features, train.target),
        "CatBoost": fit_catboost(train, 0),
    }
    losses = [
        -np.log(model.predict_proba(validation.features)[np.arange(len(is_copy)), validation.target])
        for model in models.values()
    ]
    groups = {"All": np.ones_like(is_copy), "Copies": is_copy, "New": ~is_copy}
    return [[name, int(rows.sum()), *(f"{loss[rows].mean():.3f}" for loss in losses)] for name, rows in groups.items()]


def report_triple() -> None:
    rows = []
    for name, scale in TRIPLE_CASES.items():
        fits = [cached(f"weak_fits/triple-{scale}-{seed}", partial(fit_triple, scale, seed)) for seed in TRIPLE_SEEDS]
        found, restarts = (sum(fit[key] for fit in fits) for key in ("is_found", "restarts"))
        rows.append([name, f"{found} of {len(fits)}", restarts, f"{min(fit['r2'] for fit in fits):.3f}"])
    print_table("NIT and a pure triple", ["Signal", "Seeds that find it", "Restarts", "Least R²"], rows)


def report_many_levels() -> None:
    scores = cached("weak_fits/levels", fit_many_levels)
    print_table(f"{LEVELS:,} levels", ["Model", "R²"], [[name, f"{score:.3f}"] for name, score in scores.items()])


def report_skewed() -> None:
    rows = []
    for case in LOSS_OF_SKEWED_CASE:
        fits = [cached(f"weak_fits/{case}-{seed}", partial(fit_skewed, case, seed)) for seed in SKEWED_SEEDS]
        rows.append([case, *(f"{fmean(fit[key] for fit in fits):.3f}" for key in fits[0])])
    print_table("Skewed targets: R² against the true mean", ["Noise", *fits[0]], rows)


def report_wine() -> None:
    print_table("Wine: log loss", ["Rows", "Count", "HONAM", "CatBoost"], cached("weak_fits/wine", fit_wine))


def main() -> None:
    report_triple()
    report_many_levels()
    report_skewed()
    report_wine()


if __name__ == "__main__":
    main()
