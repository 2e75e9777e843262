from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, mean_poisson_deviance, roc_auc_score

from honam import HONAMClassifier, HONAMRegressor
from honam.errors import InputError
from honam.scoring.options import ScoringOptions
from honam_training.decisions import EXPLAIN, record_decisions
from honam_training.simulated import simulated_credit
from tests.support.records import store_as_release_1

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def dated(rows, seed, months):
    return simulated_credit(rows, seed).assign(month=[f"2026-{1 + n * months // rows:02}" for n in range(rows)])


def launch(registry, table, name="credit", options=EXPLAIN):
    """Records a decision for each row in its month, and sends the outcomes that are not missing."""
    for month, rows in table.groupby("month"):
        record_decisions(registry, name, rows, list(rows.index), datetime.fromisoformat(f"{month}-28T12:00Z"), options)
    registry.add_outcomes(name, table.assign(id=table.index))


def only_approved(table, model, cutoff=0.5):
    return table.assign(outcome=table["outcome"].where(expit(model.scores(table)[:, 0]) < cutoff))


def test_outcomes_give_scikit_learns_and_fairlearns_figures_by_month(stocked, credit_model, monkeypatch):
    monkeypatch.setattr("honam.storage.decision_scores.PAGE_ROWS", 70)
    table = dated(600, 1, months=2)
    launch(stocked, table)
    report = stocked.performance("credit")
    y, p = table["outcome"] == "default", expit(credit_model.scores(table)[:, 0])
    assert (report.rows, report.decisions, report.outcome_share) == (600, 600, 1)
    assert report.metrics["auroc"] == pytest.approx(roc_auc_score(y, p))
    assert [period.period for period in report.periods] == ["2026-01", "2026-02"]
    assert report.periods[1].metrics["log_loss"] == pytest.approx(log_loss(y[300:], p[300:]))
    assert report.training.metrics["auroc"] == pytest.approx(stocked.describe("credit").metrics["auroc"])
    rates = {"declined": selection_rate, "fpr": false_positive_rate, "fnr": false_negative_rate}
    peer = MetricFrame(metrics=rates, y_true=y, y_pred=p >= 0.5, sensitive_features=table["sex"]).by_group
    for group in report.fairness.columns[0].groups:
        found = 1 - group.favourable_rate, group.false_positive_rate, group.false_negative_rate
        assert found == pytest.approx(tuple(peer.loc[group.group]))
    housing = next(fit for fit in report.features if fit.feature == "housing")
    assert {each.bin: each.actual for each in housing.bins} == pytest.approx(
        y.groupby(table["housing"]).mean().to_dict()
    )
    assert stocked.performance("credit", since=datetime(2026, 2, 1, tzinfo=UTC)).metrics == pytest.approx(
        report.periods[1].metrics
    )

    assert stocked.evaluate("credit", table, date="month").metrics == pytest.approx(report.metrics)
    store_as_release_1(stocked)
    assert stocked.performance("credit") == report


@sqlite_only
def test_declined_cases_with_no_outcome_still_count_in_the_approval_rates(stocked, credit_model, monkeypatch):
    table = only_approved(dated(1500, 1, months=1), credit_model)
    launch(stocked, table)
    report, rates = stocked.performance("credit"), table["outcome"].notna().groupby(table["sex"]).mean().to_dict()
    assert (report.approved_outcome_share, report.declined_outcome_share) == (1, 0)
    assert report.outcome_share == report.approval_rate == table["outcome"].notna().mean()
    assert {g.group: g.favourable_rate for g in report.fairness.columns[0].groups} == pytest.approx(rates)
    assert any("unfavourable decision often have no outcome" in note for note in report.notes)

    monkeypatch.setattr("honam.reports.performance.recorded.MAX_SAMPLE_ROWS", 400)
    sampled = stocked.performance("credit")
    assert sampled.metrics == report.metrics
    assert {g.group: g.favourable_rate for g in sampled.fairness.columns[0].groups} == pytest.approx(rates, abs=0.03)
    assert any("a random" in note for note in sampled.notes)


@sqlite_only
def test_a_month_of_very_few_outcomes_cannot_be_had_by_subtraction(stocked):
    table = dated(202, 1, months=1)
    table.loc[200:, "month"] = "2026-02"
    launch(stocked, table)
    report = stocked.performance("credit")
    assert (report.periods[1].rows, report.periods[1].metrics) == (2, {})
    flipped = table[200:].assign(
        id=[200, 201], outcome=table["outcome"][200:].map({"default": "repaid", "repaid": "default"})
    )
    assert stocked.add_outcomes("credit", flipped).corrected == 2
    assert stocked.performance("credit") == report


@sqlite_only
def test_a_version_with_no_decisions_or_no_outcomes_says_so(stocked, credit):
    assert "no recorded decision" in stocked.performance("credit").notes[0]
    record_decisions(stocked, "credit", credit[:20], range(20), datetime.now(UTC))
    report = stocked.performance("credit", bands={"age": [62]})
    assert (report.rows, report.outcome_share, report.metrics, report.features) == (0, 0, {}, [])
    assert [column.column for column in report.fairness.columns] == ["sex", "age"]


@pytest.mark.slow
@sqlite_only
def test_multiclass_and_exposure_models_are_measured_from_their_records(registry):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=900), "years": rng.uniform(0.1, 2, 900), "month": "2026-01"})
    claims = table.assign(outcome=rng.poisson(np.exp(table["x"] / 2) * table["years"]))
    model = (
        HONAMRegressor(1, loss="poisson", exposure="years")
        .fit(claims[["x", "years"]][:600], claims["outcome"][:600])
        .model_
    )
    registry.register("claims", model)
    launch(registry, claims, "claims", ScoringOptions(contributions=False))
    report = registry.performance("claims")
    expected = mean_poisson_deviance(claims["outcome"], np.exp(model.scores(claims)[:, 0]))
    assert report.metrics["poisson_deviance"] == pytest.approx(expected)
    assert report.metrics == pytest.approx(registry.evaluate("claims", claims).metrics)

    grades = table.assign(outcome=np.array(list("abc"))[np.digitize(table["x"] + rng.normal(size=900), [-1, 1])])
    model = HONAMClassifier(1).fit(grades[["x"]][:600], grades["outcome"][:600]).model_
    registry.register("grades", model)
    launch(registry, grades, "grades")
    expected = log_loss(grades["outcome"], softmax(model.scores(grades), axis=1))
    assert registry.performance("grades").metrics["log_loss"] == pytest.approx(expected)


@pytest.mark.slow
@sqlite_only
@pytest.mark.parametrize("decay", ["auroc", "mean_error"])
def test_a_decay_is_caught_in_its_month(stocked, decay):
    table, rng = dated(12_000, 1, months=6), np.random.default_rng(0)
    late = (table["month"] >= "2026-04").to_numpy()
    if decay == "auroc":
        changed = late & (rng.random(len(table)) < 0.4)
        table.loc[changed, "outcome"] = rng.permutation(table["outcome"][changed].to_numpy())
    else:
        table.loc[late & (rng.random(len(table)) < 0.15), "outcome"] = "default"
    launch(stocked, table)
    caught = [each.period for each in stocked.performance("credit").periods if decay in [a.metric for a in each.alarms]]
    assert caught == ["2026-04", "2026-05", "2026-06"]


@pytest.mark.long
@sqlite_only
@pytest.mark.parametrize(("cutoff", "keeps_declined"), [(1, True), (0.5, True), (0.25, True), (0.4, False)])
def test_twenty_unshifted_runs_raise_at_most_one_alarm_whoever_is_declined(
    registry, credit_model, cutoff, keeps_declined
):
    alarms = []
    for seed in range(1, 21):
        version = registry.register("credit", credit_model, holdout=simulated_credit(2000, 100 + seed))
        table = only_approved(dated(12_000, seed, months=12), credit_model, cutoff)
        rows = table if keeps_declined else table.dropna(subset="outcome")
        alarms += registry.evaluate(version.id, rows, date="month").alarms
    assert len(alarms) <= 1


@pytest.mark.slow
@sqlite_only
def test_features_that_stop_arriving_are_not_taken_for_a_cutoff(stocked):
    table = simulated_credit(4000, seed=1)
    stuck = table.assign(**{name: table[name].median() for name in ("debt_ratio", "income", "late_payments")})
    assert "auroc" in [alarm.metric for alarm in stocked.evaluate("credit", stuck).alarms]


@pytest.mark.slow
@sqlite_only
def test_an_exposure_models_alarms_follow_its_rates_whatever_the_policies_lengths(registry):
    rng = np.random.default_rng(0)

    def policies(rows, length=1.0, slope=0.6, level=0.3):
        x, years = rng.normal(size=rows), length * rng.uniform(0.5, 1, rows)
        return pd.DataFrame({"x": x, "years": years, "outcome": rng.poisson(level * np.exp(slope * x) * years)})

    def alarms(table):
        return [alarm.metric for alarm in registry.evaluate("claims", table).alarms]

    training = policies(8000)
    estimator = HONAMRegressor(1, loss="poisson", exposure="years", random_state=0)
    model = estimator.fit(training[["x", "years"]], training["outcome"]).model_
    registry.register("claims", model, holdout=policies(8000))
    assert [alarms(policies(8000, length)) for length in (0.1, 1, 3)] == [[], [], []]
    assert alarms(policies(30_000, 0.1, level=0.45)) == ["actual_to_expected"]
    assert "gini" in alarms(policies(30_000, 0.1, slope=0.1))
    assert "They are not rates" in registry.cutoffs("claims", favourable="low").notes[-1]


@sqlite_only
@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (
            {"month": "03/04/2026"},
            {"date": "month"},
            "Row 0, 'month': '03/04/2026' could have the day or the month first",
        ),
        ({"month": None}, {"date": "month"}, "the date is missing"),
        ({"outcome": "paid"}, {}, "'paid' is not one of the labels"),
        ({"outcome": None}, {}, "No row has an outcome"),
        ({}, {"outcome": "result"}, "no column 'result'"),
        ({"w": -1}, {"weight": "w"}, "a weight must be a number, 0 or more"),
        ({}, {"bands": {"housing": [1]}}, "'housing': expected a number"),
        ({}, {"bands": "age=62,25"}, "ascending"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_by_name(stocked, change, options, cause):
    with pytest.raises(InputError, match=cause):
        stocked.evaluate("credit", dated(50, 1, months=1).assign(**change), **options)
