import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from honam import CrossNetRegressor, HONAMClassifier, HONAMRegressor, Model
from honam.errors import InputError
from honam.fit.paper.recipe import export_honam
from tests.support.simulations import paper_network, small_problem


@pytest.mark.parametrize("options", [{"order": 6}, {"unit": "exu"}, {"unit": "expdive", "joint": 4}])
def test_the_stored_table_is_the_network_for_large_and_small_batches(options):
    problem = small_problem()
    _, _, network = paper_network(problem, **options)
    served = export_honam(problem, network).kernel("cpu", "centred").scores(problem.positions)
    for rows in (3, 300):
        scores = network(torch.tensor(problem.positions[:rows])).detach().numpy()
        assert_allclose(served[:rows], problem.shift + problem.scale * scores, atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*(almost perfectly|looks like an id)")
def test_a_jump_survives_the_registry(registry):
    frame = pd.DataFrame({"x": np.linspace(-1, 1, 800)})
    estimator = HONAMRegressor(1, recipe="paper", unit="expdive", joint=8, epochs=40, random_state=0)
    registry.register("jump", estimator.fit(frame, (frame["x"] > -0.4) * 1.0).model_)
    stored = registry.load("jump")
    assert len(stored.schema.columns[0].knots) == 800
    assert_allclose(stored.scores([{"x": -0.45}, {"x": -0.35}])[:, 0], [0, 1], atol=0.1)


def test_order_one_is_a_nam_with_no_interactions(credit):
    estimator = HONAMClassifier(1, recipe="paper", epochs=3, random_state=0)
    model = Model.from_bytes(estimator.fit(credit.drop(columns="outcome"), credit["outcome"]).model_.to_bytes())
    result = model.explain(credit[:1]).results[0]
    assert result.interactions == ()
    assert result.remainder == 0
    assert result.attributions == pytest.approx(result.features)


@pytest.mark.long
@pytest.mark.parametrize("feature_networks", [False, True])
def test_crossnet_trains_and_evaluates_but_is_declined_with_the_reason(registry, feature_networks):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (600, 2)), columns=["a", "b"])
    estimator = CrossNetRegressor(feature_networks=feature_networks, epochs=10, random_state=0)
    assert estimator.fit(frame[:500], frame[:500].prod(axis=1)).score(frame[500:], frame[500:].prod(axis=1)) > 0.9
    for attempt in (lambda model: registry.register("m", model), lambda model: model.explain(frame)):
        with pytest.raises(InputError, match="powers of a feature"):
            attempt(estimator.model_)
