"""Charts show what the model holds, with every label readable on a phone, and users' text as text."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from honam import Client, HONAMClassifier, HONAMRegressor
from honam.reports.holdout import Holdout
from tests.console.steps import TABS, downloaded, enter, settle, shows, table, visit
from tests.support.browsers import PHONE
from tests.support.planted import planted_model
from tests.support.random_compact import random_compact
from tests.support.random_models import random_model
from tests.support.servers import Server

pytestmark = pytest.mark.slow

SCRIPT, LINK, QUOTES = "<script>alert(1)</script>", "<a href='x'>a</a><br>", "\"'%{x}$&amp;$"
TICK_BOXES = "(ticks) => ticks.map((tick) => tick.getBoundingClientRect().toJSON())"


def test_on_a_phone_every_code_and_category_keeps_its_own_label(page, registry):
    rng = np.random.default_rng(0)
    codes, towns = {-9: 0.0, -8: 2.0, -7: -2.0}, [f"Neighbourhood of the river {number}" for number in range(25)]
    rows = pd.DataFrame({"months": rng.choice([*codes, *range(0, 60, 4)], 4000), "town": rng.choice(towns, 4000)})
    score = rows["months"].map(codes).fillna(0) + rows["months"].clip(0) / 30 * (rows["town"] < towns[3])
    options = {"special_codes": {"months": list(codes)}, "interactions": [("months", "town")], "favourable": "low"}
    model = HONAMRegressor(2, random_state=0, **options).fit(rows, score.rename("risk")).model_
    registry.register("m", model)
    page.set_viewport_size(PHONE)
    with Server() as server:
        visit(page, server, "model/m@1/features?feature=months")
        shape = model.shape("months")
        for code, effect in zip(shape.axes[0].values[-3:], shape.contributions[-3:], strict=True):
            row = table(page, "Values of months").get_by_role("row", name=f"code {code:g}")
            expect(row).to_contain_text(f"{effect:+.3f}".replace("-", "−"))
        shows(page, "Change in risk")
        shows(page, "which is worse for the person")
        visit(page, server, "model/m@1/features?feature=town")
        assert sorted(table(page, "Values of town").locator("tbody th").all_inner_texts()) == sorted(towns)

        visit(page, server, "model/m@1/interactions")
        across, down = page.locator(".chart .xtick text"), page.locator(".chart .ytick text")
        assert across.all_text_contents()[-3:] == ["code -9", "code -8", "code -7"]
        assert len(set(down.all_text_contents())) == len(model.shape("months", "town").axes[1].values) > 12
        for ticks, start, size in ((across, "x", "width"), (down, "y", "height")):
            boxes = sorted(ticks.evaluate_all(TICK_BOXES), key=lambda box: box[start])
            assert min(np.diff([box[start] for box in boxes])) >= 0.85 * max(box[size] for box in boxes)


def test_a_compact_model_shows_its_intervals_its_triple_and_its_features_with_no_term(page, registry):
    model = planted_model()[0]
    registry.register("planted", model)
    registry.mask("planted", ["y"], reason="Leaves no interactions")
    registry.register("dense", random_model(0, 2)[0])
    with Server() as server:
        visit(page, server, "model/planted@1/features")
        shows(page, "95% interval")
        expect(page.locator(".shape")).to_have_count(4)
        expect(table(page, "Features with no term").locator("td")).to_have_text(["noise"])
        visit(page, server, "model/planted@1/features?feature=noise")
        shows(page, "no effect on the score")
        expect(page.locator(".chart, .bars")).to_have_count(0)

        visit(page, server, "model/planted@1/interactions?term=x&term=y&term=flag&at=1")
        drawn = np.array(page.locator(".chart").evaluate("(chart) => chart.data[0].z"), float)
        shape = model.shape("flag", "y", "x")
        assert_allclose(drawn, np.where(np.array(shape.counts[1]) > 0, shape.contributions[1], np.nan))
        shows(page, "have few or no training rows")

        visit(page, server, "model/planted@2/interactions")
        expect(page.get_by_role("heading", name="No interactions")).to_be_visible()
        visit(page, server, "model/dense/features")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        expect(page.get_by_text("95% interval")).to_have_count(0)
        visit(page, server, "model/dense/interactions")
        shows(page, "few or no training rows are not marked")
        cell = table(page, "Importance of each pair").get_by_role("link").last
        name = cell.get_attribute("title").split(":")[0]
        cell.click()
        expect(page.get_by_role("heading", name=name)).to_be_in_viewport()


def test_a_bands_colours_change_at_its_edges(page, registry):
    registry.register("m", random_compact(0, 2)[0])
    registry.edit("m", [{"op": "band", "feature": "n2", "edges": [0, 1]}], reason="A scorecard")
    with Server() as server:
        visit(page, server, "model/m@2/interactions?term=n2&term=n3")
        edges, texts = page.locator(".chart").evaluate("(chart) => [chart.data[0].x, chart.data[0].hovertext[0]]")
        assert [text.split(",")[0].removeprefix("n2 ") for text in texts] == ["-2.5", "&lt;0", "0", "&lt;1", "1", "2.5"]
        assert edges[2:5:2] == pytest.approx([0, 1])


def test_users_text_stays_text_in_pages_charts_and_the_card(page, registry):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {SCRIPT: rng.random(300), LINK: rng.choice(["<b>b</b>", QUOTES, "日本"], 300), "__proto__": rng.random(300)}
    )
    is_bad = frame[SCRIPT] * (1 + (frame[LINK] == QUOTES)) > 0.6
    estimator = HONAMClassifier(3, interactions=[(SCRIPT, LINK), tuple(frame)], favourable="<i>", random_state=0)
    model = estimator.fit(frame, np.where(is_bad, LINK, "<i>")).model_.with_reasons(dict.fromkeys(frame, SCRIPT))
    holdout = Holdout(frame, (~is_bad).to_numpy(float), frame[[LINK]])
    registry.register("odd", model, holdout=holdout, reason=SCRIPT, actor=LINK)
    registry.mask("odd", [LINK], reason=QUOTES)
    injected = page.locator("main :is(script, b, i, br, a[href='x']), .chart :is(a, tspan[style], tspan.line)")
    unlabelled = "[...document.querySelectorAll('input, select')].filter((each) => !each.labels.length).length"
    with Server() as server, Client(server.url) as client:
        audit_id = client.explain("odd", frame[is_bad][:100], ids=[SCRIPT] * 100).results[0].audit_id
        for path in ("", "models", "audit", f"audit/{audit_id}", *(f"model/odd@1/{tab}" for tab in TABS)):
            visit(page, server, path)
            if path.endswith(("features", "interactions")):
                expect(page.locator(".chart text", has_text="<script>").first).to_be_visible()
            if path.endswith(("overview", "terms", "case", audit_id)):
                expect(page.locator("td, th", has_text=SCRIPT).first).to_be_visible()
            expect(injected).to_have_count(0)
            assert page.evaluate(unlabelled) == 0
        card = downloaded(page, "Download model card")
    page.goto(Path(card).resolve().as_uri())
    expect(page.locator("figcaption", has_text=SCRIPT).first).to_be_visible()
    expect(page.locator("script, a, b, i")).to_have_count(0)
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 5


def test_a_wide_model_draws_on_demand_and_fits_a_phone(page, registry):
    frame = pd.DataFrame(np.random.default_rng(0).random((100, 79))).add_prefix("feature_")
    with Server() as server:
        visit(page, server, "")
        shows(page, "No models yet")
        target = frame["feature_3"] + frame["feature_4"]
        registry.register("wide", HONAMRegressor(1, interactions="all", random_state=0).fit(frame, target).model_)
        visit(page, server, "model/wide/features")
        assert 0 < page.locator(".js-plotly-plot").count() < 12
        enter(page, "Find a feature", "_78")
        settle(page)
        expect(page.locator(".js-plotly-plot")).to_have_count(1)
        page.set_viewport_size(PHONE)
        for tab in TABS:
            visit(page, server, f"model/wide/{tab}")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
