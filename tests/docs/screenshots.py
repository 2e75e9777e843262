"""Retakes the manual's pictures of the console, on the demo. `make docs` runs it."""

import os
from tempfile import TemporaryDirectory

from tests.console.steps import settle, type_case, visit
from tests.docs.examples import ROOT
from tests.support.browsers import chromium
from tests.support.commands import honam
from tests.support.servers import Server

VIEWS = {
    "console": "case",
    "console-terms": "terms",
    "console-threshold": "threshold?value=70",
}


def main():
    with TemporaryDirectory() as folder:
        os.environ |= {"HONAM_DATABASE_URL": f"sqlite:///{folder}/honam.db", "HONAM_ACTOR": "demo"}
        honam("demo", "--no-serve")
        with Server(access_log=False) as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 860})
            for name, view in VIEWS.items():
                visit(page, server, f"model/credit@1/{view}")
                if view == "case":
                    type_case(page, {"debt_ratio": 0.55, "late_payments": 1, "sex": "male"})
                    page.mouse.wheel(0, -1000)
                    settle(page)
                page.screenshot(path=ROOT / f"docs/images/{name}.png")


if __name__ == "__main__":
    main()
