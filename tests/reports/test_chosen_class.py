"""Reports on one class of a multiclass model, against its own probabilities."""

import json

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier
from honam.errors import InputError
from honam_training.simulated import simulated_credit
from tests.support.commands import honam

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
FEATURES = ["debt_ratio", "housing", "sex"]


@pytest.fixture(scope="module")
def table():
    rows = simulated_credit(2400)
    risk = rows["debt_ratio"] + 0.15 * (rows["sex"] == "female") + np.random.default_rng(0).normal(0, 0.1, len(rows))
    return rows[FEATURES].assign(grade=pd.qcut(risk, 3, labels=["a", "b", "c"]).astype(str))


@pytest.fixture(scope="module")
def model(table):
    return (
        HONAMClassifier(order=1, favourable="a", random_state=0)
        .fit(table[FEATURES][:1200], table["grade"][:1200])
        .model_
    )


@pytest.fixture
def graded(api, model, table):
    api.register("grades", model, holdout=table[1200:1800], protected=["sex"])
    return api


def of_class_c(model, rows):
    chances, index = model.target.probabilities(model.scores(rows)), model.target.class_index("c")
    return rows.assign(chance=chances[:, index], predicted=chances.argmax(axis=1) == index, actual=rows["grade"] == "c")


def check_groups(fairness, expected):
    assert fairness["favourable"] == "c"
    assert fairness["columns"][0]["score_gap"]["higher_is_favourable"] is None
    means = expected.groupby("sex")[["predicted", "chance", "actual"]].mean()
    for group in fairness["columns"][0]["groups"]:
        found = group["favourable_rate"], group["mean_prediction"], group["mean_outcome"]
        assert found == pytest.approx(tuple(means.loc[group["group"]]))


def check_calibration(bins, expected):
    ascending = expected.sort_values("chance")
    assert sum(each["rows"] for each in bins) == len(expected)
    for each, end in zip(bins, np.cumsum([each["rows"] for each in bins]), strict=True):
        own = ascending[end - each["rows"] : end]
        assert (each["predicted"], each["observed"]) == pytest.approx((own["chance"].mean(), own["actual"].mean()))


def report(*arguments):
    return json.loads(honam(*arguments, "--class", "c", "--json").out)


@pytest.mark.slow
def test_fairness_comparison_and_previews_are_of_the_chosen_class(graded, model, table):
    rows = table[1200:1800]
    check_groups(report("models", "fairness", "grades"), of_class_c(model, rows))
    assert graded.fairness("grades", explained_class="c").favourable == "c"
    assert graded.fairness("grades", explained_class="a").columns == graded.fairness("grades").columns

    variant = graded.mask("grades", ["sex"], explained_class="c", reason="r")
    plain = graded.compare("grades", variant.id)
    compared = graded.compare("grades", variant.id, explained_class="c")
    previewed = report("mask", "grades", "--features", "sex", "--dry-run")["report"]
    for found in (variant.report, compared, previewed, report("models", "compare", "grades", variant.id)):
        for side, own in (("before", model), ("after", model.mask(["sex"]))):
            check_groups(found[side]["fairness"], of_class_c(own, rows))
            check_calibration(found[side]["metrics"]["reliability"], of_class_c(own, rows))
        assert (found["measures"], found["flipped"]) == (plain["measures"], plain["flipped"])
    assert graded.describe(variant.id).metrics == plain["after"]["metrics"]
    with pytest.raises(InputError, match="no class 'z'"):
        graded.fairness("grades", explained_class="z")


@pytest.mark.slow
def test_performance_and_evaluation_are_of_the_chosen_class(graded, model, table):
    rows, held_out = table[1800:], of_class_c(model, table[1200:1800])
    expected = of_class_c(model, rows)
    graded.explain("grades", rows[FEATURES], ids=[str(number) for number in rows.index])
    graded.add_outcomes("grades", [{"id": str(number), "outcome": grade} for number, grade in rows["grade"].items()])
    recorded = report("models", "performance", "grades")
    for found, own in ((recorded, expected), (report("models", "evaluate", "grades"), held_out)):
        check_groups(found["fairness"], own)
        check_calibration(found["calibration"], own)
        check_calibration(found["training"]["calibration"], held_out)
        means = own.groupby("housing")[["actual", "chance"]].mean()
        for each in next(fit for fit in found["features"] if fit["feature"] == "housing")["bins"]:
            assert (each["actual"], each["expected"]) == pytest.approx(tuple(means.loc[each["bin"]]))
    (month,) = recorded["periods"]
    check_calibration(month["calibration"], expected)
    rates = {each["group"]: each["approval_rate"] for each in month["groups"]["sex"]}
    assert rates == pytest.approx(expected.groupby("sex")["predicted"].mean().to_dict())

    chosen, plain = graded.performance("grades", explained_class="c"), graded.performance("grades")
    assert (chosen.metrics, chosen.alarms, chosen.approval_rate) == (plain.metrics, plain.alarms, plain.approval_rate)
    assert graded.evaluate("grades", rows, explained_class="c").fairness.favourable == chosen.fairness.favourable == "c"


def test_a_binary_model_takes_only_its_positive_class(stocked):
    assert stocked.fairness("credit", explained_class="default") == stocked.fairness("credit")
    with pytest.raises(InputError, match="Only a multiclass model"):
        stocked.fairness("credit", explained_class="repaid")
