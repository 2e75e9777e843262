"""A `Registry` and a `Client` give equal results and equal errors. `tests/lifecycle` has the rules, on both."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import Client, HonamError, Wording, verify
from honam.api.audit import DownloadRequest
from honam.api.base import OPERATIONS
from honam.errors import ForbiddenError, InputError, UnavailableError
from honam.records.rights import SCOPES
from tests.support.rollouts import raise_alert
from tests.support.servers import free_port

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def client(stocked, server):
    with Client(server.url, stocked.keys.create("tester", SCOPES)) as opened:
        yield opened


def outcome_of(call, api):
    try:
        return call(api)
    except HonamError as error:
        return type(error), error.to_dict()


def undated(page):
    return re.sub(r"\d\d:\d\d UTC|data:image[^\"]*", "", page)


@pytest.mark.slow
def test_every_operation_gives_the_same_result(stocked, client, credit, credit_model, monkeypatch):
    rows = credit[4000:4400].set_axis(range(10, 410))
    audit_id = client.explain("credit", rows, ids=rows.index).results[0].audit_id
    outcomes = pd.DataFrame({"id": rows.index, "outcome": rows["outcome"]})
    stocked.add_outcomes("credit", outcomes)
    stocked.mask("credit", ["sex"], reason="r")

    def changes(api):
        version = api.register("credit", credit_model, holdout=rows, protected=["sex"], training={"n": np.int64(1)})
        api.promote(version.id, alias="trial", reason="r")
        api.remove_alias("credit", "trial", reason="r")
        api.delete(version.id, reason="r")
        api.keys.create(name := type(api).__name__, ["read"])
        api.keys.revoke(name)
        events = [(event.action, event.actor) for event in api.history(limit=6).items]
        return events, version.sha256, version.metrics, version.training, version.protected

    def protection(api):
        needed = api.protect(name := f"of-{type(api).__name__}", reason="r", approvals=2).approvals
        withdrawn = api.requests.withdraw(api.unprotect(name, reason="r").request.id, reason="r")
        asked = api.protect(name, reason="r").request
        refusal = outcome_of(lambda own: own.requests.approve(asked.id, reason="r"), api)[0]
        return needed, withdrawn.status, refusal, api.requests.reject(asked.id, reason="r").status

    def trial(api):
        name = f"trial-{type(api).__name__}"
        challenger = [api.register(name, credit_model).id for _ in range(2)][1]
        api.rollouts.start(challenger, shadow=True, reason="r")
        stopped = api.rollouts.stop(name, reason="r").status
        percent = api.rollouts.start(challenger, percent=np.int64(10), reason="r").rollout.percent
        acknowledged = api.alerts.acknowledge(raise_alert(stocked, name).id, reason="r")
        return stopped, percent, api.rollouts.finish(name).version, acknowledged.status, api.alerts.check().items

    calls = [
        changes,
        trial,
        lambda api: (api.rollouts.list(), api.rollouts.show("trial-Client"), api.alerts.list(limit=1)),
        protection,
        lambda api: (api.requests.list(), api.requests.show(api.requests.list().items[0].id), api.protection("credit")),
        lambda api: (api.whoami().rights, api.whoami().actor.name),
        lambda api: api.require_scope("admin"),
        lambda api: api.predict("credit", rows, top_interactions="all"),
        lambda api: api.explain("credit", rows, record=False, reference="cutoff"),
        lambda api: api.explain("credit", rows, record=False).to_frame().index.tolist(),
        lambda api: api.recourse("credit", rows[:20], {"debt_ratio": {"min": np.float32(0.25)}}),
        lambda api: api.add_outcomes("credit", outcomes),
        lambda api: (api.models(limit=1), api.describe("credit"), api.history("credit"), api.keys.list()),
        lambda api: (api.load("credit").id, api.load("credit@2").to_bytes(), api.holdout("credit@2")),
        lambda api: (api.importances("credit"), api.shape("credit", "age", "income"), api.summary("credit@2")),
        lambda api: api.exported("credit", format="sql", keep="id", table="loans"),
        lambda api: (api.promotion("credit"), api.preview_promotion("credit@2"), api.promote("credit", reason="r")),
        lambda api: api.mask("credit", (name for name in ["age"]), dry_run=True),
        lambda api: api.edit("credit", ({"op": "cap", "feature": "age", "above": np.int64(60)},), dry_run=True),
        lambda api: api.reword("credit", {"age": Wording("Your age", "AGE")}, dry_run=True),
        lambda api: api.set_approval_rate("credit", np.float32(0.5), dry_run=True),
        lambda api: api.fairness("credit", protected=pd.Index(["housing"]), bands={"age": (40, 60)}),
        lambda api: api.fairness("credit", protected=[]),
        lambda api: (api.compare("credit", "credit@2", data=rows), api.cutoffs("credit"), api.alternatives("credit")),
        lambda api: (api.evaluate("credit", rows), api.drift("credit"), api.drift("credit", data=rows)),
        lambda api: api.evaluate("credit", None, by=["sex"]),
        lambda api: outcome_of(lambda own: own.combine("credit", "credit@2", name="product"), api),
        lambda api: api.performance("credit", since=pd.Timestamp(LONG_AGO)),
        lambda api: (undated(api.card("credit")), undated(api.notice(audit_id, copy="file"))),
        lambda api: (api.audit_record(audit_id), api.search_audit(id=np.int64(10), since=LONG_AGO)),
        lambda api: (api.audit_feed(limit=3), list(api.audit_records(model="credit@production"))),
        lambda api: (api.export_audit("log.csv"), Path("log.csv").read_text()),
        lambda api: (api.replay(audit_id), api.replay_all(against="credit@2")),
        lambda api: api.prune_audit(timedelta(0), dry_run=True),
        lambda api: api.erase(np.int64(10), dry_run=True),
        lambda api: api.record_batch("credit", rows[:3], ids=[1, 2, 3], idempotency_key="k").scores,
        lambda api: api.add_outcomes("credit", outcomes[:1]) and api.withdraw_outcome("credit", 10, reason="r"),
        lambda api: api.rotate_signing_key(reason="r").public_key == api.public_key(),
        lambda api: (api.checkpoint(), api.verify_audit(), outcome_of(lambda own: own.recover_log(reason="r"), api)),
        lambda api: (api.evidence(audit_id, "evidence.zip"), verify("evidence.zip", api.public_key())),
    ]
    sent, run = set(), Client._run
    monkeypatch.setattr(
        Client, "_run", lambda self, request, *rest: sent.add(type(request)) or run(self, request, *rest)
    )
    assert [number for number, call in enumerate(calls) if call(stocked) != call(client)] == []
    assert set(OPERATIONS) - sent == {DownloadRequest}  # which is for browsers


REFUSALS = {
    "unknown_model": [
        lambda api: api.describe("absent"),
        lambda api: api.predict("absent", []),
        lambda api: api.shape("credit@9", "age"),
        lambda api: api.load("credit@staging"),
    ],
    "invalid_model_id": [lambda api: api.describe("credit/history"), lambda api: api.card("")],
    "invalid_name": [lambda api: api.history(".."), lambda api: api.keys.revoke("a/b")],
    "unknown_audit_id": [lambda api: api.audit_record("feed"), lambda api: api.notice("0" * 32)],
    "invalid_reason": [lambda api: api.delete("credit", reason="x" * 100_000)],
    "invalid_request": [
        lambda api: api.models(limit=0),
        lambda api: api.search_audit(sinse=LONG_AGO),
        lambda api: api.set_threshold("credit", float("nan"), dry_run=True),
        lambda api: api.mask("credit", ["sex"], reason="\ud800"),
        lambda api: api.prune_audit(timedelta(days=-1)),
    ],
    "invalid_changeable": [lambda api: api.recourse("credit", [], {"age": {"max": float("nan")}})],
    "unknown_request": [lambda api: api.requests.show(1), lambda api: api.requests.reject(99, reason="r")],
    "unknown_rollout": [lambda api: api.rollouts.show("credit"), lambda api: api.rollouts.finish("credit")],
    "unknown_alert": [lambda api: api.alerts.acknowledge(1, reason="r")],
    "invalid_models": [lambda api: api.keys.create("app", ["read"], models=["credit@1"])],
    "invalid_scope": [lambda api: api.keys.create("app", ["reed"])],
    "invalid_rows": [lambda api: api.evaluate("credit", "loans.csv")],
    "missing_feature": [lambda api: api.explain("credit", [{"age": 1}])],
    "version_in_use": [lambda api: api.delete("credit", reason="r")],
    "invalid_model_file": [lambda api: api.import_file(__file__, "copy")],
}


def test_every_refusal_is_the_same_error(stocked, client):
    for code, calls in REFUSALS.items():
        for call in calls:
            local, remote = outcome_of(call, stocked), outcome_of(call, client)
            assert local == remote
            assert local[1]["code"] == code


def test_a_registry_records_what_it_explains(stocked, applicant):
    result = stocked.explain("credit", [applicant], ids=["a"]).results[0]
    record = stocked.audit_record(result.audit_id)
    assert (record.id, record.inputs, record.result["score"], record.source) == (
        "a",
        applicant,
        result.score,
        "Registry",
    )
    assert stocked.replay(result.audit_id).matches


def test_a_client_cannot_state_its_own_actor(stocked, client, server):
    with pytest.raises(ForbiddenError, match="names the key"):
        client.mask("credit", ["sex"], reason="r", actor="someone else")
    body = {"features": ["sex"], "reason": "r", "actor": "someone else"}
    assert server.post("/models/credit/mask", json=body, headers=client._http.headers).status_code == 422
    assert len(stocked.models().items) == 1


def test_an_option_in_the_wrong_place_is_refused(stocked, server):
    body = {"features": ["sex"], "reason": "r"}
    assert server.post("/models/credit/mask?dry_run=true", json=body).status_code == 422
    assert server.post("/models/credit/mask", json=body | {"id": "other"}).status_code == 422
    assert server.get("/models/credit/drift?sinse=2020-01-01").status_code == 422
    assert len(stocked.models().items) == 1


def test_peoples_rows_and_pruning_need_both_admin_and_audit(stocked, server):
    for scope in ("admin", "audit"):
        with Client(server.url, stocked.keys.create(scope, [scope, "read"])) as client:
            for call in (lambda api: api.holdout("credit"), lambda api: api.prune_audit(timedelta(0))):
                assert outcome_of(call, client)[0] is ForbiddenError


def test_a_wrong_address_is_named_as_such(database_url):
    for address in ("", "localhost:8000", "postgresql://me:secret@127.0.0.1/honam"):
        with pytest.raises(InputError, match="http://") as refusal:
            Client(address)
        assert "secret" not in refusal.value.message
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(UnavailableError, match="No answer"):
        client.models()


def test_an_answer_that_is_not_a_prediction_is_named_as_such(server, applicant, monkeypatch):
    whole = server.post("/predict", json={"model": "credit", "rows": [applicant]}).content
    for content in (b"", b"<html>", whole.replace(b'"warnings":[]', b'"warnings":1')):
        monkeypatch.setattr(Client, "_send", lambda *_, content=content: ("application/json", content))
        with Client(server.url, retries=0) as once, pytest.raises(UnavailableError, match="did not answer as a HONAM"):
            once.predict("credit", [applicant])
