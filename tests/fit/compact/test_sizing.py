"""The default model has few numbers, on round knots, and none of them is one row's."""

import re

import numpy as np
import pandas as pd
import pytest

from honam import HONAMClassifier, HONAMRegressor
from honam.errors import InputError
from honam.fit.round_knots import round_knots
from honam.schema.precision import significant_digits
from tests.support.commands import honam
from tests.support.edits import assert_well_formed

SHOPS = {f"s{number:02}": number % 3 for number in range(12)}
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def table():
    rng, count = np.random.default_rng(0), 2000
    rows = pd.DataFrame(
        {
            "bent": rng.uniform(0, 100, count),
            "income": rng.lognormal(10, 0.6, count),
            "shop": rng.choice(list(SHOPS), count),
            "faint": rng.normal(size=count),
        }
    )
    rows.loc[0, "income"] = 987_654.32
    truth = np.maximum(rows["bent"] - 40, 0) / 20 + np.log(rows["income"]) + rows["shop"].map(SHOPS)
    return rows, truth + rng.normal(0, 0.5, count)


def fitted(table, **options):
    return HONAMRegressor(1, random_state=0, **options).fit(*table)


@pytest.fixture(scope="module")
def default(table):
    return fitted(table)


@pytest.fixture(scope="module")
def model(default):
    return default.model_


def test_it_has_a_small_share_of_the_full_models_numbers_at_no_cost(table, default):
    full = fitted(table, max_size="full")
    assert default.model_.size < 25 < 10 * 25 < full.model_.size
    assert default.fit_summary_["compact"]["loss"] < 1.0025 * full.fit_summary_["compact"]["loss"]
    sizes = [tried["size"] for tried in default.fit_summary_["compact"]["sizes"]]
    assert sizes == sorted(sizes)
    assert default.model_.size in sizes[:-1]


def test_a_curve_bends_only_where_the_data_does(model):
    shape = model.shape("bent")
    start, bend, *_, end = shape.axes[0].values
    assert (start, bend, end) == (0, pytest.approx(40, abs=10), 100)
    assert shape.contributions[0] == shape.contributions[1]
    assert (np.diff(shape.contributions) >= 0).all()
    assert (np.diff(model.shape("income").contributions) >= 0).all()


def test_like_categories_share_one_number(model):
    shape = model.shape("shop")
    effects = pd.Series(shape.contributions, shape.axes[0].values)
    assert effects.groupby(SHOPS).nunique().tolist() == [1, 1, 1]
    assert model.size == sum(len(set(model.shape(*term).contributions)) for term in model.terms)


def test_no_knot_end_or_count_is_one_rows(table, model):
    for column in model.schema.columns:
        assert set(column.knots).isdisjoint(table[0][column.name])
    assert model.schema.columns[1].knots[-1] == 1_000_000
    assert b"98765" not in model.to_bytes()
    for term in model.terms:
        shape = model.shape(*term)
        assert sum(shape.counts) == len(table[0])
        assert min(filter(None, shape.counts)) >= 5
    assert max(map(significant_digits, model.shape("income").axes[0].values)) <= 2


def test_strict_scoring_goes_by_the_range_before_rounding():
    rows = pd.DataFrame({"x": np.linspace(10.6, 32.4, 200)})
    model = fitted((rows, rows["x"] + np.arange(200) % 9)).model_
    assert (model.schema.columns[0].knots[0], model.schema.columns[0].knots[-1]) == (10, 40)
    assert model.predict([{"x": 32.4 + 9.9 * 21.8}]).warnings
    with pytest.raises(InputError, match="'x'"):
        model.predict([{"x": 32.4 + 10.6 * 21.8}])


@pytest.mark.slow
@sqlite_only
def test_one_persons_repeated_value_is_no_knot(registry):
    values = np.sort([*np.linspace(0.3, 99.7, 300), *[41.237] * 30])
    assert 41.237 in round_knots(values, 32, least=5)
    rows = pd.DataFrame({"x": values, "person": np.unique(values, return_inverse=True)[1], "y": values})
    rows.to_csv("rows.csv", index=False)
    honam(
        "train",
        "rows.csv",
        "--target",
        "y",
        "--name",
        "m",
        "--group-by",
        "person",
        "--order",
        "1",
        "--accept-leak",
        "x",
    )
    assert 41.237 not in registry.load("m@1").schema.columns[0].knots


@pytest.mark.slow
@pytest.mark.parametrize("most", [6, 60])
def test_a_stated_size_is_kept_to_and_used(table, most):
    assert 0.7 * most < fitted(table, max_size=most).model_.size <= most


@pytest.mark.slow
def test_a_forced_feature_keeps_a_curve(table, model):
    assert ("faint",) not in model.terms
    assert ("faint",) in fitted(table, force=["Faint"]).model_.terms


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_size": 0}, "auto, full or a positive whole number"),
        ({"max_size": 3, "force": ["bent", "shop"]}, "need 4 numbers"),
        ({"max_size": 50, "interactions": "all"}, "the dense model"),
        ({"force": ["bnet"]}, "Did you mean 'bent'"),
    ],
)
def test_a_size_that_cannot_be_had_is_refused(table, options, cause):
    with pytest.raises(InputError, match=cause):
        fitted((table[0][:300], table[1][:300]), **options)


@pytest.mark.slow
def test_the_size_of_several_classes_counts_each_ones_numbers(table):
    rows, labels = table[0][:600], pd.qcut(table[1][:600], 3, labels=False)
    model = HONAMClassifier(1, max_size=30, random_state=0).fit(rows, labels).model_
    assert model.size in (24, 27, 30)


@pytest.mark.slow
@sqlite_only
def test_the_command_says_what_more_numbers_would_buy(table, database_url):
    table[0].assign(y=table[1])[:600].to_csv("rows.csv", index=False)
    flags = "--target", "y", "--name", "m", "--order", "1", "--max-size", "6", "--force", "faint"
    printed = honam("train", "rows.csv", *flags).err
    assert re.search(r"\d+ numbers would buy \d+\.\d\d%", printed)
    assert re.search("this model, with [56] numbers", printed)


def test_an_edit_adds_only_the_knots_that_it_needs(table, model):
    capped = model.edit([{"op": "cap", "feature": "bent", "above": 77}])
    assert_well_formed(capped, model, table[0][:50])
    kept = [knot for knot in model.shape("bent").axes[0].values if knot < 77]
    assert capped.shape("bent").axes[0].values == [*kept, 77, 100]
    assert capped.shape("income") == model.shape("income")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_step_in_a_small_table_is_sharp(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"x": rng.uniform(0, 100, 400), "smooth": rng.normal(size=400)})
    model = fitted((rows, 2 * (rows["x"] > 43) + rows["smooth"] + rng.normal(0, 0.3, 400))).model_
    scores = model.scores(pd.DataFrame({"x": [5, 42, 44, 95], "smooth": 0}))[:, 0]
    assert scores == pytest.approx([0, 0, 2, 2], abs=0.15)
    assert np.diff(model.schema.columns[1].knots).min() > 0.01


def test_one_person_gets_no_cell_even_in_a_forced_feature():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    rows = pd.DataFrame({"x": rng.normal(size=480), "coded": np.where(people == 3, -9, rng.integers(0, 5, 480))})
    rows["rare"] = np.where(people == 4, 73_519, 0)
    outcomes = rows["x"] + rng.normal(0, 0.3, 480) + 5 * np.isin(people, [3, 4])
    estimator = HONAMRegressor(1, special_codes={"coded": [-9]}, force=["coded", "rare"], random_state=0)
    model = estimator.fit(rows, outcomes, groups=people).model_
    assert model.shape("coded").contributions[-1] == 0
    assert ("rare",) not in model.terms


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*almost perfectly")
@pytest.mark.parametrize("count", [96, 1500])
def test_rows_with_no_noise_are_fitted_closely(count):
    amounts = np.where(np.arange(count) % 4, np.random.default_rng(0).normal(size=count).round(2), -9)
    rows, outcomes = pd.DataFrame({"x": amounts}), np.where(amounts == -9, 10, amounts)
    errors = fitted((rows, outcomes), special_codes=[-9]).predict(rows) - outcomes
    assert errors.std() < 0.05 * outcomes.std()


@pytest.mark.parametrize("seed", range(20))
def test_sums_of_decimals_get_ascending_knots(seed):
    first, second = np.random.default_rng(seed).normal([[-119], [35]], 0.3, (2, 4000)).round(2)
    knots = round_knots(np.sort(first + second), 250, least=5)
    assert (np.diff(knots) > 0).all()
    assert knots[0] <= (first + second).min() < (first + second).max() <= knots[-1]
