"""Trying a case: what is wrong with a value stands by it, and a plan can be told from the person."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.steps import enter, field, has_fault, press, settle, shows, type_case, visit
from tests.support.browsers import PHONE

pytestmark = pytest.mark.slow

DECLINED = {"debt_ratio": 0.6, "housing": "rent", "sex": "male"}


def test_every_bad_value_is_marked_at_once_and_an_assumption_shows_beside_the_decision(page, server):
    page.set_viewport_size(PHONE)
    visit(page, server, "model/credit@1/case")
    type_case(page, {"age": 6100000, "income": "", "debt_ratio": "high"})
    has_fault(page, "age", "far outside the training range")
    has_fault(page, "income", "missing")
    has_fault(page, "debt_ratio", "high")
    expect(page.get_by_role("status")).to_contain_text("No decision until you correct")
    expect(page.get_by_text(re.compile(r"\bstrict"))).to_have_count(0)
    type_case(page, {"age": 120, "income": 52000, "debt_ratio": 0.3})
    expect(page.locator(".field", has=field(page, "age"))).to_contain_text("outside the training range")
    expect(page.get_by_text("Rests on an assumption about age")).to_be_in_viewport()


def test_a_plan_turns_the_decision_is_marked_and_can_be_undone(page, server, stocked):
    stocked.set_threshold("credit", 0.3, reason="r")
    stocked.reword("credit@2", changeable={"debt_ratio": {"direction": "decreasing"}}, reason="r")
    visit(page, server, "model/credit@3/case")
    type_case(page, DECLINED)
    expect(page.get_by_role("status")).to_contain_text("Unfavourable")
    expect(page.get_by_role("status")).to_contain_text("“default” is predicted when its chance is 30% or more")
    shows(page, "The shortfall is how much each counts against this case")
    expect(page.get_by_role("list", name="Plans")).to_contain_text("debt_ratio from 0.6 to")
    page.get_by_text("What may change (1)").click()
    expect(page.get_by_role("checkbox", name="sex")).to_have_count(0)
    page.get_by_role("button", name="Try these values").first.click()
    expect(page.get_by_role("status")).to_contain_text("DecisionFavourable")
    shows(page, "favourable in spite of these")
    expect(page.locator(".field", has=field(page, "debt_ratio"))).to_contain_text("Changed by the plan, from 0.6")
    enter(page, "age", "33")
    page.reload()
    press(page, "Undo the plan")
    expect(field(page, "debt_ratio")).to_have_value("0.6")
    expect(field(page, "age")).to_have_value("33")
    expect(page.locator("mark")).to_have_count(0)
    assert stocked.search_audit().items == []


def test_a_miss_is_called_a_miss(page, server, stocked):
    stocked.reword("credit", changeable={"debt_ratio": {"max_move": 0.02}}, reason="r")
    visit(page, server, "model/credit@2/case")
    type_case(page, DECLINED | {"late_payments": 4})
    shows(page, "The nearest miss, which is still unfavourable")
    expect(page.get_by_role("list", name="Plans")).to_have_count(0)
    press(page, "Try these values")
    settle(page)
    expect(page.get_by_role("status")).to_contain_text("Unfavourable")
