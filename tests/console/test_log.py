"""Listing the unfavourable decisions, proving the log, and erasing a person."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import honam
from honam import Client
from honam.lifecycle.checks import CHECKS
from honam.storage.schedule import run_if_due
from honam.storage.store import VersionStore
from tests.console.steps import attach, choose, downloaded, enter, fact, follow, has_fault, press, shows, table, visit
from tests.support.sealed_log import run_sql

pytestmark = pytest.mark.slow


@pytest.fixture
def decided(stocked, server, credit):
    with Client(server.url) as client:
        results = client.explain("credit", credit[:20], ids=[f"case-{number}" for number in range(20)]).results
    stocked.checkpoint()
    return results


def test_only_the_unfavourable_are_listed_and_downloaded_as_a_flat_table(page, server, decided, credit):
    declined = [each for each in reversed(decided) if each.prediction == "default"]
    visit(page, server, "audit")
    choose(page, "Decision", "Unfavourable")
    expect(table(page, "Decisions").locator("[data-title=Decision]")).to_have_text(["Unfavourable"] * len(declined))
    saved = pd.read_csv(downloaded(page, "Download every match as CSV"))
    assert saved["id"].tolist() == [each.id for each in declined]
    assert saved["chance"].tolist() == pytest.approx([each.probabilities["default"] for each in declined])
    assert saved["reason_1_text"].tolist() == [each.reasons[0].text for each in declined]
    assert saved["input_age"].tolist() == [credit["age"][decided.index(each)] for each in declined]


def test_the_log_is_verified_against_kept_files_and_a_change_to_it_is_named(page, server, stocked, decided):
    store = VersionStore(stocked.database)
    assert run_if_due(stocked.database, "log", lambda: CHECKS["log"](store), interval=3600, duty=1)
    visit(page, server, "")
    shows(page, "found nothing altered or missing")
    follow(page, "Verify it now")
    checkpoint, key = downloaded(page, "Download a checkpoint"), downloaded(page, "Download the public key")
    attach(page, "An earlier checkpoint", key)
    press(page, "Verify the log")
    has_fault(page, "An earlier checkpoint", "not a checkpoint")
    attach(page, "An earlier checkpoint", checkpoint)
    attach(page, "The public key", key)
    press(page, "Verify the log")
    shows(page, "The log verifies")
    expect(fact(page, "Decisions intact")).to_have_text("20")

    visit(page, server, f"audit/{decided[3].audit_id}")
    evidence = honam.verify(downloaded(page, "Download the evidence"), Path(key).read_text())
    assert (evidence.problems, evidence.record.id) == ([], "case-3")

    run_sql(stocked, "UPDATE audit_records SET score = 0 WHERE audit_id = :id", id=decided[5].audit_id)
    follow(page, "Verify the log")
    press(page, "Verify the log")
    shows(page, "The log does not verify. It has 1 problem.")
    expect(table(page, "Problems")).to_contain_text(decided[5].audit_id)
    stocked.alerts.acknowledge(stocked.alerts.list().items[0].id, reason="Seen, and not mended")
    follow(page, "Home")
    shows(page, "The log does not verify")
    expect(page.get_by_text("found nothing altered")).to_have_count(0)


def test_a_person_is_erased_only_under_the_chosen_model_and_with_consent(page, server, stocked, decided, credit):
    stocked.register("another", stocked.load("credit"))
    stocked.explain("another", credit[:1], ids=["case-3"])
    stocked.add_outcomes("credit", [{"id": "case-3", "outcome": "repaid"}])
    visit(page, server, f"audit/{decided[3].audit_id}")
    follow(page, "Erase this person")
    press(page, "Find their decisions")
    shows(page, "This would erase 1 decision and 1 outcome, under credit.")
    page.get_by_label("I understand that this cannot be undone").check()
    choose(page, "Under the model", "All of these")
    shows(page, "This would erase 2 decisions and 1 outcome, under another and credit.")
    choose(page, "Under the model", "credit")
    shows(page, "This would erase 1 decision and 1 outcome, under credit.")
    enter(page, "Reason to erase", "Asked by case-3")
    press(page, "Erase for good")
    shows(page, "Tick this to go on")
    page.get_by_label("I understand that this cannot be undone").check()
    press(page, "Erase for good")
    has_fault(page, "Reason to erase", "id")
    enter(page, "Reason to erase", "Request 41")
    press(page, "Erase for good")
    shows(page, "Erased 1 decision and 1 outcome, under credit.")
    assert [record.model for record in stocked.search_audit(id="case-3").items] == ["another@1"]
    assert stocked.verify_audit().problems == []
    enter(page, "Caller's id", "nobody")
    press(page, "Find their decisions")
    shows(page, "No recorded decision has that id")
