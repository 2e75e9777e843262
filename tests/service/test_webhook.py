from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from honam.storage.sql_schema import webhook_outbox
from honam_service.webhook import deliver_due
from tests.support.commands import refusal
from tests.support.rollouts import SECRET, receiver


def test_a_request_for_approval_is_signed_and_sent_again_until_it_is_taken(stocked):
    stocked.protect("credit", reason="r")
    request = stocked.unprotect("credit", reason="Ana Lee wants it").request
    with receiver(failures=2) as hook:
        for attempts in (1, 2, 3, 3):
            deliver_due(stocked.database, hook.url, SECRET)
            assert len(hook.attempts) == attempts
            with stocked.database.transaction() as connection:
                connection.execute(update(webhook_outbox).values(due_at=datetime.now(UTC)))
    (message,) = hook.messages
    assert len(set(hook.attempts)) == 1
    assert message["type"] == "approval.requested"
    assert message["data"] == {"id": request.id, "name": "credit", "summary": "lift the protection of credit"}


@pytest.mark.parametrize(
    "settings",
    [
        {"URL": "https://hooks.example/private"},
        {"SECRET": SECRET},
        {"URL": "hooks.example/private", "SECRET": SECRET},
        {"URL": "https://hooks.example", "SECRET": "whsec_private"},
    ],
)
def test_half_a_webhook_is_refused_without_quoting_it(settings, monkeypatch):
    monkeypatch.setattr("uvicorn.Config", lambda *_, **__: pytest.fail("it would have listened"))
    for name, value in settings.items():
        monkeypatch.setenv(f"HONAM_WEBHOOK_{name}", value)
    assert "HONAM_WEBHOOK_" in (error := refusal("serve"))
    assert "private" not in error
