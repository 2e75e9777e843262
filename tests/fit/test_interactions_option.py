"""The `interactions` and `select` options, from Python, flags and job files."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from honam import HONAMRegressor
from honam.errors import InputError
from honam.fit.settings import FitSettings
from honam_training.job_parsing import make_job
from tests.support.simulations import uniform_frame

REQUIRED = {"file": "loans.csv", "target": "outcome", "name": "loans"}


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("auto", "auto"),
        (" all ", "all"),
        (0, 0),
        ("12", 12),
        (np.int64(3), 3),
        ([], []),
        ("age:income, hour : season:temp,", [("age", "income"), ("hour", "season", "temp")]),
        (["a:b", ["c", "d"], ("e", "f", "g", "h")], [("a", "b"), ("c", "d"), ("e", "f", "g", "h")]),
        ("1:2", [("1", "2")]),
        ('"debt, total":age, age:"debt, total"', [("debt, total", "age"), ("age", "debt, total")]),
        ('"loan:value":age,age: "loan:value"', [("loan:value", "age"), ("age", "loan:value")]),
        ('"the ""x"", squared":age', [('the "x", squared', "age")]),
        ([("debt, total", "loan:value")], [("debt, total", "loan:value")]),
    ],
)
def test_every_form_means_the_same_in_python_and_in_a_job(given, meant):
    assert FitSettings(interactions=given).interactions == meant
    assert make_job(REQUIRED | {"interactions": given}).fit_settings.interactions == meant


@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("interactions = 10", {"interactions": "10"}),
        ('interactions = "all"\nselect = 3', {"interactions": "all", "select": 3}),
        ('interactions = ["a:b", ["c, d", "e"]]', {"interactions": 'a:b,"c, d":e'}),
    ],
)
def test_a_job_file_and_flags_record_the_same_settings(line, flags):
    Path("job.toml").write_text(line)
    assert make_job(REQUIRED, Path("job.toml")).recorded_settings == make_job(REQUIRED | flags).recorded_settings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interactions": "none"}, "must be 'auto', 'all', a count, .* got 'none'"),
        ({"interactions": ""}, "got ''"),
        ({"interactions": ","}, "got ','"),
        ({"interactions": True}, "got True"),
        ({"interactions": 2.5}, "got 2.5"),
        ({"interactions": "-1"}, "0 to 200 interactions, got -1"),
        ({"interactions": 201}, "got 201. 'all' gives the dense model"),
        ({"interactions": "a:b,c"}, "2 to 4 features.* got 'c'"),
        ({"interactions": "a:b:c:d:e"}, "2 to 4 features.* got 'a:b:c:d:e'"),
        ({"interactions": ("a", "b")}, "a list of groups.* got 'a'"),
        ({"interactions": {("a", "b")}}, "a list of groups"),
        ({"interactions": combinations("abc", 2)}, "a list of groups"),
        ({"interactions": "a:b:c", "order": 2}, "order must be 3 or more, for the interactions named"),
        ({"interactions": 5, "recipe": "paper"}, "'interactions' is for the default recipe, not the paper"),
        ({"interactions": "all", "model": "nit"}, "'interactions' is for the default recipe, not NIT"),
        ({"select": 0}, "select must be a positive whole number, got 0"),
        ({"select": True}, "select.* (whole number|valid integer)"),
        ({"select": 3, "recipe": "paper"}, "'select' is for the default recipe"),
    ],
)
def test_a_refusal_names_its_cause_in_python_and_in_a_job(options, cause):
    with pytest.raises(InputError, match=cause):
        FitSettings(**options)
    with pytest.raises(InputError, match=cause):
        _ = make_job(REQUIRED | options).fit_settings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interactions": "a:nope"}, "no feature 'nope'"),
        ({"interactions": [(0, 1)]}, "goes by name"),
        ({"interactions": "a:A"}, "names a feature twice"),
        ({"interactions": "a:b", "no_interactions": ["b"]}, "'b' is in a named interaction, and in no_interactions"),
        ({"interactions": "a:b", "select": 1}, "need 2 features, more than select allows"),
        ({"interactions": "a:b", "monotone": {"c": "increasing"}, "select": 2}, "need 3 features"),
    ],
)
def test_names_that_cannot_hold_are_refused_before_fitting(options, cause, monkeypatch):
    monkeypatch.setattr("honam.fit.default.bag.Bag.__init__", lambda *_, **__: pytest.fail("Fitting began"))
    rng, frame = uniform_frame(0, 40)
    with pytest.raises(InputError, match=cause):
        HONAMRegressor(**options).fit(frame, rng.normal(size=40))


def fitted(**options):
    """Of two planted pairs, a × b is the stronger."""
    rng, frame = uniform_frame(0, 400, "abcd")
    outcomes = 3 * frame["a"] * frame["b"] + frame["c"] * frame["d"] + rng.normal(0, 0.1, 400)
    return clone(HONAMRegressor(2, random_state=0, **options)).fit(frame, outcomes).model_


def interactions_of(model):
    return [term for term in model.terms if len(term) > 1]


def test_a_count_keeps_the_strongest():
    assert interactions_of(fitted(interactions=1)) == [("a", "b")]


def test_a_list_is_kept_as_it_is_and_a_repeat_counts_once():
    assert interactions_of(fitted(interactions=[("d", "A"), "c:d", ("a", "d")])) == [("a", "d"), ("c", "d")]


@pytest.mark.slow
def test_no_interactions_and_all_of_them_are_the_two_ends():
    assert interactions_of(fitted(interactions=0)) == []
    assert interactions_of(fitted(interactions="all")) == list(combinations("abcd", 2))


@pytest.mark.parametrize("interactions", ["auto", pytest.param("all", marks=pytest.mark.slow)])
def test_select_keeps_the_strongest_features_and_makes_the_rest_optional(interactions):
    model = fitted(interactions=interactions, select=2)
    assert model.terms == (("a",), ("b",), ("a", "b"))
    assert model.features == ("a", "b", "c", "d")
    assert model.schema.optional == ("c", "d")
    assert model.explain([{"a": 0.5, "b": 0.5}]).results[0].attributions["c"] == 0
