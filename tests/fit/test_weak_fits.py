import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor, Model, NITRegressor
from honam.errors import DataWarning
from honam.fit import nit, prepare
from honam.fit.fitting import prepare_problem
from honam.fit.settings import FitSettings
from honam_training.loss_advice import loss_advice
from tests.support.commands import honam
from tests.support.random_models import REGRESSION


def hidden_triple(seed, rows):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(-1, 1, (rows, 7)), columns=[*"abcdefg"])
    return x, 4 * x["a"] * x["d"] * x["g"] + 2 * x["b"] * x["c"] + x["f"] + rng.normal(0, 0.3, rows)


@pytest.mark.long
def test_nit_restarts_when_its_gates_shut_on_a_triple(monkeypatch):
    disentangle, networks = nit.disentangle, []

    def with_a_feature_shut_at_first(trainer, network, settings, progress):
        if not networks:
            network.gates.logits.data[:, 0] = -100
        networks.append(network)
        return disentangle(trainer, network, settings, progress)

    monkeypatch.setattr(nit, "disentangle", with_a_feature_shut_at_first)
    x, y = hidden_triple(0, 3000)
    estimator = NITRegressor(3, epochs=25, random_state=0).fit(x[:2500], y[:2500])
    summary = estimator.fit_summary_
    assert summary["restarts"] == 1
    assert summary["validation_loss"] == summary["validation_losses"][1]
    assert summary["validation_loss"] < summary["validation_losses"][0] / 2
    assert ("a", "d", "g") in estimator.model_.terms
    assert estimator.score(x[2500:], y[2500:]) > 0.85


def test_nit_does_not_restart_once_its_time_is_spent():
    with pytest.warns(DataWarning, match="cut the fit short"):
        summary = NITRegressor(3, time_budget=1e-6, random_state=0).fit(*hidden_triple(0, 200)).fit_summary_
    assert summary["restarts"] == 0
    assert summary["ungated_validation_loss"] is None


@pytest.mark.slow
def test_each_of_many_levels_gets_an_effect_and_other_features_still_interact():
    rng = np.random.default_rng(0)
    levels = rng.integers(1500, size=17_000)
    x = pd.DataFrame({"shop": [f"s{level}" for level in levels]})
    x["x"], x["z"] = rng.normal(size=(2, len(x)))
    y = rng.normal(size=1500)[levels] + 0.5 * x["x"] * x["z"] + rng.normal(0, 0.3, len(x))
    estimator = HONAMRegressor(2, random_state=0).fit(x[:15_000], y[:15_000])
    with pytest.warns(DataWarning, match="too rarely to name"):
        assert estimator.score(x[15_000:], y[15_000:]) > 0.87
    assert ("x", "z") in estimator.model_.terms
    stored = Model.from_bytes(estimator.model_.to_bytes())
    np.testing.assert_allclose(stored.scores(x), estimator.model_.scores(x))


def test_categories_past_the_limit_are_pooled_with_a_warning(monkeypatch):
    monkeypatch.setitem(prepare.MAX_CATEGORIES, "default", 2)
    frame = pd.DataFrame({"shop": [*"a" * 3, *"b" * 6, *"c" * 5, *"d" * 4, "e"]})
    outcomes = np.arange(len(frame), dtype=float)
    with pytest.warns(DataWarning, match="'shop' has 5 categories, past the limit of 2. The rarest 3, in 8 of 19 rows"):
        (column,) = prepare_problem(frame, outcomes, REGRESSION, FitSettings()).schema.columns
    assert column.categories == ("b", "c")
    assert column.pooled_count == 3


@pytest.mark.parametrize(
    ("draw", "loss"),
    [
        (lambda rng: rng.lognormal(0, 1, 1000), "gamma"),
        (lambda rng: 1e140 * rng.lognormal(0, 1, 1000), "gamma"),
        (lambda rng: np.append(rng.poisson(0.1, 1000), np.nan), "poisson"),
        (lambda rng: rng.gamma(rng.poisson(0.1, 1000), 500).round(), "tweedie"),
    ],
)
def test_a_skewed_target_is_advised_a_loss_that_allows_its_values(draw, loss):
    assert loss_advice(draw(np.random.default_rng(0)), "cost").endswith(f"--loss {loss}.")


@pytest.mark.parametrize(
    "draw",
    [lambda rng: rng.normal(10, 1, 1000), lambda rng: rng.lognormal(0, 1, 1000) - 1, lambda rng: np.ones(1000)],
)
def test_a_symmetric_or_signed_target_gets_no_advice(draw):
    assert loss_advice(draw(np.random.default_rng(0)), "cost") is None


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "is_advised"), [("squared", True), ("gamma", False)])
def test_training_logs_the_advice_under_the_squared_loss(tmp_path, loss, is_advised):
    rng = np.random.default_rng(0)
    age = rng.normal(size=400)
    pd.DataFrame({"age": age, "cost": rng.lognormal(age, 0.5)}).to_csv(tmp_path / "costs.csv", index=False)
    outcome = honam("train", tmp_path / "costs.csv", "--target", "cost", "--name", "costs", "--loss", loss)
    assert ("Try --loss gamma." in outcome.out + outcome.err) == is_advised
