"""The default recipe beside its peers, on the same splits of ten data sets.

Fit times come from the last split alone, where the default model and the peers are fitted one after another and cached
together, so that they are always from one run.
"""

import argparse
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from statistics import fmean, geometric_mean, median
from typing import Any

from tqdm import tqdm

from benchmarks.cache import cached, peer_code, product_code
from benchmarks.datasets import SOURCES, Dataset, load_dataset
from benchmarks.markdown import print_table
from benchmarks.peers import fit_catboost, fit_ebm, fit_xgboost
from benchmarks.trials import Fit, Trial, run_trial
from honam import HONAMClassifier, HONAMRegressor

Splits = list[dict[str, Trial]]
"""For each split, each model's trial."""

HEADLINES = {"regression": "R²", "binary": "AUROC", "multiclass": "Accuracy"}
MATERIAL = 0.01  # of the loss: a smaller difference is no reason to choose a model


def fit_honam(train: Dataset, seed: int, **options: Any) -> Any:
    kind = HONAMRegressor if train.task == "regression" else HONAMClassifier
    return kind(device="cpu", random_state=seed, **options).fit(train.features, train.target)


OURS: dict[str, Fit] = {
    "Default": fit_honam,
    "Full": partial(fit_honam, max_size="full"),
    "Dense": partial(fit_honam, interactions="all"),
}
PEERS: dict[str, Fit] = {"EBM": fit_ebm, "XGBoost": fit_xgboost, "CatBoost": fit_catboost}
MODELS = OURS | PEERS
TIMED = ("Default", *PEERS)


def split_results(name: str, seed: int, is_timed: bool) -> dict[str, Trial]:
    def timed_trials() -> dict[str, Trial]:
        return {model: run_trial(MODELS[model], name, seed) for model in TIMED}

    trials = cached(f"accuracy/{name}-{seed}-timed", timed_trials) if is_timed else {}
    for model in (model for model in MODELS if model not in trials):
        code = peer_code if model in PEERS else product_code
        trials[model] = cached(f"accuracy/{name}-{seed}-{model}", partial(run_trial, MODELS[model], name, seed), code)
    return trials


def loss_ratios(splits: Splits, model: str, other: str) -> list[float]:
    return [split[model]["loss"] / split[other]["loss"] for split in splits]


def verdict(ratios: list[float]) -> str:
    """A win or a loss must be material, and go the same way on every split."""
    if geometric_mean(ratios) < 1 - MATERIAL and max(ratios) < 1:
        return "win"
    return "loss" if geometric_mean(ratios) > 1 + MATERIAL and min(ratios) > 1 else "level"


def print_losses(results: dict[str, Splits]) -> None:
    contests = [("Default", other) for other in ("Full", "Dense", *PEERS)]
    ratios = {name: [loss_ratios(splits, *contest) for contest in contests] for name, splits in results.items()}
    rows = [[name, *(f"{geometric_mean(each):.3f} {verdict(each)}" for each in own)] for name, own in ratios.items()]
    means = [geometric_mean(map(geometric_mean, column)) for column in zip(*ratios.values(), strict=True)]
    rows.append(["Geometric mean", *(f"**{mean:.4f}**" for mean in means)])
    print_table("Test loss, as a ratio", ["", *(" ÷ ".join(contest) for contest in contests)], rows)


def print_headlines(results: dict[str, Splits]) -> None:
    def mean(splits: Splits, model: str) -> str:
        return f"{fmean(split[model]['headline'] for split in splits):.3f}"

    rows = [
        [name, HEADLINES[SOURCES[name].task], *(mean(splits, model) for model in MODELS)]
        for name, splits in results.items()
    ]
    print_table("Headline measures", ["", "Measure", *MODELS], rows)


def print_sizes(results: dict[str, Splits]) -> None:
    columns = [(model, size) for model in ("Default", "Full", "EBM") for size in ("size", "terms", "interactions")]
    sizes = {
        name: [fmean(split[model][size] for split in splits) for model, size in columns]
        for name, splits in results.items()
    }
    header = ["", *(f"{model}, {size}" for model, size in columns)]
    print_table("Size", header, _with_summary(sizes, "Median", median, ",g"))


def print_times(results: dict[str, Splits]) -> None:
    times = {}
    for name, splits in results.items():
        own, *others = (splits[-1][model]["seconds"] for model in TIMED)
        times[name] = [own, *others, *(seconds / own for seconds in others)]
    header = ["", *TIMED, *(f"{peer} ÷ Default" for peer in PEERS)]
    print_table("Seconds to fit", header, _with_summary(times, "Geometric mean", geometric_mean, ".2f"))


def _with_summary(
    figures: dict[str, list[float]], title: str, summarise: Callable[[Iterable[float]], float], style: str
) -> list[list[str]]:
    summary = [f"**{summarise(column):{style}}**" for column in zip(*figures.values(), strict=True)]
    return [*([name, *(format(figure, style) for figure in own)] for name, own in figures.items()), [title, *summary]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SOURCES), metavar="SET", help=", ".join(SOURCES))
    parser.add_argument("--splits", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    train, _ = load_dataset("insurance").split(0)
    for model in TIMED:  # compiles kernels and starts worker processes, outside the timings
        MODELS[model](Dataset(train.features[:200], train.target[:200], train.task), 0)
    last = arguments.splits - 1
    results = {
        name: [split_results(name, seed, is_timed=seed == last) for seed in range(last + 1)]
        for name in tqdm(arguments.sets)
    }
    for print_part in (print_losses, print_headlines, print_sizes, print_times):
        print_part(results)


if __name__ == "__main__":
    main()
