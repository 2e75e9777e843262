from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import HONAMClassifier, HONAMRegressor
from honam.errors import DataWarning
from honam.fit.default.bag import _batches, _start
from honam.fit.default.basis import make_basis
from honam.fit.default.families import FAMILIES, SPIKY
from honam.fit.default.join import join
from honam.fit.default.members import DeviceData, FusedMember, TorchMember
from honam.fit.default.recipe import make_workshop
from honam.fit.losses import LOGISTIC, SOFTMAX, SQUARED, TWEEDIE, Loss
from honam.fit.settings import FitSettings
from honam.fit.training_arrays import TrainingArrays
from tests.support.devices import needs_cuda
from tests.support.random_models import random_frame
from tests.support.simulations import small_problem


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize(
    ("order", "loss"),
    [(1, Loss(SQUARED)), (2, Loss(LOGISTIC)), (3, Loss(SOFTMAX)), (4, Loss(TWEEDIE, 1.5)), (2, Loss(TWEEDIE, 1.0))],
)
def test_the_fused_step_follows_autograd(order, loss, device):
    problem, rng = small_problem(loss), np.random.default_rng(1)
    family = replace(SPIKY, rate=0.01)
    start = _start(
        problem, make_basis(problem.schema, problem.density, family.shape, {3: -1}, {1, 3}), family, order, rng
    )
    data, rows = TrainingArrays.of(problem), np.arange(problem.rows)
    members = FusedMember(data, start), TorchMember(DeviceData(data, device), start)
    batches = _batches(rows, rng)[:12]
    for member in members:
        member.train(batches, np.full_like(start.parameters, 0.01))
    assert np.abs(members[0].average() - start.parameters).max() > 0.02
    assert_allclose(members[0].average(), members[1].average(), atol=2e-3)
    assert_allclose(members[0].score(rows), members[1].score(rows), atol=2e-3)


def test_the_stored_table_is_the_trained_ensemble(monkeypatch):
    monkeypatch.setattr("honam.fit.default.join.IDLE_VARIANCE", 0)
    problem = small_problem()
    with ThreadPoolExecutor(2) as pool:
        workshop = make_workshop(problem, FitSettings(order=3), pool)
        bag = workshop.fit(FAMILIES[0], 3, np.random.SeedSequence(0), lambda rounds: rounds < 12)
    scores = join(problem, [bag], np.ones(1), workshop.constraints, None).estimator_scores(problem.positions)
    out_of_fold = np.concatenate([member[rows] for member, rows in zip(scores, workshop.folds.checking, strict=True)])
    assert_allclose(out_of_fold, problem.shift + problem.scale * bag.scores, atol=1e-4)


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


@pytest.mark.filterwarnings("ignore:.*(almost perfectly|looks like an id)")
def test_an_order_past_the_fused_kernel_trains_in_torch(monkeypatch):
    monkeypatch.setattr("honam.fit.default.bag.MAX_ROUNDS", 2)
    monkeypatch.setattr("honam.fit.default.recipe.MEMBERS", 2)
    frame = random_frame(np.random.default_rng(0), rows=400)
    estimator = HONAMRegressor(6, random_state=0).fit(frame, frame["n1"])
    assert estimator.model_.order == 6
    assert estimator.score(frame, frame["n1"]) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "keys"), [([0, 1], ["0", "1"]), ([False, True], ["false", "true"]), (["b", "c"], ["b", "c"])]
)
@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.filterwarnings("ignore:.*(almost perfectly|looks like an id)")
def test_labels_keep_their_type(labels, keys, positive):
    frame = pd.DataFrame({"x": np.arange(200.0)})
    estimator = HONAMClassifier(1, positive=labels[positive], random_state=0).fit(frame, np.repeat(labels, 100))
    result = estimator.model_.predict([{"x": 190}]).results[0]
    assert (result.prediction, type(result.prediction)) == (labels[1], type(labels[1]))
    assert (result.explained_class, sorted(result.probabilities)) == (labels[positive], keys)
    assert estimator.predict(frame[190:191]).tolist() == [labels[1]]
    assert estimator.predict_proba(frame[190:191])[0, 1] == result.probabilities[keys[1]]


def test_estimators_bind_numbered_columns_by_name_and_warn_of_unseen_values():
    frame = random_frame(np.random.default_rng(0), rows=200).set_axis(range(6), axis=1)
    estimator = HONAMRegressor(1, random_state=0).fit(frame, frame[1] + frame[2])
    assert estimator.predict(frame[[2, 1, 0, 3, 4, 5]]).tolist() == estimator.model_.scores(frame)[:, 0].tolist()
    with pytest.warns(DataWarning, match="'4'.*never saw"):
        estimator.predict(frame.replace("red", "mauve"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "finding"),
    [(lambda y: 7, "one value"), (lambda y: np.arange(len(y)), "looks like an id"), (np.exp, "almost perfectly")],
)
def test_a_suspect_column_gets_a_warning_that_names_it(column, finding):
    frame = random_frame(np.random.default_rng(0), rows=400)
    target = frame["n1"] + frame["n2"]
    with pytest.warns(DataWarning, match=f"'suspect'.*{finding}"):
        HONAMRegressor(1, random_state=0).fit(frame.assign(suspect=column(target)), target)
