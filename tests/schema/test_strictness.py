"""A row that the model has no grounds to score is refused, alone or among others, unless `strict` is off."""

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning, InputError
from honam.model.model import Model
from honam.schema.columns import Column
from tests.support.exported_sql import additive_model

ROW = {"size": 15, "partial": 2.0, "housing": "rent", "employer": "Acme", "unused": 1}


@pytest.fixture(scope="module")
def estimator():
    """`size` runs from 10 to 20, so ten widths outside it are -90 and 120."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.integers(10, 21, 400),
            "partial": rng.choice([1.0, 2.0, np.nan], 400),
            "housing": rng.choice(["rent", "own"], 400),
            "employer": [*rng.choice(["Acme", "Bolt"], 398), "Rare A", "Rare B"],
            "unused": rng.integers(0, 3, 400),
        }
    )
    effects = 4 * (frame["housing"] == "own") + 4 * (frame["employer"] == "Bolt") + 2 * frame["partial"].fillna(4)
    return HONAMRegressor(1, select=4, max_size="full", random_state=0).fit(frame, frame["size"] + effects)


@pytest.fixture(scope="module")
def model(estimator):
    return estimator.model_


@pytest.fixture(params=["alone", "dicts", "frame"])
def score(request):
    """Gives the score of `ROW` with some changes, or the code and the feature of its refusal."""

    def of(model, strict=True, **changes):
        rows = [ROW | changes] if request.param == "alone" else [ROW, ROW | changes]
        sent, options = pd.DataFrame(rows) if request.param == "frame" else rows, {} if strict else {"strict": False}
        try:
            return model.predict(sent, **options).results[-1].score
        except InputError as error:
            refusal = error
        assert [each["row"] for each in refusal.rows] == [refusal.row] == [len(rows) - 1]
        return refusal.code, refusal.feature

    return of


def test_a_row_of_nulls_is_refused(model, score):
    assert score(model, **dict.fromkeys(ROW)) == ("unexpected_missing", "size")


def test_a_gap_is_scored_where_training_had_gaps(model, score):
    assert score(model, partial=None) - score(model) == pytest.approx(4, abs=0.3)


def test_a_misspelt_category_is_refused(model, score):
    assert score(model, housing="rnet") == ("unseen_category", "housing")
    assert score(model, housing=" Rent") == score(model)


@pytest.mark.parametrize(("edge", "limit", "past"), [(10, -90, -90.001), (20, 120, 120.001)])
def test_a_number_is_held_at_the_edge_for_ten_widths_and_then_refused(model, score, edge, limit, past):
    assert score(model, size=limit) == score(model, size=edge)
    assert score(model, size=past) == ("out_of_range", "size")
    assert score(model, strict=False, size=past) == score(model, size=edge)


@pytest.mark.parametrize(("cap", "scored_as"), [(18, 18), (20, 20), (500, 20)])
def test_a_cap_admits_any_number_past_its_own_end(model, score, cap, scored_as):
    capped = model.edit([{"op": "cap", "feature": "size", "above": cap}])
    for each in (capped, Model.from_bytes(capped.to_bytes())):
        assert score(each, size=1e9) == pytest.approx(score(model, size=scored_as))
        assert score(each, size=-90) == pytest.approx(score(model, size=10))
        assert score(each, size=-91) == ("out_of_range", "size")


def test_a_second_cap_keeps_the_first(model, score):
    capped = model.edit([{"op": "cap", "feature": "size", "above": 18}])
    both = capped.edit([{"op": "cap", "feature": "size", "below": 12}])
    assert score(both, size=1e9) == pytest.approx(score(model, size=18))
    assert score(both, size=-1e9) == pytest.approx(score(model, size=12))


@pytest.mark.parametrize("cell", [None, 1e9])
def test_a_feature_in_no_term_is_not_checked(model, score, cell):
    assert model.schema.optional == ("unused",)
    assert score(model, unused=cell) == score(model)


def test_a_new_category_is_scored_as_the_rare_ones_are(model, score):
    assert score(model, employer="Never seen") == score(model, employer="Rare A") != score(model)
    assert isinstance(score(model, employer="Never seen"), float)


@pytest.mark.parametrize("method", ["predict", "explain"])
def test_the_error_lists_every_refused_row(model, method):
    rows = [ROW, ROW | {"housing": "rnet"}, ROW, ROW | {"size": 999, "housing": None}, *[ROW | {"size": None}] * 200]
    with pytest.raises(InputError, match=r"Row 1, 'housing'.* 201 more row.*turn strict scoring off") as refusal:
        getattr(model, method)(rows)
    assert [(each["row"], each["code"], each["feature"]) for each in refusal.value.rows] == [
        (1, "unseen_category", "housing"),
        (3, "out_of_range", "size"),
        *((row, "unexpected_missing", "size") for row in range(4, 204)),
    ]


def test_measuring_stays_lenient(estimator, model):
    rows = pd.DataFrame([ROW | {"housing": "rnet"}, ROW | {"size": None}, ROW | {"size": 999}])
    expected = [result.score for result in model.predict(rows, strict=False).results]
    assert model.scores(rows)[:, 0].tolist() == expected
    with pytest.warns(DataWarning, match="training never saw"):
        assert estimator.predict(rows).tolist() == expected


def test_a_code_that_training_never_saw_is_called_a_code():
    model = additive_model(Column("x", "numeric", knots=(0.0, 1.0), unseen_codes=(-7.0,)))
    for rows in ([{"x": -7}], pd.DataFrame({"x": [-7, 0.5]})):
        with pytest.raises(InputError, match="'x': the special code was not seen in training") as refusal:
            model.predict(rows)
        (warning,) = model.predict(rows, strict=False).warnings
        assert warning.code == refusal.value.code == "unseen_category"
        assert "the special code was not seen" in warning.message
