"""The default recipe beside default EBM and early-stopped XGBoost, on the same splits of ten data sets.

Every result is cached. Fit times come from the last split alone, where the three are fitted one after another and
cached together, so that they are always from one run.
"""

import argparse
import time
import warnings
from functools import partial
from statistics import fmean, geometric_mean, stdev
from typing import Any

from tqdm import tqdm

from benchmarks.cache import cached
from benchmarks.datasets import SOURCES, Dataset, load_dataset
from benchmarks.markdown import print_table
from benchmarks.peers import fit_ebm, fit_xgboost, quality
from honam import HONAMClassifier, HONAMRegressor

MEASURES = {"regression": "R²", "binary": "AUROC", "multiclass": "−log loss"}


def fit_honam(train: Dataset, seed: int) -> Any:
    kind = HONAMRegressor if train.task == "regression" else HONAMClassifier
    return kind(device="cpu", random_state=seed).fit(train.features, train.target)


CONTENDERS = {"honam": fit_honam, "ebm": fit_ebm, "xgboost": fit_xgboost}


def trial(name: str, seed: int, contender: str) -> dict[str, float]:
    train, test = load_dataset(name).split(seed)
    started = time.perf_counter()
    estimator = CONTENDERS[contender](train, seed)
    seconds = time.perf_counter() - started
    order = {"order": estimator.model_.order} if contender == "honam" else {}
    return {"quality": quality(estimator, test), "seconds": seconds} | order


def split_results(name: str, seed: int, is_timed: bool) -> dict[str, dict[str, float]]:
    if is_timed:
        return cached(f"accuracy/{name}-{seed}-timed", lambda: {each: trial(name, seed, each) for each in CONTENDERS})
    return {each: cached(f"accuracy/{name}-{seed}-{each}", partial(trial, name, seed, each)) for each in CONTENDERS}


def report(results: dict[str, list[dict[str, dict[str, float]]]]) -> None:
    accuracy, times, ratios = [], [], []
    for name, splits in results.items():
        gains = [split["honam"]["quality"] - split["ebm"]["quality"] for split in splits]
        gain, error = fmean(gains), stdev(gains) / len(gains) ** 0.5
        means = [f"{fmean(split[each]['quality'] for split in splits):.4f}" for each in CONTENDERS]
        verdict = "level" if abs(gain) <= error else "ahead" if gain > 0 else "**behind**"
        orders = ", ".join(str(split["honam"]["order"]) for split in splits)
        accuracy.append([name, MEASURES[SOURCES[name].task], *means, f"{gain:+.4f} ± {error:.4f}", verdict, orders])
        seconds = [splits[-1][each]["seconds"] for each in CONTENDERS]
        ratios.append(seconds[1] / seconds[0])
        times.append([name, *(f"{taken:.1f}" for taken in seconds), f"{ratios[-1]:.1f}"])
    print_table("Accuracy", ["", "Measure", "HONAM", "EBM", "XGBoost", "HONAM − EBM", "", "Orders"], accuracy)
    times.append(["Geometric mean", "", "", "", f"**{geometric_mean(ratios):.1f}**"])
    print_table("Seconds to fit", ["", "HONAM", "EBM", "XGBoost", "EBM ÷ HONAM"], times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SOURCES), metavar="SET", help=", ".join(SOURCES))
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for contender in CONTENDERS:  # compiles kernels and starts worker processes, outside the timings
        train, _ = load_dataset("insurance").split(0)
        CONTENDERS[contender](Dataset(train.features[:60], train.target[:60], train.task), 0)
    last = arguments.splits - 1
    report(
        {name: [split_results(name, seed, seed == last) for seed in range(last + 1)] for name in tqdm(arguments.sets)}
    )


if __name__ == "__main__":
    main()
