"""How often a prediction's 95% interval holds the true prediction, on simulated rows."""

from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.cache import cached
from benchmarks.markdown import print_table
from honam import HONAMClassifier, HONAMRegressor

SEEDS, TEST_ROWS = 3, 4000
TRUTHS = {
    "Lines": lambda x: 0.6 * x.normal + 0.8 * x.uniform - 0.3 * x.correlated + 0.4 * (x.kind == "b"),
    "Curves": lambda x: np.sin(3 * x.uniform) + 0.5 * x.normal.abs() + 0.8 * np.log1p(x.skewed) + 0.7 * (x.step > 0.3),
    "Interactions": lambda x: 0.5 * x.normal + x.uniform * x.step + 0.6 * (x.kind == "b") * np.log1p(x.skewed),
}


def coverage(task: str, truth: str, rows: int, seed: int) -> float:
    rng, count = np.random.default_rng(seed), rows + TEST_ROWS
    x = pd.DataFrame({name: rng.uniform(-1, 1, count) for name in ("uniform", "step")})
    x["normal"], x["noise"], x["skewed"] = *rng.normal(size=(2, count)), rng.exponential(size=count)
    x["correlated"], x["kind"] = 0.8 * x.normal + 0.6 * rng.normal(size=count), rng.choice([*"abcde"], count)
    scores = TRUTHS[truth](x).to_numpy(float, copy=True)
    scores -= scores.mean()
    if task == "binary":
        means, estimator = expit(scores), HONAMClassifier(random_state=0)
        outcomes = rng.random(count) < means
    elif task == "Poisson":
        means, estimator = np.exp(scores / 2), HONAMRegressor(loss="poisson", random_state=0)
        outcomes = rng.poisson(means)
    else:
        means, estimator = scores, HONAMRegressor(random_state=0)
        outcomes = rng.normal(means)
    model = estimator.fit(x[:rows], outcomes[:rows]).model_
    found = model.predict(x[rows:], contributions=False, uncertainty=True).to_frame()
    return float(((found["interval.low"] <= means[rows:]) & (means[rows:] <= found["interval.high"])).mean())


def main() -> None:
    lines = []
    for task in ("regression", "binary", "Poisson"):
        for rows in (1000, 20_000):
            shares = [
                fmean(
                    cached(f"intervals/{task}-{truth}-{rows}-{seed}", partial(coverage, task, truth, rows, seed))
                    for seed in range(SEEDS)
                )
                for truth in TRUTHS
            ]
            lines.append([task, f"{rows:,}", *(f"{share:.1%}" for share in shares)])
    print_table("True predictions within their 95% intervals", ["", "Rows", *TRUTHS], lines)


if __name__ == "__main__":
    main()
