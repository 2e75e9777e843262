"""A combined model is the product of its parts, on every value that either can meet."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from benchmarks.onnx_runner import run_onnx
from benchmarks.workbook_reader import Workbook
from honam import Model, combine
from honam.errors import InputError
from honam.export import ExportOptions, export_model
from honam.schema.columns import Column, Source
from honam.schema.inputs import Offset, Schema
from honam.schema.target import Target
from honam_training.simulated import simulated_policies
from tests.support.awkward import awkward_rows, random_tables_model
from tests.support.exported_sql import scored
from tests.support.insurance import FEATURES, frequency_and_severity
from tests.support.random_models import random_model

NUMBERS = (-9.0, -7.0, -2.0, -1.0, 0.49999999999999994, 0.5, 1.0, 3.0, 4.5, 8.0)
TEXTS = ("red", "green", "blue", "pink", "7")
YEARS = Offset("years", is_exposure=True)


def some(rng, items, least=0):
    return tuple(items[index] for index in np.sort(rng.choice(len(items), rng.integers(least, len(items)), False)))


def random_part(rng, name, offset=None):
    """Its knots, codes, categories, gaps and terms are its own, and one's knot can be the other's code."""
    columns = []
    for number in ("a", "b", "c"):
        codes = some(rng, (-9.0, -7.0, 3.0))
        seen = some(rng, codes) if codes else ()
        unseen = tuple(code for code in codes if code not in seen)
        columns.append(Column(number, "numeric", some(rng, NUMBERS, 1), seen, unseen, has_gaps=rng.random() < 0.5))
    for text in ("d", "e"):
        names = tuple(each.upper() if rng.random() < 0.2 else each for each in some(rng, TEXTS, 1))
        columns.append(
            Column(
                text, "categorical", categories=names, pooled_count=int(rng.integers(3)), has_gaps=rng.random() < 0.5
            )
        )
    columns.append(Column("f", "boolean", has_gaps=rng.random() < 0.5))
    columns = [columns[index] for index in rng.permutation(6)[:5]]
    terms = [term for size in (1, 2, 3) for term in combinations(range(4), size) if size == 1 or rng.random() < 0.5]
    schema = Schema(tuple(columns), offset=offset, optional=(columns[4].name,))
    return random_tables_model(schema, terms, Target(name, "log"), seed=int(rng.integers(99)))


def any_rows(rng, count=400):
    numbers, texts = [*NUMBERS, *rng.uniform(-12, 12, 20), np.nan], [*TEXTS, "RED", "Blue", "7.0", "other", None]
    cells = {name: rng.choice(numbers, count) for name in "abc"} | {name: rng.choice(texts, count) for name in "de"}
    return pd.DataFrame(cells | {"f": rng.choice([True, False, None], count), "years": rng.uniform(0.1, 1, count)})


def predictions(model, rows):
    return np.exp(model.scores(rows)[:, 0])


@pytest.mark.parametrize("seed", range(40))
def test_it_is_the_product_for_codes_gaps_rare_and_unseen_values_and_past_either_range(seed):
    rng = np.random.default_rng(seed)
    parts, rows = [random_part(rng, "claims", YEARS), random_part(rng, "amount")], any_rows(rng)
    model = Model.from_bytes(combine(*parts[:: rng.choice([1, -1])], "cost").to_bytes())
    assert predictions(model, rows) == pytest.approx(
        predictions(parts[0], rows) * predictions(parts[1], rows), rel=1e-12
    )
    for feature in range(len(model.features)):
        assert model.density[model.schema.rows_of(feature)].sum() == pytest.approx(1)
    name = model.features[0]
    masked = [part.mask([name]) if name in part.features else part for part in parts]
    assert predictions(model.mask([name]), rows) == pytest.approx(
        predictions(masked[0], rows) * predictions(masked[1], rows)
    )


@pytest.mark.parametrize("seed", [pytest.param(None, marks=pytest.mark.slow), 0, 1])
def test_every_export_gives_that_product(seed):
    if seed is None:
        parts, rows = frequency_and_severity(), simulated_policies(200, seed=3)[[*FEATURES, "years"]]
    else:
        rng = np.random.default_rng(seed)
        parts = random_part(rng, "claims", YEARS), random_part(rng, "amount")
        rows = awkward_rows(combine(*parts, "cost"), 200)
    model, expected = combine(*parts, "cost"), predictions(parts[0], rows) * predictions(parts[1], rows)
    onnx = export_model(model, "onnx", ExportOptions(strict=False)).data
    assert run_onnx(onnx, rows)["prediction"] == pytest.approx(expected, rel=1e-10)
    for dialect in ("sqlite", "duckdb"):
        in_sql = scored(model, dialect, rows, strict=False)["prediction"].to_numpy(float)
        assert in_sql == pytest.approx(expected, rel=1e-8)  # SQL has its cells to ten digits
    if seed is None:
        book = Workbook(export_model(model, "xlsx", ExportOptions()).data)
        rated = [
            book.summary["Base rate"] * row["years"] * book.product("Relativity", row)
            for row in rows.to_dict("records")
        ]
        assert rated == pytest.approx(expected, rel=1e-10)


@pytest.mark.slow
def test_its_terms_are_the_sums_of_theirs_and_it_keeps_their_uncertainty():
    parts, rows = frequency_and_severity(), simulated_policies(50, seed=3)[[*FEATURES, "years"]]
    model = combine(*parts, "cost")
    frames = [each.explain(rows, uncertainty=True).to_frame() for each in (*parts, model)]
    for name in ("baseline", "feature.power", "attribution.area"):
        assert frames[2][name].tolist() == pytest.approx((frames[0][name] + frames[1][name]).tolist())
    assert frames[2]["spread"].mean() == pytest.approx(
        np.hypot(frames[0]["spread"], frames[1]["spread"]).mean(), rel=0.25
    )
    shape = model.shape("power")
    assert all(low <= value <= high for value, (low, high) in zip(shape.contributions, shape.interval, strict=True))
    assert np.sum(model.shape("driver_age", "power").counts) == 12_000


def additive(name, *columns, scale="log", **schema):
    return random_tables_model(
        Schema(columns, **schema), [(index,) for index in range(len(columns))], Target(name, scale)
    )


X = Column("x", "numeric", (0.0, 1.0))
HALF = Column("half", "numeric", (0.0, 1.0), formula="x / 2")


def test_a_column_can_be_a_feature_of_one_and_a_formulas_source_in_the_other():
    first = additive("claims", HALF, sources=(Source("x", "numeric", (0.0, 2.0), density=(0.5, 0.5, 0, 0)),))
    second, rows = additive("amount", X), pd.DataFrame({"x": np.linspace(-1, 3, 20)})
    model = Model.from_bytes(combine(first, second, "cost").to_bytes())
    assert predictions(model, rows) == pytest.approx(predictions(first, rows) * predictions(second, rows))


def test_it_takes_what_only_policies_without_a_claim_had():
    fuel = Column("fuel", "categorical", categories=("diesel", "petrol"))
    every = Schema(
        (X, replace(fuel, categories=("diesel", "lpg", "petrol"), has_gaps=True)), offset=YEARS, optional=("fuel",)
    )
    frequency, severity = random_tables_model(every, [(0,)], Target("claims", "log")), additive("amount", fuel)
    model, rows = combine(frequency, severity, "cost"), pd.DataFrame({"x": 0.5, "fuel": ["lpg", None], "years": 1})
    assert model.predict(rows).to_frame()["prediction"].tolist() == pytest.approx(
        predictions(frequency, rows) * predictions(severity, rows)
    )
    assert model.density[model.schema.rows_of(1)] == pytest.approx(frequency.density[every.rows_of(1)])


@pytest.mark.slow
def test_an_edit_moves_no_term_that_it_does_not_name():
    model, rows = combine(*frequency_and_severity(), "cost"), simulated_policies(20, seed=3)[[*FEATURES, "years"]]
    edited = model.edit([{"op": "cap", "feature": "driver_age", "above": 80}])
    before, after = (each.predict(rows).to_frame() for each in (model, edited))
    for name in ("feature.area", "feature.car_age"):
        assert after[name].tolist() == before[name].tolist()


def test_it_is_monotone_only_where_each_part_that_has_the_feature_is():
    def rising(model, *features):
        model.function.directions.update(dict.fromkeys(features, 1))
        return model

    y, z = replace(X, name="y"), replace(X, name="z")
    model = combine(rising(additive("claims", X, y, z), 0, 1, 2), rising(additive("amount", X, y), 0), "cost")
    assert model.function.directions == {0: 1, 2: 1}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda: additive("amount", X, scale="target"), "has no log link"),
        (lambda: random_model(0, 1, Target("amount", "log"))[0], "is not compact"),
        (lambda: additive("Claims", X), "would be its square"),
        (lambda: additive("amount", replace(X, name="claims")), "which the other predicts"),
        (lambda: additive("amount", X, offset=Offset("count", True)), "Both have an exposure"),
        (lambda: additive("amount", replace(X, name="years")), "in two roles or spellings"),
        (lambda: additive("amount", replace(X, name="X")), "in two roles or spellings"),
        (
            lambda: additive("amount", Column("x", "categorical", categories=("0", "1"))),
            "numeric in one, and categorical",
        ),
        (lambda: additive("amount", replace(X, decimal=",")), "different decimal marks"),
        (lambda: additive("amount", replace(X, name="cost")), "one of the product's inputs"),
        (lambda: additive("amount", replace(X, unit="%")), "different units"),
        (lambda: additive("amount", X, replace(HALF, formula="x / 3")), "different formulas"),
        (lambda: additive("amount", replace(X, special_codes=(-9.0,))), "special codes differ"),
    ],
)
def test_parts_that_have_no_exact_product_are_refused(second, message):
    with pytest.raises(InputError, match=message):
        combine(additive("claims", replace(X, decimal="."), HALF, offset=YEARS), second(), "cost")
