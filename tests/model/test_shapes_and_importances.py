from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import Client
from honam.display.shape_values import Axis
from honam.errors import InputError
from honam.model.shapes import Shape
from honam.reports.statistics.metrics import adjusted, measure
from tests.support.planted import planted_model
from tests.support.random_models import REGRESSION, THREE_CLASSES, random_model, random_nit


@pytest.mark.parametrize(("target", "label"), [(REGRESSION, None), (THREE_CLASSES, "b")])
def test_shapes_are_the_terms_that_predict_gives(target, label):
    model, frame = random_model(0, 3, target)
    single, pair = model.shape("n0", explained_class=label), model.shape("n0", "colour", explained_class=label)
    assert (single.axes[0].roles[-1]) == ("gap")
    assert (sum(single.axes[0].density)) == (pytest.approx(1))
    for place, value in enumerate(single.axes[0].values):
        row = frame[:1].assign(n0=value, colour=pair.axes[1].values[2])
        result = model.predict(row, top_interactions="all", explained_class=label).results[0]
        terms = {term.features: term.contribution for term in result.interactions}
        assert single.contributions[place] == pytest.approx(result.features["n0"])
        assert pair.contributions[place][2] == pytest.approx(terms["n0", "colour"])


def test_importances_are_mean_absolute_terms_of_every_order():
    model, frame = random_model(0, 3)
    results, measured = model.predict(frame, top_interactions="all").results, model.importances(frame)
    terms = pd.DataFrame(
        [{" × ".join(t.features): t.contribution for t in r.interactions} | r.features for r in results]
    )
    table = measured.to_frame()
    assert_allclose(table["importance"], terms.abs().mean().sort_values(ascending=False))
    assert table["order"].value_counts().to_dict() == {1: 6, 2: 15, 3: 20}


def test_without_rows_a_features_importance_comes_from_its_training_density(credit_model):
    for term in credit_model.importances().features:
        shape = credit_model.shape(*term.features)
        (axis,), values = shape.axes, np.array(shape.contributions)
        if fine := shape.distribution:
            knots, fine_knots = axis.roles.count("value"), fine.roles.count("value")
            on_fine = np.interp(fine.values[:fine_knots], axis.values[:knots], values[:knots])
            axis, values = fine, np.append(on_fine, values[knots:])
        assert term.importance == pytest.approx(np.abs(values) @ axis.density, rel=0.02)


def test_the_routes_answer_as_the_model_does(server, stocked):
    stocked.register("planted", planted_model()[0])
    stocked.register("dense", random_model(0, 4)[0])
    model = stocked.load("credit")
    with Client(server.url) as client:
        assert client.importances("credit") == model.importances()
        assert client.shape("credit", "has_guarantor") == model.shape("has_guarantor")
        for name, features in (("planted", ["y", "x", "flag"]), ("dense", ["n0", "n1", "colour", "flag"])):
            assert client.shape(name, *features) == stocked.load(name).shape(*features)
        with pytest.raises(InputError, match="at most 4"):
            client.shape("credit", *model.features[:5])
        with pytest.raises(InputError, match="no feature 'nope'"):
            client.shape("credit", "nope")
    pair = server.get("/models/credit/shape?features=debt_ratio,housing").json()
    assert pair["contributions"] == model.shape("debt_ratio", "housing").contributions
    assert np.shape(pair["contributions"]) == np.shape(pair["spread"]) == np.shape(pair["counts"])


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (planted_model, ("y", "flag", "x")),
        (lambda: random_model(0, 4), ("colour", "n0", "n2")),
        (lambda: random_model(0, 4), ("flag", "n1", "colour", "n0")),
        (lambda: random_nit(3)[:2], None),
    ],
    ids=["compact", "dense triple", "dense quad", "nit"],
)
def test_every_cell_of_a_higher_order_shape_is_what_predict_gives(make, names):
    model, frame = make()
    names = names or model.terms[-1]
    cells = model.shape(*names).to_frame()
    rows = frame.iloc[[1] * len(cells)].assign(**{name: cells[name].to_numpy() for name in names})
    predicted = [
        next(term.contribution for term in result.interactions if set(term.features) == set(names))
        for result in model.predict(rows, top_interactions="all").results
    ]
    assert len(names) > 2
    assert cells["contribution"].abs().max() > 1e-4
    assert_allclose(cells["contribution"], predicted, atol=1e-6)


def test_a_stored_terms_cells_hold_every_training_row_and_it_is_centred_on_their_density():
    model, frame = planted_model()
    for names in model.terms:
        shape = model.shape(*reversed(names))
        assert np.shape(shape.counts) == np.shape(shape.contributions)
        assert np.sum(shape.counts) == len(frame)
        for place, axis in enumerate(shape.axes):
            assert sum(axis.density) == pytest.approx(1)
            assert_allclose(np.tensordot(axis.density, shape.contributions, (0, place)), 0, atol=1e-9)


def test_categories_that_share_a_cell_are_pooled():
    model, frame = planted_model()
    shape = model.shape("shop", "y")
    *named, shared = shape.axes[0].values
    others = frame[~frame["shop"].isin(named)]
    assert shared is None
    assert shape.axes[0].roles == ["value"] * len(named) + ["pooled"]
    assert np.sum(shape.counts, axis=1).tolist() == [*frame["shop"].value_counts()[named], len(others)]
    result = model.predict(others[:1].assign(y=shape.axes[1].values[3])).results[0]
    terms = {term.features: term.contribution for term in result.interactions}
    assert shape.contributions[-1][3] == pytest.approx(terms["y", "shop"])


@pytest.mark.parametrize("names", [("noise",), ("x", "shop"), ("x", "y", "shop"), ("x", "y", "flag", "noise")])
def test_features_that_are_not_a_term_give_zeros(names):
    shape = planted_model()[0].shape(*names)
    assert np.shape(shape.contributions) == tuple(len(axis.values) for axis in shape.axes)
    assert not np.any(shape.contributions)
    assert shape.counts is None


@pytest.mark.parametrize("names", [(), ("x", "X"), ("x", "y", "flag", "shop", "noise")])
def test_a_shape_needs_one_to_four_different_features(names):
    with pytest.raises(InputError, match="up to four different"):
        planted_model()[0].shape(*names)


def test_only_a_main_effect_has_an_interval_and_a_mask_keeps_it():
    model = planted_model()[0]
    shape = model.shape("y")
    low, high = np.transpose(shape.interval)
    assert (low < high).all()
    assert (low <= shape.contributions).all()
    assert (high >= shape.contributions).all()
    assert model.mask(["x"]).shape("y").interval == shape.interval
    assert model.shape("x", "y").interval is None


def test_an_interval_is_that_of_the_explained_class():
    model = random_model(0, 2, THREE_CLASSES)[0]
    assert model.shape("flag").interval is None
    intervals = np.random.default_rng(0).random((2, 3, len(model.density)))
    shape = replace(model, intervals=intervals).shape("flag", explained_class="b")
    assert shape.interval == intervals[:, 1, model.schema.rows_of(5)][:, :2].T.tolist()


def test_a_frame_tells_codes_and_missing_values_from_amounts():
    model, frame = planted_model()
    shape = model.shape("x")
    cells = shape.to_frame()
    assert list(cells) == ["x", "role.x", "contribution", "spread", "low", "high", "rows", "density"]
    assert cells["role.x"][-3:].tolist() == ["value", "special", "missing"]
    assert cells["rows"][-2:].tolist() == [(frame["x"] == -9).sum(), frame["x"].isna().sum()]
    assert cells[["low", "high"]].to_numpy().tolist() == shape.interval
    assert model.shape("shop", "y").to_frame()["role.shop"].iloc[-1] == "pooled"


def test_a_frame_keeps_features_that_are_named_like_its_other_columns():
    names = "spread", "feature.spread", "role.spread"
    axes = [Axis(name, "categorical", [name], ["value"], [1.0]) for name in names]
    assert Shape(None, "target", None, axes, [[[2.0]]], [[[0.5]]]).to_frame().iloc[0].to_dict() == {
        "feature.feature.spread": "spread",
        "feature.spread": "feature.spread",
        "feature.role.spread": "role.spread",
        **{f"role.{name}": "value" for name in names},
        "contribution": 2.0,
        "spread": 0.5,
    }


def test_r_absolute_and_its_adjusted_form():
    measured = measure(REGRESSION, np.array([[1.0], [2.0], [5.0]]), np.array([0.0, 2.0, 7.0]))
    assert measured["r_absolute"] == pytest.approx(1 - 3 / 8)
    assert adjusted(0.8, rows=21, features=4) == pytest.approx(0.75)
