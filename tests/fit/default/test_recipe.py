from itertools import count

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor
from honam.errors import DataWarning
from tests.support.simulations import uniform_frame


@pytest.mark.slow
def test_a_fixed_seed_gives_the_same_bytes(credit):
    def fit(seed):
        return HONAMClassifier(2, random_state=seed).fit(credit[:500].drop(columns="outcome"), credit["outcome"][:500])

    assert fit(1).model_.to_bytes() == fit(1).model_.to_bytes() != fit(2).model_.to_bytes()


def test_the_planted_interaction_is_the_strongest(credit_model, credit_holdout):
    strongest = credit_model.predict(credit_holdout.rows).to_frame()["interaction.1"]
    assert strongest.mode()[0] == "debt_ratio × housing"


def test_order_three_learns_what_order_two_cannot():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.uniform(-1, 1, (2500, 3)), columns=[*"abc"])
    target = features.prod(axis=1) + rng.normal(0, 0.02, 2500)
    r2 = [
        HONAMRegressor(order, random_state=0).fit(features[:2000], target[:2000]).score(features[2000:], target[2000:])
        for order in (2, 3)
    ]
    assert r2[0] < 0.1 < 0.95 < r2[1]


@pytest.mark.slow
@pytest.mark.parametrize(("names", "order"), [("ab", 2), ("abc", 3)])
def test_auto_goes_past_order_two_only_for_a_gain(names, order):
    rng, frame = uniform_frame(0, 2000, "abcd")
    outcomes = frame[[*names]].prod(axis=1) + rng.normal(0, 0.1, 2000)
    assert HONAMRegressor(random_state=0).fit(frame, outcomes).model_.order == order


def test_a_time_budget_stops_the_fit(monkeypatch):
    ticks = count()
    monkeypatch.setattr("honam.fit.deadline.time", type("Time", (), {"monotonic": lambda: next(ticks)}))
    _rng, frame = uniform_frame(0, 500)
    with pytest.warns(DataWarning, match="time budget of 4 s cut the fit short"):
        estimator = HONAMRegressor(time_budget=4, random_state=0).fit(frame, frame.sum(axis=1))
    assert [bag["rounds"] for bag in estimator.fit_summary_["bags"]] == [1]
