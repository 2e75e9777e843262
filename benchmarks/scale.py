"""Time and peak memory of the default recipe as rows and features grow, each fit in a process of its own."""

import resource
import time
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd

from benchmarks.cache import cached
from benchmarks.markdown import print_table
from honam import HONAMRegressor

SIZES = [(100_000, 30), (1_000_000, 30), (10_000, 50), (10_000, 500)]
TEST_ROWS = 10_000


def simulate(rows: int, features: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Eight features matter, two pairs among them, and the best possible R² is about 0.8."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((features, rows))
    signal = np.sin(2 * x[0]) + np.abs(x[1]) + (x[2] > 0.5) + x[3] + x[4] * x[5] + np.tanh(x[6]) * (x[7] > 0)
    return pd.DataFrame(x.T, copy=False), signal + rng.normal(0, 0.9, rows)


def fit(rows: int, features: int) -> dict[str, float]:
    HONAMRegressor(1, device="cpu").fit(*simulate(100, 8, 0))  # loads the kernels, outside the timing
    data, started = simulate(rows, features, 0), time.perf_counter()
    estimator = HONAMRegressor(device="cpu", random_state=0).fit(*data)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"seconds": seconds, "gib": peak, "r2": estimator.score(*simulate(TEST_ROWS, features, 1))}


def fit_apart(rows: int, features: int) -> dict[str, float]:
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(fit, (rows, features))


def main() -> None:
    results = {size: cached("scale/{}-{}".format(*size), partial(fit_apart, *size)) for size in SIZES}
    rows = [[f"{n:,}", m, f"{r['seconds']:.0f}", f"{r['gib']:.2f}", f"{r['r2']:.3f}"] for (n, m), r in results.items()]
    print_table("Scale", ["Rows", "Features", "Seconds", "Peak GiB", "R²"], rows)


if __name__ == "__main__":
    main()
