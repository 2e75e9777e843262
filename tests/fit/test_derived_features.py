"""Derived features and ordered categories, from the fit to the model's own methods."""

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor, Model
from honam.errors import DataWarning, InputError
from honam.fit.input_options import parse_derive, parse_ordered
from tests.support.schema_models import model_of
from tests.support.simulations import GRADES, LOAN_FORMULAS


@pytest.fixture(scope="module")
def rows(loans):
    return loans.drop(columns="outcome")[2400:].reset_index(drop=True)


def test_a_formula_is_a_feature_and_a_date_is_only_an_input(loan_model):
    assert loan_model.features == ("income", "payment", "grade", "payment_share", "months_on_file")
    assert loan_model.schema.inputs == ("income", "payment", "grade", "opened", "applied")
    with pytest.raises(InputError, match=r"'opened' is no feature.*\['months_on_file'\]"):
        loan_model.shape("opened")


@pytest.mark.slow
def test_it_is_the_model_that_columns_computed_by_hand_would_give(loans, rows):
    def fitted(table, **options):
        return HONAMClassifier(order=1, random_state=0, **options).fit(table[:600], loans["outcome"][:600]).model_

    raw = loans[["income", "payment"]]
    by_hand = raw.assign(share=raw["payment"] / raw["income"])
    derived = fitted(raw, derive={"share": "Payment / income"})
    np.testing.assert_allclose(derived.scores(raw), fitted(by_hand).scores(by_hand))


def test_the_model_file_holds_them(loan_model, rows):
    loaded = Model.from_bytes(loan_model.to_bytes())
    assert loaded.schema == loan_model.schema
    assert loaded.explain(rows) == loan_model.explain(rows)


def test_one_row_a_list_and_a_table_agree_and_a_reason_quotes_the_derived_value(loan_model, rows):
    records = rows[:40].to_dict("records")
    in_table = loan_model.explain(rows[:40]).results
    assert loan_model.explain(records).results == in_table
    quoted = []
    for row, expected in zip(records, in_table, strict=True):
        (alone,) = loan_model.explain([row]).results
        assert alone.score == pytest.approx(expected.score)
        assert [(each.feature, each.value) for each in alone.reasons] == [
            (each.feature, each.value) for each in expected.reasons
        ]
        quoted += [(each.value, row) for each in alone.reasons if each.feature == "payment_share"]
    assert quoted
    assert all(value == row["payment"] / row["income"] for value, row in quoted)


def test_a_derived_value_that_is_sent_is_never_used(loan_model, rows):
    row = rows.iloc[0].to_dict()
    answer = loan_model.predict([row | {"payment_share": 9.0}])
    assert answer.results == loan_model.predict([row]).results
    assert [warning.feature for warning in answer.warnings] == ["payment_share"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"opened": None}, "'opened'.*missing"),
        ({"opened": "03/04/2020"}, "'opened'.*day or the month first"),
        ({"opened": 43_000}, "'opened'.*not a date"),
        ({"opened": "1024-01-01"}, "'months_on_file'.*far outside"),
        ({"grade": "E"}, "'grade'"),
    ],
)
def test_a_bad_input_is_refused_by_its_name(loan_model, rows, change, cause):
    row = rows.iloc[0].to_dict() | change
    for sent in ([row], [row, row], pd.DataFrame([row])):
        with pytest.raises(InputError, match=cause):
            loan_model.predict(sent)


def test_a_formulas_own_missing_result_is_scored_with_a_warning(loan_model, rows):
    answer = loan_model.predict([rows.iloc[0].to_dict() | {"income": 0}])
    assert "payment_share" in {warning.feature for warning in answer.warnings}


@pytest.mark.parametrize(("column", "formula"), [("income", "payment_share"), ("opened", "months_on_file")])
def test_a_mask_of_a_column_leaves_no_formula_that_reads_it(loan_model, rows, column, formula):
    masked = Model.from_bytes(loan_model.mask([column]).to_bytes())
    assert formula not in masked.features
    assert not any(column in each.inputs for each in masked.schema.formulas.values())
    scores = masked.scores(rows.drop(columns=column))
    np.testing.assert_array_equal(masked.scores(rows.assign(**{column: rows[column].to_numpy()[::-1]})), scores)
    assert not masked.predict(rows[:1]).warnings


def test_a_mask_of_a_formula_keeps_the_features_that_it_read(loan_model):
    assert loan_model.mask(["payment_share", "months_on_file"]).schema.inputs == ("income", "payment", "grade")


def test_a_derived_feature_is_edited_as_any_number_is(loan_model, rows):
    capped = loan_model.edit([{"op": "cap", "feature": "months_on_file", "above": 24}])
    old = [rows.iloc[0].to_dict() | {"applied": "2025-01-01", "opened": day} for day in ("2023-01-01", "2017-01-01")]
    assert [len(set(each.scores(old).ravel())) for each in (loan_model, capped)] == [2, 1]


def test_every_recourse_plan_flips_its_decision_from_the_raw_columns(loan_model, rows):
    changeable = {"payment": {"direction": "decreasing"}, "income": {}, "grade": {"direction": "decreasing"}}
    records = rows[:200].to_dict("records")
    answer = loan_model.recourse(records, changeable)
    plans = [(row, plan) for row, each in zip(records, answer.results, strict=True) for plan in each.plans]
    assert len(plans) > 100
    assert {name for _, plan in plans for name in plan.changes} == changeable.keys()
    changed = loan_model.predict([row | plan.changes for row, plan in plans]).results
    assert {result.prediction for result in changed} == {"repaid"}
    assert all(plan.changes.get("grade", "") < row["grade"] for row, plan in plans)


@pytest.mark.parametrize(("name", "cause"), [("payment_share", "payment"), ("opened", "date")])
def test_recourse_moves_neither_a_derived_feature_nor_a_date(loan_model, rows, name, cause):
    with pytest.raises(InputError, match=f"'{name}'.*{cause}"):
        loan_model.recourse(rows[:1], [name])


@pytest.mark.slow
def test_an_ordered_category_can_be_monotone_against_its_data():
    rng = np.random.default_rng(0)
    size, levels = rng.choice(["small", "medium", "large"], 400), ["small", "medium", "large", "huge"]
    table, sizes = pd.DataFrame({"size": size}), pd.DataFrame({"size": levels[:3]})
    outcome = table["size"].map({"small": 0, "medium": 3, "large": 2}) + rng.normal(0, 0.5, 400)
    options = {"order": 1, "ordered": {"size": levels}, "random_state": 0}
    free = HONAMRegressor(**options).fit(table, outcome)
    assert free.predict(sizes) == pytest.approx([0, 3, 2], abs=0.2)
    rising = HONAMRegressor(monotone={"size": "increasing"}, **options).fit(table, outcome)
    assert rising.predict(sizes) == pytest.approx([0, 2.5, 2.5], abs=0.2)
    assert np.diff(rising.predict(pd.DataFrame({"size": levels}))).min() >= -1e-9
    edited = free.model_.edit([{"op": "monotone", "feature": "size", "direction": "increasing"}])
    assert edited.scores(sizes).ravel() == pytest.approx([0, 2.5, 2.5], abs=0.2)


def test_a_constraint_on_a_column_holds_through_its_formulas(loans, rows):
    def fitted(formula):
        estimator = HONAMClassifier(1, derive={"f": formula}, monotone={"income": "increasing"}, random_state=0)
        return estimator.fit(loans[["income", "payment"]][:600], loans["outcome"][:600] == "default").model_

    model, incomes = fitted("payment / income"), np.linspace(1000, 9000, 50)
    assert np.diff(model.scores(pd.DataFrame({"income": incomes, "payment": 900})).ravel()).min() >= -1e-9
    with pytest.raises(InputError, match="'f' moves both ways"):
        fitted("abs(income - 3000)")


def test_a_date_that_no_formula_reads_is_left_out_with_a_formula_that_works(rows):
    with pytest.warns(DataWarning, match="'opened', 'applied'") as told:
        assert model_of(rows).schema.left_out == ("opened", "applied")
    example = str(told[0].message).split("--derive ")[1].strip("'.")
    assert model_of(rows, derive=example).features[-1] == "months"


@pytest.mark.filterwarnings("ignore:Left out, as dates")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"derive": {"x": "paymnt / income"}}, r"Did you mean 'payment'.*\n  paymnt / income\n  \^{6}$"),
        ({"derive": {"x": "grade * 2"}}, "'grade' holds categories"),
        ({"derive": {"x": "applied - opened"}}, "'applied' holds dates"),
        ({"derive": {"x": "month(income)"}}, "'income'.*is not a date"),
        ({"derive": {"Income": "payment * 2"}}, "needs a name of its own"),
        ({"derive": {"x": "payment * 2", "y": "x + 1"}}, "'x' is derived too"),
        ({"derive": LOAN_FORMULAS, "ordered": {"grade": GRADES[:3]}}, "'grade'.*'D'"),
        ({"ordered": {"grade": ["A", "a"]}}, "different categories"),
        ({"ordered": {"grade": set(GRADES)}}, "lowest first"),
        ({"derive": "payment / income"}, "such as share=payment/income"),
    ],
)
def test_an_option_that_does_not_fit_the_table_is_refused(rows, options, cause):
    with pytest.raises(InputError, match=cause):
        model_of(rows, **options)


def test_the_flags_text_gives_what_a_job_file_does():
    assert parse_derive("auto; a = min(x, `y;=z`)") == {"auto": True, "a": "min(x, `y;=z`)"}
    assert parse_ordered("grade=A, B;stars=1,2") == parse_ordered({"grade": ["A", "B"], "stars": [1, 2.0]})


def test_a_monotone_edit_refuses_a_column_that_also_acts_through_a_formula(loan_model):
    edit = {"op": "monotone", "feature": "payment", "direction": "decreasing"}
    with pytest.raises(InputError, match=r"also acts through the formulas .*payment_share"):
        loan_model.edit([edit])
    with pytest.raises(InputError, match="also acts through the formulas"):
        loan_model.edit([edit | {"op": "band", "count": 4}])
    curve = loan_model.edit([edit | {"keep_interactions": True}]).shape("payment").contributions
    assert np.diff(curve).max() <= 1e-12
