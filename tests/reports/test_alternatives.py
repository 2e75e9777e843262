import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio
from sklearn.metrics import roc_auc_score

from honam import HONAMClassifier, HONAMRegressor, Registry
from honam.errors import InputError
from honam.reports.choosing import alternatives as module
from honam.reports.choosing.mask_search import Point, frontier, search
from honam.reports.rows.sample import Sample
from honam_training.simulated import simulated_credit
from tests.support.commands import honam

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.mark.slow
def test_on_the_demo_it_finds_the_planted_bias_and_its_proxy():
    honam("demo", "--no-serve")
    with Registry() as registry:
        found = registry.alternatives("credit")
    best = next(point for point in found.frontier if point.ratio > 0.95)
    assert best.features == ["sex"]
    assert best.ratio_change_interval[0] > 0.1
    assert [proxy.feature for proxy in found.proxies] == ["district"]


@pytest.mark.slow
@sqlite_only
def test_where_the_model_leans_on_the_proxy_it_is_the_first_to_go(registry):
    table = simulated_credit(16_000)
    estimator = HONAMClassifier(positive="default", favourable="repaid", random_state=0)
    model = estimator.fit(table[:10_000].drop(columns=["sex", "outcome"]), table["outcome"][:10_000]).model_
    registry.register("credit", model, holdout=table[10_000:], protected=["sex"])
    found = registry.alternatives("credit")
    assert found.frontier[0].features == ["district"]
    assert found.frontier[0].ratio_change_interval[0] > 0
    assert found.proxies[0].has_term


@sqlite_only
def test_each_point_is_what_publishing_it_gives_on_rows_that_the_search_did_not_see(stocked, credit_model, credit):
    found = stocked.alternatives("credit", approval_rate=0.6)
    numbered = Sample.of(credit_model, stocked.holdout("credit")).reweighted(np.arange(2000.0))
    searched, reported = (half.weights.astype(int) for half in module._halves(numbered))
    assert (len(set(searched) | set(reported)), len(searched), len(reported)) == (
        2000,
        found.search_rows,
        found.report_rows,
    )
    assert found.frontier
    for point in [found.current, *found.frontier, *found.rejected]:
        is_mask = point.features or point.interactions
        model = credit_model.mask(point.features, interactions=point.interactions) if is_mask else credit_model
        for part, accuracy in ((searched, point.search_accuracy), (reported, point.accuracy)):
            rows = credit[4000:].iloc[part]
            assert accuracy == pytest.approx(roc_auc_score(rows["outcome"] == "default", model.scores(rows)[:, 0]))
        approved = model.with_threshold(point.threshold).predict(rows).to_frame()["prediction"] == "repaid"
        assert approved.mean() == pytest.approx(point.approval_rate) == pytest.approx(0.6, abs=0.01)
        assert point.ratio == pytest.approx(
            demographic_parity_ratio(approved, approved, sensitive_features=rows["sex"])
        )


@sqlite_only
def test_a_mask_that_only_looked_better_in_the_search_is_rejected(stocked, credit_model, credit):
    rows = credit[4000:].reset_index(drop=True)
    numbered = Sample.of(credit_model, stocked.holdout("credit")).reweighted(np.arange(2000.0))
    reported = module._halves(numbered)[1].weights.astype(int)
    # The groups are the sexes where masks are chosen. Elsewhere they are treated alike only while sex counts.
    scores, masked = (model.scores(rows)[:, 0] for model in (credit_model, credit_model.mask(["sex"])))
    is_favoured = scores < np.quantile(scores[reported], 0.6)
    gains = pd.Series(masked - scores + masked).iloc[reported].groupby(is_favoured[reported]).rank(pct=True)
    rows["team"] = rows["sex"] == "female"
    rows.loc[reported, "team"] = gains > 0.5

    found = stocked.alternatives("credit", approval_rate=0.6, data=rows, protected=["team"])
    assert found.rejected
    assert any("are rejected" in note for note in found.notes)
    own = rows.iloc[reported]
    for point in [*found.frontier, *found.rejected]:
        model = credit_model.mask(point.features, interactions=point.interactions).with_threshold(point.threshold)
        favoured = model.predict(own).to_frame()["prediction"] == "repaid"
        ratio = demographic_parity_ratio(favoured, favoured, sensitive_features=own["team"])
        assert point.search_ratio > found.current.search_ratio
        assert (ratio > found.current.ratio) == (point in found.frontier)


@sqlite_only
def test_declined_rows_with_no_outcome_count_in_the_rates(stocked, credit_model, credit):
    rows = credit[4000:]
    booked = rows.assign(outcome=rows["outcome"].where(credit_model.scores(rows)[:, 0] < 0))
    whole, partial = stocked.alternatives("credit"), stocked.alternatives("credit", data=booked)
    assert partial.approval_rate == whole.approval_rate
    assert (partial.current.ratio, partial.current.threshold) == (whole.current.ratio, whole.current.threshold)
    assert 0.5 < partial.current.accuracy < whole.current.accuracy
    assert any("that have an outcome" in note for note in partial.notes)


@sqlite_only
def test_the_printed_commands_run_and_a_mask_can_drop_an_interaction(stocked, credit_model):
    printed = honam("models", "alternatives", "credit")
    assert "does not show that any model complies" in printed.err
    line = next(line for line in printed.out.splitlines() if "honam mask" in line)
    honam(*shlex.split(line)[2:], "--reason", "From the frontier")
    published, point = stocked.describe("credit@2"), stocked.alternatives("credit").frontier[0]
    assert (published.masked, published.target["threshold"]) == (point.features, point.threshold)

    term = next(term for term in credit_model.terms if len(term) == 2 and "sex" not in term)
    honam("mask", "credit", "--features", "sex", "--interactions", ":".join(term), "--reason", "Both")
    assert set(stocked.load("credit@3").terms) == {each for each in credit_model.terms if "sex" not in each} - {term}
    assert stocked.mask("credit", ["sex"], interactions=[term[::-1]], reason="Again").id == "credit@3"
    assert stocked.mask("credit", ["sex"], reason="Only the feature").id != "credit@3"
    assert "Masked sex; " in honam("models", "history", "credit").out


@pytest.mark.slow
@sqlite_only
@pytest.mark.parametrize("interactions", ["auto", "all"])
def test_a_regression_is_searched_at_a_given_rate(registry, credit, interactions):
    table = credit.assign(pay=credit["income"] / 1000 + 15 * (credit["sex"] == "male"))
    estimator = HONAMRegressor(2, interactions=interactions, favourable="high", random_state=0)
    model = estimator.fit(table[["income", "age", "sex"]][:3000], table["pay"][:3000]).model_
    registry.register("pay", model, holdout=table[3000:], protected=["sex"])
    with pytest.raises(InputError, match="no threshold, so give the favourable rate"):
        registry.alternatives("pay")
    found = registry.alternatives("pay", approval_rate=0.5)
    assert (found.metric, found.frontier[0].features) == ("r2", ["sex"])


@sqlite_only
@pytest.mark.parametrize(
    ("rows", "options", "cause"), [(150, {}, "needs 200 rows"), (900, {"protected": []}, "two groups")]
)
def test_too_little_to_search_is_refused(stocked, credit, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        stocked.alternatives("credit", data=credit[:rows], **options)


def test_the_search_finds_the_whole_frontier_in_a_fraction_of_the_masks():
    costs, gains = np.random.default_rng(0).random((2, 12)) * [[0.02], [0.05]]

    def assess(removal):
        removed = [feature for (feature,) in removal]
        return Point(removal, 0.9 - costs[removed].sum(), 0.3 + gains[removed].sum())

    moves = [(feature,) for feature in range(12)]
    every = [assess(frozenset(some)) for size in range(1, 13) for some in combinations(moves, size)]
    points, tried = search(moves, assess, budget=1500)
    assert tried == 1500
    assert [point.removal for point in frontier(points)] == [point.removal for point in frontier(every)]
