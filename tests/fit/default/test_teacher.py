import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor


def wide_frame(rows, features):
    rng = np.random.default_rng(0)
    return rng, pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")


@pytest.mark.slow
def test_a_model_of_mostly_noise_features_is_refitted_on_the_rest():
    rng, x = wide_frame(1200, 26)
    truth = x.x3 + x.x7 * x.x20
    estimator = HONAMRegressor(2, random_state=0).fit(x[:800], (truth + rng.normal(0, 0.7, len(x)))[:800])
    summary = estimator.fit_summary_["compact"]
    assert estimator.model_.terms == (("x3",), ("x7",), ("x20",), ("x7", "x20"))
    assert summary["loss"] < summary["dense_loss"]
    assert estimator.score(x[800:], truth[800:]) > 0.9


def test_many_weak_features_are_kept_for_what_they_add_together():
    rng, x = wide_frame(500, 16)
    model = HONAMRegressor(1, random_state=0).fit(x, 0.13 * x.sum(axis=1) + rng.normal(size=len(x))).model_
    assert len(model.terms) >= 14


@pytest.mark.parametrize("interactions", ["auto", "all"])
@pytest.mark.slow
def test_select_keeps_the_strongest_features(interactions):
    rng, x = wide_frame(400, 4)
    y = x @ [0.5, 3, 0.7, 2] + rng.normal(size=len(x))
    model = HONAMRegressor(2, interactions=interactions, select=2, random_state=0).fit(x, y).model_
    assert {name for term in model.terms for name in term} == {"x1", "x3"}
    assert model.scores(x[["x1", "x3"]]).tolist() == model.scores(x).tolist()


@pytest.mark.parametrize("options", [{"select": 1}, {"select": 2, "interactions": 0}])
@pytest.mark.slow
def test_select_gives_no_credit_for_an_interaction_that_cannot_be_kept(options):
    rng, x = wide_frame(500, 3)
    y = 3 * x.x0 * x.x1 + x.x2 + rng.normal(0, 0.3, len(x))
    assert ("x2",) in HONAMRegressor(2, random_state=0, **options).fit(x, y).model_.terms
