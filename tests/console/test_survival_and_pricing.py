import pytest
from playwright.sync_api import expect

from honam.display.formats import percent
from honam_training.simulated import simulated_patients
from tests.console.steps import choose, downloaded, enter, follow, has_fault, press, settle, shows, table, visit
from tests.support.browsers import PHONE
from tests.support.insurance import register_parts, register_premium
from tests.support.patients import FEATURES, register_mortality

pytestmark = pytest.mark.slow


def drawn(page, label):
    chart = page.get_by_role("img", name=label)
    expect(chart.locator("svg").first).to_be_visible()
    return chart.evaluate("(chart) => chart.data.map((trace) => trace.y)")


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    settle(page)
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_time_to_an_event_shows_its_risks_and_its_validation(page, stocked, server):
    register_mortality(stocked)
    patients = simulated_patients(400, seed=4)
    result = stocked.explain("mortality", patients[FEATURES], ids=list(patients.index)).results[0]
    stocked.add_outcomes(
        "mortality", patients.assign(id=patients.index, outcome=patients["died"], duration=patients["days"])
    )
    visit(page, server, f"audit/{result.audit_id}")
    for horizon, risk in zip(("1,825", "365"), result.risks.values(), strict=True):
        expect(page.locator("dl > div", has_text=f"Risk by days = {horizon}")).to_contain_text(percent(risk))
    shows(page, f"after a follow-up of {patients['days'][0]}")

    visit(page, server, "model/credit@1/overview")
    expect(page.get_by_role("link", name="Time to event")).to_have_count(0)
    visit(page, server, "model/mortality@1/performance")
    expect(table(page, "At each horizon")).to_contain_text(
        percent(stocked.performance("mortality").time_to_event.horizons[0].observed)
    )
    follow(page, "Check", "Time to event")
    found = stocked.evaluate("mortality", None).time_to_event
    assert drawn(page, "Net benefit")[0] == [each.model for each in found.net_benefit]
    choose(page, "Horizon", "365")
    shows(page, "Calibration by days = 365")
    settle(page)
    assert drawn(page, "Calibration")[1] == [each.observed for each in found.horizons[1].calibration]
    assert fits_a_phone(page)


def test_two_versions_are_combined_and_their_price_is_reviewed(page, stocked, server):
    register_parts(stocked)
    register_premium(stocked)
    visit(page, server, "model/frequency@1/combine")
    press(page, "Combine")
    has_fault(page, "New name", "Give the new version a name")
    choose(page, "Multiply by", "severity@1")
    enter(page, "New name", "premium")
    enter(page, "What it predicts", "cost")
    press(page, "Combine")
    expect(page.get_by_role("heading", level=1)).to_have_text("premium@2")
    expect(table(page, "Changes")).to_contain_text("Multiplied frequency@1 by severity@1")

    masked = stocked.mask("premium", ["area"], reason="r")
    visit(page, server, f"model/{masked.id}/compare")
    band = max(masked.report["price_changes"]["bands"], key=lambda each: each["share"])
    expect(table(page, "How far each prediction moves").get_by_role("row", name=band["band"])).to_contain_text(
        percent(band["share"])
    )

    visit(page, server, "model/premium@1/pricing")
    choose(page, "Present price's column", "current_premium")
    lift = stocked.evaluate("premium", None, against_column="current_premium").double_lift
    shows(page, lift.message)
    assert drawn(page, "Double lift") == [
        [getattr(each, name) for each in lift.bins] for name in ("model", "incumbent", "actual")
    ]
    choose(page, "By the column", "broker")
    expect(table(page, "Actual against expected")).to_contain_text("online")
    assert downloaded(page, "Download premium-1.xlsx") == "premium-1.xlsx"
    assert fits_a_phone(page)
