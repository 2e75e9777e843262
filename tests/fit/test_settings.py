import pytest

from honam import HONAMRegressor
from honam.errors import InputError
from honam.fit.settings import FitSettings
from tests.support.simulations import uniform_frame


def test_an_option_of_another_recipe_is_refused():
    with pytest.raises(InputError, match="'unit' is for the paper recipe"):
        FitSettings(unit="exu")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"loss": "poisson"}, "must be 0 or more"),
        ({"exposure": "a"}, "poisson, gamma or tweedie"),
        ({"monotone": {"a": 1}}, "'increasing' or 'decreasing'"),
        ({"monotone": {"t": "increasing"}}, "no order"),
        ({"monotone": {"a": "increasing"}, "recipe": "paper"}, "for the default recipe"),
        ({"special_codes": {"t": [1]}}, "for numbers"),
        ({"no_interactions": ["nope"]}, "no feature 'nope'"),
    ],
)
def test_an_option_that_cannot_hold_is_refused(options, cause):
    rng, frame = uniform_frame(0, 40)
    with pytest.raises(InputError, match=cause):
        HONAMRegressor(**options).fit(frame.assign(t=[*"xy"] * 20), rng.normal(size=40))
