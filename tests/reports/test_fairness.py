import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fairlearn import metrics as fair
from scipy.stats import binomtest

from honam import HONAMClassifier, HONAMRegressor, Registry
from honam.records.findings import Group
from honam.reports.fairness.report import _with_ratio, fairness
from honam.reports.holdout import Holdout
from honam.reports.statistics.rates import wilson
from tests.support.commands import honam

PUBLIC_JOBS = {
    "compas.csv": "--target score_text --positive Low --negative Medium,High --favourable Low "
    "--features sex,age,priors_count",
    "adult.csv.gz": "--target income --favourable >50K --drop fnlwgt --order 1",
}


def assert_agrees_with_fairlearn(model, holdout):
    target, answers = model.target, model.predict(holdout.rows, contributions=False).to_frame()
    decided, report = (answers["prediction"] == target.classes[1]).astype(int), fairness(model, holdout)
    assert [column.column for column in report.columns] == list(holdout.protected)
    for column in report.columns:
        groups, names = holdout.protected[column.column], ("false_positive_rate", "false_negative_rate")
        wanted = fair.MetricFrame(
            metrics={name: getattr(fair, name) for name in (*names, "selection_rate", "count")},
            y_true=holdout.outcomes.astype(int),
            y_pred=decided,
            sensitive_features=groups,
        ).by_group
        rates = wanted["selection_rate"] if target.favourable == target.classes[1] else 1 - wanted["selection_rate"]
        for group in column.groups:
            row, rate = wanted.loc[group.group], rates[group.group]
            interval = binomtest(round(rate * group.rows), group.rows).proportion_ci(method="wilson")
            assert group.rows == row["count"]
            assert group.small == (row["count"] < 30)
            assert (group.favourable_rate, *group.favourable_rate_interval) == pytest.approx(
                (rate, *interval), abs=1e-6
            )
            assert group.ratio == pytest.approx(rate / rates[wanted["count"] >= 30].max())
            assert [getattr(group, name) or 0 for name in names] == pytest.approx(list(row[list(names)]))
            positive = answers[f"probability.{target.class_keys[1]}"]
            assert group.mean_prediction == pytest.approx(positive[groups == group.group].mean())


def test_the_figures_agree_with_fairlearn(credit_model, credit_holdout):
    assert_agrees_with_fairlearn(
        credit_model, replace(credit_holdout, protected=credit_holdout.rows[["sex", "housing"]])
    )


@pytest.mark.long
@pytest.mark.skipif("HONAM_DATA_DIR" not in os.environ, reason="HONAM_DATA_DIR is not set")
@pytest.mark.parametrize("file", PUBLIC_JOBS)
def test_the_figures_agree_with_fairlearn_on_public_data(file):
    honam(
        "train",
        Path(os.environ["HONAM_DATA_DIR"], file),
        "--name",
        "m",
        "--protected",
        "race,sex",
        *PUBLIC_JOBS[file].split(),
    )
    with Registry() as registry:
        assert_agrees_with_fairlearn(registry.load("m"), registry.holdout("m"))


@pytest.mark.parametrize(("rate", "base"), [(0.3, 0.6), (0.02, 0.9), (0.9, 0.95)])
def test_a_ratios_interval_covers_the_truth_95_times_in_100(rate, base):
    def group(hits, rows):
        return Group("g", rows, False, 0, 0, 0, hits / rows, wilson(hits / rows, np.ones(rows)))

    rng = np.random.default_rng(0)
    found = [_with_ratio(group(rng.binomial(60, rate), 60), group(rng.binomial(200, base), 200)) for _ in range(2000)]
    assert 0.93 < np.mean([low <= rate / base <= high for low, high in (g.ratio_interval for g in found)]) < 0.98


@pytest.mark.slow
def test_the_planted_bias_and_proxy_are_found(credit, credit_model, credit_holdout):
    sex = fairness(credit_model, credit_holdout).columns[0]
    assert sex.reference == "male"
    assert sex.groups[0].group == "female"
    assert sex.groups[0].ratio_interval[1] < 1
    assert [proxy.feature for proxy in sex.proxies if proxy.information > 0.02] == ["sex", "district"]
    assert sex.proxies[0].gap_share > 0.8
    assert sum(proxy.gap for proxy in sex.proxies) == pytest.approx(sex.score_gap.gap)

    training = credit[:4000].drop(columns="sex")
    blind = HONAMClassifier(2, positive="default", random_state=0).fit(
        training.drop(columns="outcome"), training["outcome"]
    )
    proxy = fairness(blind.model_, credit_holdout).columns[0].proxies[0]
    assert proxy.feature == "district"
    assert proxy.gap_share > 0.6


def test_a_regressions_groups_have_weighted_errors(credit):
    rows, weights = credit[:600].drop(columns=["income", "outcome"]), np.arange(600) % 3 + 1.0
    model = HONAMRegressor(1, random_state=0).fit(rows, credit["income"][:600]).model_
    report = fairness(model, Holdout(rows, credit["income"][:600].to_numpy(), rows[["sex"]], weights))
    women, errors = rows["sex"] == "female", model.scores(rows)[:, 0] - credit["income"][:600]
    group = report.columns[0].groups[0]
    assert group.mean_error == pytest.approx(np.average(errors[women], weights=weights[women]))
    assert group.favourable_rate is None
    assert "need a favourable outcome" in report.notes[0]
