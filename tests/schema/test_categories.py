"""A model holds no rare text."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning
from honam.fit.fitting import prepare_problem
from honam.fit.screening import screen_labels
from honam.fit.settings import FitSettings
from honam.records.description import summarise
from honam.schema.columns import Column
from honam.schema.target import Target
from honam.schema.values import UNSEEN
from tests.support.schema_models import codes_of, model_of
from tests.support.simulations import REGRESSION

COMMON = ["shop"] * 3 + ["bank"] * 4


@pytest.mark.parametrize("options", [{}, {"recipe": "paper"}, {"model": "nit"}])
@pytest.mark.parametrize("names", [["Secret A"], [f"Secret {letter}" for letter in "AABCDEF"]])
def test_only_a_count_is_stored_and_described(names, options):
    model = model_of({"employer": COMMON + names}, **options)
    assert b"Secret" not in model.to_bytes()
    (feature,) = summarise(model)["schema"]["features"]
    assert feature["pooled_count"] == len(set(names))
    assert feature["categories"] == ["bank", "shop"]
    assert feature["typical"] == "bank"
    assert "Secret" not in repr((feature, model.shape("employer")))


def test_a_heavy_weight_does_not_make_one_row_common():
    frame = pd.DataFrame({"employer": [*COMMON, "Secret"]})
    estimator = HONAMRegressor(1, random_state=0).fit(frame, np.arange(8), sample_weight=[1] * 7 + [500])
    assert b"Secret" not in estimator.model_.to_bytes()


def test_a_category_needs_three_people_however_many_rows_they_have():
    frame = pd.DataFrame({"employer": [*COMMON * 2, *["Secret"] * 6, " Secret", "Secret"]})
    groups, weights = [*range(14), *["p"] * 3, *["q"] * 4, "r"], [1] * 21 + [0]
    estimator = HONAMRegressor(1, random_state=0).fit(frame, np.arange(22), sample_weight=weights, groups=groups)
    assert b"Secret" not in estimator.model_.to_bytes()
    assert estimator.model_.schema.columns[0].categories == ("bank", "shop")
    assert "Secret" in estimator.fit(frame, np.arange(22), groups=groups).model_.schema.columns[0].categories


def test_a_column_that_is_mostly_pooled_for_want_of_people_gets_a_warning():
    frame = pd.DataFrame({"town": [*COMMON, *["Secret"] * 8]})
    people = np.minimum(np.arange(15), 7)
    with pytest.warns(DataWarning, match="'town' has categories that fewer than 3 groups hold, in 8 rows"):
        prepare_problem(frame, np.arange(15.0), REGRESSION, FitSettings(), people=people)


def test_a_label_of_one_person_is_rare():
    with pytest.warns(DataWarning, match=r"1 label\(s\) in fewer than 3 training groups"):
        screen_labels(Target("y", "logit", ("a", "b", "c")), np.repeat([0.0, 1, 2], [30, 24, 6]), np.arange(60) // 6)


def test_rare_and_unknown_values_get_the_pooled_effect_and_a_warning():
    model = model_of({"employer": [*COMMON, "Rare A", "Rare B"]})
    shape = model.shape("employer")
    pooled_effect = shape.contributions[shape.axes[0].roles.index("pooled")]
    rows = [{"employer": "Rare A"}, {"employer": "Never seen"}]
    for sent in (rows, rows[:1], pd.DataFrame(rows)):
        answer = model.predict(sent)
        assert [each.features["employer"] for each in answer.results] == pytest.approx([pooled_effect] * len(sent))
        assert codes_of(answer) == [(row, "unseen_category") for row in range(len(sent))]


def test_a_column_stored_by_release_1_still_knows_its_rare_values():
    column = Column("x", "categorical", categories=("a", "b"), pooled=("c", "d"))
    assert column.pooled_count == 2
    assert [column.reader()(cell) for cell in "abcde"] == [0, 1, 2, 2, UNSEEN]
    assert column.typical(np.array([0.1, 0.2, 0.7, 0, 0])) == "b"


@pytest.mark.parametrize("odd", ["New\u00a0York", "New  York", "\uff2eew York"])
def test_a_rare_text_that_looks_like_a_category_gets_a_warning(odd):
    with pytest.warns(DataWarning, match="differ only in case or form") as caught:
        model_of({"town": [*COMMON, *["New York"] * 3, odd]})
    assert repr(odd) in str(caught[0].message)


def test_the_warning_about_spellings_names_no_rare_text():
    with pytest.warns(DataWarning, match=r"kept apart: \['BANK', 'Bank', 'bank'\]\.$"):
        model = model_of({"employer": [*COMMON, *["Bank"] * 3, "BANK", "Secret", "SECRET"]})
    assert model.schema.columns[0].pooled_count == 2


def test_rare_labels_are_counted_in_a_warning():
    target = Target("y", "logit", ("a", "b", "Secret"))
    with pytest.warns(DataWarning, match=r"'y' has 1 label\(s\) in fewer than 3") as caught:
        screen_labels(target, np.array([0, 1] * 30 + [2.0]))
    assert "Secret" not in str(caught[0].message)


def test_a_date_category_is_found_in_any_iso_spelling():
    (column,) = model_of({"x": [date(2024, 1, 1), date(2024, 2, 1)] * 3}, categorical=["x"]).schema.columns
    spellings = ["2024-02-01", "2024-02-01T00:00:00.000", pd.Timestamp("2024-02-01"), np.datetime64("2024-02-01")]
    assert list(map(column.reader(), spellings)) == [1] * 4
    assert column.reader()("2024-02-01 09:00") == UNSEEN
    assert replace(column, has_dates=False).reader()(spellings[1]) == UNSEEN


@pytest.mark.parametrize("categories", [("(0, 5]", "(5, 10]"), ("(0.0, 5.0]", "(5.0, 10.0]")])
def test_a_band_is_found_whether_its_ends_are_ints_or_floats(categories):
    read = Column("x", "categorical", categories=categories).reader()
    assert read(pd.Interval(5, 10)) == read(pd.Interval(5.0, 10.0)) == 1
    assert read(pd.Interval(5, 10, closed="left")) == read(pd.Interval(5.5, 10)) == UNSEEN
