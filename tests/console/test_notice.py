from pathlib import Path

import pytest
from playwright.sync_api import expect

from honam_training.demo import CREDIT_LABELS, CREDIT_WORDINGS
from tests.console.steps import downloaded, enter, field, follow, has_fault, press, publish, settle, shows, table, visit


@pytest.mark.slow
def test_staff_are_stopped_and_then_get_the_customers_copy_or_the_file_copy_by_name(page, server, stocked, applicant):
    risky = applicant | {"sex": "male", "late_payments": 4}
    record = stocked.audit_record(stocked.explain("credit", [risky]).results[0].audit_id)
    notice = page.frame_locator("iframe").locator("body")
    visit(page, server, f"audit/{record.audit_id}")
    shows(page, f"Approval: {record.approval}")
    expect(page.get_by_text("Promoted as")).to_have_count(0)

    follow(page, "Notice to print")
    expect(page.get_by_role("alert")).to_contain_text("no wording for the reason about 'late_payments'")
    expect(page.get_by_role("button", name="Print")).to_have_count(0)
    follow(page, "File copy")
    expect(notice).to_contain_text(record.approval)
    assert downloaded(page, "Download the notice") == f"file-copy-{record.audit_id}.html"

    stocked.reword("credit", CREDIT_WORDINGS, labels=CREDIT_LABELS, reason="Letters")
    follow(page, "Customer's copy")
    expect(notice).to_contain_text("Declined")
    expect(notice).not_to_contain_text("Approval")
    assert Path(downloaded(page, "Download the notice")).read_text() == stocked.notice(record.audit_id)


@pytest.mark.slow
def test_a_withheld_notice_leads_to_its_wording_whose_preview_is_what_is_sent(page, server, stocked, applicant, credit):
    stocked.reword("credit", {name: each for name, each in CREDIT_WORDINGS.items() if name != "age"}, reason="r")
    young = applicant | {"sex": "male", "age": 19, "late_payments": 4}
    audit_id = stocked.explain("credit@2", [young]).results[0].audit_id
    visit(page, server, f"audit/{audit_id}")
    follow(page, "Notice to print", "Write the missing wording")
    enter(page, "Reason for income", "")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("No wording yet for income")
    press(page, "Discard what I typed")
    enter(page, "Reason for age", "<b>Short</b> credit history")
    enter(page, "Label for the outcome default", "Not this time")
    enter(page, "Label for income", "Yearly income")
    page.get_by_text("Label the values of housing").click()
    enter(page, "Label for housing: rent", "Rented")
    enter(page, "Most reasons on a notice", "2.5")
    has_fault(page, "Most reasons on a notice", "whole number")
    enter(page, "Most reasons on a notice", "4")
    enter(page, "Reason code for income", "")
    page.reload()
    settle(page)
    expect(field(page, "Reason for age")).to_have_value("<b>Short</b> credit history")
    for text in ("<b>Short</b> credit history", "Not this time", "Yearly income"):
        expect(page.frame_locator("iframe").locator("body")).to_contain_text(text)
    counted = table(page, "Reasons given").get_by_role("row", name="credit history").locator("td").last.inner_text()
    publish(page, "credit@3")

    published, held_out = stocked.load("credit@3"), credit[4000:]
    declined = [each for each in published.explain(held_out).results if each.prediction == "default"]
    assert int(counted) == sum(any(reason.feature == "age" for reason in each.reasons) for each in declined) > 0
    assert (published.wordings["income"].code, published.wordings["debt_ratio"].code) == (None, "DTI")
    for text in ("&lt;b&gt;Short&lt;/b&gt; credit history", "Not this time", "Yearly income", "Rented"):
        assert text in stocked.notice(audit_id)


@pytest.mark.slow
def test_the_example_notice_gives_the_reason_for_a_value_that_is_being_worded(page, server, stocked):
    many = {"feature": "late_payments", "from": 3, "text": "Many late payments"}
    stocked.reword("credit", CREDIT_WORDINGS, value_reasons=[many], reason="r")
    visit(page, server, "model/credit@2/wording")
    enter(page, "Reason for late_payments from 3", "Three or more late payments")
    expect(page.frame_locator("iframe").get_by_role("list")).to_contain_text("Three or more late payments")
