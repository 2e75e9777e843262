"""The default FICO model and its peers, which the speed benchmarks share."""

from typing import Any, NamedTuple

import pandas as pd

from benchmarks.cache import cached_peer
from benchmarks.datasets import load_dataset
from benchmarks.peers import fit_ebm, fit_xgboost
from honam import HONAMClassifier, Model


class Fico(NamedTuple):
    model: Model
    ebm: Any
    trees: Any
    rows: pd.DataFrame
    """Held-out rows that need no warning."""


def fit_fico() -> Fico:
    train, test = load_dataset("fico").split(0)
    model = HONAMClassifier(favourable=1, random_state=0, device="cpu").fit(train.features, train.target).model_
    ebm, trees = cached_peer("fico-ebm", lambda: fit_ebm(train, 0)), fit_xgboost(train, 0)[-1]
    in_range = (test.features >= train.features.min()) & (test.features <= train.features.max())
    print(f"{len(model.features)} features, {len(model.terms)} terms")
    return Fico(model, ebm, trees, test.features[in_range.all(axis=1)])
