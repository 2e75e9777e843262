import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.edits import MODEL, ROWS, around, assert_well_formed, curve, one_curve, sweep, with_values
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES

MULTICLASS = random_compact(2, 3, THREE_CLASSES)[0]


@pytest.mark.parametrize("model", [MODEL, MULTICLASS])
@pytest.mark.parametrize("ends", [{"above": 0.77}, {"below": -0.9}, {"below": -0.3, "above": 9}])
def test_a_cap_scores_a_number_past_it_as_the_cap_in_every_term(model, ends):
    edited = model.edit([{"op": "cap", "feature": "n1", **ends}])
    capped = ROWS["n1"].clip(ends.get("below"), ends.get("above")).where(ROWS["n1"] > -8, ROWS["n1"])
    assert_allclose(edited.scores(ROWS), model.scores(ROWS.assign(n1=capped)), atol=1e-11)
    assert_well_formed(edited, model)


def test_a_cap_past_the_training_range_changes_no_table():
    capped = MODEL.edit([{"op": "cap", "feature": "n1", "above": 3}])
    np.testing.assert_equal(capped.function.tensors(), MODEL.function.tensors())
    assert capped.schema.columns[capped.schema.index("n1")].caps == ("above",)


def test_a_cap_can_leave_the_interactions():
    edited = MODEL.edit([{"op": "cap", "feature": "n2", "above": 0.5, "keep_interactions": True}])
    change = curve(MODEL, "n2", ROWS["n2"].clip(upper=0.5)) - curve(MODEL, "n2", ROWS["n2"])
    assert_allclose((edited.scores(ROWS) - MODEL.scores(ROWS))[:, 0], change, atol=1e-11)


@pytest.mark.parametrize(
    ("ends", "holds"),
    [
        ({"from": -0.5, "to": 0.7}, lambda x: (x >= -0.5) & (x <= 0.7)),
        ({"from": 0, "before": 0.7}, lambda x: (x >= 0) & (x < 0.7)),
        ({"from": 0, "to": 0}, lambda x: x == 0),
        ({"to": 0.2}, lambda x: x <= 0.2),
        ({"from": 2.5}, lambda x: x >= 2.5),
        ({"from": -7, "to": 7}, np.isfinite),
    ],
)
def test_a_range_is_exact_to_the_last_bit(ends, holds):
    rows = with_values(ROWS, "n0", [*around(-2.5, -0.5, 0, 0.2, 0.7, 2.5), -6, -1, 0.1, 1, 6, np.nan])
    inside = holds(rows["n0"]).to_numpy()[:, None]
    shifted = MODEL.edit([{"op": "shift", "feature": "n0", "value": 0.25, **ends}])
    assert_allclose(shifted.scores(rows), MODEL.scores(rows) + 0.25 * inside, atol=1e-11)
    fixed = MODEL.edit([{"op": "set", "feature": "n0", "value": 0.25, **ends}])
    expected = np.where(inside, MODEL.mask(["n0"]).scores(rows) + 0.25, MODEL.scores(rows))
    assert_allclose(fixed.scores(rows), expected, atol=1e-11)
    assert_well_formed(shifted, MODEL)
    assert_well_formed(fixed, MODEL)


@pytest.mark.parametrize(
    ("name", "level", "holds"),
    [
        ("colour", "Red", ROWS["colour"] == "red"),
        ("colour", "green", ROWS["colour"] == "green"),
        ("colour", "rare", ROWS["colour"] == "teal"),
        ("flag", True, ROWS["flag"]),
        ("n1", -8, ROWS["n1"] == -8),
        ("n0", "missing", ROWS["n0"].isna()),
        ("n0", None, ROWS["n0"].isna()),
    ],
)
def test_a_level_is_edited_alone(name, level, holds):
    inside = holds.to_numpy()[:, None]
    assert inside.any()
    edit = {"feature": name, "level": level, "value": -1.5}
    shifted, fixed = (MODEL.edit([{"op": op, **edit}]) for op in ("shift", "set"))
    assert_allclose(shifted.scores(ROWS), MODEL.scores(ROWS) - 1.5 * inside, atol=1e-11)
    expected = np.where(inside, MODEL.mask([name]).scores(ROWS) - 1.5, MODEL.scores(ROWS))
    assert_allclose(fixed.scores(ROWS), expected, atol=1e-11)
    assert_well_formed(fixed, MODEL)


def test_values_in_one_list_are_on_one_scale():
    edits = [{"op": "set", "feature": "n2", "value": 3, **ends} for ends in ({"to": -1}, {"from": 1})]
    low, high = curve(MODEL.edit(edits), "n2", [-2, 2])
    assert low == high


def test_one_class_is_edited_and_the_others_share_the_opposite():
    edited = MULTICLASS.edit([{"op": "shift", "feature": "n2", "from": 0.5, "value": 1, "class": "b"}])
    expected = np.outer(ROWS["n2"] >= 0.5, [-0.5, 1, -0.5])
    assert_allclose(edited.scores(ROWS) - MULTICLASS.scores(ROWS), expected, atol=1e-11)
    edited = MULTICLASS.edit([{"op": "set", "feature": "n2", "from": 0.5, "value": 1, "class": "b"}])
    assert np.ptp(sweep(edited, "n2", [0.5, 1, 2])[..., 1], axis=0).max() < 1e-11
    assert_allclose(edited.scores(ROWS).sum(axis=1), MULTICLASS.scores(ROWS).sum(axis=1), atol=1e-11)
    assert_well_formed(edited, MULTICLASS)


NUMBERS = np.random.default_rng(0).uniform(0, 10, 2000)
NOISY = one_curve(NUMBERS, lambda x: np.sin(x / 2) + 0.2 * (-1) ** np.arange(len(x)))
GRID = np.linspace(0, 10, 500)


def test_smoothing_removes_noise_and_more_of_the_curve_as_it_strengthens():
    gentle, strong = (NOISY.edit([{"op": "smooth", "feature": "x", "strength": s}]) for s in (1, 10))
    assert np.std(curve(gentle, "x", GRID) - np.sin(GRID / 2)) < 0.3 * np.std(
        curve(NOISY, "x", GRID) - np.sin(GRID / 2)
    )
    assert np.ptp(curve(strong, "x", GRID)) < 0.7 * np.ptp(curve(gentle, "x", GRID))


@pytest.mark.parametrize("strength", [1e-300, 2, 1e308])
def test_smoothing_a_range_joins_the_rest_of_the_curve(strength):
    edited = NOISY.edit([{"op": "smooth", "feature": "x", "strength": strength, "from": 3.33, "to": 7}])
    rows = [{"x": x} for x in GRID]
    change = (edited.scores(rows) - NOISY.scores(rows))[:, 0]
    assert np.abs(change[(GRID < 3.33) | (GRID > 7)]).max() < 1e-12
    assert (np.abs(change).max() > 0.1) == (strength > 1)
    assert np.ptp(curve(edited, "x", around(3.33))) < 1e-12
    assert_well_formed(edited, NOISY, rows)
