"""What a caption claims is checked against the model's own scores."""

import re

import numpy as np
import pandas as pd
import pytest

from honam.display.charts import interaction_chart, main_effect_chart
from honam.display.formats import effect
from honam.display.term_tables import term_table
from honam.schema.target import Target
from tests.support.random_compact import KNOTS, random_compact

LOANS = {"classes": ("repaid", "default"), "threshold": 0.5}
DEATHS = {"classes": (0, 1), "threshold": 0.5, "duration": "days", "horizons": (365.0,), "baseline_hazards": (0.7,)}
WORSE, BETTER = ", which is worse for the person.", ", which is better for the person."
TARGETS = [
    (Target("outcome", "log-odds", favourable="repaid", **LOANS), f"the chance of default{WORSE}"),
    (Target("outcome", "log-odds", favourable="default", **LOANS), f"the chance of default{BETTER}"),
    (Target("outcome", "log-odds", **LOANS), "the chance of default."),
    (Target("hired", "log-odds", ("No", "Yes"), 0.5, "Yes"), f"the chance of hired = Yes{BETTER}"),
    (Target("pay", "target", threshold=0, favourable="high"), f"the predicted pay{BETTER}"),
    (Target("cost", "log", threshold=1, favourable="low", tweedie_power=1), f"the predicted cost{WORSE}"),
    (Target("died", "log-hazard", favourable=0, **DEATHS), f"the risk of died = 1{WORSE}"),
]


def at_each_knot(model, frame):
    """The scores of each row at each of n2's knots, as [knots, rows, outputs]."""
    return np.stack([model.scores(frame.assign(n2=knot)) for knot in KNOTS])


@pytest.mark.parametrize(("target", "raised"), TARGETS)
def test_a_move_from_below_zero_to_above_does_what_the_caption_says(target, raised):
    model, frame = random_compact(0, 1, target)
    chart = main_effect_chart(model.shape("n2"))
    assert chart.notes[0] == f"Above zero raises {raised}"
    values, scores = chart.curve.values, at_each_knot(model, frame)
    assert values.min() < 0 < values.max()
    below, above = scores[values.argmin()], scores[values.argmax()]
    assert (target.inverse_link(above) > target.inverse_link(below)).all()
    if target.favourable is not None:
        moves = target.favours(above).astype(int) - target.favours(below)
        assert set(moves) - {0} == {1 if raised.endswith(BETTER) else -1}


def test_a_classs_chance_rises_unless_the_term_adds_more_to_another():
    target = Target("grade", "logit", (1, 2, 3), favourable=3)
    model, frame = random_compact(0, 1, target)
    charts = [main_effect_chart(model.shape("n2", explained_class=label)) for label in target.classes]
    assert [chart.notes for chart in charts[1:]] == [
        ["Above zero raises the chance of class 2, unless the term adds more to another class."],
        [f"Above zero raises the chance of class 3{BETTER[:-1]}, unless the term adds more to another class."],
    ]
    effects = np.column_stack([chart.curve.values for chart in charts])
    for own, scores in zip(effects, at_each_knot(model, frame), strict=True):
        assert (target.probabilities(scores) > target.probabilities(scores - own))[:, own.argmax()].all()


@pytest.mark.parametrize("target", [target for target, _ in TARGETS])
def test_an_effect_multiplies_what_its_note_and_its_multiplier_say(target):
    model, frame = random_compact(0, 1, target)
    chart, table = main_effect_chart(model.shape("n2")), term_table(model.shape("n2"))
    assert chart.multiplies == (target.scale in ("log", "log-hazard")) == ("×" in table.lines[0][1][0])
    if target.scale == "target":
        return
    predictions = np.array([target.inverse_link(scores)[0] for scores in at_each_knot(model, frame)])
    if "odds" in chart.notes[1]:
        predictions /= 1 - predictions
    elif "hazard" in chart.notes[1]:
        predictions = -np.log1p(-predictions)
    ratios = predictions / predictions[0]
    assert ratios == pytest.approx(2 ** ((chart.curve.values - chart.curve.values[0]) / 0.69), rel=0.02)
    if chart.multiplies:
        shown = np.array([float(re.search(r"×(.*)\)", figure)[1]) for _, (figure,) in table.lines])
        assert shown / shown[0] == pytest.approx(ratios, rel=0.05)


def test_a_multiplier_of_any_size_can_be_written():
    assert effect(np.log(1.5), multiplies=True) == "+0.405 (×1.50)"
    assert effect(-6, multiplies=True) == "−6.000 (×0.0025)"
    assert effect(1e15, multiplies=True).endswith("e+304)")


def test_a_heat_map_names_its_highest_and_lowest_cells(credit_model, applicant):
    chart = interaction_chart(credit_model.shape("debt_ratio", "housing"))
    for note, expected in zip(chart.notes[-2:], (np.nanmax(chart.values), np.nanmin(chart.values)), strict=True):
        figure, ratio, housing = re.fullmatch(
            r"\w+: (.*), where debt_ratio is (.*) and housing is (.*)\.", note
        ).groups()
        assert figure == effect(expected, multiplies=False)
        row = pd.DataFrame([applicant | {"debt_ratio": float(ratio), "housing": housing}])
        (result,) = credit_model.predict(row, top_interactions="all").results
        terms = {frozenset(term.features): term.contribution for term in result.interactions}
        assert terms[frozenset(("debt_ratio", "housing"))] == pytest.approx(expected, abs=0.01)
