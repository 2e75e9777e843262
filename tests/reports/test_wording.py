"""What an alarm or a metric's meaning claims is checked against figures from rows."""

import numpy as np
import pytest

from honam.display.formats import METRIC_MEANINGS, METRIC_NAMES
from honam.reports.performance.alarms import CALIBRATED_VALUES, what_happened
from honam.reports.statistics.metrics import figures
from honam.reports.statistics.tally import Tally
from honam.schema.target import Target

LOANS = Target("outcome", "log-odds", ("repaid", "default"), 0.5)
HIRES = Target("hired", "log-odds", (False, True), 0.5, True)
DEATHS = Target("died", "log-hazard", (0, 1), 0.5, duration="days", horizons=(1.0,), baseline_hazards=(1.0,))
GRADES = Target("grade", "logit", (1, 2, 3))
PAY, COST = Target("pay", "target"), Target("cost", "log", tweedie_power=1.5)


def sample(target):
    """True scores, and outcomes that are drawn from them."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2000, target.outputs))
    if target.horizons:
        return scores, rng.exponential(np.exp(-scores[:, 0]))
    if target.classes:
        return scores, (target.probabilities(scores).cumsum(axis=1) < rng.random((2000, 1))).sum(axis=1).astype(float)
    return scores, rng.gamma(4, np.exp(scores[:, 0]) / 4) if target.link.multiplies else rng.normal(scores[:, 0])


@pytest.mark.parametrize(
    ("target", "metric", "too_low", "too_high"),
    [
        (LOANS, "mean_error", "More cases were “default” than predicted", "Fewer cases were “default”"),
        (HIRES, "mean_error", "More cases had hired = true than predicted", "Fewer cases had"),
        (DEATHS, "mean_error", "More cases had died = 1 by days = 1 than predicted", "Fewer cases had"),
        (GRADES, "mean_error", "The model was right more often than its chances said", "The model was right less"),
        (PAY, "mean_error", "The actual pay was higher than predicted", "The actual pay was lower"),
        (COST, "actual_to_expected", "The actual cost was higher than predicted", "The actual cost was lower"),
    ],
)
def test_an_alarm_says_which_way_the_predictions_are_out(target, metric, too_low, too_high):
    scores, outcomes = sample(target)

    def said(shift):
        moved = scores * 3**shift if target.outputs > 1 else scores + shift
        return what_happened(target, metric, figures(Tally.of_rows(target, moved, outcomes))[metric])

    assert said(-1) == too_low
    assert said(1).startswith(too_high)


def test_each_metric_is_better_the_way_that_its_meaning_says():
    checked = set()
    for target in (LOANS, DEATHS, GRADES, PAY, COST, Target("cost", "log", tweedie_power=2)):
        scores, outcomes = sample(target)
        good, poor = (figures(Tally.of_rows(target, each, outcomes)) for each in (scores, 2 * scores[::-1] + 1))
        for metric in good:
            meaning, ideal = METRIC_MEANINGS[metric], CALIBRATED_VALUES.get(metric)
            if ideal is None:
                assert f"{'higher' if good[metric] > poor[metric] else 'lower'} is better" in meaning
            else:
                assert abs(good[metric] - ideal) < abs(poor[metric] - ideal)
                assert f"nearer {ideal:g} is better" in meaning
            checked.add(metric)
    assert checked == set(METRIC_NAMES) == set(METRIC_MEANINGS)
