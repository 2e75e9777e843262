"""The metrics against scikit-learn's and SciPy's, and their intervals against simulation."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import ks_2samp
from sklearn import metrics

from honam.reports.statistics.jackknife import deal_folds
from honam.reports.statistics.metrics import estimates, figures, reliability, stored_metrics
from honam.reports.statistics.tally import Tally
from honam.schema.target import Target

BINARY = Target("y", "log-odds", (0, 1), 0.4)
weighted_or_not = pytest.mark.parametrize("is_weighted", [False, True])


def binary_rows(rows, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(-1, 1.3, (rows, 1))
    return scores, (rng.random(rows) < expit(scores[:, 0])).astype(float)


def some_weights(rows, is_weighted):
    return np.random.default_rng(1).integers(0, 5, rows).astype(float) if is_weighted else None


@weighted_or_not
def test_binary_metrics_with_ties(is_weighted):
    scores, y = binary_rows(1000)
    scores, weights = scores.round(1), some_weights(1000, is_weighted)
    p, by = expit(scores[:, 0]), {"sample_weight": weights}
    repeats = np.ones(1000, int) if weights is None else weights.astype(int)
    area = metrics.roc_auc_score(y, p, **by)
    expected = {
        "auroc": area,
        "gini": 2 * area - 1,
        "auprc": metrics.average_precision_score(y, p, **by),
        "ks": ks_2samp(p.repeat(repeats * (y == 1)), p.repeat(repeats * (y == 0))).statistic,
        "log_loss": metrics.log_loss(y, p, **by),
        "brier": metrics.brier_score_loss(y, p, **by),
        "accuracy": metrics.accuracy_score(y, p >= 0.4, **by),
    }
    found = figures(Tally.of_rows(BINARY, scores, y, weights=weights))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-12)


def test_lift_is_the_top_tenths_rate_over_the_whole():
    scores, y = binary_rows(1000)
    expected = y[np.argsort(-scores[:, 0])[:100]].mean() / y.mean()
    assert figures(Tally.of_rows(BINARY, scores, y))["lift"] == pytest.approx(expected)


def test_multiclass_metrics():
    rng = np.random.default_rng(0)
    scores, y = rng.normal(size=(300, 3)), rng.integers(0, 3, 300)
    found = figures(Tally.of_rows(Target("y", "logit", ("a", "b", "c")), scores, y.astype(float)))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, softmax(scores, axis=1)))
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(y, scores.argmax(axis=1)))


@weighted_or_not
@pytest.mark.parametrize(("power", "name"), [(1, "poisson"), (2, "gamma"), (1.4, "tweedie")])
def test_each_loss_reports_its_own_deviance(power, name, is_weighted):
    rng = np.random.default_rng(0)
    scores, weights = rng.normal(size=(500, 1)), some_weights(500, is_weighted)
    mean, by = np.exp(scores[:, 0]), {"sample_weight": weights}
    y = rng.gamma(2, mean / 2) * (rng.random(500) < (1 if power == 2 else 0.7))
    found = stored_metrics(Tally.of_rows(Target("y", "log", tweedie_power=power), scores, y, weights=weights))
    assert found[f"{name}_deviance"] == pytest.approx(metrics.mean_tweedie_deviance(y, mean, power=power, **by))
    assert found["r2"] == pytest.approx(metrics.r2_score(y, mean, **by))
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, mean, **by))


def test_an_exposure_model_is_ranked_by_rate_so_long_policies_give_it_no_lift():
    rng = np.random.default_rng(0)
    exposures, rates = rng.uniform(0.02, 1, 100_000), rng.choice([0.1, 0.3], 100_000)
    claims = rng.poisson(rates * exposures).astype(float)
    tally = Tally.of_rows(Target("y", "log"), np.log(rates * exposures)[:, None], claims, exposures=exposures)
    assert [each["predicted"] for each in reliability(tally)] == pytest.approx([0.1, 0.3])
    assert [each["observed"] for each in reliability(tally)] == pytest.approx([0.1, 0.3], rel=0.05)
    assert figures(tally)["lift"] == pytest.approx(1.5, rel=0.03)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_condensing_keeps_the_means_and_all_but_keeps_the_ranks(task):
    scores, y = binary_rows(200_000)
    target = BINARY if task == "binary" else Target("y", "target")
    if task == "regression":
        scores, y = scores + 1e9, y + scores[:, 0] + 1e9
    folds = deal_folds(len(y))
    parts = [Tally.of_rows(target, scores[n::2], y[n::2], folds=folds[n::2]).condensed() for n in (0, 1)]
    condensed, exact = Tally.joined(parts).condensed(), figures(Tally.of_rows(target, scores, y))
    assert len(condensed) <= 60_000
    assert condensed.rows == 200_000
    for name, value in figures(condensed).items():
        tolerance = {"auroc": 1e-5, "gini": 2e-5, "auprc": 1e-3, "ks": 1e-3, "lift": 1e-2}.get(name, 1e-5)
        assert value == pytest.approx(exact[name], abs=tolerance), name


@pytest.mark.slow
@pytest.mark.parametrize("visits", [1, 4])
def test_intervals_cover_the_truth_even_when_people_have_several_rows(visits):
    truth, runs = figures(Tally.of_rows(BINARY, *binary_rows(2_000_000))), 300
    covered = dict.fromkeys(truth, 0)
    for seed in range(1, runs + 1):
        scores, y = binary_rows(800, seed)
        people = np.arange(800).repeat(visits)
        found = estimates(Tally.of_rows(BINARY, scores[people], y[people], folds=deal_folds(len(people), people)))
        for name, estimate in found.items():
            low, high = estimate.interval()
            covered[name] += low <= truth[name] <= high
    assert all(0.9 * runs <= count < runs for count in covered.values()), covered
