from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from honam import CrossNetRegressor, HONAMClassifier, HONAMRegressor, Model
from honam.errors import InputError
from honam.fit.epochs import Trainer
from honam.fit.losses import LOGISTIC, SOFTMAX, SQUARED, Loss
from honam.fit.paper.epoch import FusedEpoch
from honam.fit.paper.recipe import build_network, export_honam
from honam.fit.settings import FitSettings
from honam.nn.interactions import enumeration, power_sum_recursion, running_product
from honam.nn.layers import ExpDive, ExU
from tests.support.simulations import small_problem


def network_for(problem, **options):
    settings, trainer = FitSettings(recipe="paper", **options), Trainer(problem, 0, "cpu")
    network = build_network(problem, settings, trainer.generator)
    network.weights.data *= 1000
    return settings, trainer, network


@pytest.mark.parametrize("order", range(1, 8))
def test_the_three_ways_to_sum_interactions_agree(order):
    vectors = torch.randn(3, 6, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(order))
    assert_allclose(running_product(vectors, order), enumeration(vectors, order), atol=1e-10)
    assert_allclose(power_sum_recursion(vectors, order), enumeration(vectors, order), atol=1e-10)


def test_the_running_product_stays_accurate_where_the_recursion_cancels():
    vectors = torch.rand(8, 16, generator=torch.Generator().manual_seed(0)) + 0.5
    vectors[0] *= 100
    exact = enumeration(vectors.double(), 6)[-1]
    assert (running_product(vectors, 6)[-1] / exact - 1).abs().max() < 1e-5
    assert (power_sum_recursion(vectors, 6)[-1] / exact - 1).abs().max() > 0.1


def test_exu_is_blind_below_its_bias_and_expdive_is_not():
    inputs = torch.tensor([-1.0, 1.0]).view(1, 2, 1)
    exu, expdive = (unit(1, 32, 0.5, torch.Generator().manual_seed(0)) for unit in (ExU, ExpDive))
    assert exu(inputs)[0].amax(dim=1).tolist() == [0, 0.5]
    assert expdive(inputs)[0].amax(dim=1).tolist() == [0.5, 0.5]
    weight = expdive.weight
    expected = ((inputs - expdive.bias) * (weight.exp() - (-weight).exp())).clamp(0, 0.5)
    assert_allclose(expdive(inputs).detach(), expected.detach(), atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "options"),
    [
        (SQUARED, {"order": 1}),
        (LOGISTIC, {"order": 4}),
        (SOFTMAX, {"order": 2, "unit": "exu", "relu_n": 1}),
        (SQUARED, {"order": 3, "unit": "expdive", "joint": 3, "relu_n": 0.5}),
        (SOFTMAX, {"order": 3, "model": "honam-star"}),
    ],
)
def test_the_fused_epoch_follows_autograd(loss, options):
    problem = small_problem(Loss(loss))
    settings, trainer, network = network_for(problem, **options)
    twin, before, batches = deepcopy(network), deepcopy(network), trainer.batches(20)
    FusedEpoch(problem, settings, network, 1e-3)(batches)
    trainer.adam(twin, 1e-3)(batches)
    for ours, theirs, start in zip(network.parameters(), twin.parameters(), before.parameters(), strict=True):
        assert (ours - theirs).abs().mean() < 0.01 * (theirs - start).abs().mean()


@pytest.mark.parametrize("options", [{"order": 6}, {"unit": "exu"}, {"unit": "expdive", "joint": 4}])
def test_the_stored_table_is_the_network_for_large_and_small_batches(options):
    problem = small_problem()
    _, _, network = network_for(problem, **options)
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
    assert (result.interactions, result.remainder) == ((), 0)
    assert result.attributions == pytest.approx(result.features)


@pytest.mark.slow
@pytest.mark.parametrize("feature_networks", [False, True])
def test_crossnet_trains_and_evaluates_but_is_declined_with_the_reason(registry, feature_networks):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (600, 2)), columns=["a", "b"])
    estimator = CrossNetRegressor(feature_networks=feature_networks, epochs=10, random_state=0)
    assert estimator.fit(frame[:500], frame[:500].prod(axis=1)).score(frame[500:], frame[500:].prod(axis=1)) > 0.9
    for attempt in (lambda model: registry.register("m", model), lambda model: model.explain(frame)):
        with pytest.raises(InputError, match="powers of a feature"):
            attempt(estimator.model_)


def test_an_option_of_another_recipe_is_refused():
    with pytest.raises(InputError, match="'unit' is for the paper recipe"):
        FitSettings(unit="exu")
