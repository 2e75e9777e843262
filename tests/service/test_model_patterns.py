"""Every route holds to the caller's model patterns."""

import json
import re
from datetime import timedelta

import pytest

from honam.records.actors import Actor
from honam.records.rights import SCOPES, Caller, covers, rights_of
from tests.support.http import bearer, every_route
from tests.support.rollouts import raise_alert
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

ABOUT_NO_MODEL = {"/v2", "/me", "/keys", "/keys/{name}", "/audit/checkpoint", "/audit/public-key", "/metric-meanings"}
ABOUT_ALL_MODELS = {
    "/audit/prune",
    "/audit/verify",
    "/audit/rotate-key",
    "/audit/recover",
    "/alerts/check",
    "/log-status",
    "/audit/check",
}
LISTS = {"/metric-meanings", "/history", "/metrics"}
TAKE_A_NEW_NAME = {("POST", "/models/{name}/versions"), ("PUT", "/models/{name}/protection")}


def calls_about(server, name, audit_id, request_id, alert_id, row, model_file):
    """A valid request for each route, about this model wherever the route can name one."""
    reason, scoring, dry = {"reason": "r"}, {"model": name, "rows": [row]}, {"dry_run": True}
    edits = [{"op": "cap", "feature": "age", "above": 60}]
    fields_by_ending = {
        "/predict|/explain|/explain/batch|/recourse": scoring,
        "/outcomes": {"model": name, "outcomes": [{"id": "p", "outcome": "repaid"}]},
        "/outcomes/withdraw": {"model": name, "id": "p", **reason},
        "/models": {"name": name},
        "/shape|/chart": {"features": "age"},
        "/mask": {"features": ["sex"], **dry},
        "/edit": {"edits": edits, **dry},
        "/edit/charts": {"edits": edits},
        "/reword": {"max_reasons": 2, **dry},
        "/reword/notice": {"change": {"max_reasons": 2}, "about": {}},
        "/threshold": {"threshold": 0.4, **dry},
        "/comparison|}/replay": {"against": f"{name}@1"},
        "POST .*/evaluate": {"data": [row]},
        "/combine": {"parts": [f"{name}@1", f"{name}@2"]},
        "/requests|/rollouts|/alerts|/audit|/audit/feed|/audit/export|/audit/replay": {"model": name},
        "/prune": {"older_than_days": 0, **dry},
        "/erase": {"audit_id": audit_id, **dry},
        "/approve|/reject|}/withdraw|/rotate-key|/recover|/acknowledge": reason,
        "POST .*/rollout": {"version": 2, "shadow": True, **reason},
        "PUT .*/protection|DELETE /models/.*": reason,
        "PUT .*/aliases/.*": {"version": 1, **reason},
        "POST /keys": {"name": "wider", "scopes": ["read"], "models": [name]},
    }
    values = {"id": f"{name}@1", "name": name, "alias": "production", "version": 1}
    values |= {"audit_id": audit_id, "request_id": request_id, "alert_id": alert_id}
    for method, template in sorted(every_route(server.app.routes)):
        found = (each for ending, each in fields_by_ending.items() if re.search(f"({ending})$", f"{method} {template}"))
        sent = {"params" if method in ("GET", "DELETE") else "json": next(found, {})}
        if template == "/invocations":
            sent = {"params": {"model": name}, "json": {"dataframe_records": [row]}}
        if template.endswith("/versions"):
            sent = {"files": {"request": (None, "{}"), "model": model_file}}
        if "/file" in template:
            fields = {"id": "id"} if template.endswith("/file") else sent["json"]
            sent = {"files": {"request": (None, json.dumps(fields)), "file": b"id,outcome\np,repaid\n"}}
        if template == "/audit/export":
            sent = {"params": {"model": name, "format": "jsonl"}}
        yield (method, template), server.request(method, template.format(**values), **sent)


def fill(registry, name, model, row):
    """Gives the ids of a decision, of a request for approval and of an alert."""
    for _ in range(2):
        registry.register(name, model)
    registry.protect(name, reason="r")
    registry.rollouts.start(f"{name}@2", shadow=True, reason="r")
    audit_id = registry.explain(name, [row], ids=["p"]).results[0].audit_id
    return audit_id, registry.promote(f"{name}@2", reason="r").request.id, raise_alert(registry, name).id


def test_another_teams_model_seems_not_to_exist(stocked, credit_model, applicant):
    key, file = stocked.keys.create("team", ["all"], models=["Cred*"]), credit_model.to_bytes()
    stocked.explain("credit", [applicant], ids=["p"])

    def answers(audit_id, request_id, alert_id):
        calls = calls_about(server, "secret", audit_id, request_id, alert_id, applicant, file)
        ids = f"{audit_id}|request {request_id}|alert {alert_id}"
        return {
            route: (answer.status_code, re.sub(ids, "ID", answer.text))
            for route, answer in calls
            if route[1] not in ABOUT_NO_MODEL | {"/metrics"} or route == ("POST", "/keys")
        }

    def lists():
        paths = ("/models", "/history", "/requests", "/audit", "/audit?id=p", "/audit/export?format=jsonl", "/access")
        return [server.get(path).text for path in (*paths, "/rollouts", "/alerts")] + [
            server.get("/audit/feed").json()["items"],
            server.post("/audit/replay", json={}).json(),
            server.post("/audit/erase", json={"id": "p", "all_models": True, "dry_run": True}).json(),
            [each["name"] for each in server.get("/keys").json()["items"]],
        ]

    with Server(open=False, default_model="secret") as server:
        server.headers.update(bearer(key))
        before, listed = answers("0" * 32, 999, 999), lists()
        ids = fill(stocked, "secret", credit_model, applicant)
        whole = bearer(stocked.keys.create("whole", ["all"]))
        assert server.post("/predict", json={"model": "secret", "rows": [applicant]}, headers=whole).is_success
        assert (answers(*ids), lists()) == (before, listed)
        assert "secret" not in server.post("/invocations", json={"dataframe_records": [applicant]}).text
        assert "secret" in server.get("/metrics", headers=whole).text
        assert "secret" not in server.get("/metrics").text
        assert server.get("/models/credit/comparison?against=secret").status_code == 404
    for route, (status, text) in before.items():
        is_forbidden = route in TAKE_A_NEW_NAME or route[1] in {*ABOUT_ALL_MODELS, "/keys"}
        assert status == (403 if is_forbidden else 200 if route[1] in LISTS else 404), (route, text)


@pytest.mark.slow
def test_a_scope_holds_only_for_the_models_that_it_was_given_with(stocked, credit_model, applicant, monkeypatch):
    """As for a person in two groups, who sees every model through one and has more rights on some through another."""
    ids = {name: fill(stocked, name, credit_model, applicant) for name in ("ours", "theirs")}
    rights = rights_of([(SCOPES, ["ours"]), (["metrics"], ["*"])])

    async def identify(*_):
        return Caller(Actor("ana", "sign_on", "ana", "id-ana"), rights)

    with Server(open=False) as server:
        monkeypatch.setattr(server.app.state.services.authenticator, "identify", identify)
        for name in ids:
            for route, answer in calls_about(server, name, *ids[name], applicant, credit_model.to_bytes()):
                if route[1] not in ABOUT_NO_MODEL | LISTS:
                    is_refused = name == "theirs" or route[1] in ABOUT_ALL_MODELS
                    assert (answer.status_code == 403) == is_refused, (name, route, answer.text)
        assert {each["name"] for each in server.get("/models").json()["items"]} == {"ours"}
        assert {each["name"] for each in server.get("/history").json()["items"]} == {"ours"}


def test_a_pattern_covers_names_and_narrower_patterns_alone(database_url):
    assert all(covers(["credit*"], each) for each in ("credit", "Credit-eu", "credit-*"))
    assert not any(covers(["credit*", "a.b"], each) for each in ("my-credit", "cred*", "*", "axb"))


def test_a_key_expires_and_its_last_use_is_kept(stocked):
    brief = bearer(stocked.keys.create("brief", ["read"], expires=timedelta(seconds=0.01)))
    lasting = bearer(stocked.keys.create("lasting", ["read"], expires=timedelta(days=1)))
    with Server(open=False) as server:
        assert "expired" in server.get("/models", headers=brief).json()["error"]["message"]
        assert server.get("/models", headers=lasting).is_success
        eventually(lambda: stocked.keys.list()[1].last_used_at)
    assert stocked.keys.list()[0].last_used_at is None
    assert stocked.verify_audit().problems == []
