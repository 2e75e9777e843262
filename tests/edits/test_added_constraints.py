import numpy as np
import pytest

from honam.edits.added_constraints import Constraint, constraints_of
from tests.support.edits import MODEL, sweep
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES

FALLS = {"op": "monotone", "feature": "n2", "direction": "decreasing"}


def stated(edits, model=MODEL):
    edited = model.edit(edits)
    return edited, constraints_of(edited.function, edited.target, edits)


@pytest.mark.parametrize(
    ("edits", "holds"),
    [
        ([FALLS], True),
        ([FALLS, {"op": "cap", "feature": "n2", "above": 1}], True),
        ([FALLS, {**FALLS, "feature": "n3", "keep_interactions": True}], True),
        ([{"op": "band", "feature": "n2", "edges": [-1, 1], "direction": "decreasing"}], True),
        ([{**FALLS, "keep_interactions": True}], False),
        ([FALLS, {"op": "shift", "feature": "n2", "from": 1, "value": 50}], False),
    ],
)
def test_an_edits_constraint_is_stated_only_while_every_score_obeys_it(edits, holds):
    edited, constraints = stated(edits)
    steps = np.diff(sweep(edited, "n2", np.linspace(-3, 3, 40)), axis=0)
    assert (Constraint("n2", "decreasing") in constraints) == holds == (steps.max() < 1e-9)


def test_a_constraint_on_a_range_or_a_class_says_so():
    edit = {**FALLS, "from": -1, "to": 1, "class": THREE_CLASSES.classes[1]}
    edited, constraints = stated([edit], random_compact(0, 2, THREE_CLASSES)[0])
    assert constraints == [("n2", "decreasing", f" from -1 up to 1 for the class {edit['class']}")]
    assert np.diff(sweep(edited, "n2", np.linspace(-1, 1, 20))[..., 1], axis=0).max() < 1e-9


def test_a_masked_feature_has_no_constraint():
    masked = MODEL.edit([FALLS]).mask(["n2"])
    assert constraints_of(masked.function, masked.target, [FALLS]) == []
