"""Each screen has the facts that its reader needs, under the right labels."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from honam import Client, HONAMRegressor, load
from honam_training.decisions import record_decisions
from tests.console.steps import (
    choose,
    downloaded,
    enter,
    enter_date,
    fact,
    field,
    follow,
    has_fault,
    press,
    settle,
    shows,
    table,
    visit,
)

pytestmark = pytest.mark.slow


def test_every_term_has_its_interval_and_the_loss_that_it_saves(page, server, stocked):
    assert "script-src 'self';" in page.goto(server.url).headers["content-security-policy"]
    visit(page, server, "model/credit@1/terms")
    terms = stocked.summary("credit").terms
    expect(table(page, "Terms").get_by_role("link")).to_have_text([" × ".join(term.features) for term in terms])
    first = table(page, "Terms").locator("tbody tr").first
    expect(first).to_contain_text(f"{terms[0].gain:.2%}")
    expect(first).to_contain_text("{:+.3f} to {:+.3f}".format(*terms[0].highest.interval))


def test_decisions_are_found_by_date_and_taken_out_for_a_reply(page, server, stocked, credit):
    times = ["2026-03-09T23:59:59Z", "2026-03-10T00:00:00Z", "2026-03-12T23:59:59Z", "2026-03-13T00:00:00Z"]
    for number, time in enumerate(times):
        record_decisions(
            stocked, "credit", credit[number : number + 1], [f"=case-{number}"], datetime.fromisoformat(time)
        )
    visit(page, server, "audit")
    choose(page, "Model", "credit@1")
    enter_date(page, "First day (UTC)", "2026-03-10")
    enter_date(page, "Last day (UTC)", "2026-02-30")
    has_fault(page, "Last day (UTC)", "not a whole, real date")
    expect(table(page, "Decisions")).to_have_count(0)
    enter_date(page, "Last day (UTC)", "2026-03-01")
    has_fault(page, "Last day (UTC)", "before the first day")
    enter_date(page, "Last day (UTC)", "2026-03-12")
    expect(table(page, "Decisions").locator("td:nth-child(2)")).to_have_text(["=case-2", "=case-1"])
    page.reload()
    expect(field(page, "First day (UTC)")).to_have_value("2026-03-10")
    expect(table(page, "Decisions").locator("td:nth-child(2)")).to_have_text(["=case-2", "=case-1"])
    assert pd.read_csv(downloaded(page, "Download every match as CSV"))["id"].tolist() == ["'=case-2", "'=case-1"]

    follow(page, "2026-03-12 23:59:59 UTC")
    shows(page, "with nobody's approval")
    record = json.loads(Path(downloaded(page, "Download the record")).read_text())
    assert record["inputs"]["age"] == credit["age"][2]
    follow(page, "File copy")
    assert "Reference =case-2" in Path(downloaded(page, "Download the notice")).read_text()
    page.evaluate("document.querySelector('iframe').contentWindow.print = () => { window.hasPrinted = true }; null")
    press(page, "Print")
    assert page.evaluate("window.hasPrinted")
    follow(page, "Back to the record")
    press(page, "Try as a what-if")
    expect(field(page, "age")).to_have_value(str(credit["age"][2]))

    record_decisions(stocked, "credit", credit[:150], list(range(150)), datetime.now(UTC))
    follow(page, "Monitor", "Drift")
    expect(fact(page, "Cases")).to_have_text("154")
    enter_date(page, "First day (UTC)", "2026-03-13")
    expect(fact(page, "Cases")).to_have_text("151")
    field(page, "Last day (UTC)").click()
    for key in ("Space", "Enter"):  # today, from the calendar
        page.wait_for_timeout(500)
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile(r"to=\d{4}"))


def test_a_record_whose_keys_were_sent_in_another_case_is_tried_as_the_same_person(page, server, applicant):
    with Client(server.url) as client:
        result = client.explain("credit", [{name.title(): value for name, value in applicant.items()}]).results[0]
    visit(page, server, f"audit/{result.audit_id}")
    press(page, "Try as a what-if")
    expect(field(page, "age")).to_have_value("41")
    settle(page)
    expect(page.get_by_role("status")).to_contain_text(f"{result.probabilities['default']:.1%}")


def test_each_export_is_the_registrys_own(page, server, stocked, credit_model):
    visit(page, server, "model/credit@1/export")
    assert load(downloaded(page, "Download credit-1.honam")).terms == credit_model.terms
    choose(page, "Format", "SQL")
    choose(page, "Database", "SQLite")
    enter(page, "Table to score", "loans ")
    expected = stocked.exported("credit", format="sql", dialect="sqlite", table="loans").data
    assert Path(downloaded(page, "Download credit-1.sql")).read_bytes() == expected
    choose(page, "Format", "Workbook")
    enter(page, "Points", "600")
    press(page, "Download credit-1.xlsx")
    has_fault(page, "Points", "such as 600:50:20")


def test_production_leads_the_list_an_import_keeps_its_past_and_compare_offers_only_kin(page, server, stocked, credit):
    for number in range(9):
        stocked.set_threshold("credit", 0.3 + number / 100, reason="r")
    stocked.export(stocked.mask("credit", ["sex"], reason="Fair lending", actor="reviewer").id, "masked.honam")
    stocked.import_file("masked.honam", "copy")
    rows = credit[["age", "housing"]].assign(years=1.0)[:500]
    estimator = HONAMRegressor(1, loss="poisson", exposure="years", random_state=0)
    stocked.register("claims", estimator.fit(rows, credit["late_payments"][:500]).model_)
    visit(page, server, "models")
    expect(table(page, "Versions of credit").locator("td").first).to_have_text("credit@1")
    visit(page, server, "model/copy@1/overview")
    expect(table(page, "Changes").get_by_role("row", name="Masked sex")).to_contain_text("before the import")
    visit(page, server, "model/claims@1/overview")
    expect(fact(page, "Exposure")).to_have_text("years")
    visit(page, server, "model/credit@2/compare")
    assert {text.split("@")[0] for text in field(page, "Compare with").locator("option").all_inner_texts()} == {
        "credit",
        "copy",
    }
    choose(page, "Compare with", "credit@3")
    choose(page, "Version", "credit@3")
    expect(field(page, "Compare with")).to_have_value("credit@1")
    choose(page, "Version", "credit@2")
    choose(page, "Compare with", "credit@1")
    with Client(server.url) as client:
        rate = client.compare("credit@1", "credit@2")["after"]["approval_rate"]
    expect(table(page, "Metrics").get_by_role("row", name="Favourable rate")).to_contain_text(f"{rate:.1%}")
