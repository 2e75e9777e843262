"""The model at its full size, and the default EBM, for each public data set. The speed benchmarks share them."""

import argparse
from collections.abc import Iterable
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.cache import cached_model, cached_peer
from benchmarks.datasets import SOURCES, Dataset, is_scored, load_dataset
from benchmarks.peers import fit_ebm
from honam import HONAMClassifier, HONAMRegressor, Model


class Contenders(NamedTuple):
    name: str
    model: Model
    rows: pd.DataFrame
    """Every held-out row as it is, with its missing values, unseen categories and numbers out of range."""
    target: pd.Series

    @property
    def ebm(self) -> Any:
        """Fitted on first use, since that takes minutes and some benchmarks have no need of it."""
        return cached_peer(f"{self.name}-ebm", lambda: fit_ebm(load_dataset(self.name).split(0)[0], 0))

    @property
    def has_text(self) -> bool:
        return not self.rows.select_dtypes(exclude="number").columns.empty

    def outcomes(self, count: int) -> list[Any]:
        """Of the rows that `frame` and `records` give."""
        return self.target.sample(count, replace=True, random_state=0).tolist()

    def frame(self, count: int) -> pd.DataFrame:
        return self.rows.sample(count, replace=True, random_state=0, ignore_index=True)

    def records(self, count: int) -> list[dict[str, Any]]:
        """As JSON would have them, with None for a missing value."""
        rows = self.frame(count)
        return rows.astype(object).where(rows.notna(), None).to_dict("records")


def contenders(name: str) -> Contenders:
    train, test = load_dataset(name).split(0)
    model = cached_model(name, lambda: fit_full(train))
    kept = is_scored(model, test.features)
    return Contenders(name, model, test.features[kept], test.target[kept])


def fit_full(train: Dataset) -> Model:
    """With a favourable outcome, so that explanations have reasons."""
    if train.task == "regression":
        estimator = HONAMRegressor(favourable="high", max_size="full", random_state=0, device="cpu")
        return estimator.fit(train.features, train.target).model_.with_threshold(float(np.median(train.target)))
    estimator = HONAMClassifier(favourable=int(train.target.max()), max_size="full", random_state=0, device="cpu")
    return estimator.fit(train.features, train.target).model_


def parser_with_sets(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--sets", nargs="+", choices=SOURCES, default=list(SOURCES), help="all ten by default")
    return parser


def summary_rows(columns: Iterable[list[float] | None], worst: Any = min) -> list[list[str]]:
    """A table's last two rows: each column's geometric mean and its worst figure. None leaves a column empty."""
    columns = list(columns)
    return [
        [f"**{title}**", *("" if ratios is None else f"**{summary(ratios):.1f}**" for ratios in columns)]
        for title, summary in (("Geometric mean", geometric_mean), ("Worst", worst))
    ]
