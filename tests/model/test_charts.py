"""The rules that the console, the plots and the card share."""

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.display.charts import interaction_chart, main_effect_chart
from honam.display.labels import shortened
from honam.display.shape_values import Axis
from honam.model.shapes import Shape


def categories(name, count, shares=None):
    shares = [1 / count] * count if shares is None else list(shares)
    return Axis(name, "categorical", [f"{name} {number}" for number in range(count)], ["value"] * count, shares)


def shape_of(axes, values, **others):
    return Shape(None, "target", None, axes, np.asarray(values, float).tolist(), None, **others)


def test_the_rows_at_zero_stay_at_zero_and_the_histogram_is_the_datas():
    rng = np.random.default_rng(0)
    area = np.where(rng.random(1500) < 0.57, 0, rng.normal(900, 150, 1500).round())
    model = HONAMRegressor(1, random_state=0).fit(pd.DataFrame({"area": area}), area + rng.normal(0, 400, 1500)).model_
    histogram = main_effect_chart(model.shape("area")).histogram
    edges = np.append(histogram.centres - histogram.width / 2, histogram.centres[-1] + histogram.width / 2)
    expected = np.histogram(area, edges.round(6))[0] / len(area)
    assert histogram.shares == pytest.approx(expected, abs=0.012)
    assert not histogram.shares[1:5].any()


@pytest.mark.parametrize(("count", "shown"), [(45, 45), (500, 60)])
def test_the_largest_effect_has_a_bar_however_rare_it_is(count, shown):
    shares, values = np.arange(count, 0, -1) / (count * (count + 1) / 2), np.r_[np.full(count - 1, 0.1), -5]
    chart = main_effect_chart(shape_of([categories("shop", count, shares)], values))
    assert (len(chart.bars.labels), chart.bars.labels[-1], chart.bars.values[-1]) == (shown, f"shop {count - 1}", -5)
    assert any("Of 500 values" in note for note in chart.notes) == (count == 500)


def test_every_category_of_a_heat_map_is_labelled_and_runs_down():
    area = Axis("area", "numeric", [0.0, 50.0, 100.0, -9.0, -8.0], ["value"] * 3 + ["special"] * 2, [0.2] * 5)
    chart = interaction_chart(shape_of([categories("town", 45), area], np.arange(225).reshape(45, 5)))
    assert chart.y.tick_labels == [f"town {number}" for number in range(45)]
    assert chart.x.tick_labels[-2:] == ["code -9", "code -8"]
    assert chart.values[1, 44] == 44 * 5 + 1


def test_a_cell_with_no_rows_has_no_colour_and_does_not_set_the_scale():
    axes = [categories("a", 2), categories("b", 2)]
    chart = interaction_chart(shape_of(axes, [[1, -2], [0.5, 99]], counts=[[5, 5], [5, 0]]))
    assert chart.limit == 2
    assert np.isnan(chart.values).tolist() == [[False, False], [False, True]]


def test_names_are_never_cut_until_they_are_the_same():
    alike = ["MSinceMostRecentDelq", "MSinceMostRecentInqexcl7days", "MSinceMostRecentTradeOpen"]
    for names in (
        alike,
        [f"{'a' * 12}{n}{'z' * 12}" for n in range(3)],
        [f"{'a' * 90}{n}{'z' * 90}" for n in range(3)],
    ):
        assert len(set(shortened(names, 14))) == 3
        assert max(map(len, shortened(names, 14))) <= 26


@pytest.mark.parametrize(("favourable", "note"), [("low", ", which is worse for the person."), (None, ".")])
def test_a_regressions_axis_is_a_change_and_a_note_says_which_way_is_worse(favourable, note):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.integers(18, 80, 200)})
    costs = (rows["age"] + rng.normal(0, 10, 200)).rename("cost")
    model = HONAMRegressor(1, favourable=favourable, random_state=0).fit(rows, costs).model_
    chart = main_effect_chart(model.shape("age"))
    assert (chart.value_title, chart.notes) == ("Change in cost", [f"Above zero raises the predicted cost{note}"])


def test_a_classifiers_note_follows_its_favourable_class(credit_model):
    chart = main_effect_chart(credit_model.shape("housing"))
    assert (chart.value_title, chart.notes) == (
        "Change in the log-odds of default",
        [
            "Above zero raises the chance of default, which is worse for the person.",
            "An effect of +0.69 doubles the odds, and −0.69 halves them.",
        ],
    )
