from pathlib import Path

import pytest
from playwright.sync_api import expect

from honam_training.demo import CREDIT_LABELS, CREDIT_WORDINGS
from tests.console.steps import downloaded, follow, shows, visit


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
