"""A protected name changes only with a second person."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest

from honam import Client, Registry, verify
from honam.errors import ConflictError, ForbiddenError
from tests.support.commands import honam
from tests.support.people import team_of
from tests.support.sealed_log import faults, run_sql
from tests.support.servers import Server

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def team(stocked):
    """`credit` is protected, with version 1 serving. Ana has made version 2."""
    with team_of(stocked) as people:
        people.boss.protect("credit", reason="Policy")
        people.ana.set_threshold("credit", 0.4, reason="r")
        yield people


def ask(person, model_id="credit@2", **options):
    return person.promote(model_id, reason="Please", **options).request


def served(api):
    return api.describe("credit").version


def refused(person, request, cause):
    with pytest.raises(ForbiddenError, match=cause):
        person.requests.approve(request.id, reason="r")


def test_a_promotion_waits_for_someone_else(team, stocked, applicant):
    answer = team.server.put(
        "/models/credit/aliases/production", json={"version": 2, "reason": "Please"}, headers=team.dev._http.headers
    )
    request = team.ben.requests.show(answer.json()["request"]["id"])
    assert (answer.status_code, request.status, request.obstacle, served(stocked)) == (202, "open", None, 1)
    assert ask(team.dev).id == request.id
    proposal = request.proposal
    assert [proposal.previous_sha256, proposal.sha256] == [each.sha256 for each in stocked.models().items]
    assert proposal.comparison["flipped"] == stocked.compare("credit@1", "credit@2")["flipped"]

    refused(team.dev, request, "lacks the scope 'approve'")
    refused(team.ana, request, "made this version")
    refused(stocked, request, "proves nobody's identity")
    with Server(open=True) as anyone, Client(anyone.url) as client:
        refused(client, request, "proves nobody's identity")
    assert team.ben.requests.approve(request.id, reason="Checked").status == "approved"
    assert team.dev.explain("credit", [applicant]).model == "credit@2"
    promoted, approved = stocked.history("credit").items[:2]
    assert (approved.action, approved.by.person, approved.reason) == ("approved", "ben", "Checked")
    assert promoted.details["asked_by"].startswith("dev (key dev-key")
    assert promoted.details["approved_by"] == ["ben (key ben-key, issued by tester at the database)"]
    assert faults(stocked) == set()


@pytest.mark.slow
@sqlite_only
def test_no_key_or_detour_makes_someone_a_second_person(team, stocked):
    team.dev.mask("credit@2", ["sex"], reason="r")
    request = ask(team.dev, "credit@3")
    refused(team.ana, request, "unapproved ancestor")
    with Client(team.server.url, team.ana.keys.create("other", ["approve"])) as other:
        refused(other, request, "ana, who owns the key other")
    with Client(team.server.url, stocked.keys.create("third", ["approve"], owner=" ANA")) as third:
        refused(third, request, "unapproved ancestor")
    for number, owner in enumerate(["ana@bank.example", "BANK\\ana"]):
        with Client(team.server.url, stocked.keys.create(f"spelt-{number}", ["approve"], owner=owner)) as spelt:
            refused(spelt, request, "unapproved ancestor")
    with pytest.raises(ForbiddenError, match="'admin'"):
        team.ana.keys.create("puppet", ["approve"], owner="zed")
    refused(team.ben, ask(team.ben, "credit@3"), "asked for this")

    team.dev.export("credit@2", "laundered.honam")
    refused(team.ana, ask(team.dev, team.dev.import_file("laundered.honam", "credit").id), "unapproved ancestor")

    team.ben.requests.approve(ask(team.dev).id, reason="r")
    assert team.ana.requests.approve(ask(team.dev, "credit@3").id, reason="r").status == "approved"


@pytest.mark.slow
@sqlite_only
def test_a_request_needs_each_approval_and_lapses_when_things_change(team, stocked):
    team.boss.protect("credit", reason="r", approvals=2)
    team.dev.mask("credit", ["sex"], reason="r")
    first, rival, elsewhere = ask(team.dev), ask(team.dev, "credit@3"), ask(team.dev, "credit@3", alias="staging")
    assert team.ben.requests.approve(first.id, reason="r").status == "open"
    refused(team.ben, first, "already")
    assert (team.cy.requests.approve(first.id, reason="r").status, served(stocked)) == ("approved", 2)
    with pytest.raises(ConflictError, match="credit@production moved"):
        team.ben.requests.approve(rival.id, reason="r")
    assert [each.id for each in team.ben.requests.list(status="open").items] == [elsewhere.id]
    with pytest.raises(ForbiddenError, match="Only dev"):
        team.ana.requests.withdraw(elsewhere.id, reason="r")
    team.boss.delete("credit@3", reason="r")
    assert stocked.requests.show(elsewhere.id).lapsed_because == "The version was deleted."


@sqlite_only
def test_only_approved_versions_make_recorded_decisions(team, stocked, applicant, credit_model):
    assert "Version 1 keeps serving as production" in stocked.history("credit").items[1].descriptions[0]
    team.boss.protect("new", reason="r")
    assert team.dev.register("new", credit_model).aliases == []
    for api in (team.dev, stocked):
        assert api.explain("credit", [applicant]).results[0].audit_id
        for model_id in ("credit@2", "new@1"):
            assert api.predict(model_id, [applicant]).model == api.explain(model_id, [applicant], record=False).model
            for record in (api.explain, api.record_batch):
                with pytest.raises(ConflictError, match="has not been approved"):
                    record(model_id, [applicant], ids=["a"], idempotency_key="k")
    with Server(record_predictions=True) as recording:
        assert recording.post("/predict", json={"model": "credit@2", "rows": [applicant]}).status_code == 409
        assert recording.post("/invocations?model=new@1", json={"dataframe_records": [applicant]}).status_code == 409
    team.ben.requests.approve(ask(team.dev, "new@1").id, reason="r")
    assert stocked.audit_record(team.dev.explain("new", [applicant]).results[0].audit_id).was_promoted


@pytest.mark.slow
@sqlite_only
def test_one_approver_rolls_back_at_once_to_what_was_approved_for_that_alias(team, stocked, applicant):
    team.dev.mask("credit@2", ["sex"], reason="r")
    for model_id in ("credit@2", "credit@3"):
        team.ben.requests.approve(ask(team.dev, model_id).id, reason="r")
    back = {"accept": ["masked_features_return"]}
    assert ask(team.dev, **back).status == ask(stocked, **back).status == "open"
    assert (ask(team.ana, **back), served(stocked)) == (None, 2)
    event = stocked.history("credit").items[0]
    assert (event.action, event.details["at_once"]) == ("rolled_back", "approved")
    assert "alone, as that version had been approved before" in event.descriptions[0]
    assert stocked.protection("credit").approved == [2]
    with pytest.raises(ConflictError, match="has not been approved"):
        stocked.explain("credit@3", [applicant])
    assert ask(team.ana, "credit@3").status == ask(team.ana, alias="other").status == "open"


@pytest.mark.slow
@sqlite_only
def test_an_approval_ends_with_its_alias_or_before_it_counts_with_its_key(team, stocked):
    team.boss.protect("credit", reason="r", approvals=2)
    request = ask(team.dev, alias="trial")
    team.ben.requests.approve(request.id, reason="r")
    stocked.keys.revoke("ben-key")
    assert team.cy.requests.approve(request.id, reason="r").status == "open"
    team.boss.requests.approve(request.id, reason="r")
    assert [each.split()[0] for each in stocked.promotion("credit", "trial").details["approved_by"]] == ["cy", "boss"]
    assert stocked.protection("credit").approved == [2]
    team.cy.remove_alias("credit", "trial", reason="r")
    assert stocked.protection("credit").approved == []


@pytest.mark.slow
@sqlite_only
def test_a_keys_name_cannot_pass_for_a_colleague(team, stocked):
    with Client(team.server.url, team.dev.keys.create("ben", ["develop", "read"])) as disguised:
        disguised.export(disguised.set_threshold("credit", 0.3, reason="r").id, "made.honam")
    made = stocked.describe("credit@3"), stocked.history("credit").items[0]
    imported = team.dev.import_file("made.honam", "credit").id
    assert {each.who for each in (*made, stocked.summary(imported).changes[-2])} == {"dev (key ben)"}
    assert team.ben.requests.approve(ask(team.dev, imported).id, reason="r").status == "approved"


@sqlite_only
def test_lifting_protection_needs_a_second_person(team, stocked):
    request = team.boss.unprotect("credit", reason="r").request
    refused(team.boss, request, "asked for this")
    assert stocked.unprotect("credit", reason="r").approvals == 1
    team.ben.requests.approve(request.id, reason="r")
    with pytest.raises(ForbiddenError, match="'approve'"):
        ask(team.dev)
    assert (ask(team.ana), served(stocked)) == (None, 2)


def test_protecting_every_name_is_for_good(stocked, credit_model, monkeypatch):
    monkeypatch.setenv("HONAM_PROTECT_ALL", "true")
    Registry().close()
    monkeypatch.delenv("HONAM_PROTECT_ALL")
    assert stocked.register("later", credit_model).aliases == []
    assert [stocked.protection(name).approvals for name in ("credit", "later")] == [1, 1]
    with pytest.raises(ConflictError, match="HONAM_PROTECT_ALL"):
        stocked.unprotect("later", reason="r")


@pytest.mark.slow
@sqlite_only
def test_an_approval_is_in_the_card_the_file_copy_and_the_evidence(team, stocked, applicant, monkeypatch):
    request = ask(team.dev)
    monkeypatch.setenv("HONAM_URL", team.server.url)
    monkeypatch.setenv("HONAM_API_KEY", team.ben._http.headers["Authorization"].split()[1])
    shown = honam("requests", "show", request.id).out
    assert request.proposal.sha256 in shown
    assert "decisions flip" in shown
    assert honam("requests", "approve", request.id, "--reason", "Checked by hand").out.endswith("is approved\n")
    sound = applicant | {"debt_ratio": 0.1, "late_payments": 0}  # whose notice needs no wording
    audit_id = team.dev.explain("credit", [sound]).results[0].audit_id
    stocked.evidence(audit_id, "evidence.zip")
    with zipfile.ZipFile("evidence.zip") as bundle:
        texts = "".join(bundle.read(name).decode(errors="replace") for name in bundle.namelist())
    approver = "ben (key ben-key, issued by tester at the database)"
    for text in (stocked.card("credit"), stocked.notice(audit_id, copy="file"), texts):
        assert approver in text
        assert "dev (key dev-key" in text
        assert "Checked by hand" in text
    assert "ben-key" not in stocked.notice(audit_id)
    assert approver in verify("evidence.zip", stocked.public_key()).approval


@pytest.mark.slow
@sqlite_only
def test_the_comparison_needs_reports_wherever_the_request_is_shown(team, stocked):
    with Client(team.server.url, stocked.keys.create("narrow", ["read", "develop", "audit"])) as client:
        request = ask(client)
        assert request.proposal.comparison is client.requests.show(request.id).proposal.comparison is None
        for path in ("/history", "/models/credit/history", "/requests"):
            assert "flipped" not in client._http.get(path).text
        assert client.requests.withdraw(request.id, reason="r").proposal.comparison is None
    assert stocked.requests.show(request.id).proposal.comparison["flipped"]


@sqlite_only
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events WHERE action = 'protected'",
        "UPDATE events SET action = 'unprotected' WHERE action = 'protected'",
        "UPDATE events SET name = 'other' WHERE action = 'protected'",
        "UPDATE events SET details = :lifted WHERE action = 'protected'",
    ],
)
def test_protection_cannot_be_lifted_behind_the_registrys_back(stocked, applicant, statement):
    stocked.protect("credit", reason="r")
    stocked.set_threshold("credit", 0.4, reason="r")
    run_sql(stocked, statement, lifted=json.dumps({"approvals": 0}))
    with Registry() as fresh:
        for call in (lambda: fresh.explain("credit@2", [applicant]), lambda: fresh.promote("credit@2", reason="r")):
            with pytest.raises(ConflictError):
                call()
    assert faults(stocked)


@pytest.mark.slow
def test_racing_answers_and_promotions_leave_one_consistent_result(team, stocked):
    def race(call):
        barrier.wait()
        with suppress(ConflictError):
            return call()

    with Server(open=False) as replica, Client(replica.url, team.cy._http.headers["Authorization"].split()[1]) as cy:
        for turn in range(8):
            before, seen = served(stocked), len(stocked.history("credit", limit=1000).items)
            new = [team.dev.set_threshold("credit", 0.1 + turn / 20 + step, reason="r").id for step in (0.001, 0.002)]
            one, two = (ask(team.dev, each) for each in new)
            calls = [
                lambda one=one: team.ben.requests.approve(one.id, reason="r"),
                lambda one=one: cy.requests.approve(one.id, reason="r"),
                lambda two=two: cy.requests.approve(two.id, reason="r"),
                lambda two=two: team.boss.requests.reject(two.id, reason="r"),
                lambda one=one: team.dev.requests.withdraw(one.id, reason="r"),
                lambda new=new: ask(team.boss, new[1]),
            ]
            calls = calls[:3] + calls[3 + turn % 3 :]  # a refusal is quicker than an approval, and would always win
            barrier = Barrier(len(calls))
            with ThreadPoolExecutor(len(calls)) as pool:
                list(pool.map(race, calls))
            ended = [stocked.requests.show(each.id) for each in (one, two)]
            winners = [each for each in ended if each.status == "approved"]
            actions = [event.action for event in stocked.history("credit", limit=1000).items[:-seen]]
            assert actions.count("promoted") == actions.count("approved") == len(winners) <= 1
            assert served(stocked) == (winners[0].proposal.version if winners else before)
            assert all(each.status != "open" and not (each.closed and each.approvals) for each in ended)
            for each in stocked.requests.list(status="open").items:
                assert each.proposal.previous_version == served(stocked)
    assert served(stocked) > 1
    assert faults(stocked) == set()
