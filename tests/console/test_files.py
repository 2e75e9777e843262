"""Sending outcomes, and measuring a version on a file."""

import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from honam.display.formats import percent
from honam_training.simulated import simulated_credit, simulated_patients, simulated_policies
from tests.console.steps import choose, enter, field, follow, press, settle, shows, table, visit
from tests.support.browsers import PHONE
from tests.support.insurance import register_parts, register_premium
from tests.support.patients import FEATURES, register_mortality

pytestmark = pytest.mark.slow


def pick(page, name):
    with page.expect_file_chooser() as chooser:
        field(page, "File").click()
    chooser.value.set_files(name)
    settle(page)


def submit(page, button):
    settle(page)
    press(page, button)
    settle(page)


def chosen(page, label):
    return field(page, label).locator(":checked")


def is_plain_and_fits(page):
    assert not re.search(r"--[a-z]|honam |HONAM_|Error\b", page.locator("main").inner_text())
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_outcomes_are_sent_and_each_sentence_is_true(page, stocked, server):
    rows = simulated_credit(40, seed=1)
    decided = stocked.explain("credit", rows, ids=[f"{row:03}" for row in rows.index]).results
    stocked.add_outcomes("credit", [{"id": "000", "outcome": "repaid"}, {"id": "001", "outcome": "repaid"}])
    sent = {"000": "repaid", "001": "default", **{f"{row:03}": rows["outcome"][row] for row in range(2, 30)}}
    lines = [f"Zoë;{id};{outcome}" for id, outcome in {**sent, "030": "", "31": "repaid"}.items()]
    Path("o.csv").write_text("\r\n".join(["Outcomes in May", "", "Clerk;Loan id;Result", *lines]), "cp1252")
    page.set_viewport_size(PHONE)
    visit(page, server, "model/credit@1/outcomes")
    pick(page, "o.csv")
    shows(page, "The file is not utf-8 text")
    is_plain_and_fits(page)
    press(page, "set “Encoding” to Windows, Western")
    expect(page.locator(":focus")).to_have_text("How the file was saved (Encoding: Windows, Western)")
    shows(page, "a title on line 1")
    expect(chosen(page, "Column of ids")).to_have_text("Loan id")
    expect(chosen(page, "Column of outcomes")).to_have_text("Result")
    submit(page, "Send")

    stored = [[each.outcome for each in stocked.audit_record(result.audit_id).outcomes] for result in decided]
    assert stored == [["repaid"], ["default", "repaid"], *([each] for each in rows["outcome"][2:30]), *[[]] * 10]
    shows(page, "28 new outcomes are stored. 1 outcome replaces a different one, which stays on record.")
    shows(page, "1 outcome was stored already.")
    shows(page, "1 row has no outcome, and is left out.")
    shows(page, "1 outcome is not stored, because credit has no recorded decision with the id, as for '31'.")
    is_plain_and_fits(page)
    submit(page, "Send")
    shows(page, "Nothing has changed. 30 outcomes were stored already.")
    follow(page, "See the performance of credit@1")
    shows(page, "30 (75.0%)")


def test_a_fault_names_its_line_and_the_corrected_file_is_sent_by_keyboard(page, stocked, server, applicant):
    audit_id = stocked.explain("credit", [applicant]).results[0].audit_id
    Path("o.csv").write_text(f"audit_id,outcome\n{audit_id},paid\n")
    visit(page, server, "model/credit@1/outcomes")
    pick(page, "o.csv")
    expect(chosen(page, "Kind of id")).to_contain_text("Audit ids")
    submit(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("Line 2: 'paid' is not one of")
    assert stocked.audit_record(audit_id).outcomes == []

    Path("o.csv").write_text(f"audit_id,outcome\n{audit_id},repaid\n")
    submit(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("The file has changed since you chose it")
    pick(page, "o.csv")
    for _ in ("How the file was saved", "Column of ids", "Kind of id", "Column of outcomes", "Send"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    shows(page, "1 new outcome is stored.")
    assert stocked.audit_record(audit_id).outcomes[0].outcome == "repaid"


def test_a_time_to_an_event_takes_its_durations(page, stocked, server):
    register_mortality(stocked)
    stocked.explain("mortality", simulated_patients(2)[FEATURES], ids=["a", "b"])
    stocked.add_outcomes("mortality", [{"id": id, "outcome": False, "duration": 100} for id in "ab"])
    pd.DataFrame({"id": ["a", "b"], "days": [200, 50], "died": False}).to_excel("o.xlsx", index=False)
    visit(page, server, "model/mortality@1/outcomes")
    pick(page, "o.xlsx")
    expect(chosen(page, "Column of durations")).to_have_text("days")
    submit(page, "Send")
    shows(page, "1 case is now followed for longer. 1 outcome replaces a different one")
    shows(page, "1 duration is now shorter than before.")


def test_each_report_on_a_file_agrees_with_the_models_own_scores(page, stocked, server, credit_model):
    stricter = stocked.set_threshold("credit", 0.2, reason="r").id
    rows = simulated_credit(600, seed=1)
    days = [f"0{1 + row % 3}/0{4 + row % 2}/2026" for row in rows.index]
    rows.assign(day=days).to_csv("rows.csv", index=False, sep=";", decimal=",")
    risks = pd.Series([each.probabilities["default"] for each in stocked.predict("credit", rows).results])
    is_favourable = risks < credit_model.target.threshold
    page.set_viewport_size(PHONE)
    visit(page, server, "model/credit@1/own-file")
    pick(page, "rows.csv")
    choose(page, "Column of dates", "day")
    submit(page, "Measure")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Line 2.*could have the day or the month first"))
    is_plain_and_fits(page)
    press(page, "set “Date order” to Day first")
    submit(page, "Measure")
    shows(page, "decimal commas in 'income', 'debt_ratio'")
    shows(page, f"{roc_auc_score(rows['outcome'] == 'default', risks):.3f}")
    expect(table(page, "Months")).to_contain_text("2026-05")
    is_plain_and_fits(page)

    choose(page, "What to measure", "Fairness")
    expect(table(page, "Months")).to_have_count(0)
    page.get_by_text("Groups to compare: sex").click()
    page.get_by_role("checkbox", name="housing").click()
    submit(page, "Measure")
    shows(page, "On 600 rows of your file")
    expect(page.locator("tr", has_text="rent").first).to_contain_text(
        percent(is_favourable[rows["housing"] == "rent"].mean())
    )

    choose(page, "What to measure", "Comparison with another version")
    expect(chosen(page, "Compare with")).to_have_text(stricter)
    submit(page, "Measure")
    shows(page, f"{percent((risks < 0.2).mean())} → {percent(is_favourable.mean())}")
    is_plain_and_fits(page)


def test_a_file_with_no_outcomes_is_measured_for_drift_as_it_was_saved(page, stocked, server):
    rows = simulated_credit(300, seed=1).drop(columns="outcome").assign(age=70)
    with pd.ExcelWriter("rows.xlsx") as book:
        for sheet, size in (("April", 300), ("May", 200)):
            rows[:size].to_excel(book, sheet_name=sheet, index=False)
    visit(page, server, "model/credit@1/own-file")
    pick(page, "rows.xlsx")
    expect(page.get_by_role("button", name="Set “Sheet” to April")).to_be_visible()
    page.get_by_text("How the file was saved").click()
    enter(page, "Sheet", "May")
    choose(page, "Thousands mark", "Point")
    shows(page, "must differ from “Decimal mark”")
    is_plain_and_fits(page)
    choose(page, "Thousands mark", "As the file shows")
    expect(chosen(page, "What to measure")).to_have_text("Drift")
    submit(page, "Measure")
    expect(page.locator(".figures").first).to_contain_text("200")
    expect(table(page, "Drift by feature").locator("tbody tr").first).to_contain_text(re.compile("age.*higher"))


def test_a_price_is_set_against_an_incumbents(page, stocked, server):
    register_parts(stocked)
    register_premium(stocked)
    simulated_policies(3000, seed=2).to_parquet("book.parquet")
    visit(page, server, "model/premium@1/own-file")
    pick(page, "book.parquet")
    choose(page, "Column of present predictions", "current_premium")
    submit(page, "Measure")
    expect(page.get_by_role("heading", name=re.compile("double lift|current_premium", re.IGNORECASE))).to_be_visible()
    is_plain_and_fits(page)
