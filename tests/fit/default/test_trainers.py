from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from honam import HONAMRegressor
from honam.fit.default.bag import initial_state, sample_batches
from honam.fit.default.basis import make_basis
from honam.fit.default.families import SPIKY
from honam.fit.default.trainers import DeviceData, FusedTrainer, TorchTrainer
from honam.fit.training_arrays import TrainingArrays
from honam.schema.distributions import Binomial, Multinomial, Normal, Poisson, Tweedie
from tests.support.devices import needs_cuda
from tests.support.random_models import random_frame
from tests.support.simulations import small_problem


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize(
    ("order", "loss"),
    [(1, Normal()), (2, Binomial()), (3, Multinomial()), (4, Tweedie(1.5)), (2, Poisson())],
)
def test_the_fused_step_follows_autograd(order, loss, device):
    problem, rng = small_problem(loss), np.random.default_rng(1)
    family = replace(SPIKY, learning_rate=0.01)
    start = initial_state(
        problem, make_basis(problem.schema, problem.density, family.basis, {3: -1}, {1, 3}), family, order, rng
    )
    data, rows = TrainingArrays.of(problem), np.arange(problem.rows)
    estimators = FusedTrainer(data, start), TorchTrainer(DeviceData(data, device), start)
    batches = sample_batches(rows, rng)[:12]
    for estimator in estimators:
        estimator.train(batches, np.full_like(start.parameters, 0.01))
    assert np.abs(estimators[0].average() - start.parameters).max() > 0.02
    assert_allclose(estimators[0].average(), estimators[1].average(), atol=2e-3)
    assert_allclose(estimators[0].score(rows), estimators[1].score(rows), atol=2e-3)


@pytest.mark.filterwarnings("ignore:.*(almost perfectly|looks like an id)")
def test_an_order_past_the_fused_kernel_trains_in_torch(monkeypatch):
    monkeypatch.setattr("honam.fit.default.bag.MAX_ROUNDS", 2)
    monkeypatch.setattr("honam.fit.default.dense.ESTIMATORS_PER_BAG", 2)
    frame = random_frame(np.random.default_rng(0), rows=400)
    estimator = HONAMRegressor(6, random_state=0).fit(frame, frame["n1"])
    assert estimator.model_.order == 6
    assert estimator.score(frame, frame["n1"]) > 0.5
