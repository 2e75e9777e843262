from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from honam.edits.band_search import roundest
from honam.kinds.compact.bands import band_edges
from tests.support.devices import needs_cuda
from tests.support.edits import MODEL, ROWS, around, assert_well_formed, curve, one_curve, sweep, with_values
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES

EDGES = (-1.0, 0.0, 0.3, 2.5)
BAND = {"op": "band", "feature": "n2", "edges": EDGES}
BANDED = MODEL.edit([BAND])
VALUES = np.sort([*around(*EDGES), *np.linspace(-4, 4, 30)])


def as_rows(numbers):
    return [{"x": number} for number in numbers]


@pytest.mark.parametrize("model", [MODEL, random_compact(2, 3, THREE_CLASSES)[0]])
def test_the_score_is_exactly_constant_from_each_edge_until_the_next(model):
    edited = model.edit([BAND])
    bands = np.searchsorted(EDGES, VALUES, side="right")
    in_bands = sweep(edited, "n2", [-2, *EDGES])
    assert_array_equal(sweep(edited, "n2", VALUES), in_bands[bands])
    assert band_edges(edited.function, 2) == EDGES
    assert edited.terms == model.terms
    assert_well_formed(edited, model)


def test_only_a_number_that_never_slopes_has_edges():
    assert band_edges(MODEL.function, 2) is None
    assert band_edges(BANDED.function, 4) is None
    flat_curve = MODEL.edit([{"op": "set", "feature": "n2", "value": 0, "keep_interactions": True}])
    assert band_edges(flat_curve.function, 2) is None
    assert band_edges(random_compact(0, 2, optional=["n2"])[0].function, 2) == ()


@pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_cuda)])
def test_every_kernel_takes_the_same_side_of_a_jump(device):
    rows = with_values(ROWS[:60].fillna(0), "n2", around(*EDGES[:-1]))
    rows[["n0", "n1", "n3"]] = rows[["n0", "n1", "n3"]].clip(-2.5, 2.5)
    expected = BANDED.scores(rows)
    one_by_one = [BANDED.predict([row]).results[0].score for row in rows.to_dict("records")]
    assert_array_equal(one_by_one, expected[:, 0])
    assert_allclose(replace(BANDED, device=device).scores(rows), expected, atol=1e-11)


def test_a_bands_value_is_its_mean_over_the_training_rows():
    numbers = np.random.default_rng(0).poisson(8, 3000)
    model = one_curve(numbers, np.sin)
    edited = model.edit([{"op": "band", "feature": "x", "edges": [-5, 5, 8.5, 99]}])
    assert band_edges(edited.function, 0) == (5, 8.5)
    bands, before = np.searchsorted([5, 8.5], numbers, side="right"), model.scores(as_rows(numbers))[:, 0]
    means = np.bincount(bands, before) / np.bincount(bands)
    assert_allclose(edited.scores(as_rows(numbers))[:, 0], means[bands], atol=1e-10)


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "cap", "feature": "n1", "above": 0.3},
        {"op": "set", "feature": "colour", "level": "red", "value": 1},
        {"op": "monotone", "feature": "n1", "direction": "increasing"},
        {"op": "monotone", "feature": "n2", "direction": "decreasing"},
        {"op": "shift", "feature": "n2", "from": 0, "before": 0.3, "value": 1},
        {"op": "band", "count": 2},
    ],
)
def test_bands_outlast_other_edits(edit):
    edges = band_edges(BANDED.edit([edit]).function, 2)
    assert edges is not None
    assert set(edges) <= set(EDGES)


def test_with_no_feature_every_number_is_banded_and_chosen_bands_stay():
    edited = MODEL.edit([BAND, {"op": "band", "count": 3}])
    assert band_edges(edited.function, 2) == EDGES
    for feature in (0, 1, 3):
        assert len(band_edges(edited.function, feature)) <= 2
    assert_well_formed(edited, MODEL)


def test_chosen_edges_are_round_and_lose_little_more_than_the_best():
    numbers = np.random.default_rng(0).lognormal(10, 0.6, 5000)
    model = one_curve(numbers, np.log, max_knots=256)
    before = curve(model, "x", numbers)

    def squared_error(edges):
        bands = np.searchsorted(edges, numbers, side="right")
        return (before**2).sum() - (np.bincount(bands, before) ** 2 / np.bincount(bands)).sum()

    edges = band_edges(model.edit([{"op": "band", "feature": "x", "count": 4}]).function, 0)
    assert len(edges) == 3
    assert not np.mod(edges, 1000).any()
    best = min(map(squared_error, combinations(np.quantile(numbers, np.linspace(0.08, 0.92, 15)), 3)))
    assert squared_error(edges) < 1.1 * best


def test_no_edge_is_spent_where_the_curve_is_flat():
    model = one_curve(np.arange(30), lambda x: 1.0 * (x >= 7) + (x >= 22))
    assert band_edges(model.edit([{"op": "band", "count": 8}]).function, 0) == (7, 22)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(3, 4, 4), (-3, 8, 0), (0, 0.37, 0.3), (23_817, 26_002, 25_000), (-0.31, -0.29, -0.3), (0, 5e-324, 5e-324)],
)
def test_the_roundest_number_in_a_gap(low, high, expected):
    assert roundest(low, high)[0] == expected
