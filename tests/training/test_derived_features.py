"""Formulas, dates and ordered categories in a job file, and in the files that are then scored."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest

from honam import Registry
from tests.support.commands import honam, refusal
from tests.support.files import advised

JOB = """
target = "outcome"
positive = "default"
order = 1
features = ["payment", "grade"]
increasing = ["grade"]

[derive]
payment_share = "payment / income"
months_on_file = "months_between(opened, applied)"

[ordered]
grade = ["A", "B", "C", "D"]
"""


@pytest.fixture
def rows(loans):
    Path("job.toml").write_text(JOB)
    loans[:600].to_csv("clean.csv", index=False)
    return loans[:600]


def spelt(rows, spelling):
    return rows.assign(**{name: pd.to_datetime(rows[name]).dt.strftime(spelling) for name in ("opened", "applied")})


def train(file, name, *flags):
    return honam("train", file, "--config", "job.toml", "--name", name, *flags)


@pytest.mark.slow
def test_a_file_with_local_dates_trains_and_scores_as_the_clean_one_does(rows):
    spelt(rows, "%d.%m.%Y").to_csv("local.csv", index=False, sep=";", decimal=",")
    train("clean.csv", "clean")
    assert "the day before the month in 'opened', 'applied'" in train("local.csv", "local").err
    with Registry() as registry:
        assert registry.load("local").features == ("payment", "grade", "payment_share", "months_on_file")
    expected = honam("predict", "clean", "clean.csv").out
    assert {honam("predict", "local", file).out for file in ("clean.csv", "local.csv")} == {expected}

    # The model knows the order of its training file, so a row that does not show one needs no neighbour.
    row = rows[:1].assign(opened="2020-02-03", applied="2024-05-01")
    row.to_csv("clean.csv", index=False)
    spelt(row, "%d.%m.%Y").to_csv("local.csv", index=False)
    expected = honam("predict", "clean", "clean.csv").out
    assert honam("predict", "local", "local.csv").out == expected
    assert "day or the month first" in refusal("predict", "clean", "local.csv")
    assert honam("predict", "clean", "local.csv", "--date-order", "dmy").out == expected


def test_other_rows_never_settle_a_dates_order_but_do_advise_it(registry_with_loans, rows):
    spelt(rows, "%m/%d/%Y").to_csv("us.csv", index=False)
    _, command = advised("predict", "loans", "us.csv")
    assert command[-2:] == ["--date-order", "mdy"]
    assert honam(*command).out == honam("predict", "loans", "clean.csv").out


@pytest.fixture
def registry_with_loans(loan_model):
    with Registry() as registry:
        registry.register("loans", loan_model)


def test_a_suggestion_can_be_pasted_into_the_job_file(loans):
    loans[["income", "payment", "outcome"]].rename(columns={"income": "net income"}).to_csv("t.csv", index=False)
    told = honam("train", "t.csv", "--target", "outcome", "--positive", "default", "--name", "m", "--order", "1").err
    pasted = told[told.index("[derive]") :]
    assert tomllib.loads(pasted) == {"derive": {"payment_per_net_income": "payment / `net income`"}}


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("x=payment / incme", "\n  payment / incme\n            ^^^^^"),
        ("x=payment * outcome", "'outcome'"),
        ("x=month(grade)", "Line 2, 'grade'"),
    ],
)
def test_a_formula_that_does_not_fit_the_file_is_refused(rows, formula, cause):
    assert cause in refusal("train", "clean.csv", "--target", "outcome", "--name", "m", "--derive", formula)


@pytest.mark.slow
def test_a_formula_does_not_bring_back_a_protected_column(rows):
    flags = "--target", "outcome", "--order", "1", "--protected", "opened"
    formula = "--derive", "months=months_between(opened, applied)"
    assert "no formula reads" not in honam("train", "clean.csv", "--name", "without", *flags, *formula).err
    honam("train", "clean.csv", "--name", "with", *flags, *formula, "--features", "payment,months")
    with Registry() as registry:
        assert {"months", "opened", "applied"}.isdisjoint(registry.load("without").schema.slots)
        assert registry.load("with").features == ("payment", "months")
