"""What a plan may do, what it costs, and what is refused."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import percentileofscore

from honam import HONAMRegressor, Model
from honam.errors import InputError, LimitError
from honam.schema.columns import Column
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from tests.support.awkward import random_tables_model
from tests.support.random_compact import random_compact

HIGH = Target("y", "target", threshold=0.0, favourable="high")


@pytest.fixture
def declined(applicant):
    return applicant | {"debt_ratio": 0.7, "late_payments": 2}


def plans_of(model, row, changeable, **options):
    return model.recourse([row], changeable, **options).results[0].plans


def test_every_plan_keeps_to_its_limits_and_flips_the_decision(credit, credit_model):
    changeable = {
        "debt_ratio": {"direction": "decreasing", "min": 0.2, "step": 0.05},
        "income": {"max": 60000, "max_move": 15000},
        "years_employed": {"direction": "increasing"},
        "housing": {"levels": ["OWN"]},
        "has_guarantor": {"direction": "increasing"},
    }
    rows = credit[4000:4150].drop(columns="outcome")
    answer = credit_model.recourse(rows, changeable)
    assert answer == credit_model.recourse(rows.to_dict("records"), changeable)
    before = credit_model.predict(rows).results
    assert [result.status == "favourable" for result in answer.results] == [r.prediction == "repaid" for r in before]
    plans = [
        (row, plan) for row, each in zip(rows.to_dict("records"), answer.results, strict=True) for plan in each.plans
    ]
    assert {name for _, plan in plans for name in plan.changes} == changeable.keys()
    for row, plan in plans:
        new = row | plan.changes
        assert credit_model.predict([new]).results[0].prediction == plan.prediction == "repaid"
        assert plan.current == {name: row[name] for name in plan.changes}
        rules = {
            "debt_ratio": lambda new, old: 0.2 <= new < old and new in np.arange(21) / 20,
            "income": lambda new, old: new <= 60000 and abs(new - old) <= 15000,
            "years_employed": lambda new, old: new > old and type(new) is int,
            "housing": lambda new, old: new == "own" != old,
            "has_guarantor": lambda new, old: new is True and not old,
        }
        assert all(rules[name](value, row[name]) for name, value in plan.changes.items()), plan


def test_cost_is_in_percentiles_unless_one_is_given(credit, credit_model, declined):
    row = declined | {"debt_ratio": 0.45, "late_payments": 4}
    (plan,) = plans_of(credit_model, row, ["late_payments"])
    ranks = percentileofscore(credit["late_payments"][:4000], [4, plan.changes["late_payments"]], kind="mean")
    assert plan.cost == pytest.approx(ranks[0] - ranks[1])
    (priced,) = plans_of(credit_model, row, {"late_payments": {"cost": 2.5}})
    assert (priced.changes, priced.cost) == (plan.changes, 2.5 * (4 - plan.changes["late_payments"]))
    (free,) = plans_of(credit_model, row, {"late_payments": {"cost": 0}})
    assert (free.changes, free.cost) == (plan.changes, 0)
    assert (
        credit_model.recourse([declined], ["housing"]).to_frame()[["plan.1.cost", "nearest.cost"]].max(axis=None) == 50
    )


def test_a_plan_moves_no_further_than_it_must(credit_model, declined):
    (plan,) = plans_of(credit_model, declined, {"debt_ratio": {"step": 0.001}})
    short = declined | {"debt_ratio": plan.changes["debt_ratio"] + 0.001}
    assert credit_model.predict([short]).results[0].prediction == "default"


def test_nothing_becomes_a_code_or_missing_and_a_code_or_missing_number_stays():
    rng = np.random.default_rng(0)
    months = rng.choice([*range(10), np.nan], 600)
    frame = pd.DataFrame({"months": months, "owner": rng.choice(["yes", "no", None], 600)})
    outcome = np.where(np.isnan(months) | (months == 5), 20, months) + 20 * frame["owner"].isna()
    estimator = HONAMRegressor(1, favourable="high", special_codes=[5], random_state=0)
    model = estimator.fit(frame, outcome).model_.with_threshold(4.5)
    assert [plan.changes for plan in plans_of(model, {"months": 1, "owner": "no"}, ["months", "owner"])] == [
        {"months": 6}
    ]
    strict = model.with_threshold(100)
    for result in strict.recourse([{"months": code, "owner": "no"} for code in (5, None)], ["months"]).results:
        assert (result.status, result.nearest) == ("none", None)
        assert result.message.startswith("No change within the limits")
        assert result.message.endswith("no value to move to: months.")


def test_whole_numbers_stay_whole_after_an_edit_adds_knots(credit_model, declined):
    banded = Model.from_bytes(
        credit_model.edit([{"op": "band", "feature": "late_payments", "edges": [0.5, 2.5]}]).to_bytes()
    )
    (plan,) = plans_of(banded, declined | {"debt_ratio": 0.45, "late_payments": 5}, ["late_payments"])
    assert plan.changes["late_payments"] in (0, 2)
    assert type(plan.changes["late_payments"]) is int


def test_a_plan_stops_just_inside_a_band(credit_model, declined):
    banded = credit_model.edit([{"op": "band", "feature": "debt_ratio", "edges": [0.3141]}])
    result = banded.recourse([declined], {"debt_ratio": {"step": 0.0001}}).results[0]
    assert [*result.plans, result.nearest][0].changes == {"debt_ratio": 0.314}


def test_an_exposure_counts_towards_the_decision_and_cannot_change():
    schema = Schema((Column("x", "numeric", knots=(0.0, 100.0)),), offset=Offset("years", is_exposure=True))
    model = random_tables_model(schema, [(0,)], Target("y", "log", favourable="low"))
    ends = [result.prediction for result in model.predict([{"x": x, "years": 2} for x in (0, 100)]).results]
    row, threshold = {"x": 100 * int(np.argmax(ends)), "years": 2}, float(np.mean(ends))
    (plan,) = plans_of(model.with_threshold(threshold), row, ["x"])
    assert threshold * 0.95 < plan.prediction == model.predict([row | plan.changes]).results[0].prediction < threshold
    with pytest.raises(InputError, match="is the offset"):
        plans_of(model.with_threshold(threshold), row, ["years"])


def test_stored_limits_and_protected_columns_survive_a_file_a_mask_and_an_edit(credit_model, declined):
    limits = {"Debt_Ratio": {"min": 0.1}, "income": {}}
    model = credit_model.with_changeable(limits).with_protected(["sex"]).mask(["income"])
    model = Model.from_bytes(model.edit([{"op": "cap", "feature": "age", "above": 60}]).to_bytes())
    assert model.recourse([declined]) == model.recourse([declined], limits)
    assert list(plans_of(model, declined, None)[0].changes) == ["debt_ratio"]
    with pytest.raises(InputError, match="' SEX' is protected"):
        model.recourse([declined], [" SEX"])
    with pytest.raises(InputError, match="'debt_ratio' is protected"):
        model.with_protected(["debt_ratio"])
    with pytest.raises(InputError, match="Did you mean 'age'"):
        model.with_protected(["agee"])


def test_a_table_has_each_plan_in_words_and_as_json(credit_model, declined, applicant):
    rows = [declined, applicant | {"debt_ratio": 0.1, "income": 90000}]
    answer = credit_model.recourse(rows, ["debt_ratio"], ids=["a", 7])
    frame, changes = answer.to_frame(), answer.results[0].plans[0].changes
    assert frame[["id", "status"]].to_numpy().tolist() == [["a", "found"], [7, "favourable"]]
    assert frame["plan.1"][0] == f"debt_ratio from 0.7 to {changes['debt_ratio']}"
    assert json.loads(frame["plan.1.changes"][0]) == changes
    assert frame["plan.2"].isna().all()
    assert list(credit_model.recourse([], ["debt_ratio"]).to_frame()) == list(frame)[1:]


@pytest.mark.parametrize(
    ("changeable", "message"),
    [
        (None, "No feature was named as changeable, and this model was stored with none"),
        ({}, "No feature was named"),
        ("n0", "must each come with their limits"),
        (["n00"], "Did you mean 'n0'"),
        (["n0", "N0"], "twice"),
        ({"n0": True}, "must be a table"),
        ({"n0": {"minimum": 1}}, "Did you mean 'min'"),
        ({"n0": {"direction": "up"}}, "direction must be increasing or decreasing"),
        ({"n0": {"levels": [10**400]}}, "too large"),
        ({"n0": {"min": 2, "max": 1}}, "minimum must not be greater"),
        ({"n0": {"max": np.nan}}, "must be finite"),
        ({"n0": {"min": "0,2"}}, "'min' must be a number, and is text"),
        ({"n0": {"cost": -1}}, r"'cost' must be a number of at least 0\."),
        ({"n0": {"step": 0}}, "'step' must be a number above 0"),
        ({"n0": {"step": 1e-300}}, "too fine"),
        ({"n0": {"levels": ["1"]}}, "is a number, and its level '1' is not"),
        ({"n1": {"levels": [1, -9]}}, "special code"),
        ({"colour": {"direction": "increasing"}}, "is categorical, so it takes levels, cost, and no direction"),
        ({"colour": {"levels": ["gren"]}}, "Did you mean 'green'"),
        ({"colour": {"levels": ["missing"]}}, "cannot become 'missing'"),
        ({"colour": {"levels": ["rare"]}}, "cannot become 'rare'"),
        ({"flag": {"max": 1}}, "no max"),
    ],
)
def test_limits_that_do_not_fit_are_refused(changeable, message):
    model, frame = random_compact(0, 2, HIGH)
    with pytest.raises(InputError, match=message):
        model.recourse(frame, changeable)


def test_other_requests_that_cannot_be_answered_are_refused(credit_model, declined):
    model, frame = random_compact(0, 2, HIGH)
    for target, message in (
        (replace(HIGH, favourable=None), "no favourable outcome.*name one"),
        (replace(HIGH, threshold=None), "threshold"),
    ):
        with pytest.raises(InputError, match=message):
            replace(model, target=target).recourse(frame, ["n0"])
    for most in (0, 7, 2.0):
        with pytest.raises(InputError, match="max_changes must be"):
            model.recourse(frame, ["n0"], max_changes=most)
    for limits in ({"step": 0.5}, {"levels": [1.5]}):
        with pytest.raises(InputError, match="is a whole number"):
            credit_model.recourse([declined], {"late_payments": limits})
    with pytest.raises(LimitError):
        model.recourse(frame, [f"n{index}" for index in range(101)])


def test_by_default_a_plan_keeps_to_values_like_those_in_training():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"term": rng.choice([12, 24, 60], 600), "years": rng.integers(0, 20, 600) / 2})
    frame["home"] = rng.choice(["own", "rent", "?"], 600)
    outcome = frame["term"] + 6 * frame["years"] + 60 * (frame["home"] == "?")
    model = HONAMRegressor(1, favourable="high", random_state=0).fit(frame, outcome).model_.with_threshold(32.0)
    row = {"term": 12.0, "years": 0.0, "home": "own"}
    plans = plans_of(model, row, frame.columns, max_changes=np.int64(1))
    assert sorted(map(str, plans)) == ["term from 12 to 36", "years from 0 to 3.5"]
    assert plans_of(model, row, {"home": {"levels": ["?"]}})[0].changes == {"home": "?"}
