import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from honam import plots
from honam.display.shape_values import Axis
from honam.model.shapes import Shape
from tests.support.planted import planted_model
from tests.support.random_models import random_model


def svg_of(shape):
    picture = io.BytesIO()
    plots.shape_plot(shape).savefig(picture, format="svg")
    return picture.getvalue().decode()


def heat_maps(figure):
    """The colour bar's axes come last."""
    return [axes for axes in figure.axes[:-1] if axes.collections]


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
    assert figure.axes[0].get_yticklabels()[0].get_text() == r"\$11-\nope\$25k"


def test_the_band_is_the_interval_or_else_the_spread_and_says_which():
    shape = planted_model()[0].shape("y")
    values, spread = np.array(shape.contributions), np.array(shape.spread)
    for drawn, limits, name in (
        (shape, np.array(shape.interval), "95% interval"),
        (replace(shape, interval=None), np.array([values - spread, values + spread]), "Spread"),
    ):
        figure = plots.shape_plot(drawn)
        heights = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
        assert_allclose(np.unique(heights), np.unique(limits))
        assert figure.legends[0].get_texts()[0].get_text().startswith(name)
    assert plots.shape_plot(replace(shape, interval=None, spread=None)).legends == []


def test_a_band_that_would_flatten_the_curve_is_cut_off_and_says_so():
    axis = Axis("x", "numeric", [0.0, 1.0, 2.0], ["value"] * 3, [0.5, 0.499, 0.001])
    interval = [[-1.1, -0.9], [0.9, 1.1], [-99.0, 99.0]]
    figure = plots.shape_plot(Shape(None, "target", None, [axis], [-1.0, 1.0, 1.0], None, interval))
    assert figure.axes[0].get_ylim() == pytest.approx((-3.24, 3.24))
    assert figure.legends[0].get_texts()[0].get_text() == "95% interval, cut off where it is widest"


def test_a_triple_is_panels_on_one_scale_in_the_features_units_with_empty_cells_hatched():
    shape = planted_model()[0].shape("x", "flag", "y")
    values, counts, figure = np.array(shape.contributions), np.array(shape.counts), plots.shape_plot(shape)
    panels = heat_maps(figure)
    assert [panel.get_title() for panel in panels] == ["flag = false", "flag = true"]
    limit = np.abs(values[counts > 0]).max()
    for index, panel in enumerate(panels):
        mesh = panel.collections[0]
        assert_allclose(mesh.get_array().T.filled(np.nan), np.where(counts > 0, values, np.nan)[:, index])
        assert mesh.get_clim() == (-limit, limit)
        edges = mesh.get_coordinates()[:, 0, 1]
        assert np.searchsorted(edges, shape.axes[2].values).tolist() == list(range(1, len(edges)))
    assert [label.get_text() for label in panels[0].get_xticklabels()][-2:] == ["code -9", "(missing)"]
    assert "no training rows" in figure.get_supxlabel()


def test_a_pair_says_whether_it_knows_where_the_rows_are():
    shape = planted_model()[0].shape("x", "y")
    assert "no training rows" in plots.shape_plot(shape).get_supxlabel()
    assert "are not marked" in plots.shape_plot(replace(shape, counts=None)).get_supxlabel()


def test_a_quad_says_which_panels_it_leaves_out():
    figure = plots.shape_plot(random_model(0, 4)[0].shape("n0", "n1", "n2", "flag"))
    assert len(heat_maps(figure)) == 5 * 2
    assert "Panels show 5 of the 6 values of n2." in figure.get_supxlabel()


def test_a_term_that_the_model_lacks_says_so():
    model = planted_model()[0]
    assert "zero everywhere" in svg_of(model.shape("noise"))
    assert "zero everywhere" in svg_of(model.shape("noise", "flag"))


def test_a_skewed_feature_gets_even_cells_that_are_labelled_with_its_values():
    skewed = Axis("amount", "numeric", [*map(float, range(19)), 1e6], ["value"] * 20, [0.05] * 20)
    constant = Axis("constant", "numeric", [1.0], ["value"], [1.0])
    shape = Shape(None, "target", None, [skewed, constant], np.ones((20, 1)).tolist(), None)
    (axes,) = heat_maps(plots.shape_plot(shape))
    assert axes.get_xlabel() == "amount (uneven scale)"
    assert axes.get_xticklabels()[-1].get_text() == "1,000,000"


def test_many_categories_have_labels_that_do_not_overlap_and_a_note_of_any_left_out():
    figure = plots.shape_plot(planted_model()[0].shape("shop"))
    figure.savefig(io.BytesIO())
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert len(boxes) == 60
    assert not any(one.overlaps(other) for one, other in pairwise(boxes))
    assert "Of 70 values" in figure.get_supxlabel()
