"""What a screen says of a model is checked against that model's own scores."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from honam import HONAMClassifier, HONAMRegressor
from honam.display.formats import number, percent, signed, typeset
from tests.console.steps import choose, enter, fact, field, follow, press, settle, shows, table, type_case, visit
from tests.support.insurance import frequency_and_severity
from tests.support.patients import mortality_model
from tests.support.servers import Server

pytestmark = pytest.mark.slow


def figure(text):
    """The first number in a text."""
    return float(re.search(r"-?\d[\d.]*", text.replace("−", "-").replace(",", ""))[0].rstrip("."))


def cells(page, label, title):
    return table(page, label).locator(f'[data-title="{title}"]').all_inner_texts()


@pytest.fixture(scope="module")
def costs():
    """A smoker's cost jumps at a body mass index of 30."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"bmi": rng.uniform(18, 45, 1500).round(1), "smoker": rng.random(1500) < 0.3})
    rows["cost"] = 100 * rows["bmi"] + rows["smoker"] * (9000 + 15_000 * (rows["bmi"] > 30)) + rng.normal(0, 500, 1500)
    estimator = HONAMRegressor(2, interactions=[("bmi", "smoker")], favourable="low", random_state=0)
    return estimator.fit(rows[["bmi", "smoker"]][:1000], rows["cost"][:1000]).model_.with_threshold(9000.0), rows[1000:]


def test_each_caption_says_which_way_the_model_moves_and_for_whom(page, registry, credit_model, costs):
    reversed_credit = replace(credit_model, target=replace(credit_model.target, favourable="default"))
    subjects = {
        "credit": (credit_model, "income", 15_000, 90_000),
        "reversed": (reversed_credit, "income", 15_000, 90_000),
        "cost": (costs[0], "bmi", 20, 44),
        "claims": (frequency_and_severity()[0], "power", 60, 200),
        "mortality": (mortality_model(), "albumin", 2.5, 5),
    }
    for name, (model, *_) in subjects.items():
        registry.register(name, model)
    with Server() as server:
        for name, (model, feature, *ends) in subjects.items():
            visit(page, server, f"model/{name}@1/case")
            row = {each: field(page, each).input_value() for each in model.schema.required}
            low, high = sorted(
                model.predict([row | {feature: end} for end in ends]).results, key=lambda each: each.features[feature]
            )
            scored = model.target.class_keys[1] if model.target.classes else None
            rise = (
                high.probabilities[scored] - low.probabilities[scored] if scored else high.prediction - low.prediction
            )
            assert rise > 0
            verdicts = []
            if model.target.favourable is not None:
                is_better = model.target.favours(np.array([[1e9]]))[0]
                verdicts = ["better" if is_better else "worse"]
            for view in ("case", "terms", "overview", f"features?feature={feature}", "edit"):
                visit(page, server, f"model/{name}@1/{view}")
                if view == "edit":  # it needs no held-out rows to draw the curve
                    choose(page, "Edit", "Shift")
                text = page.locator("main").inner_text()
                claims = re.findall(r"raises ([^.,\n]+)(?:, which is (\w+) for the person)?", text)
                assert claims, (name, view)
                for subject, verdict in claims:
                    assert (scored or model.target.name) in subject, (name, view)
                    assert list(filter(None, [verdict])) == verdicts, (name, view)


def test_a_waterfall_adds_up_and_a_log_links_factors_multiply_to_the_prediction(page, registry):
    model, row = frequency_and_severity()[0], {"driver_age": 22, "power": 160, "area": "city", "years": 0.5}
    registry.register("claims", model)
    with Server() as server:
        visit(page, server, "model/claims@1/case")
        type_case(page, {name: value for name, value in row.items() if name in model.schema.required})
        result = model.predict([{name: field(page, name).input_value() for name in model.schema.required}]).results[0]
        lines = table(page, "From baseline to score").locator("tbody tr")
        *adds, score = map(figure, lines.locator("td:nth-child(3)").all_inner_texts())
        *factors, amount = map(figure, lines.locator("td:nth-child(4)").all_inner_texts())
        assert [sum(adds), score] == pytest.approx([result.score] * 2, abs=0.005)
        assert [math.prod(factors), amount] == pytest.approx([result.prediction] * 2, rel=0.02)
        follow(page, "Every term")
        shows(page, f"a baseline of {typeset(number(result.baseline))}, plus the logarithm of years, plus these terms")


def test_an_edits_preview_draws_every_term_that_moves_and_gives_the_largest_move(page, registry, costs):
    model, rows = costs
    registry.register("cost", model, holdout=rows)
    edited = model.edit([{"op": "set", "feature": "bmi", "value": -1500, "from": 25, "to": 30}])
    moves = np.abs(edited.scores(rows) - model.scores(rows))
    old, new = (each.target.favours(each.scores(rows)) for each in (model, edited))
    with Server() as server:
        visit(page, server, "model/cost@1/edit?feature=bmi")
        choose(page, "Edit", "Set")
        for label, text in {"Amount": "-1500", "From": "25", "Up to": "30"}.items():
            enter(page, label, text)
        press(page, "Add edit")
        shows(page, "bmi × smoker, once edited")
        assert moves.max() > 3000
        shows(page, f"The largest change to a held-out row's score is {number(moves.max())}.")
        expect(fact(page, "Favourable rate")).to_have_text(f"{percent(old.mean())} → {percent(new.mean())}")
        expect(fact(page, "To favourable")).to_have_text(str((new & ~old).sum()))
        expect(fact(page, "To unfavourable")).to_have_text(str((old & ~new).sum()))


def test_the_sentences_about_groups_a_threshold_and_a_replay_hold(page, server, stocked, credit, credit_model):
    rows = credit[4000:]
    chances = credit_model.predict(rows).to_frame()["probability.default"]
    is_favourable = (chances < 0.5).to_numpy()
    women, men = (is_favourable[rows["sex"] == sex].mean() for sex in ("female", "male"))
    visit(page, server, "model/credit@1/fairness")
    shows(page, f"{percent(women)} of female are predicted “repaid”, against {percent(men)} of male")
    shows(page, f"a ratio of {number(women / men)}")

    visit(page, server, "model/credit@1/threshold")
    page.get_by_text("The same as a table").click()
    now = table(page, "Thresholds").locator("tr", has=page.locator(".tag")).locator("td")
    really = (rows["outcome"] == "default")[is_favourable].mean()
    assert now.all_inner_texts()[1:] == [percent(is_favourable.mean()), percent(really), number(women / men)]

    masked = stocked.load(stocked.mask("credit", ["sex"], reason="r").id)
    others = masked.predict(rows).to_frame()["probability.default"]
    place = np.flatnonzero((chances >= 0.5) & (others < 0.45))[0]
    audit_id = stocked.explain("credit", rows[place : place + 1]).results[0].audit_id
    visit(page, server, f"audit/{audit_id}")
    choose(page, "With the version", "credit@2")
    press(page, "Replay")
    new, old = (f"(chance of default: {percent(each.iloc[place])})" for each in (others, chances))
    shows(page, f"The decision would change. credit@2 predicts repaid {new}, where credit@1 predicted default {old}.")


def test_a_special_code_has_its_total_over_every_feature(page, registry):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 20, (2000, 3)), columns=["a", "b", "c"]).astype(float)
    has_no_record = rng.random(2000) < 0.1
    rows.loc[has_no_record, ["a", "b"]] = -9
    risk = np.where(has_no_record, 30, rows["a"] + rows["b"]) + rows["c"] + rng.normal(0, 1, 2000)
    codes = {"a": [-9], "b": [-9]}
    model = HONAMRegressor(2, special_codes=codes, interactions=[("a", "b")], random_state=0).fit(rows, risk).model_
    registry.register("m", model)
    total = model.scores(rows.assign(a=-9, b=-9)).mean() - model.predict(rows[:1]).results[0].baseline
    with Server() as server:
        visit(page, server, "model/m@1/features")
        assert figure(cells(page, "Special codes", "Total effect")[0]) == pytest.approx(total, abs=0.02)
        assert cells(page, "Special codes", "Features") == ["2"]


def test_the_class_is_kept_on_every_screen_and_each_is_about_that_class(page, registry):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"acid": rng.normal(size=1500), "colour": rng.choice(["red", "white"], 1500)})
    rows["quality"] = np.digitize(rows["acid"] + (rows["colour"] == "red") + rng.normal(0, 0.6, 1500), [-0.5, 1]) + 3
    model = HONAMClassifier(1, random_state=0).fit(rows[["acid", "colour"]][:900], rows["quality"][:900]).model_
    held_out = rows[900:]
    registry.register("wine", model, holdout=held_out, protected=["colour"])
    scored = model.predict(held_out).to_frame()
    with Server() as server:
        visit(page, server, "model/wine@1/overview")
        choose(page, "Class", "5")
        settle(page)
        x, y = page.get_by_role("img", name="Calibration").evaluate("(chart) => [chart.data[1].x, chart.data[1].y]")
        assert np.mean(x) == pytest.approx(scored["probability.5"].mean(), abs=0.01)
        assert np.mean(y) == pytest.approx((held_out["quality"] == 5).mean(), abs=0.01)
        for links in (["Every term"], ["acid"], ["Try a case"], ["Release"], ["Change"], ["Monitor"], ["Check"]):
            follow(page, *links)
            expect(field(page, "Class")).to_have_value("5")
        is_five = (scored["prediction"] == 5).to_numpy()
        rates = [percent(is_five[held_out["colour"] == colour].mean()) for colour in ("red", "white")]
        assert [text.split()[0] for text in cells(page, "Groups of colour", "Predicted “5”")] == rates
        follow(page, "Understand", "Features")
        page.reload()
        effects = table(page, "Values of colour").locator("td.number:not(.muted)")
        expect(effects).to_have_text(
            [typeset(signed(x)) for x in model.shape("colour", explained_class=5).contributions]
        )
