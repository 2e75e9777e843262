import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import IsotonicRegression

from honam import Model
from honam.errors import InputError
from tests.support.edits import MODEL, ROWS, around, assert_well_formed, constrained, curve, one_curve, sweep
from tests.support.random_compact import KNOTS, random_compact
from tests.support.random_models import THREE_CLASSES

GRID = np.sort([*np.linspace(-3, 3, 25), *around(-1, 0.5, 1)])
RISING = {"op": "monotone", "feature": "n2", "direction": "increasing"}
# Steps that the interactions outweigh in some rows, and not in all.
STAIRS = MODEL.edit([{"op": "shift", "feature": "n2", "from": knot, "value": 2} for knot in KNOTS[1:]])


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_the_curve_is_the_nearest_monotone_one_by_training_rows(direction):
    numbers = np.random.default_rng(0).poisson(8, 3000)
    model = one_curve(numbers, lambda x: np.sin(x) + 0.02 * (x - 8) ** 2)
    edited = model.edit([{"op": "monotone", "feature": "x", "direction": direction}])
    nearest = IsotonicRegression(increasing=direction == "increasing").fit_transform(
        numbers, curve(model, "x", numbers)
    )
    assert_allclose(curve(edited, "x", numbers), nearest, atol=1e-10)


@pytest.mark.parametrize("model", [MODEL, STAIRS])
def test_the_whole_score_becomes_monotone_with_the_same_curve(model):
    assert np.diff(sweep(model, "n2", GRID), axis=0).min() < -0.1
    edited = model.edit([RISING])
    assert np.diff(sweep(edited, "n2", GRID), axis=0).min() > -1e-11
    curve_only = model.edit([{**RISING, "keep_interactions": True}])
    assert np.diff(sweep(curve_only, "n2", GRID), axis=0).min() < -0.1
    assert_allclose(curve(edited, "n2", GRID), curve(curve_only, "n2", GRID), atol=1e-11)
    assert_well_formed(edited, model)


def test_a_score_that_is_monotone_already_keeps_its_interactions():
    steep = MODEL.edit([{"op": "shift", "feature": "n2", "from": knot, "value": 50} for knot in KNOTS[1:]])
    banded = steep.edit([{"op": "band", "feature": "n2", "edges": KNOTS[1:]}])
    assert_allclose(banded.edit([RISING]).scores(ROWS), banded.scores(ROWS), atol=1e-10)


def test_only_the_range_changes():
    edited = MODEL.edit([{**RISING, "direction": "decreasing", "from": -1, "to": 1}])
    scores, inside = sweep(edited, "n2", GRID), np.abs(GRID) <= 1
    assert np.diff(scores[inside], axis=0).max() < 1e-11
    assert_allclose(scores[~inside], sweep(MODEL, "n2", GRID[~inside]), atol=1e-11)
    assert_well_formed(edited, MODEL)


def test_one_classs_score_becomes_monotone():
    model = random_compact(2, 3, THREE_CLASSES)[0]
    edited = model.edit([{**RISING, "class": "c"}])
    assert np.diff(sweep(edited, "n2", GRID)[..., 2], axis=0).min() > -1e-11
    assert_well_formed(edited, model)


TRAINED_RISING = constrained(STAIRS.edit([RISING]), {2: 1})
DIP = {"op": "shift", "feature": "n2", "from": 0.5, "to": 1, "value": -0.01}


@pytest.mark.parametrize(
    "model", [TRAINED_RISING, Model.from_bytes(TRAINED_RISING.to_bytes()), TRAINED_RISING.mask(["n0"])]
)
def test_an_edit_that_breaks_a_constraint_is_refused(model):
    harmless = {"op": "shift", "feature": "n3", "value": 1, "from": 0}
    with pytest.raises(InputError, match=r"Edit 2 \(shift\).*increasing in 'n2'.*fall by 0.01 near 0.5") as caught:
        model.edit([harmless, DIP, harmless])
    assert caught.value.code == "monotone_violation"


def test_the_opposite_of_a_constraint_is_refused():
    with pytest.raises(InputError, match="trained to move the other way in 'n2'"):
        TRAINED_RISING.edit([{**RISING, "direction": "decreasing"}])


def test_a_rising_curve_is_not_enough_where_an_interaction_outweighs_it():
    banded = TRAINED_RISING.edit([{"op": "band", "feature": "n2", "edges": [0]}])
    step = np.diff(curve(banded, "n2", [-1, 1]))[0]
    with pytest.raises(InputError, match="could fall"):
        banded.edit([{"op": "shift", "feature": "n2", "from": 0, "value": -0.99 * step}])


@pytest.mark.parametrize(
    "edits",
    [
        [DIP, RISING],
        [{"op": "shift", "feature": "n2", "from": 0.5, "value": 1}],
        [{"op": "cap", "feature": "n2", "above": 0.5}],
        [{"op": "set", "feature": "n1", "from": 0.5, "value": 1}],
        [{"op": "remove", "features": ["n2", "n1"]}],
        [{"op": "band", "count": 3}],
    ],
)
def test_edits_that_keep_a_constraint_are_made_and_pass_it_on(edits):
    edited = TRAINED_RISING.edit(edits)
    edited = edited.edit([{"op": "cap", "feature": "n1", "below": -0.5}])
    edited = edited.edit([{"op": "band", "feature": "n2", "edges": [-1, 0.5]}])
    assert np.diff(sweep(edited, "n2", GRID), axis=0).min() > -1e-11
    with pytest.raises(InputError, match="could fall"):
        edited.edit([{**DIP, "value": -100}])


def test_a_boolean_can_be_constrained():
    model = random_compact(0, 1)[0]
    false, true = model.shape("flag").contributions
    model = Model.from_bytes(constrained(model, {5: 1 if true > false else -1}).to_bytes())
    with pytest.raises(InputError, match="in 'flag', and after this edit"):
        model.edit([{"op": "set", "feature": "flag", "level": True, "value": 2 * false - true}])
