import pytest
from playwright.sync_api import expect

from honam import Client
from tests.console.steps import enter, follow, has_fault, press, settle, shows, table, visit
from tests.support.browsers import PHONE
from tests.support.rollouts import AGAINST_WOMEN, applications
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


def give_reason(page, label, button):
    enter(page, label, "<b>With care</b>")
    press(page, button)
    settle(page)


def test_a_shadow_becomes_a_canary_that_stops_itself_and_its_alert_is_acknowledged(page, stocked, server):
    stocked.edit("credit", AGAINST_WOMEN, reason="r")
    visit(page, server, "model/credit@2/rollout")
    give_reason(page, "Reason for the rollout", "Start the shadow")
    shows(page, "credit@2 is running as a shadow")
    rows, ids, outcomes = applications(300)
    with Client(server.url) as client:
        client.explain("credit", rows, ids=ids)
    stocked.add_outcomes("credit", outcomes)
    eventually(lambda: stocked.rollouts.show("credit").counts.shadowed == 300)
    page.reload()
    for text in ("On 300 decisions", "On 300 outcomes", "Past a limit"):
        shows(page, text)
    expect(table(page, "Behind the changes to unfavourable")).to_contain_text("sex")
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.get_by_text("Change its share").click()
    enter(page, "Share of callers' ids (%)", "120")
    give_reason(page, "Reason for the rollout", "Change the rollout")
    has_fault(page, "Share of callers' ids (%)", "to 100")
    enter(page, "Share of callers' ids (%)", "12.5%")
    press(page, "Change the rollout")
    shows(page, "running as a 12.5% canary")
    assert stocked.rollouts.list().items[0].limits.max_loss_rise == 0.1

    (alert,) = stocked.alerts.check().items
    follow(page, "Models")
    follow(page, "Alerts (1)")
    shows(page, alert.message)
    follow(page, "See the report")
    shows(page, "and was stopped")
    follow(page, "Alerts (1)")
    give_reason(page, "What was decided about alert 1", "Acknowledge alert 1")
    expect(table(page, "Acknowledged")).to_contain_text("<b>With care</b>")
    expect(page.get_by_role("link", name="Alerts", exact=True)).to_be_visible()


def test_a_rollout_is_finished_or_stopped_and_on_a_protected_name_asked_for(page, stocked, server):
    for threshold in (0.4, 0.3):
        stocked.set_threshold("credit", threshold, reason="r")
    stocked.rollouts.start("credit@2", percent=10, reason="r")
    visit(page, server, "model/credit@1/rollout")
    page.get_by_text("Finish it").click()
    give_reason(page, "Reason to finish", "Promote credit@2")
    shows(page, "and then replaced credit@1")

    stocked.protect("credit", reason="r")
    stocked.rollouts.start("credit@3", shadow=True, reason="r")
    visit(page, server, "model/credit@3/rollout")
    page.get_by_text("Change its share").click()
    give_reason(page, "Reason for the rollout", "Ask for approval")
    follow(page, f"Request {stocked.requests.list().items[0].id}, to give credit@3 a 10% canary")
    shows(page, "decides for 10% of callers' ids. It stops itself if")
    page.go_back()
    page.get_by_text("Stop it", exact=True).click()
    give_reason(page, "Reason to stop", "Stop the rollout")
    shows(page, "No rollout of credit is running")
