from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.reports.comparison import compare
from honam.reports.fairness.report import fairness
from honam.reports.holdout import Holdout
from honam.reports.rows.groups import disclosed_groups
from honam.reports.statistics.disclosure import People
from honam.reports.statistics.metrics import reliability
from honam.reports.statistics.tally import Tally
from honam.schema.target import Target
from honam.storage.disclosable import without_tiny_groups

ROWS, SALARY = 200, 987_654.0


@pytest.fixture(scope="module")
def staff():
    """A model of salaries, and held-out rows whose first has a salary that no report may show."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"years": rng.uniform(0, 30, ROWS), "grade": rng.integers(1, 9, ROWS)})
    salaries = (30_000 + 1000 * rows["years"] + rng.normal(0, 9000, ROWS)).to_numpy(copy=True)
    model = HONAMRegressor(1, recipe="paper", epochs=1, random_state=0).fit(rows, salaries).model_
    salaries[0] = SALARY
    return model, Holdout(rows, salaries, rows[[]])


def protected_by(holdout, rare, common=("f", "m")):
    return replace(holdout, protected=pd.DataFrame({"group": [*rare, *np.resize(common, ROWS - len(rare))]}))


@pytest.mark.parametrize("rare", [["secret"], ["secret", "secret too"], ["secret"] * 4, [None]])
def test_a_tiny_group_is_withheld_and_subtraction_does_not_give_it_back(staff, rare):
    model, holdout = staff[0], protected_by(staff[1], rare)
    report = fairness(model, holdout)
    column = report.columns[0]
    assert {group.group: group.rows for group in column.groups} == dict(
        holdout.protected["group"][len(rare) :].value_counts()
    )
    assert column.withheld_rows == len(rare)
    assert f"{len(rare)} row(s) are in no group" in report.notes[-1]
    assert b"secret" not in msgspec.json.encode(compare(model, model.mask(["grade"]), holdout))
    remainder = holdout.outcomes.sum() - sum(group.rows * group.mean_outcome for group in column.groups)
    assert abs(remainder - holdout.outcomes[: len(rare)].sum()) > 1000


def test_tiny_groups_are_shown_as_one_pool_once_it_is_large_enough(staff):
    holdout = protected_by(staff[1], ["a", "b", "b", "c", None])
    column = fairness(staff[0], holdout).columns[0]
    assert [group.group for group in column.groups] == ["f", "m", "(all others)"]
    assert column.groups[-1].mean_outcome == pytest.approx(holdout.outcomes[:5].mean())
    assert column.withheld_rows == 0


@pytest.mark.parametrize("first_weights", [[1, 0, 0, 0, 0, 0], [1000, 1, 1, 1, 1, 1]])
def test_a_group_whose_weight_is_one_persons_is_withheld(staff, first_weights):
    holdout = replace(protected_by(staff[1], ["secret"] * 6), weights=np.append(first_weights, np.ones(ROWS - 6)))
    assert [group.group for group in fairness(staff[0], holdout).columns[0].groups] == ["f", "m"]


@pytest.mark.parametrize(("people", "is_shown"), [(1, False), (4, False), (5, True)])
def test_a_group_needs_five_people_however_many_rows_they_have(staff, people, is_shown):
    holdout = replace(protected_by(staff[1], ["secret"] * 5 * people), groups=np.arange(ROWS) // 5)
    column = fairness(staff[0], holdout).columns[0]
    assert ("secret" in [group.group for group in column.groups]) == is_shown
    assert column.withheld_rows == (0 if is_shown else 5 * people)


def test_whole_people_are_hidden_beside_a_withheld_one():
    codes, people = np.repeat([0, 1], [6, 72]), np.arange(78) // 6
    hidden = ~disclosed_groups(codes, ["secret", "rest"], People(np.ones(78), people)).outcome_rows
    assert np.unique(people[hidden], return_counts=True)[1].tolist() == [6] * 5


def test_a_calibration_bin_needs_five_people(staff):
    model, holdout = staff
    ranks = model.scores(holdout.rows)[:, 0].argsort().argsort()
    report = compare(model, model, replace(holdout, groups=ranks // 20))
    assert [each["rows"] for each in report["after"]["metrics"]["reliability"]] == [100, 100]


def test_too_few_rows_give_no_groups(staff):
    column = fairness(staff[0], protected_by(staff[1], []).take(np.arange(4))).columns[0]
    assert column.groups == []
    assert column.withheld_rows == 4
    assert column.score_gap is None


@pytest.mark.parametrize(("rows", "sizes"), [(4, []), (9, [9]), (20, [6, 6, 8]), (50, [5] * 10)])
def test_no_calibration_bin_is_tiny(rows, sizes):
    values = np.arange(float(rows))
    assert [
        each["rows"] for each in reliability(Tally.of_rows(Target("y", "target"), values[:, None], values))
    ] == sizes


def test_a_stored_report_is_served_without_its_tiny_groups(staff):
    report = compare(staff[0], staff[0].mask(["grade"]), protected_by(staff[1], []))
    clean = {"metrics": report["after"]["metrics"], "derivation": {"features": ["grade"], "report": report}}
    clean["target"] = msgspec.json.decode(msgspec.json.encode(staff[0].target))
    assert without_tiny_groups(clean) == clean

    stored = msgspec.json.decode(msgspec.json.encode(clean))
    stored["metrics"]["reliability"].append({"rows": 1, "predicted": 0.0, "observed": SALARY})
    column = stored["derivation"]["report"]["before"]["fairness"]["columns"][0]
    column["groups"].append(column["groups"][0] | {"group": "secret", "rows": 1, "mean_outcome": SALARY})
    assert without_tiny_groups(stored) == clean

    column["reference"] = column["score_gap"]["higher"] = "secret"
    served = msgspec.json.encode(without_tiny_groups({"imported_lineage": [stored]})).decode()
    assert "secret" not in served
    assert str(SALARY) not in served
    assert without_tiny_groups({"imported_lineage": ["any JSON"]}) == {"imported_lineage": ["any JSON"]}
