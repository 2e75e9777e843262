"""Nothing stale is shown as current, and nothing that went wrong is hidden."""

import pytest
from playwright.sync_api import expect

from honam import Client, saved_keys
from honam.records.rights import SCOPES
from tests.console.steps import (
    TABS,
    enter,
    field,
    follow,
    has_fault,
    hold,
    press,
    settle,
    shows,
    sign_in,
    table,
    until,
    visit,
)
from tests.support.browsers import PHONE
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


def test_a_stalled_request_fades_the_old_result_then_times_out_and_can_be_retried(page, server):
    page.clock.install()
    visit(page, server, "model/credit@1/case")
    old = page.locator(".pinned .figures").inner_text()
    held = hold(page, "**/explain")
    enter(page, "late_payments", "5")
    expect(page.locator(".pinned")).to_contain_text("Updating…")
    expect(page.locator(".pinned [inert]")).to_have_css("opacity", "0.35")
    until(page, lambda: held)
    page.clock.fast_forward(21_000)
    expect(page.get_by_role("alert")).to_contain_text("did not answer in 20 seconds")
    expect(page.locator(".figures, .bars")).to_have_count(0)
    page.unroute("**/explain")
    press(page, "Retry")
    expect(page.get_by_role("status")).to_contain_text("Chance of default")
    assert page.locator(".pinned .figures").inner_text() != old


def test_after_a_cut_in_the_network_one_retry_is_enough(page, server):
    visit(page, server, "model/credit@1/overview")
    page.context.set_offline(True)
    follow(page, "Every term")
    page.context.set_offline(False)
    press(page, "Retry")
    expect(table(page, "Terms")).to_be_visible()


def test_the_last_preview_wins_and_an_older_one_cannot_be_published(page, server):
    visit(page, server, "model/credit@1/threshold?by=threshold&value=0.2")
    held = hold(page, "**/models/*/threshold")
    field(page, "New threshold").click()
    for count, digit in enumerate("34", 1):
        for key in ("End", "Shift+ArrowLeft", digit):
            page.keyboard.press(key)
        until(page, lambda count=count: len(held) == count)
    expect(page.locator("[inert]", has=page.get_by_text("Publish as a new version"))).to_have_count(1)
    for route in reversed(held):
        route.continue_()
    settle(page)
    expect(page.get_by_role("list", name="What is published")).to_contain_text("threshold to 0.4")


def test_a_bad_value_is_marked_on_its_field_and_a_phone_keeps_the_prediction_in_sight(page, server):
    page.set_viewport_size(PHONE)
    visit(page, server, "model/credit@1/case")
    for text in ("52,000", "abc"):
        enter(page, "income", text)
        has_fault(page, "income", text)
        expect(page.locator(".fault")).to_be_in_viewport()
        expect(page.locator(".figures, .bars")).to_have_count(0)
    enter(page, "income", "52000")
    field(page, "sex").scroll_into_view_if_needed()
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.locator("[aria-invalid]")).to_have_count(0)
    assert page.locator(".fields").evaluate("(box) => box.scrollHeight <= box.clientHeight")


def test_the_printed_link_signs_in_once(page, shut, stocked):
    with saved_keys.offered(stocked.keys.create("owner", ["all"]), "127.0.0.1", shut.base_url.port) as code:
        page.goto(f"{shut.url}/#code={code}")
        shows(page, "credit@1")
        expect(page.locator("header")).to_contain_text("owner")
        assert code not in page.url
        press(page, "Sign out")
        page.goto("about:blank")
        page.goto(f"{shut.url}/#code={code}")
        shows(page, "This link has been used")


def test_the_http_reference_works_under_a_path_prefix(page, shut):
    def as_proxy(route):
        prefix, _, rest = route.request.url.removeprefix(f"{shut.url}/").partition("/")
        assert prefix == "honam"
        route.fulfill(response=route.fetch(url=f"{shut.url}/{rest}"))

    page.route(f"{shut.url}/**", as_proxy)
    page.goto(f"{shut.url}/honam/docs")
    page.get_by_text("/health/live", exact=True).click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".request-url")).to_contain_text(f"{shut.url}/honam/health/live")


def test_a_401_in_mid_page_asks_for_a_key_says_why_and_keeps_what_was_typed(page, server, stocked):
    visit(page, server, "model/credit@1/case")
    first = stocked.keys.create("first", SCOPES)
    server.app.state.services.authenticator._local_user = None  # as after a restart without --open
    enter(page, "income", "1234")
    shows(page, "This server now needs a key")
    sign_in(page, f" Bearer {first} ")
    expect(field(page, "income")).to_have_value("1234")
    expect(page.get_by_role("status")).to_contain_text("Chance of default")

    visit(page, server, "model/credit@1/mask?remove=sex")
    enter(page, "Reason to publish", "Typed with care")
    second = stocked.keys.create("second", SCOPES)
    stocked.keys.revoke("first")
    eventually(lambda: server.get("/models", headers={"Authorization": f"Bearer {first}"}).status_code == 401)
    press(page, "Publish")
    shows(page, "Your key is unknown or revoked")
    expect(page.locator("header")).not_to_contain_text("first")
    sign_in(page, first)
    has_fault(page, "Key", "unknown or revoked")
    sign_in(page, second)
    expect(field(page, "Reason to publish")).to_have_value("Typed with care")
    expect(page.get_by_role("alert")).to_have_count(0)

    hold(page, "**/*")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert page.evaluate("sessionStorage.length") == 0


def test_paging_goes_both_ways_and_a_double_click_skips_nothing(page, server, applicant):
    with Client(server.url) as client:
        client.explain("credit", [applicant] * 80, ids=[f"id-{number}" for number in range(80)])
    visit(page, server, "audit")
    first_id = table(page, "Decisions").locator("td").nth(1)
    page.get_by_role("link", name="Older decisions").dblclick(delay=400)
    settle(page)
    expect(first_id).to_have_text("id-54")
    page.reload()
    expect(first_id).to_have_text("id-54")
    follow(page, "Newer decisions")
    expect(first_id).to_have_text("id-79")


def test_a_key_lands_on_what_it_may_see(page, shut, stocked, applicant):
    server, audit_id = shut, stocked.explain("credit", [applicant]).results[0].audit_id
    examiner, viewer = stocked.keys.create("examiner", ["audit"]), stocked.keys.create("viewer", ["read"])
    visit(page, server, "")
    sign_in(page, examiner)
    follow(page, "Decisions")
    enter(page, "Id", audit_id)
    shows(page, "“default” is predicted when its chance is 50% or more")
    settle(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Sign out")
    sign_in(page, viewer)
    shows(page, "needs the “audit” scope")
    for tab in TABS:
        visit(page, server, f"model/credit@1/{tab}")
    visit(page, server, "model/credit@1/fairness")
    shows(page, "needs the “reports” scope")
    page.goto(f"{server.url}/#/model/nope")
    expect(page.get_by_role("alert")).to_contain_text("no model named 'nope'")
