"""The table of value rules in docs/values.md, row by row, for dicts, frames and training."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning, InputError
from honam.schema.infer import infer_type

ROW = {"size": 1, "partial": 2.0, "owner": True, "kind": "NA", "code": "1"}


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.integers(0, 6, 600),
            "partial": rng.choice([1.0, 2.0, 3.0, np.nan], 600),
            "owner": rng.random(600) < 0.5,
            "kind": rng.choice(["NA", "None", "Flat", "aa", "AA"], 600),
            "code": rng.choice(["1", "2", "01234"], 600),
        }
    )
    effects = frame["kind"].map({"NA": 1, "None": 2, "Flat": 3, "aa": 4, "AA": 5}) + frame["code"].astype(int) % 7
    frame["code"] = frame["code"].astype("category")
    with pytest.warns(DataWarning, match="differ only in case or form"):
        estimator = HONAMRegressor(2, random_state=0).fit(
            frame, frame["size"] + frame["partial"].fillna(9) + frame["owner"] + effects
        )
    return estimator.model_


@pytest.fixture(params=["dicts", "frame"])
def ask(request, model):
    def predict(row=ROW, strict=False, **changes):
        rows = [ROW, row | changes] if row.keys() | changes.keys() == ROW.keys() else [row | changes]
        sent = rows if request.param == "dicts" else pd.DataFrame(rows, dtype=object)
        answer = model.predict(sent, strict=strict)
        return answer.results[-1], [(warning.code, warning.feature) for warning in answer.warnings]

    return predict


def test_keys_in_any_order_are_bound_by_name(ask):
    assert ask(dict(reversed(ROW.items()))) == ask()


@pytest.mark.parametrize("one", [1.0, "1", " 1.0 ", "1e0", np.int8(1), np.float32(1), Decimal("1.00")])
def test_each_spelling_of_a_number_is_one_value(ask, one):
    assert ask(size=one, code=one) == ask()


@pytest.mark.parametrize(("truth", "spellings"), [(True, ["True", "TRUE", 1, "1", 1.0]), (False, ["False", 0, "0"])])
def test_each_spelling_of_a_boolean_is_one_value(ask, truth, spellings):
    assert all(ask(owner=spelling) == ask(owner=truth) != ask(owner=not truth) for spelling in spellings)


@pytest.mark.parametrize("cell", [2, "yes", "banana", [], -1])
def test_nothing_is_cast_by_truthiness(ask, cell):
    with pytest.raises(InputError, match="'owner': expected true or false"):
        ask(owner=cell)


@pytest.mark.parametrize("missing", [None, np.nan, "", " ", "NA", "n/a", "?", ".", ".a", "._", pd.NA, Decimal("NaN")])
def test_a_missing_value_has_its_learned_effect_where_training_had_some(ask, missing):
    result, warnings = ask(partial=missing)
    assert result.score - ask(partial=2)[0].score == pytest.approx(7, abs=0.3)
    assert warnings == []


def test_na_and_none_are_categories(ask):
    assert ask(kind="None")[0].score - ask(kind="NA")[0].score == pytest.approx(1, abs=0.3)
    assert ask(kind="None")[1] == []


@pytest.mark.parametrize(
    ("feature", "cell", "code"),
    [
        ("size", None, "unexpected_missing"),
        ("owner", "", "unexpected_missing"),
        ("kind", None, "unexpected_missing"),
        ("kind", "Castle", "unseen_category"),
        ("code", 1234, "unseen_category"),
    ],
)
def test_what_training_never_saw_has_the_average_effect(ask, model, feature, cell, code):
    result, warnings = ask(**{feature: cell})
    assert warnings == [(code, feature)]
    assert result.features[feature] == 0
    assert result.score == pytest.approx(model.mask([feature]).predict([ROW]).results[0].score)
    with pytest.raises(InputError) as refusal:
        ask(strict=True, **{feature: cell})
    assert refusal.value.code == code
    assert refusal.value.row == 1
    assert refusal.value.feature == feature


def test_letter_case_and_outer_spaces_find_the_known_one(ask):
    assert ask(kind=" fLAT ") == ask(kind="Flat")
    assert ask({f" {key.upper()}": value for key, value in ROW.items()}) == ask()


def test_exact_text_wins_and_an_ambiguous_spelling_is_refused(ask):
    assert ask(kind="AA")[0].score - ask(kind="aa")[0].score == pytest.approx(1, abs=0.3)
    with pytest.raises(InputError, match="could be any of"):
        ask(kind="Aa")
    with pytest.raises(InputError, match="without a guess"):
        ask({key: value for key, value in ROW.items() if key != "size"}, Size=1, SIZE=2)


@pytest.mark.parametrize(("outside", "edge"), [(-3, 0), (55, 5)])
def test_a_number_outside_the_range_is_held_at_the_edge(ask, outside, edge):
    assert ask(size=outside, strict=True) == (ask(size=edge)[0], [("out_of_range", "size")])
    assert ask(size=outside * 1e300)[0] == ask(size=edge)[0]
    assert ask(size=edge)[1] == []


def test_an_absent_key_is_named_with_the_nearest_one(ask):
    with pytest.raises(InputError, match=r"'owner' is absent.*nearest.*'ownr'") as refusal:
        ask({key.replace("owner", "ownr"): value for key, value in ROW.items()})
    assert refusal.value.code == "missing_feature"
    assert refusal.value.feature == "owner"


def test_an_extra_key_is_ignored_with_a_warning(ask):
    assert ask(notes=["anything"]) == (ask()[0], [("extra_column", "notes")])


@pytest.mark.parametrize(
    "cell",
    ["banana", True, np.True_, np.inf, "inf", "1e999", 10**400, [1], {}, "1_0", "1,5"],
    ids=lambda c: repr(c)[:12],
)
def test_what_is_not_a_number_is_refused_by_row_and_feature(ask, cell):
    with pytest.raises(InputError) as refusal:
        ask(size=cell)
    assert refusal.value.code == "invalid_value"
    assert refusal.value.row == 1
    assert refusal.value.feature == "size"


def test_two_columns_of_one_name_are_refused(model):
    with pytest.raises(InputError, match="2 columns are named 'size'"):
        model.predict(pd.DataFrame([[*ROW.values(), 3]], columns=[*ROW, "size"]))


@pytest.mark.parametrize("dtype", ["string", "category", "Int64", "float32", "int64[pyarrow]"])
def test_a_frames_types_do_not_matter(model, dtype):
    frame = pd.DataFrame([ROW | {"code": 1}, ROW | {"size": 4, "code": 2}])
    assert model.predict(frame.astype({"size": dtype, "code": dtype})).results == model.predict(frame).results


def test_warnings_past_a_hundred_are_counted(model):
    answer = model.predict([ROW | {"size": 9}] * 130)
    assert len(answer.warnings) == 100
    assert answer.warnings_omitted == 30


@pytest.mark.parametrize("dtype", [object, "string"])
@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["true", "False", ""], "boolean"),
        ([True, False, None], "boolean"),
        (["0", "1"], "numeric"),
        ([" 0.5", "NA", "?", "+2e3"], "numeric"),
        (["0.5", ".", "2"], "numeric"),
        (["0.5", ".a", ".Z"], "numeric"),
        ([".c", ".h", "."], "categorical"),
        (["01234", "90210"], "categorical"),
        (["yes", "no"], "categorical"),
    ],
)
def test_training_types_a_column_by_its_values(cells, kind, dtype):
    assert infer_type(pd.Series(cells, dtype=dtype), "x").kind == kind


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*map(str, range(50)), "unknown"], "mostly numbers, but also.*unknown"),
        (["1,5", "2,25", "3"], "plain numbers"),
        ([*map(str, range(20)), *"-" * 40], "mostly numbers"),
        ([*(f"{n},5" for n in range(20)), "unknown"], "mostly numbers"),
        ([*"012" * 20, "1o"], "mostly numbers, but also.*1o"),
        (["1 year", *(f"{age} years" for age in range(2, 20))], "numbers with a unit"),
        ([f"{n:02}.5" for n in range(20)], "'00.5' has a leading zero"),
    ],
)
def test_training_does_not_take_damaged_numbers_for_categories(cells, cause):
    with pytest.raises(InputError, match=cause):
        infer_type(pd.Series(cells), "x")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-02", "2024-02-03"],
        ["01-Jan-2020", "March 3, 2021", "1/2/2020"],
        ["Jan-2020", "2020-02"],
        pd.to_datetime(["2024-01-02", "2024-02-03"]),
    ],
)
def test_training_does_not_take_dates_for_categories(cells):
    assert infer_type(pd.Series(cells), "x").kind == "date"


@pytest.mark.parametrize("cells", [["27.9", "09.5"], ["0", "1", "2", "3+"]])
def test_numbers_never_become_categories_in_silence(cells):
    with pytest.warns(DataWarning, match="'x'.*categorical"):
        assert infer_type(pd.Series(cells), "x").kind == "categorical"
