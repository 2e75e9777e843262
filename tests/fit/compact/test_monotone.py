import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor, Model, Registry
from honam.errors import DataWarning
from tests.support.commands import honam
from tests.support.simulations import uniform_frame

MONOTONE = {"a": "increasing", "b": "decreasing"}


def worst_step(model, contexts, name, direction):
    """The largest move against `direction`, over a dense sweep of one feature in each row."""
    sweep = np.linspace(-1.2, 1.2, 301)
    rows = contexts.loc[contexts.index.repeat(len(sweep))].assign(**{name: np.tile(sweep, len(contexts))})
    return -(direction * np.diff(model.scores(rows).reshape(len(contexts), -1))).min()


@pytest.fixture(scope="module")
def data():
    """Monotone but for a ripple in `a`, which the constraint must remove."""
    rng, x = uniform_frame(0, 1500, "abc")
    x["kind"] = rng.choice(["p", "q"], len(x))
    truth = np.where(x.kind == "p", 3, 0.1) * x.a + (1 + x.a) * (1 - x.b) + (1 + x.a) * (1 + x.c) * (x.kind == "p")
    x.loc[::10, "c"] = np.nan
    return x, truth + 0.4 * np.sin(9 * x.a) + rng.normal(0, 0.3, len(x))


@pytest.fixture(scope="module")
def contexts():
    values = [-1, -0.37, 0.2, 1, np.nan]
    return pd.DataFrame(product(values, values, values, ["p", "q", "unseen"]), columns=[*"abc", "kind"])


@pytest.mark.slow
def test_monotone_features_keep_their_interactions_and_the_whole_score_is_monotone(data, contexts):
    estimator = HONAMRegressor(3, monotone=MONOTONE, random_state=0).fit(*data)
    model = Model.from_bytes(estimator.model_.to_bytes())
    assert {("a", "b"), ("a", "kind")} <= set(model.terms)
    assert estimator.score(*data) > 0.95
    for variant in (model, model.mask(["kind"])):
        assert worst_step(variant, contexts, "a", 1) < 1e-12
        assert worst_step(variant, contexts, "b", -1) < 1e-12


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "max_size"), [(0, "auto"), (1, "auto"), (2, "auto"), (0, "full")])
def test_a_constraint_against_the_data_gives_a_flat_curve(data, contexts, seed, max_size):
    x, y = data
    model = (
        HONAMClassifier(2, monotone={"b": "increasing"}, max_size=max_size, random_state=seed)
        .fit(x, y > y.median())
        .model_
    )
    assert worst_step(model, contexts, "b", 1) < 1e-12
    assert np.ptp(model.shape("b").contributions) < 0.2


def test_the_dense_model_says_that_it_isolates_monotone_features(data, contexts):
    with pytest.warns(DataWarning, match=r"keeps the monotone features \['a', 'b'\] out of interactions"):
        model = HONAMRegressor(2, interactions="all", monotone=MONOTONE, random_state=0).fit(*data).model_
    assert [term for term in model.terms if len(term) > 1] == [("c", "kind")]
    assert worst_step(model, contexts, "a", 1) < 1e-12


@pytest.mark.long
@pytest.mark.skipif("HONAM_DATA_DIR" not in os.environ, reason="HONAM_DATA_DIR is not set")
def test_insurance_keeps_its_accuracy_with_bmi_increasing():
    path = Path(os.environ["HONAM_DATA_DIR"], "insurance.csv")
    honam("train", path, "--target", "charges", "--name", "charges", "--increasing", "bmi")
    with Registry() as registry:
        assert registry.describe("charges").metrics["r2"] > 0.84
