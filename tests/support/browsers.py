"""Debian's browsers, kept to loopback."""

import shutil
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from selenium import webdriver

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX, GECKODRIVER = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
AXE = Path(__file__).parents[2] / ".venv/npm/node_modules/axe-core/axe.min.js"
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}


@contextmanager
def chromium():
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])) as browser,
    ):
        yield browser


def firefox():
    """By Selenium, since Playwright needs commands that Debian's Firefox lacks."""
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("--headless")
    options.enable_bidi = True
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER))
