"""Plans equal those found by scoring every combination of values."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from honam.schema.json_rows import json_rows
from honam.schema.target import Target
from honam.scoring.recourse import search
from tests.support.random_compact import random_compact
from tests.support.random_models import random_model, random_nit

HALVES = np.arange(-5, 6) / 2
COSTS = {"n0": 1.0, "n1": 1.7, "n2": 0.6, "colour": 0.9, "flag": 1.3}
VALUES = {"n0": HALVES, "n1": HALVES, "n2": HALVES, "colour": ["blue", "green", "red"], "flag": [False, True]}
CHANGEABLE = {name: {"cost": cost} | ({"step": 0.5} if name[0] == "n" else {}) for name, cost in COSTS.items()}
TARGETS = {
    "binary": Target("y", "log-odds", ("no", "yes"), threshold=0.5, favourable="yes"),
    "low": Target("y", "target", threshold=0.0, favourable="low"),
    "log": Target("y", "log", threshold=1.0, favourable="high"),
    "multiclass": Target("y", "logit", ("a", "b", "c"), favourable="b"),
}


def every_plan(model, row, values, costs=COSTS):
    """A line for each combination: its cost, the features that it changes, and how favourable it is."""
    is_fixed = {name: name[0] == "n" and row[name] in (None, -8, -9) for name in values}
    choices = [[row[name], *([] if is_fixed[name] else values[name])] for name in values]
    table = pd.DataFrame(product(*choices), columns=list(values))
    table = table.assign(**{name: value for name, value in row.items() if name not in values})
    moved = pd.DataFrame({name: table[name].notna() & (table[name] != row[name]) for name in values})
    sizes = [
        (table[name] - row[name]).abs() if name[0] == "n" else moved[name] for name in values if not is_fixed[name]
    ]
    scores = model.scores(table)
    return moved.assign(
        cost=sum(costs[name] * size for name, size in zip([n for n in values if not is_fixed[n]], sizes, strict=True)),
        count=moved.sum(axis=1),
        is_favourable=model.target.favours(scores),
        margin=model.target.margin(scores),
    )


def demanding(model, frame, approved=0.1):
    """With the threshold at which this share of the rows get the favourable decision."""
    target = model.target
    if target.outputs > 1:
        return model
    score = np.quantile(model.scores(frame), 1 - approved if target.direction > 0 else approved, keepdims=True)
    cutoff = target.probabilities(score)[:, 1] if target.classes else target.inverse_link(score)
    return model.with_threshold(cutoff.item())


def declined_rows(model, frame, count):
    return json_rows(frame[~model.target.favours(model.scores(frame))][:count])[0]


def assert_optimal(model, row, result, table):
    """Each plan is the cheapest that leaves out a feature of each plan before it."""
    assert result.is_complete
    remaining = table[table["is_favourable"]]
    for plan in result.plans:
        assert plan.cost == pytest.approx(remaining["cost"].min())
        again = model.predict(
            [row | plan.changes], explained_class=model.target.favourable if model.target.outputs > 1 else None
        )
        assert (again.results[0].prediction, again.results[0].score) == (plan.prediction, plan.score)
        assert model.target.favours(model.scores([row | plan.changes]))[0]
        remaining = remaining[~remaining[list(plan.changes)].all(axis=1)]
    assert len(result.plans) == 3 or remaining.empty
    if result.nearest:
        nearest = table[table["margin"] > table["margin"].max() - 1e-9]
        assert model.target.margin(model.scores([row | result.nearest.changes]))[0] == pytest.approx(
            table["margin"].max()
        )
        assert result.nearest.cost == pytest.approx(nearest["cost"].min())
    elif not result.plans:
        assert table["margin"].max() == pytest.approx(table["margin"][0])


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("target", TARGETS)
def test_a_compact_models_plans_are_the_optimum(order, target):
    model, frame = random_compact(order, order, TARGETS[target])
    model, statuses = demanding(model, frame), set()
    for row in declined_rows(model, frame, 6):
        table = every_plan(model, row, VALUES)
        for most in (1, 2, 5):
            result = model.recourse([row], CHANGEABLE, max_changes=most).results[0]
            assert_optimal(model, row, result, table[table["count"] <= most])
            statuses.add(result.status)
    assert "found" in statuses


@pytest.mark.parametrize("kind", ["dense", "nit"])
def test_other_kinds_plans_are_the_optimum(kind):
    target = Target("y", "target", favourable="high")
    model, frame = (random_model(0, 3, target) if kind == "dense" else random_nit(2, target=target))[:2]
    model = demanding(model, frame)
    values = VALUES | dict.fromkeys(("n0", "n1", "n2"), (-1.0, -0.3, 0.2, 0.9))
    changeable = {name: {"cost": COSTS[name], "levels": list(own)} for name, own in values.items()}
    results = model.recourse(rows := declined_rows(model, frame, 8), changeable, max_changes=3).results
    for row, result in zip(rows, results, strict=True):
        table = every_plan(model, row, values)
        assert_optimal(model, row, result, table[table["count"] <= 3])
    assert any(result.plans for result in results)


def test_where_no_plan_exists_the_nearest_is_the_best_possible():
    model, frame = random_compact(3, 3, Target("y", "target", threshold=100.0, favourable="high"))
    for row in declined_rows(model, frame, 5):
        result = model.recourse([row], CHANGEABLE).results[0]
        assert (result.status, result.plans) == ("none", [])
        assert result.message.startswith("No plan of up to 6 changes makes the decision favourable within the limits.")
        assert_optimal(model, row, result, every_plan(model, row, VALUES))


def test_a_plan_has_more_than_three_changes_only_where_it_must():
    model, frame = random_compact(1, 1, Target("y", "target", threshold=0.0, favourable="high"))
    row = json_rows(frame.iloc[[model.scores(frame).argmin()]])[0][0]
    best = every_plan(model, row, VALUES).groupby("count")["margin"].max()
    assert best[3] < best[4]
    for threshold, changes in ((best[3] - 1e-3, 3), (best[3] + 1e-3, 4)):
        plans = model.with_threshold(threshold).recourse([row], CHANGEABLE).results[0].plans
        assert max(len(plan.changes) for plan in plans) == changes


def test_with_more_values_than_are_listed_plans_are_still_within_a_step_of_the_optimum():
    model, frame = random_compact(2, 2, TARGETS["low"])
    model = demanding(model, frame)
    fine = dict.fromkeys(("n1", "n2"), np.arange(-250, 251) / 100)
    changeable = {name: {"cost": COSTS[name], "step": 0.01} for name in fine}
    gaps = []
    for row in declined_rows(model, frame, 12):
        if plans := model.recourse([row], changeable).results[0].plans:
            table = every_plan(model, row, fine)
            gaps.append(plans[0].cost - table["cost"][table["is_favourable"]].min())
    assert len(gaps) > 2
    assert gaps == pytest.approx([0] * len(gaps), abs=0.006)


def test_a_search_that_runs_out_of_steps_says_so_and_gives_only_plans_that_work(monkeypatch):
    monkeypatch.setattr(search, "MAX_STEPS", 12)
    model, frame = random_compact(4, 4, TARGETS["low"])
    model = demanding(model, frame)
    rows = declined_rows(model, frame, 10)
    results = model.recourse(rows, CHANGEABLE).results
    assert all(("stopped at its limit" in result.message) != result.is_complete for result in results)
    changed = [row | plan.changes for row, result in zip(rows, results, strict=True) for plan in result.plans]
    assert any(result.plans and not result.is_complete for result in results)
    assert model.target.favours(model.scores(changed)).all()


def test_one_very_dear_feature_does_not_blur_the_costs_of_the_rest():
    model, frame = random_compact(2, 2, TARGETS["low"])
    model, changeable = demanding(model, frame), CHANGEABLE | {"flag": {"cost": 1e12}}
    for row in declined_rows(model, frame, 6):
        result = model.recourse([row], changeable, max_changes=5).results[0]
        assert_optimal(model, row, result, every_plan(model, row, VALUES, COSTS | {"flag": 1e12}))
