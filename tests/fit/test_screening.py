import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning
from honam.fit.fitting import prepare_problem
from honam.fit.settings import FitSettings
from honam.schema.target import Target
from tests.support.random_models import REGRESSION, random_frame

BINARY = Target("y", "log-odds", (0, 1), 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "finding"),
    [(lambda y: 7, "one value"), (lambda y: np.arange(len(y)), "looks like an id"), (np.exp, "almost perfectly")],
)
def test_a_suspect_column_gets_a_warning_that_names_it(column, finding):
    frame = random_frame(np.random.default_rng(0), rows=400)
    target = frame["n1"] + frame["n2"]
    with pytest.warns(DataWarning, match=f"'suspect'.*{finding}"):
        HONAMRegressor(1, random_state=0).fit(frame.assign(suspect=column(target)), target)


def leaks_in(frame, outcomes, target):
    found = []
    prepare_problem(pd.DataFrame(frame), np.asarray(outcomes, float), target, FitSettings(), on_leaks=found.extend)
    return found


@pytest.mark.parametrize("cutoff", [60, 75, 90, 105])
def test_the_number_that_defines_a_label_is_a_leak_wherever_its_cutoff_lies(cutoff):
    rng = np.random.default_rng(0)
    days = rng.exponential(40, 1000)
    frame = {"days_past_due": days, "strong": days + rng.normal(0, 10, 1000)}
    assert leaks_in(frame, days > cutoff, BINARY) == ["days_past_due"]


def test_a_copy_of_a_long_tailed_target_is_a_leak():
    claims = np.random.default_rng(0).lognormal(7, 2, 1000)
    assert leaks_in({"paid": 0.9 * claims}, claims, REGRESSION) == ["paid"]


def test_a_table_that_is_sorted_by_its_target_has_no_leak():
    assert leaks_in({"flag": np.random.default_rng(0).random(1000) < 0.5}, np.arange(1000) > 500, BINARY) == []
