import pytest

from honam import CrossNetRegressor, HONAMRegressor, NITRegressor
from honam.errors import DataWarning
from honam.fit.deadline import Deadline
from tests.support.simulations import uniform_frame


def test_a_part_of_the_budget_that_runs_out_counts_against_the_whole():
    deadline = Deadline(3600)
    assert not deadline.has_passed
    assert not deadline.has_stopped_work
    assert deadline.for_fraction(0.5).for_fraction(0).has_passed
    assert deadline.has_stopped_work


@pytest.mark.long
@pytest.mark.parametrize(
    "estimator",
    [HONAMRegressor(), HONAMRegressor(recipe="paper"), CrossNetRegressor(), NITRegressor()],
    ids=repr,
)
def test_every_recipe_warns_when_the_budget_cuts_it_short(estimator):
    _rng, frame = uniform_frame(0, 40, "ab")
    with pytest.warns(DataWarning, match="time budget of 1e-06 s cut the fit short"):
        estimator.set_params(time_budget=1e-6).fit(frame, frame.sum(axis=1))
    assert estimator.fit_summary_["cut_short"]


def test_a_budget_that_is_not_reached_gives_no_warning():
    _rng, frame = uniform_frame(0, 40, "ab")
    assert "cut_short" not in HONAMRegressor(1, time_budget=3600).fit(frame, frame.sum(axis=1)).fit_summary_
