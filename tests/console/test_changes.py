"""A reviewer cannot make the wrong change unawares."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from honam import HONAMRegressor
from tests.console.steps import (
    choose,
    enter,
    field,
    follow,
    has_fault,
    press,
    promote,
    publish,
    settle,
    shows,
    table,
    visit,
)
from tests.support.servers import Server

pytestmark = pytest.mark.slow


def test_a_masked_feature_comes_back_only_past_a_warning_and_can_be_rolled_back(page, server, stocked):
    visit(page, server, "model/credit@1/overview")
    stocked.promote(stocked.mask("credit", ["sex"], reason="r").id, reason="By someone else")
    visit(page, server, "model/credit@1/threshold?by=threshold&value=0.4")
    expect(page.locator(".title .tag")).to_have_count(0)
    shows(page, "This change starts from credit@1, and production is credit@2")
    shows(page, "Masked features come back")
    publish(page, "credit@3")
    shows(page, "credit@3 would replace credit@2 as production")
    expect(page.get_by_role("list", name="Differences")).to_contain_text("Its threshold is 0.4, in place of 0.5")
    shows(page, "Masked features come back: credit@2 masks 'sex'")
    enter(page, "Reason to promote", "Approved")
    press(page, "Promote")
    shows(page, "Tick this to go on")
    assert stocked.describe("credit").id == "credit@2"
    page.get_by_label("I mean to do this").check()
    promote(page, "credit@3")
    expect(table(page, "History")).to_contain_text("Masked features come back")

    follow(page, "Roll back to credit@2")
    page.get_by_label("I mean to do this").check()  # the threshold goes back
    promote(page, "credit@2", "Roll back to credit@2")
    assert stocked.promotion("credit").action == "rolled_back"


def test_a_promotion_that_was_reviewed_against_another_version_is_reviewed_again(page, server, stocked):
    stocked.set_threshold("credit", 0.4, reason="r")
    visit(page, server, "model/credit@2/promote")
    stocked.promote(stocked.mask("credit", ["sex"], reason="r").id, reason="Meanwhile")
    enter(page, "Reason to promote", "Approved")
    press(page, "Promote")
    shows(page, "Nothing was changed. credit@production names credit@3 now")
    shows(page, "Masked features come back")
    assert stocked.describe("credit").id == "credit@3"


def test_a_threshold_is_read_as_typed_or_refused_and_a_first_one_shows_its_effect(page, registry):
    rows = pd.DataFrame({"size": np.linspace(0, 1, 400)})
    costs = 20_000 * rows["size"] + np.random.default_rng(0).normal(0, 3000, 400)
    model = HONAMRegressor(1, favourable="low", random_state=0).fit(rows, costs.rename("cost")).model_
    registry.register("cost", model, holdout=rows.assign(cost=costs))
    with Server() as server:
        visit(page, server, "model/cost@1/threshold")
        enter(page, "New favourable rate, in %", "0.7")
        has_fault(page, "New favourable rate, in %", "0.7% or 70%")
        choose(page, "Set it by", "Threshold")
        for text, advice in (("9500,50", "comma"), ("0,4", "comma"), ("9 500", "a number"), ("1e999", "a number")):
            enter(page, "New threshold", text)
            has_fault(page, "New threshold", advice)
            expect(field(page, "Reason to publish")).to_have_count(0)
        enter(page, "New threshold", "9500.50")
        approved = (model.predict(rows).to_frame()["prediction"] < 9500.5).mean()
        expect(table(page, "Metrics").get_by_role("row", name="Favourable rate")).to_contain_text(f"{approved:.1%}")
        shows(page, "A predicted cost below 9,500.5 is favourable")
        publish(page, "cost@2")
    assert registry.describe("cost@2").target["threshold"] == 9500.5


def test_a_mask_names_what_a_search_hides_and_a_blank_reason_is_marked(page, server):
    visit(page, server, "model/credit@1/mask?remove=sex&search=age")
    expect(page.get_by_role("checkbox", name="sex")).to_have_count(0)
    page.get_by_role("checkbox", name="age", exact=True).check()
    shows(page, "Masking: sex, age")
    settle(page)
    expect(table(page, "Proxies for sex").first.locator("td").first).to_have_text("sex")
    expect(table(page, "Proxies for sex").last).to_contain_text("district")
    press(page, "Publish")
    has_fault(page, "Reason to publish", "The reason is blank.")
    expect(field(page, "Reason to publish")).to_be_focused()


def test_an_alias_is_chosen_and_a_new_one_is_a_step_of_its_own_that_can_be_undone(page, server, stocked):
    stocked.mask("credit", ["sex"], reason="r")
    visit(page, server, "model/credit@2/promote")
    expect(field(page, "Alias").locator("option")).to_have_text(["production"])
    page.get_by_text("Make a new alias").click()
    enter(page, "Name of the new alias", "prodution")
    press(page, "Review")
    shows(page, "credit@prodution does not exist yet")
    page.get_by_label("I mean to do this").check()
    promote(page, "credit@2", "Create the alias")
    assert stocked.describe("credit@2").aliases == ["prodution"]
    page.get_by_text("Remove an alias").click()
    enter(page, "Reason to remove", "A typo")
    press(page, "Remove prodution")
    expect(table(page, "History")).to_contain_text("Alias prodution removed")
    assert stocked.describe("credit@2").aliases == []


def test_an_edit_shows_its_curve_and_its_cost_before_it_is_published(page, server, stocked):
    visit(page, server, "model/credit@1/edit?feature=late_payments")
    choose(page, "Edit", "Cap")
    enter(page, "Flat above", "2,5")
    press(page, "Add edit")
    has_fault(page, "Flat above", "comma")
    enter(page, "Flat above", "2")
    enter(page, "Flat below", "3")
    press(page, "Add edit")
    has_fault(page, "Flat below", "must not be higher")
    enter(page, "Flat below", "")
    press(page, "Add edit")
    expect(page.get_by_role("list", name="Edits", exact=True)).to_contain_text("late_payments: Cap, above 2")
    choose(page, "Feature", "housing")
    choose(page, "Edit", "Shift")
    choose(page, "Where", "rent")
    enter(page, "Amount", "−0.25")
    press(page, "Add edit")
    settle(page)
    edits = [
        {"op": "cap", "feature": "late_payments", "above": 2},
        {"op": "shift", "feature": "housing", "level": "rent", "value": -0.25},
    ]
    preview = stocked.edit("credit", edits, dry_run=True)
    curve = next(curve for curve in preview.curves if curve.feature == "late_payments")
    chart = page.locator(".card", has_text="late_payments, once edited").locator(".chart")
    before, after = chart.evaluate("(chart) => chart.data.filter((trace) => trace.y && !trace.yaxis).map((t) => t.y)")
    assert (before, after) == (curve.before.contributions, curve.after.contributions)
    shows(page, re.compile(rf"^{preview.report['flipped']['rows']} \("))
    assert len(stocked.models().items) == 1
    publish(page, "credit@2")
    assert stocked.edit("credit@1", edits, reason="The same").created is False
    expect(table(page, "History")).to_contain_text("Capped late_payments above 2")


def test_an_alternative_is_better_and_is_previewed_and_published_with_its_own_threshold(page, server, stocked):
    report = stocked.alternatives("credit")
    point = report.frontier[-1]
    visit(page, server, "model/credit@1/alternatives")
    ratios = table(page, "Alternatives").locator("[data-title=Ratio]").all_inner_texts()
    now, *offered = (float(text.split()[0]) for text in ratios)
    assert len(offered) == len(report.frontier)
    assert min(offered) > now
    page.locator(".chart .trace").last.locator(".point").last.click(force=True)
    shows(page, "Masking: " + ", ".join(point.features))
    expect(table(page, "Metrics").get_by_role("row", name="Threshold")).to_contain_text(str(point.threshold))
    publish(page, "credit@2")
    published = stocked.describe("credit@2")
    assert (set(published.masked), published.target["threshold"]) == (set(point.features), point.threshold)


def test_a_preview_warns_only_of_what_it_would_undo_and_says_if_it_is_nothing_new(page, server, stocked):
    stocked.promote(stocked.set_threshold("credit", 0.3, reason="r").id, reason="r")
    visit(page, server, "model/credit@1/threshold?by=threshold")
    enter(page, "New threshold", "0.17")
    shows(page, "its chance is 17% or more")
    expect(page.get_by_text("goes back to")).to_have_count(0)
    enter(page, "New threshold", "0.3")
    shows(page, "This same change is published already, as credit@2")
    expect(field(page, "Reason to publish")).to_have_count(0)
    follow(page, "Mask features")
    page.get_by_role("checkbox", name="sex").check()
    shows(page, "0.3, goes back to 0.5")
    follow(page, "Edit curves")
    choose(page, "Feature", "late_payments")
    choose(page, "Edit", "Cap")
    enter(page, "Flat above", "500")
    press(page, "Add edit")
    shows(page, "This changes no score")


def test_the_chosen_groups_go_with_every_preview_and_the_promotion(page, server):
    visit(page, server, "model/credit@1/alternatives")
    choose(page, "Compare groups by", "housing")
    follow(page, "Change", "Threshold")
    enter(page, "New favourable rate, in %", "70")
    expect(page.get_by_role("img", name="Lowest ratio of favourable rates, by housing")).to_be_visible()
    expect(table(page, "Groups of housing")).to_have_count(2)
    follow(page, "Edit curves")
    choose(page, "Edit", "Flatten")
    press(page, "Add edit")
    expect(table(page, "Groups of housing")).to_have_count(2)
    follow(page, "Mask features")
    page.get_by_role("checkbox", name="housing", exact=True).check()
    expect(table(page, "Groups of housing")).to_have_count(2)
    publish(page, "credit@2")
    expect(table(page, "Groups of housing")).to_have_count(2)
    follow(page, "Check", "Compare")
    expect(table(page, "Groups of housing")).to_have_count(2)


def test_a_cutoff_is_chosen_from_the_curve(page, server, stocked):
    cutoff = stocked.cutoffs("credit").cutoffs[40]
    visit(page, server, "model/credit@1/threshold")
    chart = page.get_by_role("img", name="Really “default”, among the favourable")
    assert chart.evaluate("(chart) => [chart.data[0].x[40], chart.data[0].y[40]]") == [
        cutoff.approval_rate,
        cutoff.bad_rate,
    ]
    chart.locator(".point").nth(40).click(force=True)
    expect(field(page, "New threshold")).to_have_value(str(cutoff.threshold))
    expect(table(page, "Metrics").get_by_role("row", name="Favourable rate")).to_contain_text(
        f"{cutoff.approval_rate:.1%}"
    )


def test_a_range_is_flattened_and_every_term_that_changes_is_drawn(page, server):
    visit(page, server, "model/credit@1/edit?feature=income")
    expect(field(page, "Direction")).to_have_value("decreasing")
    expect(table(page, "Table of income")).to_contain_text("or more")
    choose(page, "Edit", "Smooth")
    enter(page, "Strength", "0")
    press(page, "Add edit")
    has_fault(page, "Strength", "above 0")
    choose(page, "Edit", "Cut into bands")
    enter(page, "Most bands", "2.5")
    press(page, "Add edit")
    has_fault(page, "Most bands", "a whole number")

    choose(page, "Feature", "debt_ratio")
    settle(page)
    choose(page, "Edit", "Flatten")
    enter(page, "From", "0.3")
    enter(page, "Up to", "0.4")
    press(page, "Add edit")
    shows(page, "debt_ratio × housing, once edited")
    shows(page, "The largest change to a held-out row's score is 0.")
    publish(page, "credit@2")


def test_a_case_has_its_interval_and_an_interaction_its_table(page, server):
    visit(page, server, "model/credit@1/case")
    shows(page, "The chance of default likely lies from ")
    visit(page, server, "model/credit@1/interactions")
    expect(table(page, "Table of debt_ratio × housing")).to_contain_text("housing: mortgage, own")
