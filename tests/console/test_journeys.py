"""The main paths, on SQLite, and on PostgreSQL with two workers."""

import pytest
from playwright.sync_api import expect

from honam import Client, Registry
from honam.records.rights import SCOPES
from tests.console.steps import (
    TABS,
    enter,
    field,
    follow,
    has_fault,
    press,
    promote,
    publish,
    settle,
    shows,
    sign_in,
    table,
    type_case,
    visit,
)
from tests.support.browsers import PHONE
from tests.support.commands import honam
from tests.support.servers import HONAM, Server, serving

pytestmark = pytest.mark.slow


def review(page, server, registry, applicant):
    key = registry.keys.create("validator", SCOPES)
    risky = applicant | {"late_payments": 4}
    with Client(str(server.base_url), key) as client:
        result = client.explain("credit", [risky], ids=["a/1 &"]).results[0]
    visit(page, server, "")
    sign_in(page, key)
    follow(page, "credit@1")
    follow(page, "Every term")
    follow(page, "debt_ratio × housing")
    expect(page.locator(".chart .hm")).to_have_count(1)
    follow(page, "Features")
    expect(page.locator(".chart .scatterlayer .js-line").first).to_be_attached()

    follow(page, "Try a case")
    type_case(
        page, {name: value for name, value in risky.items() if name not in registry.load("credit").schema.optional}
    )
    expect(page.get_by_role("status")).to_contain_text(f"Chance of default{result.probabilities['default']:.1%}")
    expect(table(page, "Reasons").locator("td").first).to_have_text(result.reasons[0].text)
    assert len(registry.search_audit().items) == 1

    follow(page, "Change")
    page.get_by_role("checkbox", name="sex").check()
    publish(page, "credit@2")
    assert (registry.describe("credit@2").masked, registry.describe("credit").version) == (["sex"], 1)
    promote(page, "credit@2")
    expect(page.locator(".title .tag")).to_have_text("production")
    assert (registry.promotion("credit").actor, registry.promotion("credit").reason) == ("validator", "Approved")

    follow(page, "Change", "Threshold")
    enter(page, "New favourable rate, in %", "70")
    publish(page, "credit@3")
    promote(page, "credit@3")
    assert registry.describe("credit").masked == ["sex"]
    assert registry.describe("credit").derivation["report"]["after"]["approval_rate"] == pytest.approx(0.7, abs=0.005)

    follow(page, "Decisions")
    enter(page, "Id", "a/1 &")
    settle(page)
    table(page, "Decisions").get_by_role("link").click()
    press(page, "Replay")
    shows(page, "It matches")
    follow(page, "File copy")
    expect(page.frame_locator("iframe").get_by_role("listitem").first).to_contain_text(result.reasons[0].text)


def test_a_review_on_a_phone_from_signing_in_to_a_notice(page, shut, stocked, applicant):
    page.set_viewport_size(PHONE)
    review(page, shut, stocked, applicant)


@pytest.mark.long
def test_the_same_on_a_laptop_and_postgresql_with_two_workers(
    page, postgres_url, monkeypatch, credit_model, credit_holdout, applicant
):
    monkeypatch.setenv("HONAM_DATABASE_URL", postgres_url)
    honam("db", "upgrade")
    with Registry() as registry:
        registry.register("credit", credit_model, holdout=credit_holdout)
        with serving("--workers", "2", command=(*HONAM, "serve")) as server:
            review(page, server, registry, applicant)


def test_a_model_with_formulas_is_tried_on_raw_columns_and_masked(page, registry, loan_model, loans):
    registry.register("loans", loan_model.with_changeable(["payment"]), holdout=loans[2400:])
    row = {"income": 2000, "payment": 1100, "grade": "C", "opened": "2021-03-01", "applied": "2025-01-15"}
    result = loan_model.predict([row]).results[0]
    with Server() as server:
        for tab in TABS:
            visit(page, server, f"model/loans@1/{tab}")
        follow(page, "Understand", "Features")
        shows(page, "Worked out as payment / income")
        follow(page, "Try a case")
        expect(field(page, "payment_share")).to_have_count(0)
        type_case(page, row)
        expect(page.get_by_role("status")).to_contain_text(f"Chance of default{result.probabilities['default']:.1%}")
        enter(page, "opened", "03/01/2021")
        has_fault(page, "opened", "day or the month first")
        follow(page, "Change")
        page.get_by_role("checkbox", name="opened", exact=True).check()
        shows(page, "Masking: opened, months_on_file")
        publish(page, "loans@2")
    assert "months_on_file" not in registry.load("loans@2").features


def test_a_mask_is_published_and_promoted_by_the_keyboard_alone(page, shut, stocked):
    def tab_to(target, *keys):
        expect(target).to_be_visible()
        settle(page)
        for _ in range(80):
            if target.evaluate("(control) => control === document.activeElement"):
                break
            page.keyboard.press("Tab")
        expect(target).to_be_focused()
        for key in keys:
            page.keyboard.press(key)

    visit(page, shut, "")
    page.keyboard.type(stocked.keys.create("validator", SCOPES) + "\n")
    for name in ("credit@1", "Change"):
        tab_to(page.get_by_role("link", name=name, exact=True), "Enter")
    tab_to(page.get_by_role("checkbox", name="sex"), "Space")
    for label in ("Reason to publish", "Reason to promote"):
        tab_to(field(page, label), *"Fairness", "Enter")
    shows(page, "is now credit@2")
    assert stocked.describe("credit").masked == ["sex"]
