"""Weights, offsets, log links, monotone features, special codes, uncertainty and the search for an order."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import Client, HONAMClassifier, HONAMRegressor, Model
from honam.errors import InputError
from honam.reports.metrics import measure
from honam.schema.target import Target
from tests.support.random_models import parts_of
from tests.support.simulations import simulated_claims, uniform_frame


def test_the_poisson_model_recovers_known_claim_rates():
    rng, frame, rates = simulated_claims()
    estimator = HONAMRegressor(loss="poisson", exposure="years", random_state=0)
    model = Model.from_bytes(estimator.fit(frame, rng.poisson(rates * frame["years"])).model_.to_bytes())
    errors = np.abs(estimator.predict(frame.assign(years=1)) / rates - 1)
    assert (errors.mean() < 0.04, errors.quantile(0.99) < 0.15) == (True, True)
    answer = model.explain([{"age": 30, "region": "city", "years": years} for years in (1, 1000)])
    one, many = answer.results
    assert (answer.scale, answer.warnings, list(one.attributions)) == ("log", [], ["age", "region"])
    assert (many.offset, many.prediction, many.score) == pytest.approx(
        (np.log(1000), 1000 * one.prediction, parts_of(many).sum())
    )
    for years in (0, -1, None):
        with pytest.raises(InputError, match="exposure must be a positive"):
            model.predict([{"age": 30, "region": "city", "years": years}])
    with pytest.raises(InputError, match="is the offset"):
        model.mask(["years"])


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["gamma", "tweedie"])
def test_gamma_and_tweedie_recover_known_means(loss):
    rng, frame, rates = simulated_claims(8000)
    claims = rng.poisson(4 * rates) if loss == "tweedie" else 4
    amounts = rng.gamma(claims, 250 if loss == "tweedie" else 250 * rates)
    estimator = HONAMRegressor(2, loss=loss, random_state=0).fit(frame[["age", "region"]], amounts)
    assert np.abs(estimator.predict(frame) / (1000 * rates) - 1).mean() < 0.06


@pytest.mark.parametrize("is_label", [False, True])
def test_an_offset_is_added_as_it_is(is_label):
    rng, frame = uniform_frame(0, 4000, "ao")
    frame["o"] = 3 * frame["o"] + frame["a"]
    scores = frame["a"] + frame["o"]
    estimator = (HONAMClassifier if is_label else HONAMRegressor)(offset="o", random_state=0)
    estimator.fit(frame, scores + rng.logistic(size=4000) > 0 if is_label else scores + rng.normal(size=4000))
    assert_allclose(estimator.model_.scores([{"a": 0.5, "o": 100}, {"a": -0.5, "o": 0}])[:, 0], [100.5, -0.5], atol=0.2)


def test_weights_count_as_repeats_and_zero_as_absence():
    frame = pd.DataFrame({"x": [*"aabb"] * 200 + ["never"] * 5})
    outcomes, weights = [0, 10, 0, 10] * 200 + [1e6] * 5, [3, 1, 1, 1] * 200 + [0] * 5
    model = HONAMRegressor(random_state=0).fit(frame, outcomes, sample_weight=weights).model_
    assert_allclose(model.scores([{"x": "a"}, {"x": "b"}])[:, 0], [2.5, 5], atol=0.2)
    assert model.shape("x").axes[0].density == pytest.approx([4 / 6, 2 / 6])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_monotone_features_hold_for_the_whole_score(seed):
    rng, frame = uniform_frame(seed, 800, "abcd")
    # The truth breaks both constraints, alone and through interactions.
    truth = (
        frame["a"] + np.sin(9 * frame["a"]) + 3 * frame["a"] * frame["c"] + frame["b"] ** 2 + frame["c"] * frame["d"]
    )
    noisy, monotone = truth + rng.normal(0, 0.3, 800), {"a": "increasing", "b": "decreasing"}
    kind, outcomes = (HONAMClassifier, noisy > 0) if seed % 2 else (HONAMRegressor, noisy)
    model = kind(2 + seed // 2, monotone=monotone, random_state=seed).fit(frame, outcomes).model_
    rows = uniform_frame(seed + 10, 5000, "abcd")[1] * 1.2
    for variant in (model, model.mask(["d"])):
        for name, sign in (("a", 1), ("b", -1)):
            changes = sign * (
                variant.scores(rows.assign(**{name: rows[name] + rng.exponential(0.2, 5000)})) - variant.scores(rows)
            )
            assert changes.min() > -1e-12
            assert changes.max() > 0.05


def test_a_feature_can_be_kept_out_of_interactions():
    rng, frame = uniform_frame(0, 800)
    outcomes = frame["a"] * frame["b"] + frame["b"] * frame["c"] + frame["a"] ** 2 + rng.normal(0, 0.1, 800)
    model = HONAMRegressor(no_interactions=["a"], random_state=0).fit(frame, outcomes).model_
    result = model.explain(frame[:1], top_interactions="all").results[0]
    assert [term.features for term in result.interactions] == [("b", "c")]
    assert result.attributions["a"] == pytest.approx(result.features["a"])


def test_special_codes_are_never_read_as_magnitudes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.choice([-9, -8, *range(10)], 3000), "y": rng.random(3000)})
    outcomes = frame["x"].replace({-9: 20, -8: -5}) + rng.normal(0, 2, 3000)
    estimator = HONAMRegressor(special_codes={"x": [-7, -8, -9]}, monotone={"x": "increasing"}, random_state=0)
    answer = estimator.fit(frame, outcomes).model_.predict([{"x": x, "y": 0.5} for x in (-9, "-8", 0, -8.5, -7)])
    assert [result.score for result in answer.results[:4]] == pytest.approx([20, -5, 0, 0], abs=0.6)
    assert [(warning.row, warning.code) for warning in answer.warnings] == [(3, "out_of_range"), (4, "unseen_category")]
    assert estimator.model_.shape("x").axes[0].roles[-2:] == ["special", "special"]


@pytest.mark.slow
def test_the_spread_is_wider_where_data_is_thin(server, stocked):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": ["common"] * 1000 + ["other"] * 1000 + ["rare"] * 10})
    outcomes = frame["x"].map({"common": 0, "other": 2, "rare": 4}) + rng.normal(size=2010)
    model = HONAMRegressor(random_state=0).fit(frame, outcomes).model_
    stocked.register("thin", model)
    with Client(server.url) as client:
        common, rare = client.predict("thin", [{"x": "common"}, {"x": "rare"}], uncertainty=True).results
        spread = client.shape("thin", "x").spread
    assert (rare.spread > 3 * common.spread > 0, spread[2] > 3 * spread[0]) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("order", [2, 3])
def test_the_condensed_model_is_the_mean_of_its_members(credit, order):
    frame = credit[:2000].drop(columns="outcome")
    model = HONAMClassifier(order, random_state=0).fit(frame, credit["outcome"][:2000]).model_
    for variant in (Model.from_bytes(model.to_bytes()), model.mask(["housing"])):
        members = variant.function.estimator_scores(variant.scorer.encoder.encode(frame).positions)
        assert np.mean((members.mean(axis=0) - variant.scores(frame)) ** 2) < 1e-4 * model.scores(frame).var()
    assert model.function.vectors.shape[1] < model.function.ensemble.vectors.shape[1]


@pytest.mark.slow
@pytest.mark.parametrize(("names", "order"), [("ab", 2), ("abc", 3)])
def test_auto_goes_past_order_two_only_for_a_gain(names, order):
    rng, frame = uniform_frame(0, 2000, "abcd")
    outcomes = frame[[*names]].prod(axis=1) + rng.normal(0, 0.1, 2000)
    assert HONAMRegressor(random_state=0).fit(frame, outcomes).model_.order == order


def test_a_time_budget_stops_the_fit(monkeypatch):
    ticks = count()
    monkeypatch.setattr("honam.fit.clock.time", type("Time", (), {"monotonic": lambda: next(ticks)}))
    _rng, frame = uniform_frame(0, 500)
    estimator = HONAMRegressor(time_budget=4, random_state=0).fit(frame, frame.sum(axis=1))
    assert [bag["rounds"] for bag in estimator.fit_summary_["bags"]] == [1]


@pytest.mark.slow
def test_multiclass_goes_through_serving_explanation_and_masking(server, stocked):
    _rng, frame = uniform_frame(0, 1500)
    labels = np.array([10, 20, 30])[np.argmax([frame["a"], frame["b"], 3 * frame["a"] * frame["c"]], axis=0)]
    estimator = HONAMClassifier(2, random_state=0).fit(frame[:1200], labels[:1200])
    assert estimator.score(frame[1200:], labels[1200:]) > 0.9
    stocked.register("three", estimator.model_)
    with Client(server.url) as client:
        for model in ("three", client.mask("three", ["b"], reason="r").id):
            each = [client.explain(model, frame[:1], explained_class=label).results[0] for label in (10, "20", 30.0)]
            assert [result.explained_class for result in each] == [10, 20, 30]
            assert_allclose(np.sum([parts_of(result)[:4] for result in each], axis=0), 0, atol=1e-9)
            odds = np.exp([parts_of(result).sum() for result in each])
            assert list(each[0].probabilities.values()) == pytest.approx(odds / odds.sum())
        assert client.predict("three", frame[:1]).results[0].explained_class == estimator.predict(frame[:1])[0]


def test_calibration_is_measured():
    probabilities, outcomes = np.repeat([0.2, 0.9], 10), np.array([1] * 3 + [0] * 7 + [1] * 10)
    measured = measure(
        Target("y", "log-odds", (0, 1), 0.5), np.log(probabilities / (1 - probabilities))[:, None], outcomes
    )
    assert measured["brier"] == pytest.approx(np.mean((probabilities - outcomes) ** 2))
    assert [list(row.values()) for row in measured["reliability"]] == [
        pytest.approx(r) for r in ([10, 0.2, 0.3], [10, 0.9, 1])
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"loss": "poisson"}, "must be 0 or more"),
        ({"exposure": "a"}, "poisson, gamma or tweedie"),
        ({"monotone": {"a": 1}}, "'increasing' or 'decreasing'"),
        ({"monotone": {"t": "increasing"}}, "no order"),
        ({"monotone": {"a": "increasing"}, "recipe": "paper"}, "for the default recipe"),
        ({"special_codes": {"t": [1]}}, "for numbers"),
        ({"no_interactions": ["nope"]}, "no feature 'nope'"),
    ],
)
def test_an_option_that_cannot_hold_is_refused(options, cause):
    rng, frame = uniform_frame(0, 40)
    with pytest.raises(InputError, match=cause):
        HONAMRegressor(**options).fit(frame.assign(t=[*"xy"] * 20), rng.normal(size=40))
