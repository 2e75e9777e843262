"""A block's largest terms are those of a stable sort, though it first sorts them by rounded keys."""

import numpy as np
import pytest

from honam.kernels.ranking import largest_in_block

ROWS = 100  # six whole vectors, and four rows more
SIZES = {
    "spread": lambda rng, shape: rng.lognormal(0, 3, shape),
    "tied": lambda rng, shape: rng.integers(0, 3, shape),
    "a bit apart": lambda rng, shape: 1 + rng.integers(0, 4, shape) * 2.0**-52,
    "some close": lambda rng, shape: rng.integers(1, 300, shape) + rng.random(shape) * 1e-6,
    "past a float32": lambda rng, shape: rng.choice([0, 5e-324, 1e-300, 1e-39, 1, 3e38, 1e300, np.inf], shape),
    "mostly zero": lambda rng, shape: rng.random(shape) * (rng.random(shape) < 0.1),
}


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize(("count", "listed"), [(1, 1), (6, 6), (11, 10), (39, 10), (128, 1), (128, 64), (129, 10)])
def test_a_block_is_ranked_as_by_a_stable_sort(sizes, count, listed):
    rng = np.random.default_rng(0)
    terms = SIZES[sizes](rng, (count, ROWS)) * rng.choice([-1.0, 1.0], (count, ROWS))
    indices, values = np.full((3 + ROWS, listed), -1), np.zeros((3 + ROWS, listed))
    largest_in_block(3, ROWS, terms, indices, values)
    expected = np.argsort(-np.abs(terms.T), axis=1, kind="stable")[:, :listed]
    np.testing.assert_array_equal(indices[3:], expected)
    np.testing.assert_array_equal(values[3:], np.take_along_axis(terms.T, expected, axis=1))
    assert (indices[:3] == -1).all()
