"""Reports on a user's own rows and groups, and comparisons that flatter neither version."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from honam.errors import InputError
from honam.reports.rows.reviewed import Reviewed
from honam.schema.target import Target
from honam_training.simulated import simulated_credit
from tests.support.commands import honam
from tests.support.random_models import random_model

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def groups_of(report):
    return {column.column: {group.group: group.rows for group in column.groups} for column in report.columns}


def test_a_table_of_held_out_rows_is_measured_and_keeps_its_bands(api, credit_model, credit):
    rows = credit[4000:].assign(name="secret")
    version = api.register("credit", credit_model, holdout=rows, protected=["sex"], bands={"age": [62]})
    expected = roc_auc_score(rows["outcome"] == "default", credit_model.scores(rows)[:, 0])
    assert version.metrics["auroc"] == pytest.approx(expected)
    assert "name" not in api.holdout("credit").rows
    older = int((rows["age"] >= 62).sum())
    variant = api.mask("credit", ["age"], reason="Review")
    assert groups_of(api.fairness(variant.id))["age"] == {"under 62": 2000 - older, "62 and over": older}


def test_any_stored_column_can_take_the_callers_bands(stocked):
    report = stocked.fairness("credit", protected="Housing", bands="age=25,62")
    assert list(groups_of(report)) == ["housing", "age"]
    assert list(groups_of(report)["age"]) == ["under 25", "25 to under 62", "62 and over"]
    with pytest.raises(InputError, match="no data was given"):
        stocked.fairness("credit", outcome="outcome")


def test_the_held_out_rows_give_the_same_reports_when_sent_as_data(stocked_api, credit):
    stocked_api.mask("credit", ["sex"], reason="Review")
    rows = credit[4000:]
    sent = stocked_api.fairness("credit", data=rows)
    assert sent.columns == stocked_api.fairness("credit").columns
    assert "'late_payments': the number is outside the training range" in sent.notes[0]
    assert stocked_api.cutoffs("credit", data=rows).cutoffs == stocked_api.cutoffs("credit").cutoffs
    assert stocked_api.compare("credit@1", "credit@2", data=rows) | {"notes": []} == stocked_api.compare(
        "credit@1", "credit@2"
    )


def test_batch_users_get_fairness_drift_and_flips_with_no_outcomes(stocked_api):
    stocked_api.mask("credit", ["sex"], reason="Review")
    table = simulated_credit(1000, seed=1).drop(columns="outcome").assign(income=lambda rows: rows["income"] * 2)
    female = stocked_api.fairness("credit", data=table).columns[0].groups[0]
    assert female.ratio < 0.95
    assert (female.mean_outcome, female.error_rate) == (None, None)
    assert [each.feature for each in stocked_api.drift("credit", data=table).features if each.shift != "stable"] == [
        "income"
    ]
    report = stocked_api.compare("credit@1", "credit@2", data=table)
    assert report["flipped"]["rows"] > 0
    assert (report["after"]["metrics"], report["differences"]) == ({}, {})
    assert "no column 'outcome'" in report["notes"][0]


def test_a_paired_interval_finds_a_difference_that_two_separate_ones_would_hide(stocked_api, credit):
    report = stocked_api.mask("credit", ["sex"], reason="Review").report
    difference = report["differences"]["auroc"]
    assert difference["difference"] == report["after"]["metrics"]["auroc"] - report["before"]["metrics"]["auroc"]
    assert difference["interval"][1] < 0
    parent, variant = (stocked_api.evaluate(f"credit@{n}", credit[4000:]).intervals["auroc"] for n in (1, 2))
    assert variant[1] > parent[0]


def test_two_fits_are_compared_on_the_rows_that_both_held_out(stocked_api, credit_model, credit):
    stocked_api.register("credit", credit_model, holdout=credit[3000:4500].sample(frac=1, random_state=0))
    report = stocked_api.compare("credit@1", "credit@2")
    rows = credit[4000:4500]
    assert (report["rows"], report["warning"]) == (500, None)
    expected = roc_auc_score(rows["outcome"] == "default", credit_model.scores(rows)[:, 0])
    assert report["before"]["metrics"]["auroc"] == pytest.approx(expected)


def test_without_such_rows_the_warning_comes_first(stocked, credit_model, credit):
    stocked.register("credit", credit_model, holdout=credit[:1000])
    report = stocked.compare("credit@1", "credit@2")
    assert "credit@1 may have been fitted on some" in report["warning"]
    assert report["notes"][0] == report["warning"]
    assert honam("models", "compare", "credit@1", "credit@2").out.startswith(f"Warning: {report['warning']}")


def test_rows_that_merely_look_alike_are_not_taken_for_the_same_rows(api, credit_model, credit):
    few_kinds = credit[:20].sample(1000, replace=True, random_state=0)
    api.register("credit", credit_model, holdout=few_kinds[:500])
    api.register("credit", credit_model, holdout=few_kinds[500:])
    assert api.compare("credit@1", "credit@2")["warning"]


def test_the_training_table_is_refused_and_data_that_may_hold_some_of_it_gets_a_warning(stocked_api, credit):
    with pytest.raises(InputError, match="credit@1 was fitted on"):
        stocked_api.evaluate("credit", credit)
    assert "credit@1 learned from" in stocked_api.evaluate("credit", credit.sample(600, random_state=0)).warning
    assert stocked_api.evaluate("credit", credit[4000:5000]).warning is None
    assert stocked_api.evaluate("credit", simulated_credit(6000, seed=1)).warning is None


def test_a_release_1_gamma_model_gets_its_loss_from_its_job(registry):
    model, frame = random_model(0, 2)
    model, frame = replace(model, target=Target("y", "log")), frame[1:]  # its training rows would be refused
    registry.register("m", model, training={"settings": {"loss": "gamma", "tweedie_power": 1.5}})
    assert Reviewed.of(registry._store, "m").model.target.tweedie_power == 2
    assert registry.evaluate("m", frame.assign(y=np.arange(len(frame)) + 1.0)).metrics["gamma_deviance"] > 0
    with_zero = registry.evaluate("m", frame.assign(y=np.arange(len(frame))))
    assert with_zero.metrics["gamma_deviance"] is None
    assert any("Some outcomes are 0" in note for note in with_zero.notes)
