import re

import pytest
from playwright.sync_api import expect

from tests.support.browsers import CHROMIUM, LAPTOP, chromium
from tests.support.servers import Server

expect.set_options(timeout=30_000)


@pytest.fixture
def database_url(request, tmp_path, monkeypatch):
    """SQLite alone. One journey asks for PostgreSQL itself."""
    monkeypatch.setenv("HONAM_DATABASE_URL", url := f"sqlite:///{tmp_path}/registry.db")
    return url


@pytest.fixture
def shut(stocked):
    """A server that needs a key."""
    with Server(open=False) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("the console's tests need `chromium` on the PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a dialog, or a request to another host. A refusal is no fault."""
    faults = []

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(sent):
        if not re.match(r"http://127\.0\.0\.1:|data:|blob:|file:|about:", sent.url):
            faults.append(sent.url)

    opened = browser.new_page(viewport=LAPTOP)
    opened.set_default_timeout(30_000)
    opened.on("console", on_message)
    opened.on("request", on_request)
    opened.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
    opened.on("pageerror", lambda error: faults.append(error.message))
    opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield opened
    opened.context.close()
    assert faults == []
