import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.linear_model.coxph import CoxPHOptimizer
from sksurv.util import Surv

from honam import HONAMSurvival, Model
from honam.errors import DataWarning, InputError
from honam.fit.hazards import BaselineHazard
from honam.schema.follow_up import follow_up
from honam_training.simulated import simulated_patients
from tests.support.patients import FEATURES, mortality_model


def cohort(rows, slope, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1.7, 1.7, rows)
    death, loss = rng.exponential(1 / np.exp(slope * x)), rng.exponential(1.5, rows)
    return pd.DataFrame({"x": x}), death <= loss, np.minimum(death, loss)


def test_the_partial_likelihood_and_its_gradient_are_efrons():
    rows, events, durations = cohort(300, 1.0)
    durations, x = np.ceil(durations * 4), rows.to_numpy()
    hazard = BaselineHazard(follow_up(events.astype(float), durations, "t"), 0.7 * x[:, 0], np.ones(300))
    peer = CoxPHOptimizer(x, events, durations, np.zeros(1), "efron")
    peer.update(np.array([0.7]))
    assert hazard.loss / 300 == pytest.approx(peer.nlog_likelihood(np.array([0.7])))
    assert x[:, 0] @ (hazard.exposures * np.exp(0.7 * x[:, 0]) - events) / 300 == pytest.approx(peer.gradient[0])


def test_without_ties_the_baseline_hazard_is_breslows():
    rows, events, durations = cohort(300, 1.0)
    peer = CoxPHSurvivalAnalysis().fit(rows, Surv.from_arrays(events, durations))
    hazard = BaselineHazard(follow_up(events.astype(float), durations, "t"), peer.predict(rows), np.ones(300))
    assert hazard.by(0.8) == pytest.approx(peer.cum_baseline_hazard_(0.8))


@pytest.mark.slow
def test_risks_are_calibrated_under_seventy_percent_censoring():
    assert simulated_patients(4000)["died"].mean() < 0.3
    model, test = mortality_model(), simulated_patients(20_000, seed=5, with_truth=True)
    test["risk"] = model.predict(test[FEATURES]).to_frame()["risk.1825"]
    tenths = test.groupby(pd.qcut(test["risk"], 10))[["risk", "true_risk"]].mean()
    assert test["risk"].mean() == pytest.approx(test["true_risk"].mean(), abs=0.02)
    assert tenths["risk"].tolist() == pytest.approx(tenths["true_risk"].tolist(), abs=0.04)


@pytest.mark.slow
def test_a_result_has_a_log_hazard_ratio_and_the_risk_by_each_horizon_on_either_path():
    model, rows = Model.from_bytes(mortality_model().to_bytes()), simulated_patients(30, seed=2)[FEATURES].dropna()
    batch = model.explain(rows).results
    for row, result in zip(rows.to_dict("records"), batch, strict=True):
        risks = [1 - np.exp(-hazard * np.exp(result.score)) for hazard in model.target.baseline_hazards]
        assert result.risks == pytest.approx(dict(zip(["1825", "365"], risks, strict=True)))
        assert (result.prediction, result.probabilities["true"]) == (risks[0] >= 0.3, result.risks["1825"])
        assert (result.baseline, sum(result.attributions.values())) == (0, pytest.approx(result.score))
        assert model.explain([row]).results[0].risks == pytest.approx(result.risks)


@pytest.mark.slow
@pytest.mark.parametrize("step", [None, 0.25])
def test_a_strong_effect_is_not_shrunk_by_the_baseline_hazard_or_by_ties(step):
    rows, events, durations = cohort(6000, 2.0)
    y = Surv.from_arrays(events, durations if step is None else np.ceil(durations / step) * step)
    estimator = clone(HONAMSurvival(horizon=1, random_state=0))
    cox = CoxPHSurvivalAnalysis(ties="efron").fit(rows, y)
    if step:  # so coarse a clock hides how early the earliest events are
        with pytest.warns(DataWarning, match="not proportional"):
            estimator.fit(rows, y)
    else:
        estimator.fit(rows, y)
    assert np.polyfit(rows["x"], estimator.predict(rows), 1)[0] == pytest.approx(cox.coef_[0], rel=0.05)
    assert estimator.score(rows, y) == pytest.approx(cox.score(rows, y), abs=0.003)


@pytest.mark.slow
def test_weights_undo_a_sample_that_kept_few_of_the_censored_and_groups_are_taken():
    table = simulated_patients(9000, seed=3, with_truth=True)
    kept = table[(table["died"] == 1) | (table.index % 4 == 0)]
    estimator = HONAMSurvival(1, horizon=1825, random_state=0)
    estimator.fit(kept[FEATURES], kept[["died", "days"]], np.where(kept["died"], 1, 4), kept.index // 3)
    assert estimator.predict_risk(table[FEATURES]).mean() == pytest.approx(table["true_risk"].mean(), abs=0.02)


@pytest.mark.parametrize(
    ("horizon", "change", "message"),
    [
        (365, lambda y: y.assign(days=y["days"].mask(y.index == 7, -1)), "Row 7.*'days'.*0 or more"),
        (365, lambda y: y.assign(days=y["days"].mask(y.index == 7)), "Row 7.*'days'.*must be a number"),
        (365, lambda y: y.assign(died=0), "every one is censored"),
        (365, lambda y: y.assign(died=y["died"] + 1), "other than 0 and 1"),
        (365, lambda y: y[["days", "died"]], "'days' has values other than 0 and 1"),
        (365, lambda y: y["died"], "two columns"),
        ([365, 4000], lambda y: y, "4000 is past the follow-up: the longest 'days' is 3"),
        (0.5, lambda y: y, "before the first event"),
        *((bad, lambda y: y, "The horizon must be") for bad in (None, [], -1, [5, 5], "365", np.nan)),
    ],
)
def test_what_cannot_be_fitted_is_named(horizon, change, message):
    table = simulated_patients(300)
    with pytest.raises(InputError, match=message):
        HONAMSurvival(horizon=horizon).fit(table[FEATURES], change(table[["died", "days"]]))
