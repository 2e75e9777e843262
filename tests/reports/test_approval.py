"""A record says under which promotion it was scored, and says so alike wherever it is shown."""

import json
import re
from html import unescape

import pandas as pd
import pytest

from honam import Client
from honam.lifecycle import scoring
from tests.support.commands import honam
from tests.support.records import store_as_release_1
from tests.support.servers import Server

ONE_DATABASE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
APPROVED = r"Promoted as production, in place of credit@1, [-\d]{10} \d\d:\d\d UTC by committee: Minute 12"
PINNED = "None. The caller asked for credit@2 by its number, so no alias's promotion applies."


@pytest.fixture
def promoted(registry, credit_model):
    """credit@2 is production, and credit@3 waits."""
    for _ in range(3):
        registry.register("credit", credit_model)
    registry.promote("credit@2", reason="Minute 12", actor="committee")
    return registry


@pytest.fixture
def promote_while_scoring(promoted, monkeypatch):
    def score_and_promote(*arguments):
        promoted.promote("credit@3", reason="Meanwhile")
        return score(*arguments)

    score = scoring.score
    monkeypatch.setattr(scoring, "score", score_and_promote)


def decide(registry, model_id, applicant):
    return registry.audit_record(registry.explain(model_id, [applicant]).results[0].audit_id)


def as_an_earlier_release(text):
    return json.dumps({key: value for key, value in json.loads(text).items() if key not in ("alias", "promotion_id")})


@ONE_DATABASE
@pytest.mark.parametrize("route", ["Registry", "/explain", "/predict", "/invocations", "/v2/models/credit/infer"])
def test_a_promotion_during_a_request_does_not_change_its_records(promoted, promote_while_scoring, applicant, route):
    if route == "Registry":
        promoted.explain("credit", [applicant])
    else:
        tensors = [
            {"name": name, "shape": [1], "datatype": "BYTES", "data": [str(cell)]} for name, cell in applicant.items()
        ]
        bodies = {"/invocations": {"instances": [applicant]}, "/v2/models/credit/infer": {"inputs": tensors}}
        with Server(default_model="credit", record_predictions=True) as server:
            server.post(route, json=bodies.get(route, {"model": "credit", "rows": [applicant]})).raise_for_status()
    record = promoted.audit_record(promoted.search_audit().items[0].audit_id)
    assert record.time > promoted.promotion("credit").time
    assert (record.model, record.alias, record.options["model"]) == ("credit@2", "production", "credit")
    assert record.was_promoted
    assert re.fullmatch(APPROVED, record.approval)
    assert [event.action for event in record.history] == ["promoted", "trained"]
    assert record.promotion == record.history[0]


def test_a_record_keeps_its_own_promotion_when_the_alias_leaves_and_returns(promoted, applicant, monkeypatch):
    def score_and_return(*arguments):
        promoted.promote("credit@3", reason="Meanwhile")
        promoted.promote("credit@2", reason="Back again", actor="on call")
        return score(*arguments)

    score = scoring.score
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "score", score_and_return)
        first = decide(promoted, "credit", applicant)
    second = decide(promoted, "credit@production", applicant)
    assert re.fullmatch(APPROVED, first.approval)
    assert re.fullmatch("Rolled back as production, in place of credit@3, .* by on call: Back again", second.approval)


@ONE_DATABASE
def test_only_the_alias_that_was_asked_for_counts(promoted, applicant):
    promoted.promote("credit@3", alias="shadow", reason="Trial", actor="ana")
    promoted.promote("credit@2", alias="shadow2", reason="Trial", actor="ana")
    with Server() as server, Client(server.url) as client:
        for api in (promoted, client):
            pinned, shadow, live = (decide(api, each, applicant) for each in ("credit@3", "credit@shadow", "credit"))
            assert (pinned.was_promoted, pinned.alias, pinned.promotion) == (False, None, None)
            assert pinned.approval == PINNED.replace("@2", "@3")
            assert (shadow.was_promoted, shadow.alias, shadow.promotion.actor) == (True, "shadow", "ana")
            assert re.fullmatch(APPROVED, live.approval)
    for name in ("log.csv", "log.parquet"):
        promoted.export_audit(name)
        table = (pd.read_csv if name == "log.csv" else pd.read_parquet)(name)[:3]
        assert table["alias"].fillna("").tolist() == ["production", "shadow", ""]
        assert table["promotion_id"].fillna(0).tolist() == [live.promotion_id, shadow.promotion_id, 0]


@ONE_DATABASE
def test_an_earlier_releases_record_is_read_by_its_time_and_the_id_that_was_sent(
    promoted, promote_while_scoring, applicant
):
    audit_ids = [decide(promoted, model_id, applicant).audit_id for model_id in ("credit", "credit@2")]
    promoted.promote("credit@2", reason="Afterwards")
    store_as_release_1(promoted, as_an_earlier_release)
    through_alias, pinned = map(promoted.audit_record, audit_ids)
    assert (through_alias.alias, through_alias.promotion_id, through_alias.was_promoted) == (None, None, True)
    assert re.fullmatch(APPROVED, through_alias.approval)
    assert (pinned.was_promoted, pinned.approval) == (False, PINNED)


@ONE_DATABASE
def test_a_first_version_has_nobodys_approval_wherever_it_is_shown(stocked, applicant):
    automatic = "Became production automatically as the first version, with nobody's approval"
    record = decide(stocked, "credit", applicant)
    assert (record.was_promoted, record.approval) == (False, f"None. {automatic}.")
    assert record.history[0].descriptions == stocked.promotion("credit").descriptions == [automatic]
    shown = honam("audit", "show", record.audit_id)
    assert json.loads(shown.out)["approval"] == record.approval
    assert shown.err == f"Approval: {record.approval}\n"
    assert record.approval in unescape(stocked.notice(record.audit_id, copy="file"))
    stocked.promote("credit@1", alias="staging", reason=record.promotion.reason)
    assert decide(stocked, "credit@staging", applicant).was_promoted
