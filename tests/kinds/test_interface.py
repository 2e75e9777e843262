"""What every kind of model must do."""

import numpy as np
import pytest

from honam.errors import LimitError
from honam.kinds.terms import as_tuples
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES, random_model, random_nit

KINDS = {
    "compact": lambda: random_compact(0, 4, THREE_CLASSES, optional=["n3"]),
    "dense": lambda: random_model(0, 3, THREE_CLASSES),
    "nit": lambda: random_nit(3, "layers", THREE_CLASSES),
}


@pytest.fixture(params=KINDS)
def model(request):
    return KINDS[request.param]()[0]


def test_the_stated_terms_are_those_that_the_kernel_finds_not_zero(model):
    function, rng = model.function, np.random.default_rng(0)
    sizes = np.diff(function.schema.starts)
    own_rows = rng.integers(0, sizes, (200, len(sizes)))
    positions, outputs = (function.schema.starts[:-1] + own_rows).astype(float), np.full(200, 1)
    computed = np.hstack(model.scorer.kernel().contributions(positions, outputs))
    candidates = [(feature,) for feature in range(len(sizes))] + as_tuples(function.interactions)
    assert function.terms == tuple(term for term, values in zip(candidates, computed.T, strict=True) if values.any())
    for term, values in zip(candidates, computed.T, strict=True):
        grid = function.term_values(term, [np.arange(sizes[feature]) for feature in term])[1]
        assert grid[tuple(own_rows[:, term].T)] == pytest.approx(values, abs=1e-9)


def test_a_mask_removes_the_terms_that_hold_the_feature(model):
    name = model.terms[-1][0]
    assert model.mask([name]).terms == tuple(term for term in model.terms if name not in term)


def test_a_shapes_axes_follow_the_order_of_the_names(model):
    first, second = next(term for term in model.terms if len(term) == 2)
    forward, backward = model.shape(first, second), model.shape(second, first)
    assert [axis.feature for axis in backward.axes] == [second, first]
    assert np.transpose(backward.contributions).tolist() == forward.contributions


def test_a_list_of_terms_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="interactions, past the limit"):
        _ = random_model(0, 6, numbers=40, channels=4)[0].terms
