import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from scipy.stats import binomtest

from honam import Client, HONAMClassifier, HONAMRegressor, Registry
from honam.errors import InputError
from honam.reports.drift import drift
from honam.reports.fairness import _with_ratio, fairness, wilson
from honam.reports.findings import Group
from honam.reports.groups import group_rows
from honam.reports.holdout import Holdout
from honam_training.simulated import simulated_credit
from tests.support.commands import honam, refusal

PUBLIC_JOBS = {
    "compas.csv": "--target score_text --positive Low --favourable Low --features sex,age,priors_count",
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
            assert (group.rows, group.small) == (row["count"], row["count"] < 30)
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
        return Group("g", rows, False, 0, 0, 0, hits / rows, wilson(hits / rows, rows))

    rng = np.random.default_rng(0)
    found = [_with_ratio(group(rng.binomial(60, rate), 60), group(rng.binomial(200, base), 200)) for _ in range(2000)]
    assert 0.93 < np.mean([low <= rate / base <= high for low, high in (g.ratio_interval for g in found)]) < 0.98


def test_the_planted_bias_and_proxy_are_found(credit, credit_model, credit_holdout):
    sex = fairness(credit_model, credit_holdout).columns[0]
    assert (sex.reference, sex.groups[0].group, sex.groups[0].ratio_interval[1] < 1) == ("male", "female", True)
    assert [proxy.feature for proxy in sex.proxies if proxy.information > 0.02] == ["sex", "district"]
    assert sex.proxies[0].gap_share > 0.8
    assert sum(proxy.gap for proxy in sex.proxies) == pytest.approx(sex.score_gap.gap)

    training = credit[:4000].drop(columns="sex")
    blind = HONAMClassifier(2, positive="default", random_state=0).fit(
        training.drop(columns="outcome"), training["outcome"]
    )
    proxy = fairness(blind.model_, credit_holdout).columns[0].proxies[0]
    assert (proxy.feature, proxy.gap_share > 0.6) == ("district", True)


@pytest.mark.parametrize(
    ("cells", "names", "codes"),
    [
        (["Male", " male", None, "NA"], ["Male", "NA", None], [0, 0, 2, 1]),
        (["1", "1.0", "2", ""], ["1", "2", None], [0, 0, 1, 2]),
        (["01", "1"], ["01", "1"], [0, 1]),
        (
            [*map(str, range(20, 36)), "?"],
            ["20 to 23", "24 to 27", "28 to 31", "32 to 35", None],
            [*sorted([0, 1, 2, 3] * 4), 4],
        ),
    ],
)
def test_how_a_protected_column_is_grouped(cells, names, codes):
    found, named = group_rows(pd.Series(cells))
    assert (named, found.tolist()) == (names, codes)


def test_a_regressions_groups_have_weighted_errors(credit):
    rows, weights = credit[:600].drop(columns=["income", "outcome"]), np.arange(600) % 3 + 1.0
    model = HONAMRegressor(1, random_state=0).fit(rows, credit["income"][:600]).model_
    report = fairness(model, Holdout(rows, credit["income"][:600].to_numpy(), rows[["sex"]], weights))
    women, errors = rows["sex"] == "female", model.scores(rows)[:, 0] - credit["income"][:600]
    group = report.columns[0].groups[0]
    assert (group.mean_error, group.favourable_rate) == (
        pytest.approx(np.average(errors[women], weights=weights[women])),
        None,
    )
    assert "need a favourable outcome" in report.notes[0]


def test_a_dry_run_gives_the_masks_report_and_publishes_nothing(server, stocked, credit_model, credit_holdout):
    response = server.post("/models/credit/mask", json={"features": ["sex"], "dry_run": True})
    assert (response.status_code, response.json()["id"], len(stocked.models().items)) == (200, None, 1)
    report = response.json()["report"]
    assert "district" in honam("mask", "credit", "--features", "sex", "--dry-run").out
    assert "takes a reason" in refusal("mask", "credit", "--features", "sex")
    with Client(server.url) as client:
        assert client.mask("credit", ["sex"], reason="r").report == report == client.compare("credit@1", "credit@2")
        assert client.fairness("credit@2") == stocked.fairness("credit@2")
        with pytest.raises(InputError):
            client.mask("credit", credit_model.features, dry_run=True)
    before, after = (report[side]["fairness"]["columns"][0] for side in ("before", "after"))
    assert before["groups"][0]["ratio"] < after["groups"][0]["ratio"]
    assert (after["is_feature"], after["proxies"][0]["feature"]) == (False, "district")
    old, new = (stocked.load(f"credit@{n}").scores(credit_holdout.rows) < 0 for n in (1, 2))
    assert (report["flipped"]["rows"], report["flipped"]["to_favourable"]) == ((old != new).sum(), (new & ~old).sum())
    assert "female" in honam("models", "fairness", "credit").out


def test_a_threshold_is_a_derived_version(server, stocked, applicant):
    request = {"threshold": 0.2, "reason": "Tighter"}
    created, repeated = (server.post("/models/credit/threshold", json=request) for _ in range(2))
    assert (created.status_code, repeated.status_code, repeated.json()["id"]) == (201, 200, "credit@2")
    flipped = created.json()["report"]["flipped"]
    assert flipped["rows"] == flipped["to_unfavourable"] > 0
    old, new = (stocked.load(f"credit@{n}").predict([applicant]) for n in (1, 2))
    assert (new.threshold, new.results[0].score) == (0.2, old.results[0].score)
    assert stocked.history("credit").items[0].details == {"threshold": 0.2}
    assert stocked.load(stocked.mask("credit@2", ["sex"], reason="r").id).target.threshold == 0.2
    for value in (0.5, 1, "nan"):
        assert "threshold" in refusal("threshold", "credit", "--to", value, "--reason", "r")


def test_drift_finds_what_moved_and_nothing_else(credit_model):
    fresh = simulated_credit(3000, seed=1)
    calm = drift(credit_model, fresh.to_dict("records"))
    assert max(calm.score_psi, calm.features[0].psi) < 0.02
    moved = fresh.assign(income=fresh["income"] * 0.6, housing=fresh["housing"].mask(fresh.index % 5 == 0, "boat"))
    moved.loc[::10, "age"] = np.nan
    report = drift(credit_model, moved.to_dict("records"))
    found = {feature.feature: feature for feature in report.features}
    assert {name for name, feature in found.items() if feature.shift != "stable"} == {"income", "housing", "age"}
    assert (found["housing"].unseen_rate, found["age"].gap_rate, found["age"].training_gap_rate) == (0.2, 0.1, 0)
    assert report.score_shift != "stable"
    edges = np.quantile(simulated_credit(6000)["income"][:4000], np.arange(1, 10) / 10)
    shares = np.bincount(np.searchsorted(edges, moved["income"])) / len(moved)
    assert found["income"].psi == pytest.approx(((shares - 0.1) * np.log(shares / 0.1)).sum(), rel=0.05)


def test_drift_reads_the_versions_own_records(server, credit):
    with Client(server.url) as client:
        assert "needs 100" in client.drift("credit").notes[0]
        client.explain("credit", credit[:300].assign(late_payments=3))
        client.explain("credit", credit[:50], record=False)
        report = client.drift("credit")
    assert (report.records, report.features[0].feature) == (300, "late_payments")
    assert json.loads(honam("models", "drift", "credit", "--until", "2020-01-01", "--json").out)["records"] == 0
    assert "major" in honam("models", "drift", "credit").out
