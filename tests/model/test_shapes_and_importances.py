import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from honam import Client, plots
from honam.errors import InputError
from honam.reports.disparity import disparate_impact
from honam.reports.metrics import adjusted, measure
from tests.support.random_models import REGRESSION, THREE_CLASSES, random_model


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
        assert term.importance == pytest.approx(np.abs(shape.contributions) @ shape.axes[0].density, rel=0.02)


def test_the_routes_answer_as_the_model_does(server, stocked):
    model = stocked.load("credit")
    with Client(server.url) as client:
        assert client.importances("credit") == model.importances()
        assert client.shape("credit", "has_guarantor") == model.shape("has_guarantor")
        with pytest.raises(InputError, match="no feature 'nope'"):
            client.shape("credit", "nope")
    pair = server.get("/models/credit/shape?features=debt_ratio,housing").json()
    assert pair["contributions"] == model.shape("debt_ratio", "housing").contributions
    assert np.shape(pair["contributions"]) == np.shape(pair["spread"]) == (48, 3)


def test_the_waterfall_ends_at_the_score_and_the_heat_map_holds_the_pairs(credit_model, applicant):
    result = credit_model.predict([applicant], top_interactions="all").results[0]
    last = plots.waterfall(result, terms=5).axes[0].patches[-1]
    assert last.get_x() + last.get_width() == pytest.approx(result.score)
    cells = plots.pair_heat_map(result).axes[0].images[0].get_array()
    assert np.triu(cells).sum() == pytest.approx(result.score - result.baseline)


@pytest.mark.parametrize("features", [["years_employed"], ["housing"], ["age"], ["years_employed", "has_guarantor"]])
def test_shape_plots_render(credit_model, features):
    picture = io.BytesIO()
    plots.shape_plot(credit_model.shape(*features)).savefig(picture, format="svg")
    assert f"<!-- {features[0]} -->" in picture.getvalue().decode()


def test_users_text_is_not_typeset_as_mathematics(credit_model):
    shape = credit_model.shape("housing")
    shape.axes[0].values[0] = r"$11-\nope$25k"
    figure = plots.shape_plot(shape)
    figure.savefig(io.BytesIO())
    assert figure.axes[1].get_xticklabels()[0].get_text() == r"\$11-\nope\$25k"


def test_r_absolute_its_adjusted_form_and_disparate_impact():
    measured = measure(REGRESSION, np.array([[1.0], [2.0], [5.0]]), np.array([0.0, 2.0, 7.0]))
    assert measured["r_absolute"] == pytest.approx(1 - 3 / 8)
    assert adjusted(0.8, rows=21, features=4) == pytest.approx(0.75)
    assert disparate_impact([1, 1, 0, 0, 1, 0, 0, 0], [*"aaaabbbb"], "a") == {"b": 0.5}
