from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import Client, HONAMClassifier, HONAMRegressor, Model
from honam.fit.default.constraints import constraints_of
from honam.fit.default.dense import make_bag_trainer
from honam.fit.default.families import FAMILIES
from honam.fit.default.merging import merge_bags
from honam.fit.settings import FitSettings
from tests.support.simulations import small_problem


def test_the_stored_table_is_the_trained_ensemble(monkeypatch):
    monkeypatch.setattr("honam.fit.default.merging.PRUNED_VARIANCE", 0)
    problem, settings = small_problem(), FitSettings(order=3)
    with ThreadPoolExecutor(2) as pool:
        bag_trainer = make_bag_trainer(problem, settings, constraints_of(problem.schema, 1, settings), pool)
        bag = bag_trainer.fit(FAMILIES[0], 3, np.random.SeedSequence(0), lambda rounds: rounds < 12)
    scores = merge_bags(problem, [bag], np.ones(1), bag_trainer.constraints, None).estimator_scores(problem.positions)
    out_of_fold = np.concatenate(
        [estimator[rows] for estimator, rows in zip(scores, bag_trainer.folds.validation, strict=True)]
    )
    assert_allclose(out_of_fold, problem.shift + problem.scale * bag.scores, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("order", [2, 3])
def test_the_compressed_model_is_the_mean_of_its_estimators(credit, order):
    frame = credit[:2000].drop(columns="outcome")
    model = HONAMClassifier(order, interactions="all", random_state=0).fit(frame, credit["outcome"][:2000]).model_
    for variant in (Model.from_bytes(model.to_bytes()), model.mask(["housing"])):
        estimators = variant.function.estimator_scores(variant.scorer.encoder.encode(frame).positions)
        assert np.mean((estimators.mean(axis=0) - variant.scores(frame)) ** 2) < 1e-4 * model.scores(frame).var()
    assert model.function.vectors.shape[1] < model.function.ensemble.vectors.shape[1]


@pytest.mark.slow
@pytest.mark.parametrize("interactions", ["auto", "all"])
def test_the_spread_is_wider_where_data_is_thin(server, stocked, interactions):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": ["common"] * 1000 + ["other"] * 1000 + ["rare"] * 10})
    outcomes = frame["x"].map({"common": 0, "other": 2, "rare": 4}) + rng.normal(size=2010)
    model = HONAMRegressor(interactions=interactions, random_state=0).fit(frame, outcomes).model_
    stocked.register("thin", model)
    with Client(server.url) as client:
        common, rare = client.predict("thin", [{"x": "common"}, {"x": "rare"}], uncertainty=True).results
        spread = client.shape("thin", "x").spread
    assert rare.spread > 3 * common.spread > 0
    assert spread[2] > 3 * spread[0]
