"""What would give a wrong model, or flatter one, stops the command until the user has said what is meant."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import Registry
from honam.errors import InputError
from honam_training.simulated import simulated_credit
from tests.support.commands import honam, refusal
from tests.support.files import advised, dataset, fit_inputs

LOANS = simulated_credit(400)[["age", "debt_ratio", "housing", "sex", "outcome"]]
TRAIN = "train", "t.csv", "--target", "outcome", "--name", "m", "--order", "1"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder whose registry has `split`, and `tested`, which was trained with weights that its test file lacks."""
    folder = tmp_path_factory.mktemp("trained")
    LOANS.assign(w=1 + LOANS["age"] % 3).to_csv(folder / "t.csv", index=False)
    simulated_credit(200, seed=1)[LOANS.columns].to_csv(folder / "test.csv", index=False)
    common = "train", "t.csv", "--target", "outcome", "--order", "1", "--favourable", "repaid", "--protected", "sex"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("HONAM_DATABASE_URL", f"sqlite:///{folder}/honam.db")
        honam(*common, "--name", "split", "--drop", "w")
        honam(*common, "--name", "tested", "--weight", "w", "--test", "test.csv")
    return folder


@pytest.fixture(autouse=True)
def registry(trained, monkeypatch):
    monkeypatch.setenv("HONAM_DATABASE_URL", f"sqlite:///{trained}/honam.db")
    with Registry() as opened:
        yield opened


@pytest.mark.slow
def test_a_column_that_gives_away_the_target_stops_the_job_until_it_is_named(registry):
    LOANS.assign(recovered=np.where(LOANS["outcome"] == "default", LOANS["age"] * 9.5, 0)).to_csv("t.csv", index=False)
    report, command = advised(*TRAIN)
    assert "Pass --drop recovered. If it is known before the outcome is, keep it with --accept-leak recovered" in report
    assert "recovered" not in fit_inputs(*command).frame
    assert "'recovered' predicts" in refusal(*TRAIN, "--accept-leak", "age")
    Path("job.toml").write_text('accept_leak = ["Recovered"]')
    honam(*TRAIN, "--config", "job.toml")
    assert registry.describe("m").metrics["auroc"] == 1


def test_a_leak_is_reported_with_the_files_other_problems():
    LOANS.assign(closed=LOANS["outcome"], price=np.resize(["$5", "€5"], len(LOANS))).to_csv("t.csv", index=False)
    assert list(fit_inputs(*advised(*TRAIN)[1]).frame) == ["age", "debt_ratio", "housing", "sex"]


def test_rows_of_unknown_outcome_are_not_learned_as_negatives():
    LOANS.assign(outcome=LOANS["outcome"].mask(LOANS.index % 3 == 0, "unknown")).to_csv("t.csv", index=False)
    report, command = advised(*TRAIN, "--positive", "default")
    assert "Pass --negative repaid and pass --no-outcome unknown." in report
    inputs, known = fit_inputs(*command), LOANS["outcome"][LOANS.index % 3 > 0]
    assert inputs.target.classes == ("repaid", "default")
    assert inputs.outcomes.mean() == pytest.approx((known == "default").mean(), abs=0.005)
    assert "['unknown'] beside" in refusal(*TRAIN, "--positive", "default", "--negative", "repaid")
    as_negative = fit_inputs(*TRAIN, "--positive", "default", "--negative", "repaid,unknown")
    assert as_negative.target.negative_labels == ("repaid", "unknown")


@pytest.mark.parametrize("file", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("flags", [{"positive": "1"}, {"task": "regression"}])
def test_a_number_that_is_no_outcome_stays_a_number_in_the_features(file, flags):
    rows = pd.DataFrame({"a": np.arange(45) % 15, "y": [0, 1, 9] * 15})
    rows.to_csv("t.csv", index=False)
    rows.to_parquet("t.parquet")
    data = dataset(file, no_outcome="9", **flags)
    assert sorted([*data.train.outcomes, *data.test.outcomes]) == [0] * 15 + [1] * 15
    assert [*data.train.rows["a"], *data.test.rows["a"]].count(9) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--negative", "repaid"], "--negative needs --positive"),
        (["--positive", "default", "--negative", "default"], "both positive and negative"),
        (["--positive", "default", "--negative", "paid"], "no class 'paid'"),
    ],
)
def test_negative_labels_must_fit_the_target(flags, cause):
    LOANS.to_csv("t.csv", index=False)
    assert cause in refusal(*TRAIN, *flags)


@pytest.mark.parametrize("name", ["split", "tested"])
@pytest.mark.parametrize("report", ["evaluate", "fairness", "drift", "cutoffs", "alternatives", "compare"])
def test_no_report_takes_the_training_file(trained, name, report):
    shutil.copy(trained / "t.csv", "renamed.csv")
    arguments = {"evaluate": [name], "compare": [name, name, "--data"]}.get(report, [name, "--data"])
    assert f"rows that {name}@1 was fitted on" in refusal("models", report, *arguments, "renamed.csv")


def test_the_test_file_needs_no_weights_and_can_be_reported_on(trained, registry):
    assert registry.holdout("tested").weights is None
    report = json.loads(honam("models", "evaluate", "tested", trained / "test.csv", "--json").out)
    assert report["metrics"]["auroc"] == pytest.approx(registry.describe("tested").metrics["auroc"])


def test_the_training_rows_are_recognised_without_their_file(trained, registry):
    table, test = pd.read_csv(trained / "t.csv"), pd.read_csv(trained / "test.csv").assign(w=1)
    edited = registry.edit("tested", [{"op": "cap", "feature": "debt_ratio", "above": 0.5123}], reason="Policy")
    masked = registry.mask("tested", ["housing"], reason="Policy")
    for name, rows in [
        ("tested", table.sample(frac=1, random_state=0)),
        ("tested", table.drop(columns="outcome")),
        ("tested", pd.concat([table, test])),
        (edited.id, table),
        (masked.id, table.drop(columns="housing")),
        ("split", table),
        ("split", table[:300]),
        ("split", pd.concat([table, test])),
    ]:
        with pytest.raises(InputError, match="was fitted on") as refused:
            registry.fairness(name, data=rows)
        assert refused.value.code == "training_data"
    for name in ("split", "tested", edited.id):
        assert registry.evaluate(name, simulated_credit(400, seed=2)).warning is None
    held_out = registry.holdout("split")
    with_new_rows = pd.concat([held_out.rows, simulated_credit(len(held_out), seed=2)[list(held_out.rows)]])
    assert "may hold rows" in registry.fairness("split", data=with_new_rows).notes[0]


@pytest.mark.parametrize("in_test_file", [False, True])
@pytest.mark.parametrize(
    ("usual", "typo"), [("{}.5", "12.3.4"), ("{}.5", "1o0"), ("{}", "5-3"), ("{}%", "12$"), ("{}%", "12")]
)
def test_a_typo_in_a_column_of_numbers_is_named_by_its_line_and_the_column_is_kept(usual, typo, in_test_file):
    rows = pd.DataFrame({"a": [usual.format(n) for n in range(1, 41)], "b": 1, "outcome": [0, 1] * 20})
    rows.to_csv("t.csv", index=False)
    rows.loc[7, "a"] = "1x2" if in_test_file and typo == "12" else typo  # only training needs the sign
    rows.to_csv("test.csv" if in_test_file else "t.csv", index=False)
    message = refusal(*TRAIN, *(["--test", "test.csv"] if in_test_file else []))
    assert "line 9" in message.lower()
    assert repr(rows.loc[7, "a"]) in message
    assert "--drop" not in message


def test_a_typo_does_not_turn_a_count_into_categories():
    counts = [str(n % 5) for n in range(100)]
    pd.DataFrame({"a": [*counts[:99], "2o"], "outcome": [0, 1] * 50}).to_csv("t.csv", index=False)
    assert "'2o' is on line 101" in refusal(*TRAIN)


def test_codes_too_long_for_floats_keep_every_digit():
    codes = [10**18 + n % 3 for n in range(60)]
    pd.DataFrame({"a": codes, "y": [0, 1] * 30}).to_csv("t.csv", index=False)
    assert set(dataset("t.csv").train.rows["a"]) == set(map(str, codes))


def test_a_copy_of_the_target_with_a_few_rows_wrong_is_a_leak_too():
    table = simulated_credit(1000)
    table["status"] = (table["outcome"] == "default") ^ (table.index % 100 == 0)
    table.to_csv("t.csv", index=False)
    assert "--accept-leak status" in refusal("train", "t.csv", "--target", "outcome", "--name", "m")
