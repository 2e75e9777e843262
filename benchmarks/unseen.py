"""The default recipe beside EBM and CatBoost, on eight data sets that nothing is ever tuned on."""

import warnings
from functools import partial
from statistics import geometric_mean, median

from benchmarks.accuracy import MODELS, PEERS, loss_ratios
from benchmarks.cache import cached, peer_code, product_code
from benchmarks.datasets import UNSEEN_SOURCES, load_dataset
from benchmarks.markdown import print_table
from benchmarks.trials import Trial, run_trial

SPLITS, FEW_ROWS = 3, 5000  # one split of a larger set has enough test rows
OTHERS = ("EBM", "CatBoost")


def trial(model: str, name: str, seed: int) -> Trial:
    code = peer_code if model in PEERS else product_code
    return cached(f"unseen/{name}-{seed}-{model}", partial(run_trial, MODELS[model], name, seed), code)


def main() -> None:
    warnings.simplefilter("ignore")
    rows, ratios = [], []
    for name in UNSEEN_SOURCES:
        seeds = range(SPLITS if len(load_dataset(name).target) < FEW_ROWS else 1)
        splits = [{model: trial(model, name, seed) for model in ("Default", *OTHERS)} for seed in seeds]
        ratios.append([geometric_mean(loss_ratios(splits, "Default", other)) for other in OTHERS])
        sizes = [median(split[model]["size"] for split in splits) for model in ("Default", "EBM")]
        rows.append([name, *(f"{ratio:.3f}" for ratio in ratios[-1]), *(f"{size:,}" for size in sizes)])
    means = [f"**{geometric_mean(column):.3f}**" for column in zip(*ratios, strict=True)]
    header = ["", *(f"Default ÷ {other}" for other in OTHERS), "Default's numbers", "EBM's"]
    print_table("Test loss, as a ratio", header, [*rows, ["Geometric mean", *means, "", ""]])


if __name__ == "__main__":
    main()
