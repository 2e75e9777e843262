"""A time to an event, through all that any version goes through."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.workbook_reader import Workbook
from honam.errors import InputError
from honam_training.simulated import simulated_patients
from tests.support.commands import honam, refusal
from tests.support.patients import FEATURES, register_mortality

pytestmark = pytest.mark.slow
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
TRAIN = "train", "patients.csv", "--target", "died", "--name", "mortality"
TIMED = *TRAIN, "--duration", "days", "--horizon", "1825,365"


def outcomes_at(table, day):
    """As they stood that long after the decisions."""
    died = table["died"] * (table["days"] <= day)
    return pd.DataFrame({"id": table.index, "outcome": died, "duration": table["days"].clip(upper=day)})


def test_follow_up_grows_until_the_report_is_that_of_the_same_rows_in_a_file(api):
    register_mortality(api)
    table = simulated_patients(600, seed=4)
    first = api.explain("mortality", table[FEATURES], ids=list(table.index)).results[0]
    assert api.add_outcomes("mortality", outcomes_at(table, 400)).added == 600
    early = api.performance("mortality")
    assert list(early.metrics) == ["concordance"]
    assert [each.observed is None for each in early.time_to_event.horizons] == [True, False]
    assert any("Too few were followed" in note for note in early.notes)

    counts = api.add_outcomes("mortality", outcomes_at(table, 9999))
    assert (counts.extended, counts.corrected) == ((table["days"] > 400).sum(), 0)
    assert counts.extended + counts.unchanged == 600
    late, from_file = api.performance("mortality"), api.evaluate("mortality", table)
    assert late.metrics == pytest.approx(from_file.metrics)
    assert late.time_to_event.horizons[0].observed == pytest.approx(from_file.time_to_event.horizons[0].observed)
    assert late.alarms == []

    shorter = [{"id": 0, "outcome": 1, "duration": 0}]
    counts = api.add_outcomes("mortality", shorter)
    assert (counts.corrected, counts.shortened) == (1, 1)
    stored = api.audit_record(first.audit_id).outcomes
    assert [(each.outcome, each.duration) for each in stored[:2]] == [(True, 0), (table["died"][0], table["days"][0])]
    assert "by days = 1825" in api.notice(first.audit_id, copy="file")
    assert api.replay_all().matched == 600
    api.checkpoint()
    assert api.verify_audit().problems == []


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([{"id": "a", "outcome": 1}], "Row 0: a duration must be"),
        ([{"id": "a", "outcome": 0, "duration": -3}], "0 or more, got -3"),
        (
            [{"id": "a", "outcome": 0, "duration": 3}, {"id": "a", "outcome": 0, "duration": 9}],
            "0 at 9 here, and 0 at 3",
        ),
        ([{"id": "twice", "outcome": 0, "duration": 3}], "a duration counts from one of them"),
    ],
)
@sqlite_only
def test_an_outcome_whose_duration_is_unclear_is_refused(registry, outcomes, message):
    register_mortality(registry)
    for ids in (["a", "twice"], ["b", "twice"]):
        registry.explain("mortality", simulated_patients(2)[FEATURES], ids=ids)
    with pytest.raises(InputError, match=message):
        registry.add_outcomes("mortality", outcomes)


@sqlite_only
def test_changes_reasons_recourse_and_reports_are_at_the_first_horizon(registry):
    register_mortality(registry)
    rows = simulated_patients(200, seed=4)[FEATURES].dropna()
    answers = registry.recourse("mortality", rows, ["albumin", "sodium"]).results
    plans = [
        (row, answer.plans[0]) for row, answer in zip(rows.to_dict("records"), answers, strict=True) if answer.plans
    ]
    changed = [row | plan.changes for row, plan in plans]
    assert 0.2 < max(result.risks["1825"] for result in registry.predict("mortality", changed).results) < 0.3
    assert registry.mask("mortality", ["stage"], reason="r").report["differences"]["concordance"]["difference"] < 0
    calibrated = registry.edit("mortality", [{"op": "calibrate", "mean": 0.2}], reason="r")
    assert calibrated.report["after"]["mean_prediction"] == pytest.approx(0.2, abs=1e-3)
    assert registry.set_approval_rate("mortality", 0.9, reason="r").report["after"]["approval_rate"] == pytest.approx(
        0.9, abs=0.01
    )

    # Counting the censored as survivors would put each of these near 0.2.
    truth = simulated_patients(1500, seed=1, with_truth=True)["true_risk"].mean()
    for group in registry.fairness("mortality").columns[0].groups:
        assert group.mean_outcome == pytest.approx(truth, abs=0.045)
    assert registry.cutoffs("mortality").cutoffs[-1].bad_rate == pytest.approx(truth, abs=0.035)
    assert registry.alternatives("mortality").current.accuracy > 0.65
    assert registry.summary("mortality").loss == "log_loss"


@sqlite_only
def test_the_workbook_gives_the_services_risks(registry):
    register_mortality(registry)
    book = Workbook(registry.exported("mortality", format="xlsx").data)
    rows = simulated_patients(20, seed=4)[FEATURES].dropna()
    for row, result in zip(rows.to_dict("records"), registry.predict("mortality", rows).results, strict=True):
        hazard = book.summary["Baseline hazard by 365"] * book.product("Hazard ratio", row)
        assert 1 - np.exp(-hazard) == pytest.approx(result.risks["365"])


@sqlite_only
def test_a_canary_that_ranks_worse_is_past_its_limit_long_before_the_horizon(registry):
    register_mortality(registry)
    worse = registry.mask("mortality", ["stage", "age"], reason="r").id
    registry.rollouts.start(worse, shadow=True, reason="r")
    table = simulated_patients(3000, seed=4)
    registry.explain("mortality", table[FEATURES], ids=list(table.index))
    registry.add_outcomes("mortality", outcomes_at(table, 700))
    assert any("concordance" in breach for breach in registry.rollouts.show("mortality").breaches)


@sqlite_only
def test_a_file_in_other_units_is_refused_by_evaluate(registry):
    register_mortality(registry)
    table = simulated_patients(300, seed=4)
    with pytest.raises(InputError, match="past the follow-up: the longest 'months'"):
        registry.evaluate("mortality", table.assign(months=table["days"] // 30), duration="months")


@pytest.mark.parametrize(
    ("arguments", "change", "message"),
    [
        ((*TRAIN, "--duration", "days"), {}, "both --duration and --horizon"),
        ((*TIMED, "--loss", "poisson"), {}, "takes no --loss"),
        ((*TIMED, "--features", "age,days"), {}, "The duration 'days' cannot be a feature"),
        (TIMED, {"days": lambda table: table["days"].mask(table.index == 5, -2)}, "ine 7"),
        (TIMED, {"relapse": lambda table: table["days"].where(table.index % 2 == 0, 99)}, "'relapse' predicts"),
        (TIMED, {"died": lambda table: table["days"]}, "are the two swapped"),
        (TIMED, {"died": 0}, "no events"),
        (TIMED, {"died": lambda table: np.where(table["died"], "dead", "survived")}, "Name the event with --positive"),
        (TIMED, {"days": lambda table: table["days"] // 30}, "past the follow-up"),
        (TIMED, {"last_visit": lambda table: table["days"] - 1}, "'last_visit' predicts the target almost perfectly"),
    ],
)
@sqlite_only
def test_a_job_that_cannot_be_right_names_its_fault(registry, arguments, change, message):
    simulated_patients(600).assign(**change).to_csv("patients.csv", index=False)
    assert message in refusal(*arguments)


@sqlite_only
def test_the_commands_train_retrain_score_and_report(registry):
    table = simulated_patients(2400).assign(patient=lambda table: table.index // 2)
    table[:1600].to_csv("patients.csv", index=False)
    table.to_csv("more.csv", index=False, sep=";", decimal=",")
    assert "concordance 0." in honam(*TIMED, "--order", "1", "--group-by", "patient").out
    assert "concordance" in honam("retrain", "mortality", "more.csv", "--keep-terms").out
    assert registry.load("mortality@2").target.horizons == (1825, 365)
    calibrated = registry.edit("mortality", [{"op": "calibrate", "mean": 0.4}], reason="r").id
    cut_off = registry.set_threshold("mortality", 0.3, reason="r").id
    assert "calibrated its risks" in refusal("retrain", calibrated, "more.csv", "--horizon", "365")
    assert "Give a new --threshold" in refusal("retrain", cut_off, "more.csv", "--horizon", "365")

    simulated_patients(500, seed=7).rename_axis("id").to_csv("later.csv")
    honam("predict", "mortality", "later.csv", "--record", "--id", "id", "-o", "scored.csv")
    assert {"risk.1825", "risk.365"} < set(pd.read_csv("scored.csv"))
    assert "500 added, 0 extended" in honam("outcomes", "add", "mortality", "later.csv", "--id", "id").out
    for report in (honam("models", "performance", "mortality"), honam("models", "evaluate", "mortality", "later.csv")):
        assert all(title in report.out for title in ("concordance", "KAPLAN-MEIER", "NET BENEFIT"))
    card = registry.card("mortality")
    assert all(
        title in card for title in ("Observed risk", "Net benefit", "Proportional hazards", "baseline hazard by 365")
    )
