"""What the default recipe recovers from simulated data: planted interactions, and true curves within its intervals."""

from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.cache import cached
from benchmarks.markdown import print_table
from honam import HONAMClassifier, HONAMRegressor, Model

SEEDS = 5
PLANTED = {("a", "b"), ("c", "d"), ("e", "f", "g")}
CURVES = {
    "uniform": lambda x: np.sin(3 * x),
    "normal": lambda x: 0.5 * np.abs(x),
    "skewed": lambda x: 0.8 * np.log1p(x),
    "step": lambda x: 0.7 * (x > 0.3),
    "correlated": lambda x: 0.3 * x,
    "noise": lambda x: 0 * x,
}


def fit(frame: pd.DataFrame, scores: pd.Series, task: str, rng: np.random.Generator) -> Model:
    """To the true scores with unit normal noise, or to labels drawn from them as log-odds."""
    if task == "regression":
        return HONAMRegressor(device="cpu", random_state=0).fit(frame, scores + rng.normal(size=len(frame))).model_
    return HONAMClassifier(device="cpu", random_state=0).fit(frame, rng.random(len(frame)) < expit(scores)).model_


def planted_terms(task: str, seed: int) -> dict[str, int]:
    """Two pairs and a triple among ten uniform features, of which two have no effect."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(-1, 1, (6000, 10)), columns=[*"abcdefghij"])
    scores = x.a + np.sin(3 * x.h) + 2 * x.a * x.b + 1.5 * np.sign(x.c) * x.d + 5 * x.e * x.f * x.g
    terms = fit(x, scores, task, rng).terms
    interactions = {term for term in terms if len(term) > 1}
    noise_features = sum(term in terms for term in [("i",), ("j",)])
    return {"found": len(interactions & PLANTED), "false": len(interactions - PLANTED), "noise": noise_features}


def interval_coverage(task: str, rows: int, seed: int) -> dict[str, float]:
    """The share of each true curve's knots that its interval holds, and how much wider it is in a thin tail."""
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "uniform": rng.uniform(-1, 1, rows),
            "normal": normal,
            "skewed": rng.exponential(size=rows),
            "step": rng.uniform(-1, 1, rows),
            "correlated": 0.8 * normal + 0.6 * rng.normal(size=rows),
            "noise": rng.normal(size=rows),
        }
    )
    scores = sum(curve(frame[name]) for name, curve in CURVES.items())
    model, figures = fit(frame, scores - scores.mean(), task, rng), {}
    for name, curve in CURVES.items():
        shape = model.shape(name)
        low, high = np.array(shape.interval).T
        truth = curve(np.array(shape.axes[0].values)) - curve(frame[name]).mean()
        figures[name] = float(((low <= truth) & (truth <= high)).mean())
        if name == "skewed":
            figures["widening"] = float((high - low)[-3:].mean() / np.median(high - low))
    return figures


def main() -> None:
    rows = []
    for task in ("regression", "binary"):
        runs = [cached(f"recovery/terms-{task}-{seed}", partial(planted_terms, task, seed)) for seed in range(SEEDS)]
        found, false, noise = (sum(run[key] for run in runs) for key in ("found", "false", "noise"))
        rows.append([task, f"{found} of {SEEDS * len(PLANTED)}", false, f"{noise} of {2 * SEEDS}"])
    print_table("Planted terms", ["", "Interactions found", "False ones", "Noise features with a term"], rows)

    rows = []
    for task, size in (("regression", 500), ("regression", 5000), ("binary", 1000), ("binary", 5000)):
        runs = [
            cached(f"recovery/intervals-{task}-{size}-{seed}", partial(interval_coverage, task, size, seed))
            for seed in range(SEEDS)
        ]
        covered = [fmean(run[name] for run in runs) for name in CURVES]
        widening = fmean(run["widening"] for run in runs)
        rows.append([task, f"{size:,}", *(f"{share:.0%}" for share in (*covered, fmean(covered))), f"{widening:.1f}"])
    print_table("Coverage of 95% intervals", ["", "Rows", *CURVES, "All", "Tail ÷ median width"], rows)


if __name__ == "__main__":
    main()
