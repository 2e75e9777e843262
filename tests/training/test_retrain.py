import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from honam.kinds.compact.bands import band_edges
from honam_training.simulated import simulated_credit
from tests.support.commands import honam, refusal

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

TRAIN = "train old.csv --target outcome --name credit --positive default --favourable repaid"
FEATURES = "age,income,debt_ratio,years_employed,late_payments,housing,district,has_guarantor,sex"


def train(table, *flags):
    table.to_csv("old.csv", index=False)
    honam(*TRAIN.split(), *flags)


def retrain(model_id, table, *flags):
    table.to_csv("new.csv", index=False)
    return json.loads(honam("retrain", model_id, "new.csv", "--json", *flags).out)


def layout(model):
    tables = model.function.tables
    return {
        term: [np.array(axis.column.values, object)[axis.levels].tolist() for axis in tables[term].axes]
        for term in tables
    }


def test_every_change_is_made_again_and_nothing_is_undone_by_promoting_it(registry):
    train(simulated_credit(3000), "--features", FEATURES, "--protected", "sex", "--increasing", "late_payments")
    old = registry.mask("credit", ["sex"], reason="Fair lending").id
    old = registry.edit(old, [{"op": "cap", "feature": "debt_ratio", "above": 0.6}], reason="Policy").id
    words = {"value_reasons": [{"feature": "housing", "level": "rent", "text": "You rent"}], "max_reasons": 2}
    words |= {"labels": {"features": {"income": "Pay"}}, "changeable": {"income": {"direction": "increasing"}}}
    old = registry.reword(old, {"debt_ratio": {"text": "Debts", "code": "D"}}, reason="Legal", **words).id
    old = registry.set_threshold(old, 0.35, reason="Committee").id
    registry.promote(old, reason="r")

    found = retrain("credit", simulated_credit(3000, seed=1))
    new, was, model = registry.describe(found["id"]), registry.describe(old), registry.load(found["id"])
    assert (new.masked, new.target, new.changeable, new.aliases) == (["sex"], was.target, was.changeable, [])
    assert new.reason_settings == was.reason_settings
    assert (new.reason, new.training["settings"]["increasing"]) == ("Committee", ["late_payments"])
    row = simulated_credit(1).drop(columns="outcome")
    assert model.scores(row.assign(debt_ratio=0.6)) == pytest.approx(model.scores(row.assign(debt_ratio=0.9)))
    assert registry.preview_promotion(new.id).warnings == []
    comparison = found["comparison"]
    assert (comparison["rows"], comparison["warning"]) == (600, None)
    assert {"(baseline)", "income", "debt_ratio × housing"} <= {each["term"] for each in comparison["terms"]}
    means = [registry.load(each).scores(registry.holdout(new.id).rows).mean() for each in (old, new.id)]
    assert sum(each["mean_change"] for each in comparison["terms"]) == pytest.approx(means[1] - means[0])
    assert (
        registry.describe(retrain(new.id, simulated_credit(3000, seed=2))["id"]).reason_settings == was.reason_settings
    )


def test_a_masks_own_threshold_is_set_again_unless_a_flag_gives_another(registry):
    train(simulated_credit(2000), "--order", 1)
    registry.promote(registry.mask("credit", ["sex"], threshold=0.35, reason="An alternative").id, reason="r")
    for flags, threshold in (((), 0.35), (("--threshold", 0.2), 0.2)):
        new = registry.describe(retrain("credit", simulated_credit(2000, seed=1), *flags)["id"])
        assert (new.masked, new.target["threshold"]) == (["sex"], threshold)
        assert flags or registry.preview_promotion(new.id).warnings == []


def test_a_change_that_no_longer_applies_stops_it_by_name(registry):
    train(simulated_credit(2000), "--order", 1, "--force", "housing")
    edits = [
        {"op": "cap", "feature": "income", "above": 90000},
        {"op": "shift", "feature": "housing", "level": "own", "value": -0.2},
    ]
    registry.edit("credit", edits, reason="r")
    without_owners = simulated_credit(2000, seed=1).query("housing != 'own'")
    without_owners.to_csv("new.csv", index=False)
    error = refusal("retrain", "credit@2", "new.csv")
    assert all(text in error for text in ("credit@2", "'own'", "Nothing was stored"))
    assert "no change" in refusal("retrain", "credit@2", "new.csv", "--skip", "credit@7")
    assert len(registry.models().items) == 2
    new = retrain("credit@2", without_owners, "--skip", "credit@2:2")["id"]
    assert [edit["op"] for edit in registry.describe(new).derivation["edits"]] == ["cap"]


def test_kept_terms_move_only_numbers_and_follow_the_new_rows(registry):
    train(simulated_credit(6000), "--decreasing", "income")
    scorecard = registry.edit("credit", [{"op": "band", "count": 4}, {"op": "group", "count": 2}], reason="r").id
    registry.promote(scorecard, reason="r")
    table = simulated_credit(6000, seed=1)
    table.loc[table["has_guarantor"] & (np.arange(6000) % 2 == 0), "outcome"] = "default"
    new = registry.describe(retrain(scorecard, table, "--keep-terms")["id"])
    before, after = registry.load("credit@1"), registry.load(new.parent)
    assert (layout(after), after.size, after.schema) == (layout(before), before.size, before.schema)
    row = table[:1].drop(columns="outcome")
    effects = [
        np.diff(each.scores(pd.concat([row.assign(has_guarantor=flag) for flag in (False, True)])).ravel())
        for each in (before, after)
    ]
    assert effects[0] < 0 < effects[1]
    assert (
        np.diff(after.scores(pd.concat([row.assign(income=1000 * n) for n in range(10, 200, 5)])).ravel()) <= 1e-12
    ).all()
    old_card, new_card = registry.load(scorecard), registry.load(new.id)
    assert [band_edges(new_card.function, each) for each in range(9)] == [
        band_edges(old_card.function, each) for each in range(9)
    ]
    assert new_card.size == old_card.size
    assert registry.preview_promotion(new.id).warnings == []


@pytest.mark.parametrize("flags", [(), ("--group-by", "person")])
def test_in_a_file_that_has_grown_no_row_that_the_old_version_learned_from_is_held_out(registry, flags):
    table = simulated_credit(3000).assign(income=np.arange(3000) * 20 + 10_000, person=np.arange(3000) % 1100)
    train(table[:1500], "--order", 1, "--features", FEATURES, *flags)
    for number, (before, after) in enumerate(pairwise([1500, 2000, 2500, 3000]), 1):
        found = retrain(f"credit@{number}", table[:after], "--keep-terms", "--seed", number)
        old, new = (set(registry.holdout(each).rows["income"]) for each in (f"credit@{number}", found["id"]))
        assert new & set(table["income"][:before]) == old < new
        assert (found["comparison"]["rows"], found["comparison"]["warning"]) == (len(new), None)


def test_overlapping_files_are_compared_only_on_rows_that_both_held_out(registry):
    table = simulated_credit(6000)
    train(table[:5000], "--order", 1)
    comparison = retrain("credit", table[1000:])["comparison"]
    assert 100 < comparison["rows"] < 250
    assert "both versions held out" in comparison["notes"][0]


def test_a_new_column_is_no_feature_unless_it_is_named_and_other_files_are_refused(registry, credit_model):
    train(simulated_credit(1000), "--order", 1, "--drop", "district")
    table = simulated_credit(1000, seed=1).assign(bureau=lambda rows: rows["age"] % 7).drop(columns="district")
    assert registry.load(retrain("credit", table)["id"]).features == registry.load("credit").features
    assert registry.load(retrain("credit", table, "--features", "income,bureau")["id"]).features == ("income", "bureau")
    assert "cannot add the feature 'bureau'" in refusal(
        "retrain", "credit", "new.csv", "--keep-terms", "--features", "bureau"
    )
    table.drop(columns="income").to_csv("new.csv", index=False)
    assert "'income'" in refusal("retrain", "credit", "new.csv")
    assert "no job" in refusal("retrain", registry.register("other", credit_model).id, "new.csv")


def test_a_flag_wins_over_a_change_to_the_same_setting(registry):
    train(simulated_credit(1000), "--order", 1)
    old = registry.reword(
        registry.set_threshold("credit", 0.4, reason="r").id, {"age": "Age"}, max_reasons=2, reason="r"
    )
    new = registry.describe(
        retrain(old.id, simulated_credit(1000, seed=1), "--threshold", 0.3, "--max-reasons", 3)["id"]
    )
    assert (new.target["threshold"], new.reason_settings["max_reasons"]) == (0.3, 3)
    assert new.reason_settings["wordings"]["age"]["text"] == "Age"


def test_a_column_that_is_respelt_absent_or_in_another_unit(registry):
    train(
        simulated_credit(3000),
        "--order",
        1,
        "--drop",
        "district",
        "--increasing",
        "late_payments",
        "--special-codes",
        -9,
    )
    table, old = simulated_credit(3000, seed=1), registry.load("credit")
    clean, shouted = (retrain("credit", each, "--keep-terms") for each in (table, table.rename(columns=str.upper)))
    assert clean["comparison"]["terms"] == shouted["comparison"]["terms"]
    assert registry.load(shouted["id"]).features == old.features

    table.drop(columns=["housing", "late_payments"]).to_csv("new.csv", index=False)
    command = "retrain", "credit", "new.csv"
    assert "trained on 'late_payments', 'housing', which this file lacks" in refusal(*command)
    assert "cannot leave out" in refusal(*command, "--drop", "housing,late_payments", "--keep-terms")
    assert "no feature 'housng'" in refusal(*command, "--drop", "housng")
    fewer = json.loads(honam(*command, "--drop", "Housing,late_payments", "--json").out)["id"]
    assert set(old.features) - set(registry.load(fewer).features) == {"housing", "late_payments"}
    assert "district" not in registry.load(fewer).features

    table.assign(income=table["income"] / 1000).to_csv("new.csv", index=False)
    assert "Is it in another unit?" in refusal(*command, "--keep-terms")
    assert "moved far since credit@1: 'income' (lower values)" in honam(*command).err
    table.assign(has_guarantor=table["has_guarantor"].map({True: "J", False: "N"})).to_csv("new.csv", index=False)
    assert "credit@1 cannot read these rows" in honam(*command).err
