"""Reload, Back and a sent link keep the view."""

import pytest
from playwright.sync_api import expect

from tests.console.steps import field, follow, settle, shows, table, visit
from tests.support.planted import planted_model
from tests.support.random_compact import random_compact
from tests.support.random_models import THREE_CLASSES
from tests.support.servers import Server

pytestmark = pytest.mark.slow


def test_a_link_opens_one_chart_and_back_returns_to_the_search(page, server):
    visit(page, server, "model/credit@1/features")
    field(page, "Find a feature").fill("debt")
    expect(page.locator(".shape")).to_have_count(1)
    follow(page, "debt_ratio")
    sent = page.url
    page.go_back()
    expect(field(page, "Find a feature")).to_have_value("debt")
    page.goto("about:blank")
    page.goto(sent)
    expect(page.locator(".shape h2")).to_have_text(["debt_ratio"])
    expect(page.get_by_role("img", name="The effect of debt_ratio")).to_be_in_viewport()


def test_an_interaction_its_slice_and_the_class_survive_a_reload(page, registry):
    registry.register("planted", planted_model()[0])
    registry.register("classes", classes := random_compact(0, 2, THREE_CLASSES)[0])
    with Server() as server:
        visit(page, server, "model/planted@1/interactions")
        for words in ("flag y", "flag × x", "FLAG:x"):
            field(page, "Find an interaction").fill(words)
            expect(table(page, "Interactions").get_by_role("link", name="x × y × flag")).to_be_visible()
        follow(page, "x × y × flag")
        field(page, "flag").select_option(label="true")
        page.reload()
        expect(page.get_by_role("heading", name="x × y × flag")).to_be_visible()
        expect(field(page, "flag").locator(":checked")).to_have_text("true")

        visit(page, server, "model/classes@1/features")
        label = next(str(each) for each in classes.target.classes if str(each) != field(page, "Class").input_value())
        field(page, "Class").select_option(label)
        page.reload()
        shows(page, f"Change in the logit of class {label}")


def test_a_typed_case_survives_a_reload_and_stays_out_of_the_address(page, server):
    visit(page, server, "model/credit@1/case")
    field(page, "income").fill("12345")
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
