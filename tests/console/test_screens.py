"""Each screen has the facts that its reader needs, under the right labels."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from honam import Client, HONAMRegressor, Registry, load
from honam_training.decisions import record_decisions
from tests.console.steps import (
    TABS,
    downloaded,
    field,
    follow,
    has_fault,
    press,
    settle,
    shows,
    table,
    type_case,
    visit,
)
from tests.support.browsers import PHONE
from tests.support.commands import honam
from tests.support.servers import Server

pytestmark = pytest.mark.slow

OVERFLOWING = """[...document.querySelectorAll("html, .scroll:not(:has(.chart, .pairs))")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.querySelector("table")?.ariaLabel)"""


def fact(page, name):
    return page.locator("dl > div", has=page.get_by_text(name, exact=True)).locator("dd")


def test_the_demo_fills_every_screen_says_that_it_is_simulated_and_fits_a_phone(page, database_url):
    honam("demo", "--no-serve", "--simulate")
    with Registry() as registry, Server() as server:
        report, drift = registry.performance("credit"), registry.drift("credit", since=datetime(2000, 1, 1, tzinfo=UTC))
        visit(page, server, "model/credit@1/performance?metric=auroc")
        shows(page, "The demo simulated decisions and outcomes")
        drawn = page.get_by_role("img", name="AUROC by month").evaluate("(chart) => chart.data.at(-1).y")
        assert drawn == [period.metrics.get("auroc") for period in report.periods]
        assert page.get_by_role("list", name="Alarms").locator("li").count() == len(report.alarms) > 0

        visit(page, server, "model/credit@1/drift")
        shows(page, f"From {drift.first_time:%Y-%m-%d}")
        follow(page, "the last 90 days")
        expect(table(page, "Drift by feature").get_by_role("row", name="debt_ratio")).to_contain_text("higher values")

        visit(page, server, "model/credit@3/overview")
        expect(fact(page, "Masked")).to_have_text("sex")
        expect(fact(page, "Rows")).to_have_text("9,600 to fit, and 2,400 held out")
        expect(fact(page, "Data's SHA-256")).to_have_text(registry.describe("credit").training["data"]["sha256"])
        expect(table(page, "Changes").get_by_role("row", name="Masked sex")).to_contain_text("simulated")

        audit_id = registry.search_audit(limit=1).items[0].audit_id
        visit(page, server, f"audit/{audit_id}")
        shows(page, "The demo simulated this decision")
        shows(page, "Approval: None. Became production automatically")
        page.set_viewport_size(PHONE)
        for path in (
            "",
            "audit",
            f"audit/{audit_id}",
            "model/credit@3/promote",
            *(f"model/credit@1/{tab}" for tab in TABS),
        ):
            visit(page, server, path)
            assert page.evaluate(OVERFLOWING) == [], path
        page.get_by_role("button", name="Release: Card and exports").click()
        follow(page, "Fairness")
        shows(page, re.compile(r"\d% of female are predicted “repaid”, against [\d.]+% of male"))
        expect(table(page, "Groups of sex").locator("th", has_text="Mean chance of “default”")).to_have_count(1)
        field(page, "Compare groups by").select_option("housing")
        expect(table(page, "Groups of housing")).to_contain_text("mortgage")


def test_every_term_has_its_interval_and_what_it_buys(page, server, stocked):
    assert "script-src 'self';" in page.goto(server.url).headers["content-security-policy"]
    visit(page, server, "model/credit@1/terms")
    terms = stocked.summary("credit").terms
    expect(table(page, "Terms").get_by_role("link")).to_have_text([" × ".join(term.features) for term in terms])
    first = table(page, "Terms").locator("tbody tr").first
    expect(first).to_contain_text(f"{terms[0].gain:.2%}")
    expect(first).to_contain_text("{:+.3f} to {:+.3f}".format(*terms[0].highest.interval))


def test_a_case_shows_the_threshold_and_plans_that_turn_it(page, server, stocked):
    stocked.set_threshold("credit", 0.3, reason="r")
    stocked.reword("credit@2", changeable={"debt_ratio": {"direction": "decreasing"}}, reason="r")
    visit(page, server, "model/credit@3/case")
    type_case(page, {"debt_ratio": 0.6, "housing": "rent", "sex": "male"})
    expect(page.get_by_role("status")).to_contain_text("Unfavourable")
    expect(page.get_by_role("status")).to_contain_text("“default” is predicted when its chance is 30% or more")
    shows(page, "The shortfall is how much each counts against this case")
    expect(page.get_by_role("list", name="Plans")).to_contain_text("debt_ratio from 0.6 to")
    page.get_by_text("What may change (1)").click()
    page.get_by_role("checkbox", name="income").check()
    expect(page.get_by_role("checkbox", name="sex")).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="Try these values").first.click()
    expect(page.get_by_role("status")).to_contain_text("DecisionFavourable")
    shows(page, "favourable in spite of these")
    assert stocked.search_audit().items == []


def test_decisions_are_found_by_date_and_taken_out_for_a_reply(page, server, stocked, credit):
    times = ["2026-03-09T23:59:59Z", "2026-03-10T00:00:00Z", "2026-03-12T23:59:59Z", "2026-03-13T00:00:00Z"]
    for number, time in enumerate(times):
        record_decisions(
            stocked, "credit", credit[number : number + 1], [f"=case-{number}"], datetime.fromisoformat(time)
        )
    visit(page, server, "audit")
    field(page, "Model").select_option("credit@1")
    field(page, "First day (UTC)").fill("2026-03-10")
    field(page, "Last day (UTC)").press_sequentially("02302026")
    has_fault(page, "Last day (UTC)", "not a whole, real date")
    expect(table(page, "Decisions")).to_have_count(0)
    field(page, "Last day (UTC)").fill("2026-03-01")
    has_fault(page, "Last day (UTC)", "before the first day")
    field(page, "Last day (UTC)").fill("2026-03-12")
    page.reload()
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
    field(page, "Format").select_option("sql")
    field(page, "Database").select_option("sqlite")
    field(page, "Table to score").fill("loans")
    expected = stocked.exported("credit", format="sql", dialect="sqlite", table="loans").data
    assert Path(downloaded(page, "Download credit-1.sql")).read_bytes() == expected
    field(page, "Format").select_option("xlsx")
    field(page, "Points").fill("600")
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
    visit(page, server, "")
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
    with Client(server.url) as client:
        rate = client.compare("credit@1", "credit@2")["after"]["approval_rate"]
    expect(table(page, "Metrics").get_by_role("row", name="Approval rate")).to_contain_text(f"{rate:.1%}")
