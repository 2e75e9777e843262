"""Reload, Back and a sent link keep the view."""

import pytest
from playwright.sync_api import expect

from tests.console.steps import choose, enter, field, follow, settle, shows, table, visit
from tests.support.planted import planted_model
from tests.support.servers import Server

pytestmark = pytest.mark.slow


def test_a_link_opens_one_chart_and_back_returns_to_the_search(page, server):
    visit(page, server, "model/credit@1/features")
    enter(page, "Find a feature", "debt")
    expect(page.locator(".shape")).to_have_count(1)
    follow(page, "debt_ratio")
    sent = page.url
    page.go_back()
    expect(field(page, "Find a feature")).to_have_value("debt")
    page.goto("about:blank")
    page.goto(sent)
    expect(page.locator(".shape h2")).to_have_text(["debt_ratio"])
    expect(page.get_by_role("img", name="The effect of debt_ratio")).to_be_in_viewport()


def test_an_interaction_and_its_slice_survive_a_reload(page, registry):
    registry.register("planted", planted_model()[0])
    with Server() as server:
        visit(page, server, "model/planted@1/interactions")
        for words in ("flag y", "flag × x", "FLAG:x"):
            enter(page, "Find an interaction", words)
            expect(table(page, "Interactions").get_by_role("link", name="x × y × flag")).to_be_visible()
        follow(page, "x × y × flag")
        choose(page, "flag", "true")
        page.reload()
        expect(page.get_by_role("heading", name="x × y × flag")).to_be_visible()
        expect(field(page, "flag").locator(":checked")).to_have_text("true")


def test_a_typed_case_survives_a_reload_and_stays_out_of_the_address(page, server):
    visit(page, server, "model/credit@1/case")
    enter(page, "income", "12345")
    follow(page, "Overview")
    page.go_back()
    page.reload()
    settle(page)
    expect(field(page, "income")).to_have_value("12345")
    assert "12345" not in page.url


def test_a_damaged_link_gets_a_message(page, server):
    for path in ("model/credit@1/edit?edit=%7B", "model/credit@1/mask?drop=7", "model/%E0%A4", "audit?cursor=x"):
        page.goto(f"{server.url}/#/{path}")
        settle(page)
        expect(page.get_by_role("alert").first).to_be_visible()


def test_back_returns_to_the_same_place_on_the_page(page, server):
    visit(page, server, "model/credit@1/overview")
    link = page.get_by_role("link", name="See every term")
    link.scroll_into_view_if_needed()
    settle(page)
    position = page.evaluate("scrollY")
    follow(page, "See every term")
    assert page.evaluate("scrollY") == 0 < position
    page.go_back()
    settle(page)
    assert page.evaluate("scrollY") == position


def test_a_chooser_keeps_the_focus_from_one_arrow_key_to_the_next(page, server, stocked):
    for threshold in (0.4, 0.3):
        stocked.set_threshold("credit", threshold, reason="r")
    visit(page, server, "model/credit@3/terms")
    field(page, "Version").click()
    page.keyboard.press("Escape")
    for model_id in ("credit@2", "credit@1"):
        page.keyboard.press("ArrowDown")
        expect(page.get_by_role("heading", level=1)).to_have_text(model_id)
        settle(page)
    expect(field(page, "Version")).to_be_focused()


def test_a_link_to_a_masked_feature_says_so(page, server, stocked):
    stocked.mask("credit", ["housing"], reason="r")
    for view in ("features?feature=housing", "interactions?term=debt_ratio&term=housing"):
        visit(page, server, f"model/credit@2/{view}")
        shows(page, "housing is masked")
