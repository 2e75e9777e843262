import re

import pytest

from honam.storage.keys import SCOPES
from tests.support.commands import refusal
from tests.support.http import bearer
from tests.support.servers import Server, eventually

OPEN_ROUTES = {
    "/health/live",
    "/health/ready",
    "/v2/health/live",
    "/v2/health/ready",
    "/ping",
    "/health",
    "/version",
    "/access",
}


def wanted_scope(method, path):
    if path.startswith("/keys") or path.endswith(("/prune", "/holdout")):
        return "admin"
    if path.startswith(("/audit", "/history")):
        return "audit"
    if path.startswith(("/predict", "/explain", "/recourse", "/v2", "/invocations")):
        return "predict"
    if path == "/outcomes":
        return "outcomes"
    is_report = path.endswith(
        ("/evaluate", "/fairness", "/drift", "/comparison", "/cutoffs", "/alternatives", "/performance")
    )
    return "read" if method == "get" or is_report else "admin"


@pytest.mark.slow
def test_every_route_wants_its_scope(server, stocked):
    only = {scope: stocked.keys.create(f"only-{scope}", [scope]) for scope in SCOPES}
    all_but = {scope: stocked.keys.create(f"not-{scope}", set(SCOPES) - {scope}) for scope in SCOPES}
    assert server.get("/models", headers=bearer(all_but["audit"])).status_code == 200
    paths = server.get("/openapi.json").json()["paths"]
    for template in paths.keys() - OPEN_ROUTES - {"/access/{wanted}"}:
        for method in paths[template]:
            path, scope = re.sub(r"\{\w+\}", "credit", template), wanted_scope(method, template)
            attempts = {}, bearer("wrong"), bearer(all_but[scope]), bearer(only[scope])
            statuses = [server.request(method, path, headers=headers, json={}).status_code for headers in attempts]
            assert statuses[:3] == [401, 401, 403], template
            assert statuses[3] in ((403,) if path.endswith("/holdout") else (200, 400, 404, 422)), template


def test_changes_and_records_name_the_key(server, stocked, applicant):
    server.headers.update(bearer(stocked.keys.create("reviewer", SCOPES)))
    server.post("/models/credit/mask", json={"features": ["sex"], "reason": "r"})
    result = server.post("/explain", json={"model": "credit", "rows": [applicant]}).json()["results"][0]
    assert stocked.describe("credit@2").actor == stocked.audit_record(result["audit_id"]).key_name == "reviewer"


def test_revoking_the_last_key_does_not_open_the_server(server, stocked):
    key = stocked.keys.create("app", ["read"])
    assert server.get("/models", headers=bearer(key)).status_code == 200
    stocked.keys.revoke("app")
    eventually(lambda: server.get("/models", headers=bearer(key)).status_code == 401)
    assert server.get("/models").status_code == 401


@pytest.mark.parametrize("headers", [{"Origin": "https://example.org"}, {"Origin": "null"}, {"Host": "example.org"}])
def test_an_open_server_refuses_other_sites_pages(server, headers):
    assert server.get("/models", headers={"Origin": server.url}).status_code == 200
    assert server.get("/models", headers=headers).json()["error"]["code"] == "foreign_origin"


def test_the_server_will_not_leave_loopback_without_a_key(monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("it would have listened"))
    assert "without a key" in refusal("serve", "--host", "0.0.0.0")


def test_what_ifs_can_be_kept_to_admin_keys(stocked, applicant):
    keys = stocked.keys.create("app", ["predict"]), stocked.keys.create("boss", ["predict", "admin"])
    request = {"model": "credit", "rows": [applicant], "record": False}
    with Server(what_if_needs_admin=True) as server:
        assert [server.post("/explain", json=request, headers=bearer(key)).status_code for key in keys] == [403, 200]


def test_keys_hold_for_a_time_without_the_database_and_then_all_is_refused(stocked, applicant, monkeypatch):
    headers, request = bearer(stocked.keys.create("app", ["predict"])), {"model": "credit", "rows": [applicant]}

    def unreachable(*_):
        raise OSError("no database")

    with Server() as server:
        directory = server.app.state.services.registry_cache
        with monkeypatch.context() as patch:
            patch.setattr("honam_service.registry_cache.take_snapshot", unreachable)
            eventually(lambda: not directory.is_reachable)
            assert server.post("/predict", json=request, headers=headers).status_code == 200
            directory._confirmed_at -= 301
            assert [server.post("/predict", json=request, headers=h).status_code for h in (headers, {})] == [503, 503]
        eventually(lambda: server.post("/predict", json=request, headers=headers).status_code == 200)
