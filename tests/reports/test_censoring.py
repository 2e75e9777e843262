"""The metrics of a time to an event, against scikit-survival's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sksurv import metrics as peer
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from honam.kinds.compact.function import CompactFunction
from honam.kinds.compact.tables import Table, TableAxis
from honam.model.model import Model
from honam.reports.holdout import Holdout
from honam.reports.performance.proportional import changing_effects
from honam.reports.performance.time_to_event import time_to_event
from honam.reports.rows.sample import Sample
from honam.reports.statistics.censoring import outcome_factors
from honam.reports.statistics.metrics import measure
from honam.schema.columns import Column
from honam.schema.follow_up import follow_up
from honam.schema.inputs import Schema
from honam.schema.target import Target

HORIZON = 1.0
TARGET = replace(Target("died", "log-odds", (0, 1), 0.5).with_horizons("years", (HORIZON,)), baseline_hazards=(0.5,))


def cohort(seed, rows=600, *, step=None):
    """Scores, events and durations. With a `step`, durations and scores are tied."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=rows) if step is None else rng.integers(-4, 5, rows) / 3
    death, loss = rng.exponential(2 / np.exp(scores)), rng.uniform(0, 2, rows)
    durations = np.minimum(death, loss)
    return scores, death <= loss, durations if step is None else np.floor(durations / step) * step


def measured(scores, events, durations, weights=None):
    return measure(TARGET, scores[:, None], follow_up(events.astype(float), durations, "years"), weights)


def kaplan_meier_risk(events, durations):
    times, survival = kaplan_meier_estimator(events, durations)
    return 1 - survival[times <= HORIZON][-1]


@pytest.mark.parametrize("seed", range(3))
def test_concordance_auc_and_brier_score_are_scikit_survivals(seed):
    scores, events, durations = cohort(seed)
    found, y = measured(scores, events, durations), Surv.from_arrays(events, durations)
    assert found["concordance"] == pytest.approx(peer.concordance_index_censored(events, durations, scores, 0)[0])
    assert found["auroc"] == pytest.approx(peer.cumulative_dynamic_auc(y, y, scores, HORIZON)[0][0])
    assert found["brier"] == pytest.approx(peer.brier_score(y, y, np.exp(-0.5 * np.exp(scores)), HORIZON)[1][0])


@pytest.mark.parametrize("step", [0.25, 0.07])
def test_with_ties_and_durations_of_zero_concordance_and_calibration_are_still_exact(step):
    scores, events, durations = cohort(0, 2000, step=step)
    found = measured(scores, events, durations)
    assert found["concordance"] == pytest.approx(peer.concordance_index_censored(events, durations, scores)[0])
    lowest = scores <= np.quantile(scores, 0.1, method="inverted_cdf")
    assert found["reliability"][0]["rows"] == lowest.sum()
    assert found["reliability"][0]["observed"] == pytest.approx(kaplan_meier_risk(events[lowest], durations[lowest]))


def test_a_weight_counts_as_that_many_rows():
    scores, events, durations = cohort(1)
    weights = np.random.default_rng(0).integers(0, 4, len(scores))
    repeated = measured(*(np.repeat(each, weights) for each in (scores, events, durations)))
    weighted = measured(scores, events, durations, weights.astype(float))
    for name in ("concordance", "auroc", "brier", "log_loss"):
        assert weighted[name] == pytest.approx(repeated[name])


def test_a_follow_up_that_ends_before_the_horizon_gives_only_the_concordance():
    scores, events, durations = cohort(0)
    found = measured(scores, events & (durations < 0.8), np.minimum(durations, 0.8))
    assert found.keys() == {"concordance", "reliability"}
    assert found["reliability"] == []


@pytest.mark.parametrize("late", [[0.85], [-1.1, -1.1, -1.1]])
def test_a_few_later_reports_do_not_stand_for_everyone(late):
    scores, events, durations = cohort(0)
    outcomes = np.append(follow_up(1.0 * (events & (durations < 0.8)), np.minimum(durations, 0.8), "years"), late)
    assert "brier" not in measure(TARGET, np.append(scores, np.zeros(len(late)))[:, None], outcomes)


def test_one_persons_rows_among_the_censored_give_no_risk():
    outcomes, people = np.array([-0.1] * 5 + [0.5] * 40), np.array([1, 2, 3, 4, 5] + [0] * 40)
    weights, everyone = np.where(people, 10.0, 1.0), np.ones(45, bool)
    assert outcome_factors(TARGET, outcomes, weights, None, everyone).any()
    assert not outcome_factors(TARGET, outcomes, weights, people, everyone).any()


def sample_of(x, arm, events, durations, *, arm_effect=0.0):
    """Scored as x + `arm_effect` × arm."""
    schema = Schema((Column("x", "numeric", knots=(-9.0, 9.0)), Column("arm", "boolean")))
    tables = [
        Table(
            (feature,),
            (TableAxis(schema.columns[feature], np.arange(2)),),
            values,
            np.ones(4, int),
            values[:, None].repeat(2, 1),
        )
        for feature, values in enumerate(np.array([[-9.0, 9, 0, 0], [0, arm_effect, 0, 0]])[..., None])
    ]
    model = Model(CompactFunction(schema, 1, np.zeros(1), np.zeros((2, 1)), tables), TARGET, np.zeros(8))
    rows = pd.DataFrame({"x": x, "arm": arm})
    return Sample.of(model, Holdout(rows, follow_up(events.astype(float), durations, "years"), rows[[]]))


def test_net_benefit_comes_from_the_kaplan_meier_risk_of_those_flagged():
    scores, events, durations = cohort(2, 3000)
    found = time_to_event(sample_of(scores, events & False, events, durations))
    point = next(each for each in found.net_benefit if each.threshold == 0.4)
    flagged = 1 - np.exp(-0.5 * np.exp(scores)) >= 0.4
    risk, overall = kaplan_meier_risk(events[flagged], durations[flagged]), kaplan_meier_risk(events, durations)
    assert point.model == pytest.approx(flagged.mean() * (risk - (1 - risk) * 0.4 / 0.6))
    assert point.everyone == pytest.approx(overall - (1 - overall) * 0.4 / 0.6)
    assert (found.events, found.horizons[0].observed) == (events.sum(), pytest.approx(overall))


def trial(seed, early, late, modelled):
    """The arm's log hazard ratio is `early` until 0.6, and `late` after."""
    rng = np.random.default_rng(seed)
    x, arm, draws = rng.normal(size=2000), rng.random(2000) < 0.5, rng.exponential(2, 2000)
    before, after = np.exp(x + early * arm), np.exp(x + late * arm)
    death, loss = (
        np.where(draws < 0.6 * before, draws / before, 0.6 + (draws - 0.6 * before) / after),
        rng.uniform(0, 4, 2000),
    )
    return sample_of(x, arm, death <= loss, np.minimum(death, loss), arm_effect=modelled)


def test_proportional_hazards_seldom_get_a_warning():
    assert sum(bool(changing_effects(trial(seed, 0.5, 0.5, 0.5))) for seed in range(200)) <= 5


@pytest.mark.parametrize(
    ("early", "late", "modelled", "words"),
    [(1.0, 0.0, 0.5, "is weaker"), (0.0, -1.0, -0.5, "is stronger"), (0.6, -0.6, 0.0, "is reversed")],
)
def test_an_effect_that_changes_with_time_is_named_even_if_it_has_no_term(early, late, modelled, words):
    found = changing_effects(trial(0, early, late, modelled))
    assert list(found) == ["arm"]
    assert words in found["arm"]
