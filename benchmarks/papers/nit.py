"""The NIT supplement's figures, with its two controls, and the variant that gates all layers."""

import time
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.cache import cached
from benchmarks.datasets import load_dataset
from benchmarks.markdown import mean_and_spread, print_table
from benchmarks.papers.accuracy import target_of
from benchmarks.papers.published import NIT
from honam import Model
from honam.fit import nit
from honam.fit.epochs import Trainer
from honam.fit.fitting import prepare_problem
from honam.fit.settings import FitSettings

SETS = ("california", "bikeshare")
WIDTHS = {"california": (20, 15, 10, 5), "bikeshare": (40, 30, 20, 10)}
CASES = [(2, "blocks", 0), (3, "blocks", 0), (4, "blocks", 0), (2, "layers", 0)]
CASES += [(order, "blocks", 1) for order in (2, 3, 4)]


def figures(name: str, order: int, gates: str, seed: int) -> dict[str, dict[str, Any]]:
    def run() -> dict[str, dict[str, Any]]:
        train, test = load_dataset(name).split(seed)
        features = train.features.select_dtypes("number")
        settings = FitSettings(
            "nit", order=order, seed=seed, gates=gates, widths=WIDTHS[name] if gates == "blocks" else None
        )
        started = time.process_time()
        problem = prepare_problem(features, train.target.to_numpy(float), target_of(train), settings)
        trainer = Trainer(problem, seed, "cpu")

        def assess(network: Any) -> dict[str, Any]:
            function = nit.export_nit(problem, network)
            errors = Model(function, target_of(train), problem.density).scores(test.features)[:, 0] - test.target
            return function.order_statistics() | {"rmse": float(np.sqrt(np.mean(errors**2)) / problem.scale)}

        def refitted(network: Any) -> dict[str, Any]:
            nit.refit(trainer, network, settings, lambda share: None)
            return assess(network)

        network = nit.build_network(problem, settings, trainer.generator)
        nit.disentangle(trainer, network, settings, lambda share: None)
        continued, shuffled = deepcopy(network), deepcopy(network)
        network.initialise()
        label = f"K = {order}" + (", all layers gated" if gates == "layers" else "")
        results = {label: refitted(network) | {"seconds": time.process_time() - started}}
        if (order, gates, seed) == (2, "blocks", 0):
            frozen = shuffled.gates.frozen
            shuffled.gates.frozen = frozen.gather(1, torch.rand(frozen.shape, generator=trainer.generator).argsort())
            shuffled.initialise()
            results["K = 2, gates shuffled"] = refitted(shuffled)
            results["K = 2, no re-initialisation"] = refitted(continued)
        return results

    return cached(f"papers/nit-{name}-{order}-{gates}-{seed}", run)


def tasks() -> list[partial]:
    return [partial(figures, name, *case) for case in CASES for name in SETS]


def report() -> None:
    rows = []
    for index, name in enumerate(SETS):
        runs: dict[str, list[dict[str, Any]]] = {}
        for case in CASES:
            for label, result in figures(name, *case).items():
                runs.setdefault(label, []).append(result)
        for label, results in sorted(runs.items(), key=lambda item: (len(item[0]), item[0])):
            rmse = mean_and_spread(result["rmse"] for result in results)
            orders = (
                max(r["max"] for r in results),
                np.mean([r["mean"] for r in results]).round(2),
                min(r["min"] for r in results),
            )
            seconds = f"{np.mean([r['seconds'] for r in results]):.0f}" if "seconds" in results[0] else ""
            theirs = NIT[label][index] if label in NIT else ""
            rows.append([name, label, len(results), rmse, theirs, ", ".join(map(str, orders)), seconds])
    print_table("NIT", ["Data", "Model", "Splits", "RMSE", "Supplement", "Orders: max, mean, min", "CPU seconds"], rows)
