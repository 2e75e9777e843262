"""Tables 1, 2, 5, 6, 8 and 9 of the HONAM paper."""

from functools import partial
from itertools import pairwise

import numpy as np
import torch
from sklearn.model_selection import train_test_split
from torch import nn

from benchmarks.cache import cached
from benchmarks.datasets import Dataset, load_dataset
from benchmarks.markdown import mean_and_spread, print_table
from benchmarks.papers.published import ACCURACY, SETS, UNIT_SETS, UNITS
from honam import Model
from honam.fit.epochs import Trainer
from honam.fit.fitting import fit_model, prepare_problem
from honam.fit.paper.opaque import OpaqueFunction
from honam.fit.paper.recipe import LEARNING_RATE, quantile_inputs, train_as_in_paper
from honam.fit.settings import FitSettings
from honam.nn.crossnet import ScalarInputs
from honam.nn.perceptrons import WIDTHS
from honam.reports.statistics.metrics import adjusted, measure
from honam.schema.target import Target

FIXED_TEST_ROWS = ("california", "insurance", "house_prices", "fico")
SEEDS = {"HONAM 2": 3}
MODELS = {"CrossNet": "crossnet", "HONAM*": "honam-star", "HONAM": "honam"}
VARIANTS = {"NAM": {"order": 1}, "ExU": {"unit": "exu"}, "ExpDive": {"unit": "expdive"}}
BASELINE_WIDTHS = {"Linear": (), "MLP": WIDTHS}


def split_as_authors(name: str, seed: int) -> tuple[Dataset, Dataset]:
    data = load_dataset(name)
    features = data.features
    if name in ("california", "house_prices"):
        features = features.dropna(axis=1)
    elif name == "support2":
        features = features.fillna(dict.fromkeys(features.select_dtypes("number"), 0)).fillna("missing")
    state = 42 if name in FIXED_TEST_ROWS else seed
    x_train, x_test, y_train, y_test = train_test_split(features, data.target, test_size=0.2, random_state=state)
    return Dataset(x_train, y_train, data.task), Dataset(x_test, y_test, data.task)


def target_of(data: Dataset) -> Target:
    return Target("y", "target") if data.task == "regression" else Target("y", "log-odds", (0, 1), 0.5)


def fit(method: str, train: Dataset, seed: int) -> Model:
    kind, _, order = method.partition(" ")
    options = {"model": MODELS[kind], "order": int(order)} if order else VARIANTS.get(method, {})
    settings = FitSettings(recipe="paper", seed=seed, device="cpu", **options)
    arguments = train.features, train.target.to_numpy(float), target_of(train), settings
    if method not in BASELINE_WIDTHS:
        return fit_model(*arguments).model
    problem = prepare_problem(*arguments)
    torch.manual_seed(seed)
    layers = [nn.Linear(*sizes) for sizes in pairwise((train.features.shape[1], *BASELINE_WIDTHS[method], 1))]
    hidden = [part for layer in layers[:-1] for part in (layer, nn.LeakyReLU())]
    network, trainer = (
        nn.Sequential(ScalarInputs(quantile_inputs(problem)), *hidden, layers[-1]),
        Trainer(problem, seed, "cpu"),
    )
    train_as_in_paper(trainer, network, trainer.adam(network, LEARNING_RATE), settings, lambda share: None)
    return Model(OpaqueFunction(problem, network, 1), target_of(train), problem.density)


def figures(method: str, name: str, seed: int) -> list[float]:
    def run() -> list[float]:
        train, test = split_as_authors(name, seed)
        model = fit(method, train, seed)
        measured = measure(model.target, model.scores(test.features), test.target.to_numpy(float))
        if test.task != "regression":
            return [measured["auroc"], measured["auprc"]]
        pair = [measured["r2"], measured["r_absolute"]]
        return [adjusted(value, *test.features.shape) for value in pair] if method in UNITS else pair

    return cached(f"papers/{name}-{method.replace('*', '-star').replace(' ', '-')}-{seed}", run)


def tasks() -> list[partial]:
    wanted = [(method, name) for method in reversed(ACCURACY) for name in SETS]
    wanted += [(method, name) for method in UNITS for name in UNIT_SETS]
    wanted.sort(key=lambda pair: -SEEDS.get(pair[0], 1))
    return [partial(figures, method, name, seed) for method, name in wanted for seed in range(SEEDS.get(method, 1))]


def report() -> None:
    for title, published, sets in (("Tables 1, 2, 8 and 9", ACCURACY, SETS), ("Tables 5 and 6", UNITS, UNIT_SETS)):
        for index, measure_name in enumerate(("R² or AUROC", "R-absolute or AUPRC")):
            rows = []
            for method, theirs in published.items():
                seeds = range(SEEDS.get(method, 1))
                ours = [np.array([figures(method, name, seed) for seed in seeds])[:, index] for name in sets]
                cells = [
                    f"{mean_and_spread(o)} ({t.split()[index]})" for o, t in zip(ours, theirs.split(","), strict=True)
                ]
                rows.append([method.replace("*", "\\*"), len(seeds), *cells])
            print_table(f"{title}: {measure_name}", ["", "Seeds", *sets], rows)
