"""Large and heavy requests take turns, and hold up nothing else."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest

from honam import Model
from honam.api.reports import ComparisonRequest, DriftRequest, FairnessRequest
from honam.records.rights import SCOPES
from honam.scoring.scorer import Scorer
from honam.storage.audit import AuditLog
from honam_service.workload import HEAVY_THREADS
from tests.support.http import bearer, error_of
from tests.support.servers import Server, eventually

WAITING = 45  # more than asyncio's or FastAPI's thread pool holds

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def spy(monkeypatch, owner, name, gate=None):
    """Lists the calls of a method, each of which waits at `gate` if there is one."""
    calls, original = [], getattr(owner, name)

    def wrapper(*arguments, **options):
        calls.append(arguments)
        if gate:
            gate.wait(120)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, wrapper)
    return calls


@pytest.mark.parametrize(
    ("owner", "method", "path"),
    [(Model, "shape", "/models/credit/shape?features=age"), (DriftRequest, "measure", "/models/credit/drift")],
)
def test_a_queue_of_reports_holds_up_nothing_else(stocked, applicant, monkeypatch, owner, method, path):
    boss, app = (bearer(stocked.keys.create(name, SCOPES)) for name in ("boss", "app"))
    variant, gate = stocked.mask("credit", ["sex"], reason="r").id, Event()
    calls = spy(monkeypatch, owner, method, gate)
    with Server(max_requests=WAITING) as server, ThreadPoolExecutor(WAITING) as pool:
        server.headers.update(boss)
        try:
            reports = [pool.submit(server.get, path) for _ in range(WAITING)]
            eventually(lambda: not server.app.state.services.workload.heavy_requests._free)
            assert error_of(server.get(path)) == (503, "overloaded")
            stocked.keys.revoke("app")
            eventually(lambda: server.get("/models", headers=app).status_code == 401)
            assert server.get("/models", headers=bearer(stocked.keys.create("new", ["read"]))).status_code == 200
            assert server.post("/explain", json={"model": variant, "rows": [applicant]}).status_code == 200
            assert server.put("/models/credit/aliases/staging", json={"version": 2, "reason": "r"}).status_code == 200
            assert {server.get(each).status_code for each in ("/health/ready", "/metrics", "/")} == {200}
            assert len(calls) == HEAVY_THREADS
        finally:
            gate.set()
        assert len({report.result().text for report in reports}) == 1
    assert len(calls) == WAITING


def test_keys_and_decisions_do_not_wait_for_the_connections_that_requests_use(server, stocked, applicant):
    key, engine = bearer(stocked.keys.create("app", SCOPES)), server.app.state.services.store.database.engine
    request = {"model": "credit", "rows": [applicant]}
    with ExitStack() as connections:
        for _ in range(engine.pool.size() + engine.pool._max_overflow):
            connections.enter_context(engine.connect())
        assert server.post("/explain", json=request, headers=key).status_code == 200
        stocked.keys.revoke("app")
        eventually(lambda: server.post("/predict", json=request, headers=key).status_code == 401)


@pytest.mark.parametrize(
    ("owner", "method", "report"),
    [
        (Model, "importances", "importances"),
        (FairnessRequest, "measure", "fairness"),
        (ComparisonRequest, "measure", "comparison?against=credit@1"),
    ],
)
def test_a_report_is_computed_once_for_a_version_and_follows_an_alias(
    server, stocked, monkeypatch, owner, method, report
):
    def get(model_id):
        return server.get(f"/models/{model_id}/{report}").raise_for_status().json()

    variant = stocked.mask("credit", ["income"], reason="r").id
    calls = spy(monkeypatch, owner, method)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(get, ["credit", "credit@1"] * 2)
    assert others == [first] * 3
    assert len(calls) == 1
    server.put("/models/credit/aliases/production", json={"version": 2, "reason": "r"})
    assert get("credit") == get(variant) != first
    assert len(calls) == 2


def test_a_few_dozen_rows_do_not_wait_behind_thousands(server, applicant, monkeypatch):
    gate, started, score = Event(), Event(), Scorer.score_rows

    def held(scorer, model_id, rows, *arguments):
        if len(rows) > 1000:
            started.set()
            gate.wait(120)
        return score(scorer, model_id, rows, *arguments)

    def post(count):
        return server.post("/predict", json={"model": "credit", "rows": [applicant] * count}).json()["results"]

    monkeypatch.setattr(Scorer, "score_rows", held)
    with ThreadPoolExecutor(3) as pool:
        try:
            batches = [pool.submit(post, 2000) for _ in range(3)]
            started.wait(120)
            assert [len(post(count)) for count in (1, 17, 500)] == [1, 17, 500]
        finally:
            gate.set()
        assert [batch.result() for batch in batches] == [post(1) * 2000] * 3


def test_a_large_request_is_recorded_in_one_commit(server, stocked, credit, monkeypatch):
    commits = spy(monkeypatch, AuditLog, "submit")
    rows = credit.drop(columns="outcome")[:620].replace({float("nan"): None}).to_dict("records")
    body = server.post("/explain", json={"model": "credit", "rows": rows, "ids": list(range(620))}).json()
    assert [len(each.records) for _, submissions in commits for each in submissions] == [620]
    stored = stocked.audit_feed(limit=1000).items
    assert [(record.inputs, record.result) for record in stored] == list(zip(rows, body["results"], strict=True))
    for result in body["results"]:
        del result["audit_id"]
    assert body == json.loads(json.dumps(stocked.load("credit").explain(rows, ids=range(620)).to_dict()))
