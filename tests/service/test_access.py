import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from honam import Client, Model, saved_keys
from honam.api.base import OPERATIONS
from honam.errors import ForbiddenError
from honam.records.rights import SCOPES
from tests.support.commands import honam, refusal
from tests.support.http import bearer, every_route
from tests.support.planted import planted_model
from tests.support.servers import HONAM, Server, eventually, free_port, serving

REPORTS = ("/evaluate", "/fairness", "/drift", "/comparison", "/cutoffs", "/alternatives", "/performance", "/card")
ROLLOUTS_AND_ALERTS = {
    ("GET", "/rollouts"): {"read", "approve", "admin"},
    ("GET", "/models/{name}/rollout"): {"reports"},
    ("POST", "/models/{name}/rollout"): {"develop", "approve", "admin"},
    ("POST", "/models/{name}/rollout/finish"): {"develop", "approve", "admin"},
    ("POST", "/models/{name}/rollout/stop"): {"approve", "admin"},
    ("GET", "/alerts"): {"reports", "approve", "admin"},
    ("POST", "/alerts/{alert_id}/acknowledge"): {"approve", "admin"},
    ("GET", "/log-status"): {"audit", "reports", "approve", "admin"},
    ("POST", "/alerts/check"): {"admin"},
}
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def server(stocked):
    with Server(open=False) as running:
        yield running


def wanted_scopes(method, path):
    """Written apart from the declarations, so that a new route's scope is stated twice. Any of these will pass."""
    if path in ("/me", "/metric-meanings") or (method, path) == ("POST", "/keys"):  # whose rights depend on its body
        return set(SCOPES)
    if (
        path.startswith("/keys")
        or (path.endswith("/withdraw") and path.startswith("/requests"))
        or (method == "PUT" and "/aliases/" in path)
    ):
        return {"develop", "approve", "admin"}
    if (method, path) in ROLLOUTS_AND_ALERTS:
        return ROLLOUTS_AND_ALERTS[method, path]
    if path.startswith("/requests"):
        return {"approve", "admin", *["read"] * (method == "GET")}
    if (
        (method, path) == ("PUT", "/models/{name}/protection")
        or path.endswith(("/prune", "/holdout", "/erase", "/rotate-key", "/recover"))
        or (method, path) == ("DELETE", "/models/{id}")
    ):
        return {"admin"}
    if path.startswith(("/audit", "/history")):
        return {"audit"}
    if path.startswith(("/predict", "/explain", "/recourse", "/v2", "/invocations")):
        return {"predict"}
    if path.startswith(("/outcomes", "/metrics")):
        return {path.split("/")[1]}
    if path.endswith((*REPORTS, "/file/columns")):
        return {"reports"}
    if method == "GET":
        return {"read"}
    return {"approve" if "/aliases/" in path else "develop", "admin"}


@sqlite_only
def test_every_route_takes_its_scope_and_no_other(server, stocked):
    keys = {scope: bearer(stocked.keys.create(f"only-{scope}", [scope])) for scope in SCOPES}
    routes = set(every_route(server.app.routes))
    assert routes | {("GET", "/access/{wanted}")} >= {
        (method, operation.path()) for operation in OPERATIONS for method in operation.methods()
    }
    for method, template in routes:
        # Nothing has this name, and the body is malformed, so no request changes anything.
        send = partial(server.request, method, re.sub(r"\{\w+\}", "absent", template), content=b"[")
        assert [send().status_code, send(headers=bearer("wrong")).status_code] == [401, 401], template
        answers = {scope: send(headers=key) for scope, key in keys.items()}
        passed = {scope for scope, answer in answers.items() if answer.status_code != 403}
        assert passed == (set() if template.endswith("/holdout") else wanted_scopes(method, template)), template
        assert all(answer.status_code < 500 for answer in answers.values()), template


@pytest.mark.slow
@sqlite_only
def test_nothing_that_a_read_key_gets_changes_with_a_decision_or_an_outcome(server, stocked, credit):
    server.headers.update(bearer(stocked.keys.create("reader", ["read"])))
    stocked.rollouts.start(stocked.mask("credit", ["sex"], reason="r").id, shadow=True, reason="r")
    values = {"id": "credit@1", "name": "credit", "alias": "production"}

    def everything():
        answers = {}
        for method, template in every_route(server.app.routes):
            path = re.sub(r"\{(\w+)\}", lambda field: values.get(field[1], "x"), template)
            query = {"features": "age"} if template.endswith(("/shape", "/chart")) else {}
            answer = server.request(method, path, params=query)
            answers[method, template] = answer.status_code, answer.content
        return answers

    before = everything()
    assert sum(status == 200 for status, _ in before.values()) == 16
    rows = credit[:200]
    stocked.explain("credit", rows, ids=rows.index)
    stocked.add_outcomes("credit", rows[["outcome"]].assign(id=rows.index))
    assert everything() == before


@pytest.mark.slow
@sqlite_only
def test_without_reports_a_key_gets_the_model_and_nothing_of_single_people(server, stocked):
    with Client(server.url, stocked.keys.create("developer", ["read", "develop"])) as client:
        variant = client.mask("credit", ["sex"], reason="r")
        assert (variant.id, variant.report) == ("credit@2", None)
        with pytest.raises(ForbiddenError, match="'reports'"):
            client.set_approval_rate("credit", 0.5, dry_run=True)
        version, whole = client.describe("credit@2"), stocked.describe("credit@2")
        assert version.metrics == {} != whole.metrics  # which two edits could be chosen to subtract
        assert version.derivation == {"features": ["sex"], "method": "mean"}
        assert client.models().items[0].metrics.keys() == whole.metrics.keys() - {"reliability"}
        assert {term.gain for term in client.summary("credit").terms} == {None}
        assert [version.schema["features"][0][end] for end in ("name", "min", "max")] == ["age", 10, 80]

        stocked.register("fine", planted_model()[0])  # at its full size, a model has cells with few rows
        exact, shape = (api.shape("fine@1", "x", "y") for api in (stocked, client))
        counts = np.array(exact.counts)
        assert ((counts > 0) & (counts < 5)).any()
        assert shape.counts is None
        assert shape.axes[1].values[0] == 0 != exact.axes[1].values[0]
        assert shape.contributions == exact.contributions
        rarest = min(filter(None, client.shape("credit", "late_payments").distribution.density))
        assert rarest * 4000 == pytest.approx(2.5)
        fine = Model.from_bytes(client.exported("fine@1").data)
        assert fine.shape("x", "y").counts == np.where(counts < 5, 0, counts).tolist()

        data = client.exported("credit@2").data
    assert b"auroc" in data
    assert b"reliability" not in data
    assert b"score_edges" not in data
    assert b"score_means" not in data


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
def test_an_open_server_refuses_other_sites_pages(stocked, headers):
    with Server(open=True) as server:
        assert server.get("/models", headers={"Origin": server.url}).status_code == 200
        assert server.get("/models", headers=headers).json()["error"]["code"] == "foreign_origin"


def test_a_server_with_no_keys_is_shut(server):
    assert server.get("/audit").status_code == 401


def test_an_open_server_will_not_leave_loopback(monkeypatch):
    monkeypatch.setenv("HONAM_OPEN", "false")  # so that the command's setting is undone afterwards
    monkeypatch.setattr("uvicorn.Config", lambda *_, **__: pytest.fail("it would have listened"))
    assert "only on loopback" in refusal("serve", "--open", "--host", "0.0.0.0")


@pytest.mark.slow
@sqlite_only
def test_the_first_start_makes_a_key_that_only_its_owner_finds(stocked, capfd):
    for workers in ("1", "2"):
        with serving("--workers", workers, command=(*HONAM, "serve")) as http:
            port, key = http.base_url.port, honam("keys", "show").out.strip()
            assert http.get("/audit").status_code == 401
            assert http.get("/audit", headers=bearer(key)).status_code == 200
            with Client(f"http://localhost:{port}") as client:
                assert [(each.name, each.scopes) for each in client.keys.list()] == [("owner", list(SCOPES))]
            assert {path.stat().st_mode & 0o777 for path in saved_keys.folder().iterdir()} == {0o600}
            assert "Authorization" not in Client(f"http://127.0.0.1:{free_port()}")._http.headers

            printed = capfd.readouterr().out
            assert key not in printed
            code = bearer(re.search(rf"http://127.0.0.1:{port}/#code=(\S+)", printed)[1])
            assert http.get("/audit", headers=code).status_code == 401
            assert http.post("/access/code", headers=code).json() == {"key": key}
            assert http.post("/access/code", headers=code).status_code == 401
        (signing_key,) = saved_keys.folder().glob("signing-*.pem")
        lasting = {saved_keys.key_file(stocked.location), signing_key, stocked.database.last_checkpoint_file}
        assert set(saved_keys.folder().iterdir()) == lasting


def test_a_crashed_servers_key_and_code_are_of_no_use():
    with saved_keys.offered("secret", "127.0.0.1", 8000) as code:
        assert saved_keys.key_of_server("127.0.0.1", 8000) == "secret"
        left_behind = {path: path.read_text() for path in saved_keys.folder().iterdir()}
    for path, text in left_behind.items():
        path.write_text(text)
    assert (saved_keys.key_of_server("127.0.0.1", 8000), saved_keys.redeem(code)) == (None, None)


def test_showing_a_key_in_the_wrong_folder_makes_no_registry():
    assert "folder" in refusal("keys", "show")
    assert not Path("honam.db").exists()


def test_what_ifs_can_be_kept_to_admin_keys(stocked, applicant):
    keys = stocked.keys.create("app", ["predict"]), stocked.keys.create("boss", ["predict", "admin"])
    request = {"model": "credit", "rows": [applicant], "record": False}
    with Server(what_if_needs_admin=True) as server:
        assert [server.post("/explain", json=request, headers=bearer(key)).status_code for key in keys] == [403, 200]


def test_keys_hold_for_a_time_without_the_database_and_then_all_is_refused(stocked, applicant, monkeypatch):
    headers, request = bearer(stocked.keys.create("app", ["predict"])), {"model": "credit", "rows": [applicant]}

    def unreachable(*_):
        raise OSError("no database")

    with Server(open=False) as server:
        directory = server.app.state.services.registry_cache
        with monkeypatch.context() as patch:
            patch.setattr("honam_service.registry_cache.take_snapshot", unreachable)
            eventually(lambda: not directory.is_reachable)
            assert server.post("/predict", json=request, headers=headers).status_code == 200
            directory._confirmed_at -= 301
            assert [server.post("/predict", json=request, headers=h).status_code for h in (headers, {})] == [503, 503]
        eventually(lambda: server.post("/predict", json=request, headers=headers).status_code == 200)
