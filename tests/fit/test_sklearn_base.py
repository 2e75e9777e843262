import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor
from honam.errors import DataWarning
from tests.support.random_models import random_frame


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
    assert result.prediction == labels[1]
    assert type(result.prediction) is type(labels[1])
    assert result.explained_class == labels[positive]
    assert sorted(result.probabilities) == keys
    assert estimator.predict(frame[190:191]).tolist() == [labels[1]]
    assert estimator.predict_proba(frame[190:191])[0, 1] == result.probabilities[keys[1]]


def test_estimators_bind_numbered_columns_by_name_and_warn_of_unseen_values():
    frame = random_frame(np.random.default_rng(0), rows=200).set_axis(range(6), axis=1)
    estimator = HONAMRegressor(1, random_state=0).fit(frame, frame[1] + frame[2])
    assert estimator.predict(frame[[2, 1, 0, 3, 4, 5]]).tolist() == estimator.model_.scores(frame)[:, 0].tolist()
    with pytest.warns(DataWarning, match="'4'.*never saw"):
        estimator.predict(frame.replace("red", "mauve"))


def test_columns_that_go_by_position_get_a_warning_if_one_side_had_names():
    frame = pd.DataFrame({"a": [0.1, 0.7, 0.4] * 3, "b": [3.0, 1.0, 2.0] * 3})
    array, y = frame.to_numpy(), frame.sum(axis=1)
    on_frame, on_array = (HONAMRegressor(1, random_state=0).fit(X, y) for X in (frame, array))
    expected = on_frame.predict(frame).tolist()
    for unnamed in (array, array.tolist()):
        with pytest.warns(DataWarning, match=r"X does not have valid feature names.*as \['a', 'b'\]") as caught:
            assert on_frame.predict(unnamed).tolist() == expected
        assert caught[0].filename == __file__
    with pytest.warns(DataWarning, match="X has feature names, but HONAMRegressor was fitted without"):
        assert on_array.predict(frame).tolist() == expected
    for unremarkable in (array, pd.DataFrame(array), frame.set_axis(["x0", "x1"], axis=1)):
        assert on_array.predict(unremarkable).tolist() == expected
