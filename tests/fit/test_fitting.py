import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import Client, HONAMClassifier, HONAMRegressor
from honam.errors import DataWarning
from honam.reports.statistics.metrics import measure
from honam.schema.target import Target
from tests.support.random_models import parts_of
from tests.support.simulations import uniform_frame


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


def test_special_codes_are_never_read_as_magnitudes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.choice([-9, -8, *range(10)], 3000), "y": rng.random(3000)})
    outcomes = frame["x"].replace({-9: 20, -8: -5}) + rng.normal(0, 2, 3000)
    estimator = HONAMRegressor(special_codes={"x": [-7, -8, -9]}, monotone={"x": "increasing"}, random_state=0)
    with pytest.warns(DataWarning, match=r"\[-7.0\] never occur in 'x'"):
        estimator.fit(frame, outcomes)
    target = estimator.model_.predict([{"x": x, "y": 0.5} for x in (-9, "-8", 0, -8.5, -7)], strict=False)
    assert [result.score for result in target.results[:4]] == pytest.approx([20, -5, 0, 0], abs=0.6)
    assert [(warning.row, warning.code) for warning in target.warnings] == [(3, "out_of_range"), (4, "unseen_category")]
    assert estimator.model_.shape("x").axes[0].roles[-2:] == ["special", "special"]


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
