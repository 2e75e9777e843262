"""A prediction's 95% interval."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest

from benchmarks.intervals import coverage
from honam import HONAMClassifier, HONAMRegressor, Model
from tests.support.commands import honam
from tests.support.edits import MODEL, ROWS
from tests.support.simulations import uniform_frame


@pytest.mark.slow
@pytest.mark.parametrize("task", ["regression", "binary", "Poisson"])
def test_it_holds_the_true_prediction_about_as_often_as_it_says(task):
    assert 0.88 < np.mean([coverage(task, "Curves", 1000, seed) for seed in range(20, 24)]) < 0.99


def test_it_is_of_the_positive_labels_probability_and_is_in_the_file(credit_model, applicant):
    (result,) = credit_model.predict([applicant], uncertainty=True).results
    low, high = result.interval
    assert 0 < low < result.probabilities["default"] < high < 1
    assert np.log(high / (1 - high)) == pytest.approx(result.score + 2.07 * result.spread)
    assert Model.from_bytes(credit_model.to_bytes()).predict([applicant], uncertainty=True).results == [result]
    assert credit_model.predict([applicant]).results[0].interval is None


def test_it_narrows_with_more_rows():
    def width(count):
        rng, x = uniform_frame(0, count, "ab")
        model = HONAMRegressor(1, random_state=0).fit(x, x.a + rng.normal(size=count)).model_
        frame = model.predict(x[:100], uncertainty=True).to_frame()
        return (frame["interval.high"] - frame["interval.low"]).mean()

    assert 1.5 < width(300) / width(2700) < 4.5


@pytest.mark.slow
def test_among_several_classes_it_is_of_the_explained_ones_probability():
    rng, x = uniform_frame(0, 500, "ab")
    model = HONAMClassifier(1, random_state=0).fit(x, np.digitize(x.a + rng.normal(0, 0.4, 500), [-0.3, 0.3])).model_
    for label in (None, 0):
        for result in model.predict(x[:20], uncertainty=True, explained_class=label).results:
            assert result.interval[0] < result.probabilities[str(result.explained_class)] < result.interval[1]


def test_bagged_estimators_give_a_spread_and_no_interval():
    (result,) = MODEL.predict(ROWS[:1], uncertainty=True, strict=False).results
    assert (result.spread > 0, result.interval) == (True, None)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_every_front_gives_the_same_and_a_record_replays(stocked_api, credit_model, credit):
    rows = credit.drop(columns="outcome")[:5]
    expected = credit_model.predict(rows, uncertainty=True).to_frame()[["interval.low", "interval.high"]]
    answer = stocked_api.explain("credit", rows, uncertainty=True)
    assert answer.to_frame()[list(expected)].to_numpy() == pytest.approx(expected.to_numpy())
    assert stocked_api.replay(answer.results[0].audit_id).matches
    rows.to_csv("rows.csv", index=False)
    written = pd.read_csv(StringIO(honam("predict", "credit", "rows.csv", "--uncertainty").out))
    assert written[list(expected)].to_numpy() == pytest.approx(expected.to_numpy())
