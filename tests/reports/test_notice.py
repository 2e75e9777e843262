import re
from html import unescape
from pathlib import Path

import pytest

from honam import Client
from honam.errors import NotFoundError
from honam.schema.target import Target
from tests.support.commands import honam
from tests.support.random_compact import random_compact
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

SCRIPT = "<script>alert(1)</script>"


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def test_a_notice_has_the_outcome_reasons_inputs_version_and_approval(stocked, applicant):
    stocked.reword("credit", {"debt_ratio": {"code": "DTI", "text": SCRIPT}}, reason="Letters", actor="ana")
    stocked.promote("credit@2", reason="Minute 12", actor="committee")
    with Server() as server, Client(server.url) as client:
        row = applicant | {"debt_ratio": 0.9, "income": None, "district": SCRIPT}
        result = client.explain("credit", [row], ids=[SCRIPT]).results[0]
        stocked.promote("credit@1", reason="Rolled back afterwards")
        page = client.notice(result.audit_id)
        assert server.get(f"/audit/{result.audit_id}/notice").headers["content-type"].startswith("text/html")
        with pytest.raises(NotFoundError):
            client.notice("0" * 32)
    assert honam("audit", "notice", result.audit_id, "-o", "notice.html").out == "notice.html\n"
    assert Path("notice.html").read_text() == page == stocked.notice(result.audit_id)
    assert not re.search("<script|<link|src=|href=", page)
    text = words(page)
    for wanted in (
        "Unfavourable The model's prediction of outcome was default.",
        f"chance of default at {result.probabilities['default']:.2%}, which is at or above the threshold of 50.00%",
        "Reasons " + " ".join(f"{reason.text} ({reason.code})" for reason in result.reasons),
        f"{SCRIPT} (DTI)",
        "income (missing) debt_ratio 0.9",
        "has_guarantor false",
        "credit@2, reworded",
        "by committee: Minute 12",
        result.audit_id,
    ):
        assert wanted in text
    assert "afterwards" not in text


def test_a_notice_says_when_there_was_no_approval_or_no_explanation(stocked, applicant):
    sound = applicant | {"debt_ratio": 0.1, "income": 90000}
    stocked.set_threshold("credit", 0.6, reason="Trial")
    with Server(record_predictions=True) as server, Client(server.url) as client:
        never = words(client.notice(client.explain("credit@2", [sound]).results[0].audit_id))
        stocked.promote("credit@2", reason="Approved")
        eventually(lambda: client.describe("credit").version == 2)
        replaced = words(client.notice(client.predict("credit@1", [sound]).results[0].audit_id))
    assert "Favourable" in never
    assert "below the threshold of 60.00%" in never
    assert "favourable in spite of these" in never
    assert "None. This version had never been promoted" in never
    assert "None were recorded, since the request (/predict)" in replaced
    assert "None. This version had been replaced or withdrawn" in replaced


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        (Target("y", "target"), "no favourable outcome, and so gives no reasons"),
        (Target("y", "target", threshold=-99.0, favourable="low"), "Unfavourable .* at or above the threshold of −99"),
        (Target("y", "logit", (1, 2, 3), favourable=2), "It put the chance of [123] at"),
        (Target("y", "log-odds", (False, True), threshold=0.5), "y: (true|false) .* chance of true at"),
    ],
)
def test_every_kind_of_target_has_a_notice(registry, target, wanted):
    model, frame = random_compact(0, 2, target)
    registry.register("any", model)
    with Server() as server, Client(server.url) as client:
        assert re.search(wanted, words(client.notice(client.explain("any", frame[:1]).results[0].audit_id)))


def test_a_notice_does_not_mislead_about_a_first_version_a_close_call_or_a_decline_with_no_reason(
    registry, credit_model, applicant
):
    chance = credit_model.predict([applicant]).results[0].probabilities["default"]
    registry.register("close", credit_model.with_threshold(chance - 1e-9).with_reasons({}, min_shortfall=99))
    with Server() as server, Client(server.url) as client:
        text = words(client.notice(client.explain("close", [applicant]).results[0].audit_id))
    assert f"at {chance:.2%}, which is at or above the threshold of {chance:.2%} before rounding." in text
    assert "The model gave no reason" in text
    assert "Approval None recorded. As the first version of close, it became production" in text
