"""Sends the outbox's messages to the webhook, signed as Standard Webhooks has it."""

import logging
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx
from standardwebhooks import Webhook

from honam.records.addresses import is_loopback
from honam.storage import outbox
from honam.storage.database import Database

TIMEOUT_SECONDS = 15
LEASE = timedelta(seconds=4 * TIMEOUT_SECONDS)

log = logging.getLogger(__name__)


def deliver_due(database: Database, url: str, secret: str) -> None:
    """Each is sent at least once, and always under the same id, by which a receiver can tell a repeat."""
    while message := outbox.take_due(database, LEASE):
        fault = _send(message, url, secret)
        outbox.settle(database, message, is_delivered=not fault)
        if fault:
            log.warning("The webhook did not take %s, which will be sent again: %s.", message.id, fault)


def _send(message: outbox.Message, url: str, secret: str) -> str | None:
    """What went wrong, without the address, which may hold a secret. A redirect is not followed."""
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message.id, now, message.body),
    }
    may_use_proxy = not is_loopback(urlsplit(url).hostname or "")
    try:
        with httpx.stream(
            "POST", url, content=message.body, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=may_use_proxy
        ) as response:
            return None if response.is_success else f"it answered {response.status_code}"
    except httpx.HTTPError as error:
        return type(error).__name__
