"""Whatever is about one class of a multiclass model says which."""

import pytest

from honam.plots import pair_heat_map, shape_plot, waterfall
from tests.support.random_models import THREE_CLASSES, random_model


@pytest.mark.parametrize(("asked", "stated"), [(None, "c"), ("a", "a")])
def test_a_shape_states_its_class(asked, stated):
    shape = random_model(0, 2, THREE_CLASSES)[0].shape("flag", explained_class=asked)
    assert shape.explained_class == stated
    assert set(shape.to_frame()["explained_class"]) == {stated}
    assert shape_plot(shape).axes[0].get_xlabel() == f"Change in the score of class {stated}"
    assert f"flag, for the class {stated}" in shape._repr_html_()


def test_importances_and_a_rows_plots_state_their_class():
    model, frame = random_model(0, 2, THREE_CLASSES)
    assert model.importances(frame).explained_class is None
    assert model.importances(frame, explained_class="b").explained_class == "b"
    result = model.predict(frame[:1], explained_class="b").results[0]
    assert waterfall(result).axes[0].get_xlabel() == "Score for the class b"
    assert pair_heat_map(result).axes[1].get_ylabel() == "Contribution for the class b"
