"""A model is set against the best constant on its own loss, with its exposure or offset and its weights."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor
from honam.reports.holdout import Holdout
from honam.reports.rows.held_out import held_out_metrics
from honam_training.baseline import is_worse_than_constant

ROWS = 600


def rows_of(frame, outcomes, weights=None):
    return Holdout(frame, np.asarray(outcomes, float), frame[["x"]], weights)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.integers(0, 2, ROWS), "years": rng.lognormal(1, 1.5, ROWS)})


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["poisson", "tweedie", "gamma"])
def test_with_an_exposure_the_constant_is_a_rate(frame, loss):
    def claims(x):
        return frame["years"] * (1 + x) * np.random.default_rng(1).gamma(50, 1 / 50, ROWS)

    estimator = HONAMRegressor(1, loss=loss, exposure="years", random_state=0)
    train = rows_of(frame, claims(frame["x"]))
    model = estimator.fit(frame, train.outcomes).model_
    # The exposure alone explains most of these outcomes, though the model has the feature's effect backwards.
    reversed_effect = rows_of(frame, claims(1 - frame["x"]))
    assert held_out_metrics(model, reversed_effect)["r2"] > 0
    assert is_worse_than_constant(model, train, reversed_effect)
    # One vast policy with few claims settles the squared error, though the model has the effect right.
    vast = rows_of(frame.assign(years=[3e4, *frame["years"][1:]], x=[0, *frame["x"][1:]]), [9e3, *train.outcomes[1:]])
    assert held_out_metrics(model, vast)["r2"] < 0
    assert not is_worse_than_constant(model, train, vast)


@pytest.mark.parametrize("kind", [HONAMRegressor, pytest.param(HONAMClassifier, marks=pytest.mark.slow)])
def test_an_offset_is_added_to_the_constant_and_weights_count(frame, kind):
    rng = np.random.default_rng(1)
    frame = frame[["x"]].assign(base=rng.normal(0, 4, ROWS))

    def outcomes(x):
        scores = frame["base"] + 3 * x + rng.logistic(size=ROWS)
        return scores if kind is HONAMRegressor else scores > 0

    train = rows_of(frame, outcomes(frame["x"]))
    model = kind(1, offset="base", random_state=0).fit(frame, train.outcomes).model_
    is_reversed = np.arange(ROWS) % 2 == 0
    test = rows_of(frame, outcomes(np.where(is_reversed, 1 - frame["x"], frame["x"])))
    assert is_worse_than_constant(model, train, replace(test, weights=np.where(is_reversed, 100.0, 1)))
    assert not is_worse_than_constant(model, train, replace(test, weights=np.where(is_reversed, 1, 100.0)))
