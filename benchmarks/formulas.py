"""What suggested formulas buy on each public data set, what suggesting costs, and what formulas cost a server."""

import time
import warnings
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

from benchmarks.cache import cached
from benchmarks.datasets import SOURCES, Dataset, load_dataset
from benchmarks.http_load import start_honam, start_wrk, wrk_figures
from benchmarks.markdown import print_table
from honam import HONAMClassifier, HONAMRegressor
from honam.errors import DataWarning
from honam.fit.suggestions import suggest_formulas
from honam_training.simulated import simulated_credit

SEEDS, TURNS, SECONDS = 3, 9, 2
FORMULAS = {
    "debt": "debt_ratio * income",
    "income_per_year": "income / max(years_employed, 1)",
    "late_rate": "late_payments / (age - 17)",
    "log_income": "log(income)",
    "file_age": "months_between(first_credit, applied)",
}


def fitted(train: Dataset, seed: int, **options: Any) -> Any:
    kind = HONAMRegressor if train.task == "regression" else HONAMClassifier
    return kind(random_state=seed, **options).fit(train.features, train.target)


def loss_of(estimator: Any, test: Dataset) -> float:
    if test.task == "regression":
        return float(root_mean_squared_error(test.target, estimator.predict(test.features)))
    return float(log_loss(test.target, estimator.predict_proba(test.features), labels=estimator.classes_))


def measure(name: str, seed: int) -> dict[str, Any]:
    """With no suggestion, `auto` gives the default's model, and is not fitted."""
    train, test = load_dataset(name).split(seed)
    spent = []

    def timed(*arguments: Any) -> Any:
        started = time.perf_counter()
        formulas = suggest_formulas(*arguments)
        spent.append(time.perf_counter() - started)
        return formulas

    started = time.perf_counter()
    with patch("honam.fit.fitting.suggest_formulas", timed):
        default = fitted(train, seed)
    seconds = time.perf_counter() - started
    auto = fitted(train, seed, derive="auto") if default.fit_summary_["suggested"] else default
    return {
        "ratio": loss_of(auto, test) / loss_of(default, test),
        "added_time": spent[0] / (seconds - spent[0]),
        "adopted": list(auto.fit_summary_.get("adopted", {}).values()),
    }


def serving_ratios() -> list[float]:
    """For each turn, the rate with five formulas over the rate with none, on one server and the same rows."""
    table, rng = simulated_credit(5000), np.random.default_rng(0)
    outcomes = table.pop("outcome")
    applied = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, len(table)), "D")
    first_credit = applied - pd.to_timedelta(rng.integers(0, 7000, len(table)), "D")
    dated = table.assign(first_credit=first_credit.astype(str), applied=applied.astype(str))
    tables = {"plain": table, "derived": dated}
    models = {
        "plain": HONAMClassifier(random_state=0).fit(table, outcomes).model_,
        "derived": HONAMClassifier(random_state=0, derive=FORMULAS).fit(dated, outcomes).model_,
    }
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        folder = Path(temporary)
        worker = start_honam(stack, folder / "log", f"sqlite:///{folder}/honam.db", models)
        loads = [
            worker.load("/predict", [{"model": name, "rows": [row]} for row in rows.dropna()[:1000].to_dict("records")])
            for name, rows in tables.items()
        ]
        start = partial(start_wrk, folder=folder, connections=16, seconds=SECONDS)
        turns = [[wrk_figures(start(load))[0] for load in loads] for _ in range(1 + TURNS)]
    return [derived / plain for plain, derived in turns[1:]]  # the first warms up


def main() -> None:
    warnings.simplefilter("ignore", DataWarning)  # of categories that only the test rows have
    fitted(load_dataset("insurance"), 0)  # so that no figure includes compiling
    rows, ratios = [], []
    for name in SOURCES:
        runs = [cached(f"formulas/{name}-{seed}", partial(measure, name, seed)) for seed in range(SEEDS)]
        ratios.append(geometric_mean(run["ratio"] for run in runs))
        worst, added = max(run["ratio"] for run in runs), median(run["added_time"] for run in runs)
        adopted = ", ".join(f"`{text.replace('`', '')}`" for text in runs[0]["adopted"])
        rows.append([name, f"{ratios[-1]:.3f}", f"{worst:.3f}", f"{added:.0%}", adopted])
    header = ["", "Loss with `auto`", "On the worst split", "Time to suggest", "Adopted on the first split"]
    print_table("Suggested formulas", header, [*rows, ["Geometric mean", f"{geometric_mean(ratios):.3f}", "", "", ""]])
    turns = cached("formulas/serving", serving_ratios)
    print(f"\nFive formulas serve at {median(turns):.1%} of the rate of none ({min(turns):.1%} to {max(turns):.1%}).")


if __name__ == "__main__":
    main()
