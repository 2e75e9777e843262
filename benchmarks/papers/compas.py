"""Tables 3 and 4 of the HONAM paper: masking sex and race on COMPAS, by both methods."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.cache import cached
from benchmarks.datasets import Dataset
from benchmarks.markdown import mean_and_spread, print_table
from benchmarks.papers.accuracy import fit, split_as_authors
from benchmarks.papers.published import IMPACT, MASKED
from honam import Model
from honam.reports.statistics.metrics import measure

FEATURES, REFERENCE = ["sex", "age", "race", "priors_count"], "African-American"
SEEDS, METHODS = range(5), ("zero", "mean")


def disparate_impact(is_flagged: np.ndarray, groups: pd.Series) -> dict[str, float]:
    """Each other group's rate, as a ratio to the reference group's."""
    rates = pd.Series(is_flagged).groupby(groups.to_numpy()).mean()
    return (rates.drop(REFERENCE) / rates[REFERENCE]).to_dict()


def assess(model: Model, test: Dataset) -> dict[str, float]:
    scores, race = model.scores(test.features), test.features["race"]
    risk = model.target.probabilities(scores)[:, 1]
    overall = disparate_impact(risk >= 0.5, race.where(race == REFERENCE, "Overall"))
    measured = measure(model.target, scores, test.target.to_numpy(float)) | {"risk": float(risk.mean())}
    return measured | overall | disparate_impact(risk >= 0.5, race)


def figures(seed: int) -> dict[str, dict[str, float]]:
    def run() -> dict[str, dict[str, float]]:
        train, test = split_as_authors("compas", seed)
        model = fit("HONAM 2", Dataset(train.features[FEATURES], train.target, train.task), seed)
        variants = {
            key(masked, method): model.mask(masked, method) for masked in MASKED if masked for method in METHODS
        }
        return {name: assess(variant, test) for name, variant in ({key((), ""): model} | variants).items()}

    return cached(f"papers/compas-{seed}", run)


def key(masked: tuple[str, ...], method: str) -> str:
    return f"{' and '.join(masked)}, `{method}`" if masked else "nothing"


def tasks() -> list[partial]:
    return [partial(figures, seed) for seed in SEEDS]


def report() -> None:
    def cell(variant: str, figure: str) -> str:
        values = np.array([figures(seed)[variant].get(figure, np.nan) for seed in SEEDS])
        return mean_and_spread(values[~np.isnan(values)])

    theirs = {key(masked, method): pair for masked, pair in MASKED.items() for method in METHODS}
    rows = [
        [name, f"{cell(name, 'auroc')} ({auroc})", f"{cell(name, 'auprc')} ({auprc})", cell(name, "risk")]
        for name, (auroc, auprc) in theirs.items()
    ]
    print_table("Table 3", ["Masked", "AUROC", "AUPRC", "Mean predicted risk"], rows)
    rows = [
        [
            name,
            *(
                f"{cell(name, group)} ({before if name == 'nothing' else after})"
                for group, (before, after) in IMPACT.items()
            ),
        ]
        for name in ("nothing", *(key(("race",), method) for method in METHODS))
    ]
    print_table("Table 4", ["Masked", *IMPACT], rows)
