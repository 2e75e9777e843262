import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))]


def amounts(seed):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.lognormal(3, 0.5, (2000, 5)), columns=["debt", "net income", "a", "b", "c"])


def planted(seed):
    rng, table = amounts(seed)
    return table, np.sin(3 * table["debt"] / table["net income"]) + np.log(table["a"]) + rng.normal(0, 0.5, len(table))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_planted_ratio_is_suggested_and_not_adopted(seed):
    estimator = HONAMRegressor(random_state=seed).fit(*planted(seed))
    assert estimator.fit_summary_["suggested"] == {"debt_per_net_income": "debt / `net income`"}
    assert not estimator.model_.schema.formulas


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.filterwarnings("ignore::honam.errors.DataWarning")
def test_noise_and_plain_effects_get_no_suggestion(seed):
    rng, table = amounts(seed)
    noise = rng.normal(size=len(table))
    assert not HONAMRegressor(random_state=seed).fit(table, noise).fit_summary_.get("suggested")
    outcome = np.log(table["debt"]) - table["a"] / 20 + noise > 2
    assert not HONAMClassifier(random_state=seed).fit(table, outcome).fit_summary_.get("suggested")


@pytest.mark.slow
def test_auto_adopts_it_and_predicts_better_from_the_raw_columns():
    (table, outcome), new = planted(0), planted(9)
    plain, auto = (HONAMRegressor(1, derive=derive, random_state=0).fit(table, outcome) for derive in (None, "auto"))
    assert auto.model_.features[-1] == "debt_per_net_income"
    assert auto.score(*new) > plain.score(*new) + 0.1


def test_no_suggestion_undoes_a_constraint():
    estimator = HONAMRegressor(1, monotone={"debt": "increasing"}, random_state=0).fit(*planted(0))
    assert "debt" not in str(estimator.fit_summary_.get("suggested"))
