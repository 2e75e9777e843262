"""The edits that a validator asks for: sizeable bands that move one way, groups, flat ranges and a known base rate."""

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.edits.operations import parse_edits
from honam.edits.wording import describe_edit
from honam.errors import InputError
from honam.kinds.compact.bands import band_edges
from tests.support.edits import assert_well_formed, one_curve
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES


@pytest.fixture(scope="module")
def rows(credit):
    return credit.drop(columns="outcome")[:4000]


@pytest.fixture(scope="module")
def shops():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"shop": rng.choice([*"abcde"], 1500, p=[0.3, 0.3, 0.2, 0.18, 0.02]), "x": rng.random(1500)})
    effects = table["shop"].map({"a": 0, "b": 1, "c": 5, "d": 6, "e": 12})
    estimator = HONAMRegressor(interactions=[("shop", "x")], random_state=0)
    return estimator.fit(table, effects * (1 + table["x"]) + rng.normal(0, 0.3, 1500)).model_, table


def least_band_share(model, name, values):
    bands = np.searchsorted(band_edges(model.function, model.features.index(name)), values.dropna(), side="right")
    return np.bincount(bands).min() / len(values)


@pytest.mark.parametrize(("options", "least"), [({}, 0.05), ({"min_share": 0.2}, 0.2)])
def test_every_band_has_its_share_of_the_rows(credit_model, rows, options, least):
    banded = credit_model.edit([{"op": "band", "count": 20, **options}])
    assert_well_formed(banded, credit_model, rows[:50])
    shares = [least_band_share(banded, name, rows[name]) for name in ("age", "income", "debt_ratio", "late_payments")]
    assert least <= min(shares) < 1.5 * least


def test_chosen_edges_are_held_to_a_share_only_if_one_is_given(credit_model, rows):
    edit = {"op": "band", "feature": "income", "edges": [120_000]}
    assert least_band_share(credit_model.edit([edit]), "income", rows["income"]) < 0.02
    with pytest.raises(InputError, match=r"'income' would have a band with about 1\.\d% of the rows"):
        credit_model.edit([edit | {"min_share": 0.05}])


@pytest.mark.parametrize(("direction", "sign"), [("decreasing", -1), ("auto", -1), ("increasing", 1)])
def test_bands_move_one_way_if_asked(direction, sign):
    numbers = np.linspace(0, 10, 500)
    model = one_curve(numbers, lambda x: 3 * np.sin(x) - x / 2)
    banded = model.edit([{"op": "band", "count": 8, "direction": direction}])
    steps = sign * np.diff(banded.scores(pd.DataFrame({"x": numbers}))[:, 0]).round(12)
    assert steps.min() == 0
    assert np.count_nonzero(steps) <= 7
    assert steps.any() == (sign < 0)


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({"levels": ["b", "E"]}, ["a", "be", "c", "d"]),
        ({"levels": [["a", "b"], ["c", "d"]]}, ["ab", "cd", "e"]),
        ({"count": 3, "min_share": 0}, ["ab", "cd", "e"]),
        ({"count": 3}, ["ab", "c", "de"]),
    ],
)
def test_grouped_categories_are_scored_alike_in_every_term(shops, options, groups):
    model, table = shops
    grouped = model.edit([{"op": "group", "feature": "shop", **options}])
    assert_well_formed(grouped, model, table[:50])
    found = {}
    for shop in "abcde":
        scores = grouped.scores(pd.DataFrame({"shop": shop, "x": [0.1, 0.9]})).tobytes()
        found[scores] = found.get(scores, "") + shop
    assert sorted(found.values()) == groups
    assert grouped.size < model.size


@pytest.mark.parametrize("housing", ["own", "rent"])
def test_a_flattened_range_has_no_cliff_and_leaves_far_values_alone(credit_model, rows, applicant, housing):
    flat = credit_model.edit([{"op": "flatten", "feature": "debt_ratio", "from": 0.3, "to": 0.4}])
    assert_well_formed(flat, credit_model, rows[:50])
    ratios = np.linspace(0.1, 0.7, 601)
    cases = [applicant | {"housing": housing, "debt_ratio": ratio} for ratio in ratios.round(3)]
    before, after = (model.scores(cases)[:, 0] for model in (credit_model, flat))
    assert np.ptp(after[200:301]) < 1e-12
    assert before[200] < after[250] < before[300]
    assert np.abs(np.diff(after)).max() < 2.5 * np.abs(np.diff(before)).max()
    assert np.r_[after[:151], after[350:]] == pytest.approx(np.r_[before[:151], before[350:]])


def test_flattening_to_an_end_holds_the_value_where_it_starts_and_bands_stay_bands(credit_model, rows):
    flat, capped = (
        credit_model.edit([{"feature": "age", **edit}])
        for edit in ({"op": "flatten", "from": 33}, {"op": "cap", "above": 33})
    )
    assert flat.scores(rows) == pytest.approx(capped.scores(rows))
    edits = [{"op": "band", "edges": [25, 35, 50]}, {"op": "flatten", "from": 25, "before": 50}]
    assert band_edges(credit_model.edit([edit | {"feature": "age"} for edit in edits]).function, 0) == (25, 50)


def mean_chance(model, rows, weights=None):
    return np.average(model.predict(rows, strict=False).to_frame()["probability.default"], weights=weights)


def test_calibrating_moves_only_the_baseline_to_the_mean_that_is_wanted(credit_model, rows):
    moved = credit_model.edit([{"op": "calibrate", "mean": 0.04}])
    assert mean_chance(moved, rows) == pytest.approx(0.04, rel=0.002)
    assert np.ptp(moved.scores(rows) - credit_model.scores(rows)) < 1e-12
    assert moved.shape("age") == credit_model.shape("age")


def test_after_another_edit_it_needs_rows(credit_model, rows):
    edits = [{"op": "shift", "feature": "age", "to": 30, "value": 2}, {"op": "calibrate", "mean": 0.04}]
    weights = np.arange(len(rows)) % 3
    moved = credit_model.edit(edits, rows, weights)
    assert mean_chance(moved, rows, weights) == pytest.approx(0.04, rel=0.003)
    with pytest.raises(InputError, match="Give the edit rows"):
        credit_model.edit(edits)


def test_a_rate_is_calibrated_with_its_exposure():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(600), "years": rng.uniform(0.2, 3, 600)})
    estimator = HONAMRegressor(1, loss="poisson", exposure="years", random_state=0)
    model = estimator.fit(table, rng.poisson(table["years"] * np.exp(table["x"]))).model_
    moved = model.edit([{"op": "calibrate", "mean": 5}])
    assert moved.predict(table).to_frame()["prediction"].mean() == pytest.approx(5)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_registry_calibrates_on_its_held_out_rows_and_records_it(stocked_api, credit):
    variant = stocked_api.edit("credit", [{"op": "calibrate", "mean": 0.04}], reason="The book's own rate")
    assert mean_chance(stocked_api.load(variant.id), credit[4000:]) == pytest.approx(0.04, rel=0.002)
    assert stocked_api.summary(variant.id).changes[-1].descriptions == [
        "Calibrated the baseline to a mean prediction of 0.04"
    ]
    assert (variant.curves, variant.interactions) == ([], [])
    assert variant.largest_change > 2


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([{"op": "calibrate", "mean": 4}], "a probability above 0 and under 1"),
        ([{"op": "calibrate", "mean": 0.1}, {"op": "band", "count": 3}], "must come last"),
        ([{"op": "band", "count": 3, "min_share": 5}], "0.05 is for 5%"),
        ([{"op": "band", "count": 3, "direction": "up"}], "increasing, decreasing or auto"),
        ([{"op": "group", "feature": "housing", "levels": ["own"]}], "two levels or more"),
        ([{"op": "group", "feature": "housing", "levels": ["own", "rnet"]}], "Did you mean 'rent'"),
        ([{"op": "group", "feature": "housing", "levels": [["own", "rent"], ["rent", "mortgage"]]}], "in two of"),
        ([{"op": "group", "feature": "age", "count": 3}], "band it to cut it"),
        ([{"op": "flatten", "feature": "housing"}], "is not a number"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(credit_model, edits, cause):
    with pytest.raises(InputError, match=cause):
        credit_model.edit(edits)


def test_several_classes_have_no_one_mean_or_direction():
    model = random_compact(0, 2, THREE_CLASSES)[0]
    for edit in ({"op": "calibrate", "mean": 0.2}, {"op": "band", "count": 3, "direction": "auto"}):
        with pytest.raises(InputError, match="multiclass"):
            model.edit([edit])


def test_each_is_told_in_words():
    edits = [
        {"op": "band", "count": 6, "min_share": 0.1, "direction": "auto"},
        {"op": "group", "feature": "shop", "levels": [["a", "b"], ["c", ""]]},
        {"op": "flatten", "feature": "bmi", "from": 25, "to": 30},
    ]
    assert list(map(describe_edit, parse_edits(edits))) == [
        "Banded each unbanded number into 6 bands at most, each with 10% of the rows or more, moving one way",
        "Grouped shop as a, b; c, missing",
        "Flattened bmi from 25 up to 30",
    ]


def test_a_missing_value_is_grouped_as_a_category_is(shops):
    table = shops[1].assign(shop=shops[1]["shop"].where(shops[1]["shop"] != "b"))
    model = HONAMRegressor(1, random_state=0).fit(table, shops[0].scores(shops[1])[:, 0] + table.index % 7).model_
    shape = model.edit([{"op": "group", "feature": "shop", "count": 2}]).shape("shop")
    assert (len(set(shape.contributions)), shape.contributions[0]) == (2, shape.contributions[-1])


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [1, np.nan, 1], [1, -1, 1]])
def test_weights_that_do_not_fit_the_rows_are_refused(credit_model, rows, weights):
    with pytest.raises(InputError, match="The weights must be"):
        credit_model.edit([{"op": "calibrate", "mean": 0.1}], rows[:3], weights)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_curve_that_bands_leave_flat_is_named(stocked):
    edit = {"op": "band", "feature": "late_payments", "count": 4, "min_share": 0.5}
    assert "now flat: late_payments" in stocked.edit("credit", [edit], dry_run=True).report["notes"][-1]
