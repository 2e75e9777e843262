"""Outcome files, and reports on files, as users save them."""

import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import Registry
from honam_training.decisions import record_decisions
from honam_training.simulated import simulated_credit
from tests.support.commands import honam, refusal

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

ADD = "outcomes", "add", "credit", "outcomes.csv", "--id", "case"


@pytest.fixture
def decided(stocked, credit):
    return record_decisions(stocked, "credit", credit[:3], ["007", 7, "12345678901234567890"], datetime.now(UTC))


def outcomes(registry, records):
    return [[each.outcome for each in registry.audit_record(record.audit_id).outcomes] for record in records]


def test_ids_keep_their_zeros_and_digits(stocked, decided):
    Path("outcomes.csv").write_bytes(
        b"\xef\xbb\xbfCase;Outcome\r\n007;Default\r\n 7 ;repaid\r\n12345678901234567890;default\r\n8;\r\n9;repaid\r\n"
    )
    printed = honam(*ADD)
    assert printed.out == "3 added, 0 unchanged, 0 corrected, 1 with no decision\n"
    assert "1 row has no outcome" in printed.err
    assert outcomes(stocked, decided) == [["default"], ["repaid"], ["default"]]
    pd.DataFrame({"record": [decided[1].audit_id], "result": ["default"]}).to_excel("late.xlsx", index=False)
    printed = honam("outcomes", "add", "credit", "late.xlsx", "--audit-id", "record", "--outcome", "result", "--json")
    assert json.loads(printed.out)["corrected"] == 1
    assert json.loads(honam("audit", "show", decided[1].audit_id).out)["outcomes"][1]["outcome"] == "repaid"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"case,outcome\n007,default\n7,paid\n", "Line 3: 'paid' is not one of the labels 'repaid', 'default'"),
        (b"case,outcome\n007,default\n,repaid\n", "Line 3: the id is missing"),
        (b"case,outcome\n007,default\n007,repaid\n", "Line 3: '007' has the outcome 'repaid' here"),
        (b"case,outcome\n007,default\n7,repaid,x\n", "Line 3"),
        (b"case,result\n007,default\n", "no column 'outcome'"),
        (b"case,outcome,outcome\n007,default,repaid\n", "'outcome'"),
        (b"case,outcome\n007,\n7,NA\n", "missing value in all 2 rows"),
        (b"case,outcome\n", "no rows"),
        (b"case,outcome\n007,default\n\xe9,repaid\n", "--encoding"),
    ],
)
def test_a_bad_outcome_file_is_refused_by_its_cause_and_stores_nothing(stocked, decided, content, cause):
    Path("outcomes.csv").write_bytes(content)
    assert cause in refusal(*ADD)
    assert outcomes(stocked, decided) == [[], [], []]


@pytest.mark.parametrize(
    "command", [["evaluate", "credit"], ["fairness", "credit", "--data"], ["drift", "credit", "--data"]]
)
def test_a_file_with_decimal_commas_gives_the_same_report(stocked, command):
    table = simulated_credit(300, seed=1)
    table.to_csv("clean.csv", index=False)
    table.to_csv("german.csv", index=False, sep=";", decimal=",")
    german = honam("models", *command, "german.csv")
    assert german.out == honam("models", *command, "clean.csv").out
    assert "decimal commas in 'income', 'debt_ratio'" in german.err


def test_rows_that_repeat_an_id_are_pointed_out(stocked, decided):
    Path("outcomes.csv").write_text("case,outcome\n7,default\n7,default\n")
    assert "1 row repeats an earlier row's id" in honam(*ADD).err


def test_errors_about_other_columns_name_the_line_too(stocked):
    simulated_credit(30, seed=1).assign(day=["2026-01-31"] * 29 + ["1/2/2026"]).to_csv("new.csv", index=False)
    assert "Line 31, 'day': '1/2/2026' could have the day or" in refusal(
        "models", "evaluate", "credit", "new.csv", "--date", "day"
    )
    assert "is for reading a file, and none was given" in refusal("models", "fairness", "credit", "--decimal", ",")


def test_previews_and_cutoffs_print_the_overall_rate(stocked):
    assert "approval_rate" in honam("mask", "credit", "--features", "sex", "--dry-run").out
    row = next(line.split() for line in honam("models", "cutoffs", "credit").out.splitlines() if " 70.0% " in line)
    preview = json.loads(honam("threshold", "credit", "--approval-rate", "0.7", "--dry-run", "--json").out)
    assert preview["report"]["after"]["threshold"] == float(row[0])
    assert "either --to or --approval-rate" in refusal("threshold", "credit", "--to", "0.4", "--approval-rate", "0.7")


@pytest.mark.slow
def test_later_files_can_be_written_as_the_training_file_was(database_url):
    table, rng = simulated_credit(1200), np.random.default_rng(0)
    table["risk"] = np.where(table["outcome"] == "default", "High", rng.choice(["Low", "Medium"], 1200))
    table["loss"] = [f"${amount:.0f}" for amount in rng.gamma(2, 500, 1200)]
    table[:900].to_csv("train.csv", index=False)
    table[900:].to_csv("new.csv", index=False)
    common = "train", "train.csv", "--features", "age,income", "--order", "1"
    honam(
        *common,
        "--name",
        "risk",
        "--target",
        "risk",
        "--positive",
        "High",
        "--negative",
        "Low,Medium",
        "--protected",
        "age",
        "--bands",
        "age=62",
    )
    honam(*common, "--name", "loss", "--target", "loss", "--loss", "gamma")
    risk, loss = (json.loads(honam("models", "evaluate", name, "new.csv", "--json").out) for name in ("risk", "loss"))
    assert (risk["rows"], loss["rows"]) == (300, 300)
    assert [group["group"] for group in risk["fairness"]["columns"][0]["groups"]] == ["under 62", "62 and over"]
    with Registry() as registry:
        assert loss["training"]["metrics"]["gamma_deviance"] == registry.describe("loss").metrics["gamma_deviance"]
    assert "was fitted on" in refusal("models", "evaluate", "risk", "train.csv")
