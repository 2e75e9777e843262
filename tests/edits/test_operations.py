import numpy as np
import pytest

from honam.edits.operations import MAX_EDITS, parse_edits
from honam.edits.wording import describe_edit
from honam.errors import InputError, LimitError
from honam.schema.columns import Column
from honam.schema.inputs import Schema
from tests.support.awkward import random_tables_model
from tests.support.edits import MODEL
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES, random_model

GOOD = {"op": "cap", "feature": "n0", "above": 1}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("cap", "needs an operation"),
        ({"feature": "n0"}, "needs an operation"),
        ({"op": "clip"}, "one of monotone, cap.*got 'clip'"),
        ({"op": ["cap"]}, "needs an operation"),
        ({"op": "cap", "above": 1}, "It needs 'feature'"),
        ({"op": "cap", "feature": "n0", "abov": 1}, "no key 'abov'.*Did you mean 'above'"),
        ({"op": "cap", "feature": "n0"}, "needs a value to cap above or below"),
        ({"op": "cap", "feature": "n0", "above": "1"}, "'above' must be a number, and is text"),
        ({"op": "cap", "feature": "n0", "above": True}, "'above' must be a number, and is true or false"),
        ({"op": "cap", "feature": "n0", "above": np.nan}, "'above' must be finite"),
        ({"op": "cap", "feature": "n0", "above": 10**400}, "out of range"),
        ({"op": "cap", "feature": "n0", "above": object()}, "cannot be written as JSON"),
        ({"op": "cap", "feature": "n0", "above": 0, "below": 1}, "below must not be greater"),
        ({"op": "cap", "feature": "n0", "above": -3}, "stayed within -3 to 3 in training, and the cap at -3"),
        ({"op": "cap", "feature": "colour", "above": 1}, "'colour' is not a number"),
        ({"op": "cap", "feature": "n9", "above": 1}, "no feature 'n9'"),
        ({"op": "monotone", "feature": "n0", "direction": "up"}, "must be increasing or decreasing; got 'up'"),
        ({"op": "shift", "feature": "n1", "value": 1, "from": -9, "to": -9}, "code -9.*Give it as a level"),
        ({"op": "smooth", "feature": "n0", "strength": 0}, "strength must be above 0"),
        ({"op": "smooth", "feature": "n0", "strength": 1, "from": -np.inf}, "'from' must be finite"),
        ({"op": "shift", "feature": "n0", "value": 1e300}, "'value' must be a number of at most"),
        ({"op": "shift", "feature": "n0", "value": 1, "from": 2, "to": 1}, "range from 2 up to 1 is empty"),
        ({"op": "shift", "feature": "n0", "value": 1, "from": 1, "before": 1}, "is empty"),
        ({"op": "shift", "feature": "n0", "value": 1, "to": 1, "before": 2}, "not both"),
        ({"op": "shift", "feature": "n0", "value": 1, "from": 3}, "the range from 3 is outside"),
        ({"op": "shift", "feature": "n0", "value": 1, "before": -2.5}, "is outside"),
        ({"op": "shift", "feature": "n0", "value": 1, "class": "a"}, "A class is for a multiclass model"),
        ({"op": "set", "feature": "n0", "value": 1, "level": "missing", "to": 1}, "a range or a level"),
        ({"op": "set", "feature": "n0", "value": 1, "level": 0.2}, "no special code 0.2.*starts and ends at it"),
        ({"op": "set", "feature": "n0", "value": 1, "level": "high"}, "no such level: expected a number"),
        ({"op": "set", "feature": "n1", "value": 1, "level": "missing"}, "never missing in training"),
        ({"op": "set", "feature": "colour", "value": 1}, "takes a level"),
        ({"op": "set", "feature": "colour", "value": 1, "level": "gren"}, "Did you mean 'green'"),
        ({"op": "set", "feature": "colour", "value": 1, "level": "teal"}, "share the level 'rare'"),
        ({"op": "band", "feature": "n0"}, "either edges or a count"),
        ({"op": "band", "feature": "n0", "edges": [0], "count": 2}, "either edges or a count"),
        ({"op": "band", "edges": [0]}, "need a feature"),
        ({"op": "band", "feature": "n0", "edges": []}, "'edges' must be a list of length at least 1"),
        ({"op": "band", "feature": "n0", "edges": [1, 1]}, "must ascend"),
        ({"op": "band", "feature": "n0", "edges": [0, np.inf]}, "'edges' must be finite"),
        ({"op": "band", "feature": "n0", "edges": [10, 20]}, "stayed within -3 to 3"),
        ({"op": "band", "count": 1}, "from 2 to 64"),
        ({"op": "band", "count": 10**9}, "from 2 to 64"),
        ({"op": "remove", "features": ["n0"]}, "mask it"),
        ({"op": "remove", "features": ["n0", "n3"]}, "no interaction of"),
        ({"op": "remove", "features": ["n0", "n0"]}, "no interaction of"),
    ],
)
def test_a_bad_edit_is_named_with_its_cause(edit, cause):
    with pytest.raises(InputError, match=f"^Edit 2 .*{cause}"):
        MODEL.edit([GOOD, edit])


@pytest.mark.parametrize(("feature", "level"), [("n0", "missing"), ("colour", "rare")])
def test_the_words_for_levels_match_in_any_letter_case(feature, level):
    lower, title = ({"op": "shift", "feature": feature, "level": word, "value": 1} for word in (level, level.title()))
    assert MODEL.edit([title]).to_bytes() == MODEL.edit([lower]).to_bytes()


def test_a_category_called_missing_comes_first_in_any_letter_case():
    schema = Schema((Column("job", "categorical", categories=("Missing", "clerk"), has_gaps=True),))
    model, rows = random_tables_model(schema, [(0,)], REGRESSION), [{"job": "Missing"}, {"job": None}]
    for level, moves in (("missing", [1, 0]), ("", [0, 1])):
        edited = model.edit([{"op": "shift", "feature": "job", "level": level, "value": 1}])
        assert (edited.scores(rows) - model.scores(rows))[:, 0] == pytest.approx(moves)


@pytest.mark.parametrize("edits", [[], GOOD, "cap", None])
def test_edits_are_a_list(edits):
    with pytest.raises(InputError, match="a list of one or more"):
        MODEL.edit(edits)


def test_edits_past_a_limit_are_refused():
    with pytest.raises(LimitError, match="limit of 200"):
        MODEL.edit([GOOD] * (MAX_EDITS + 1))
    fine = [{"op": "band", "feature": name, "edges": np.linspace(-2, 2, 40)} for name in ("n0", "n1", "n2")]
    with pytest.raises(LimitError, match=r"Edit 3 \(band\): The table of .* cells"):
        MODEL.edit(fine)


def test_another_kind_is_told_how_to_get_a_compact_model():
    with pytest.raises(InputError, match=r"Only a compact model.*without asking for all interactions"):
        random_model(0, 2)[0].edit([GOOD])


def test_a_feature_that_is_masked_or_in_no_term_has_nothing_to_set():
    shift = {"op": "shift", "feature": "n0", "value": 1}
    with pytest.raises(InputError, match="'n0' is masked"):
        MODEL.mask(["n0"]).edit([shift])
    unselected = random_compact(0, 2, optional=["n0"])[0]
    with pytest.raises(InputError, match="'n0' is in no term"):
        unselected.edit([shift])
    assert unselected.edit([GOOD]).to_bytes() == unselected.to_bytes()


@pytest.mark.parametrize(("keys", "cause"), [({}, "needs a class"), ({"class": "d"}, "no class 'd'")])
def test_a_multiclass_edit_of_values_names_its_class(keys, cause):
    with pytest.raises(InputError, match=cause):
        random_compact(0, 2, THREE_CLASSES)[0].edit([{"op": "shift", "feature": "n0", "value": 1, **keys}])


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"op": "monotone", "feature": "age", "direction": "increasing", "from": 30}, "Made age increasing from 30"),
        ({"op": "cap", "feature": "age", "above": np.float64(80.5), "below": 20}, "Capped age below 20 and above 80.5"),
        ({"op": "smooth", "feature": "age", "strength": 2, "to": 60}, "Smoothed age up to 60 with strength 2"),
        ({"op": "set", "feature": "age", "value": 0, "level": None}, "Set the effect of age to 0 where it is missing"),
        (
            {"op": "set", "feature": "age", "value": 0.5, "from": 6},
            "Set the effect of age to 0.5 where it is at least 6",
        ),
        ({"op": "set", "feature": "age", "value": 1, "from": 6, "to": 6}, "Set the effect of age to 1 where it is 6"),
        ({"op": "set", "feature": "age", "value": 0}, "Set the effect of age to 0 over its whole range"),
        ({"op": "set", "feature": "own", "value": 0, "level": True}, "Set the effect of own to 0 where it is true"),
        (
            {"op": "shift", "feature": "age", "value": 1, "from": 0, "before": 25},
            "Shifted the effect of age by 1 where it is at least 0 and under 25",
        ),
        (
            {"op": "shift", "feature": "ward", "value": -0.25, "level": "B", "class": "c"},
            "Shifted the effect of ward by -0.25 where it is B, for the class c",
        ),
        ({"op": "band", "feature": "age", "edges": np.array([30, 45])}, "Banded age at 30, 45"),
        ({"op": "band", "count": 6}, "Banded each unbanded number into 6 bands at most"),
        ({"op": "remove", "features": ["age", "income"]}, "Removed the interaction age × income"),
    ],
)
def test_an_edit_in_words(edit, words):
    assert describe_edit(parse_edits([edit])[0]) == words
