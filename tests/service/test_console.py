"""The console, in a real browser."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect, sync_playwright

from honam import Client, HONAMClassifier, HONAMRegressor
from honam.registry.keys import SCOPES
from honam.reports.holdout import Holdout
from tests.support.commands import honam
from tests.support.planted import planted_model
from tests.support.random_compact import random_compact
from tests.support.random_models import random_model
from tests.support.servers import Server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
TABS = "overview", "features", "interactions", "fairness", "drift", "case", "mask", "threshold", "compare"
SCRIPT, LINK, QUOTES = "<script>alert(1)</script>", "<a href='x'>a</a><br>", "\"'%{x}$&amp;$"

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="the console's tests need `chromium` on the PATH"),
    pytest.mark.parametrize("database_url", ["sqlite"], indirect=True),
]
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """Fails the test on a console error, a dialog, or a request to another host."""
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        opened = browser.new_page(viewport={"width": 1280, "height": 900})
        opened.set_default_timeout(60_000)
        opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
        opened.on("pageerror", lambda error: faults.append(error.message))
        opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        opened.on(
            "request",
            lambda sent: re.match(r"http://127\.0\.0\.1:|data:|blob:|file:", sent.url) or faults.append(sent.url),
        )
        opened.faults = faults
        yield opened
        browser.close()
    assert faults == []


def visit(page, server, path):
    page.goto(f"{server.url}/#/{path}")
    if path.startswith("model/"):
        expect(page.locator(".tabs [aria-current]")).to_have_attribute("href", re.compile(path.split("/")[-1] + "$"))
    expect(page.locator("[aria-busy]")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.slow
def test_a_review_from_the_list_to_a_promotion(page, server, stocked, applicant, credit_model):
    assert "script-src 'self';" in page.goto(server.url).headers["content-security-policy"]
    page.get_by_role("link", name="credit@1").click()
    expect(page.locator(".chart .bars .point").first).to_be_visible()

    page.get_by_role("link", name="Interactions").click()
    expect(page.get_by_role("heading", name="debt_ratio × housing")).to_be_visible()
    page.locator(".chart .hm").first.wait_for()
    area = page.locator(".chart .nsewdrag").first.bounding_box()
    importances = credit_model.importances()
    paired = {name for term in importances.interactions for name in term.features}
    mapped = [term.features[0] for term in importances.features if term.features[0] in paired]
    first, second = importances.interactions[0].features  # the mirrored cell opens the pair the other way round
    across, down = ((mapped.index(name) + 0.5) / len(mapped) for name in (second, first))
    page.mouse.click(area["x"] + area["width"] * across, area["y"] + area["height"] * down)
    expect(page.get_by_role("heading", name=f"{second} × {first}")).to_be_visible()

    page.get_by_role("link", name="Try a case").click()
    for name, value in (applicant | {"late_payments": 4}).items():
        control = page.get_by_label(re.compile(f"^{name}"))
        control.select_option(str(value).lower()) if isinstance(value, str | bool) else control.fill(str(value))
    result = credit_model.explain([applicant | {"late_payments": 4}]).results[0]
    expect(page.get_by_role("status")).to_contain_text(f"Chance of default{result.probabilities['default']:.1%}")
    expect(page.get_by_role("table", name="Reasons").locator("td").first).to_have_text(result.reasons[0].text)
    expect(page.locator(".chart .ytick").last).to_have_text(re.compile("Score|Baseline"))
    assert stocked.audit.search().items == []

    page.get_by_role("link", name="Mask").click()
    page.get_by_role("checkbox", name="sex").check()
    press(page, "Preview")
    expect(page.get_by_role("table", name="Proxies for sex").last.locator("td").first).to_have_text("district")
    page.get_by_role("checkbox", name="age").check()
    expect(page.get_by_label("Reason to publish")).to_have_count(0)
    page.get_by_role("checkbox", name="age").uncheck()
    press(page, "Preview")
    page.get_by_label("Reason to publish").fill("Fair lending review")
    press(page, "Publish")
    page.get_by_label("Reason to promote").fill("Approved")
    assert stocked.describe("credit@2").masked == ["sex"]
    assert stocked.describe("credit").version == 1
    page.keyboard.press("Enter")
    expect(page.get_by_text("credit@production is now credit@2")).to_be_visible()
    assert stocked.promotion("credit").reason == "Approved"
    press(page, "Promote")
    expect(page.get_by_text("is credit@2 already, so nothing changed")).to_be_visible()
    visit(page, server, "model/credit@2/compare")
    expect(page.get_by_role("heading", name="sex: credit@1")).to_be_visible()


@pytest.mark.slow
def test_signing_in_then_finding_and_replaying_a_decision(page, server, stocked, applicant):
    keys = stocked.keys.create("examiner", SCOPES), stocked.keys.create("viewer", ["read"])
    with Client(server.url, keys[0]) as client:
        audit_id = client.explain("credit", [applicant], ids=["a/1 &"]).results[0].audit_id
        unapproved = client.explain(client.mask("credit", ["sex"], reason="r").id, [applicant]).results[0].audit_id
    page.goto(f"{server.url}/#/audit")
    for key, answer in (("wrong", "unknown or revoked"), (keys[1], "needs a key with the “audit” scope")):
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_text(answer)).to_be_visible()
    press(page, "Sign out")
    page.get_by_label("Key").fill(keys[0])
    press(page, "Sign in")
    for wanted, answer in (("nobody", "No decisions found"), ("a/1 &", "credit@1"), (audit_id, "Inputs, as sent")):
        page.get_by_label("Audit id").fill(wanted)
        press(page, "Find")
        expect(page.get_by_text(answer)).to_be_visible()
    press(page, "Replay")
    expect(page.get_by_text("It matches")).to_be_visible()
    expect(page.get_by_text("never been promoted")).to_have_count(0)
    visit(page, server, f"audit/{unapproved}")
    expect(page.get_by_text("credit@2 had never been promoted")).to_be_visible()
    expect(page.get_by_text("Promoted as")).to_have_count(0)


@pytest.mark.slow
def test_a_compact_model_shows_its_intervals_its_triple_and_its_features_with_no_term(page, registry):
    model = planted_model()[0]
    registry.register("planted", model)
    registry.mask("planted", ["y"], reason="Leaves no interactions")
    registry.register("dense", random_model(0, 2)[0])
    with Server() as server:
        visit(page, server, "model/planted@1/features")
        expect(page.get_by_text("show the 95% interval").first).to_be_visible()
        expect(page.locator(".shape")).to_have_count(4)
        expect(page.get_by_role("table", name="Features with no term").locator("td")).to_have_text(["noise"])

        visit(page, server, "model/planted@1/interactions")
        press(page, "x × y × flag")
        page.get_by_role("combobox", name="flag").select_option(label="true")
        surface = page.get_by_role("img", name="The joint effect of x × y × flag")
        expect(surface.locator(".hm")).to_have_count(2)
        values, faded = surface.evaluate("(chart) => chart.data.map((trace) => trace.z)")
        shape = model.shape("flag", "y", "x")
        assert_allclose(values, shape.contributions[1])
        assert np.array_equal(np.array(faded) == 1, np.array(shape.counts[1]) == 0)
        expect(page.get_by_text("have no training rows")).to_be_visible()

        visit(page, server, "model/planted@2/interactions")
        expect(page.get_by_role("heading", name="No interactions")).to_be_visible()
        visit(page, server, "model/dense/features")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        expect(page.get_by_text("95% interval")).to_have_count(0)


@pytest.mark.slow
def test_users_text_stays_text_in_pages_charts_and_the_card(page, registry):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {SCRIPT: rng.random(300), LINK: rng.choice(["<b>b</b>", QUOTES, "日本"], 300), "__proto__": rng.random(300)}
    )
    is_bad = frame[SCRIPT] * (1 + (frame[LINK] == QUOTES)) > 0.6
    estimator = HONAMClassifier(3, interactions=[(SCRIPT, LINK), tuple(frame)], favourable="<i>", random_state=0)
    model = estimator.fit(frame, np.where(is_bad, LINK, "<i>")).model_.with_reasons(dict.fromkeys(frame, SCRIPT))
    registry.register(
        "odd", model, holdout=Holdout(frame, (~is_bad).to_numpy(float), frame[[LINK]]), reason=SCRIPT, actor=LINK
    )
    registry.mask("odd", [LINK], reason=QUOTES)
    injected = page.locator("main :is(script, b, i, br, a[href='x']), .chart :is(a, tspan[style], tspan.line)")
    with Server() as server, Client(server.url) as client:
        audit_id = client.explain("odd", frame[is_bad][:100], ids=[SCRIPT] * 100).results[0].audit_id
        for path in ("", "audit", f"audit/{audit_id}", *(f"model/odd@1/{tab}" for tab in TABS)):
            visit(page, server, path)
            if path.endswith(("overview", "features", "interactions", "case", audit_id)):
                expect(page.locator(".chart text", has_text="<script>").first).to_be_visible()
            if path.endswith("features"):
                expect(page.locator(".chart text", has_text=QUOTES)).to_be_visible()
            expect(injected).to_have_count(0)
            unlabelled = "[...document.querySelectorAll('input, select')].filter((each) => !each.labels.length).length"
            assert page.evaluate(unlabelled) == 0
        with page.expect_download() as download:
            press(page, "Download model card")
        download.value.save_as("downloaded.html")
    honam("models", "card", "odd")
    for name in ("downloaded.html", "odd-1.html"):
        page.goto(Path(name).resolve().as_uri())
        expect(page.locator("figcaption", has_text=SCRIPT).first).to_be_visible()
        expect(page.locator("script, a, b, i")).to_have_count(0)
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 5


@pytest.mark.slow
def test_a_wide_model_draws_on_demand_and_fits_a_phone(page, registry):
    frame = pd.DataFrame(np.random.default_rng(0).random((100, 79))).add_prefix("feature_")
    with Server() as server:
        visit(page, server, "")
        expect(page.get_by_text("No models yet")).to_be_visible()
        target = frame["feature_3"] + frame["feature_4"]
        registry.register("wide", HONAMRegressor(1, interactions="all", random_state=0).fit(frame, target).model_)
        visit(page, server, "model/wide/features")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        assert page.locator(".chart").count() < 12
        page.get_by_label("Find a feature").fill("_78")
        expect(page.locator(".shape:visible .js-plotly-plot")).to_have_count(1)
        page.set_viewport_size({"width": 375, "height": 700})
        for tab in TABS:
            visit(page, server, f"model/wide/{tab}")
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.goto(f"{server.url}/#/model/nope")
        expect(page.get_by_role("alert")).to_contain_text("no model named 'nope'")
        assert "404" in page.faults.pop()


@pytest.mark.slow
def test_an_edit_is_in_the_history_and_its_jumps_are_labelled(page, registry):
    registry.register("m", random_compact(0, 2)[0])
    registry.edit("m", [{"op": "band", "feature": "n2", "edges": [0, 1]}], reason="A scorecard")
    with Server() as server:
        visit(page, server, "model/m@2/overview")
        expect(page.get_by_role("cell", name="Banded n2 at 0, 1")).to_be_visible()
        expect(page.get_by_text("From m@1, edited")).to_be_visible()
        visit(page, server, "model/m@2/interactions")
        press(page, "n2 × n3")
        surface = page.get_by_role("img", name="The joint effect of n2 × n3")
        expect(surface.locator(".hm").first).to_be_visible()
        ticks = surface.evaluate("(chart) => chart.layout.xaxis.ticktext")
        assert ticks == ["-2.5", "&lt;0", "0", "&lt;1", "1", "2.5"]
