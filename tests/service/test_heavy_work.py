"""Reports and recourse never take a decision's place, and stop with their caller."""

import json
import socket
import sys
import threading
from contextlib import ExitStack

import pytest

from honam.interruption import CHECK, checkpoint
from tests.support.http import error_of
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def sent(server, path, body):
    """A connection whose request is whole, and whose answer nobody reads."""
    content = json.dumps(body).encode()
    connection = socket.create_connection(("127.0.0.1", server.base_url.port))
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content
    )
    return connection


@pytest.fixture
def endless(monkeypatch):
    """Makes every evaluation and every row of recourse last until it is stopped. Gives the threads that are at it."""
    working, over = set(), threading.Event()

    def work(*_, **__):
        working.add(threading.current_thread())
        try:
            while not over.wait(0.01):
                checkpoint()
        finally:
            working.remove(threading.current_thread())

    monkeypatch.setattr("honam.reports.review.evaluate", work)
    monkeypatch.setattr("honam.scoring.recourse.answer.RecourseSolver._result", work)
    yield working
    over.set()


@pytest.mark.parametrize("path", ["/models/credit/evaluate", "/recourse"])
def test_saturating_reports_cost_no_decision_and_stop_when_abandoned(stocked, applicant, endless, path):
    rows = [applicant | {"padding": "x" * 900}] * 100
    body = {"model": "credit", "rows": rows, "changeable": ["age"]} if path == "/recourse" else {"data": rows}
    decision = {"model": "credit", "rows": [applicant] * 500}
    with Server(max_work_seconds=60) as server:
        workload = server.app.state.services.workload
        with ExitStack() as callers:
            for _ in range(8):
                callers.enter_context(sent(server, path, body))
            eventually(lambda: len(endless) == 2 and not workload.large_heavy_requests._free, 20)
            assert server.post("/explain", json=decision).status_code == 200
        assert server.post("/explain", json=decision).status_code == 200
        eventually(lambda: not endless and workload.large_heavy_requests._free == 8, 20)
        assert server.get("/models/credit/importances").status_code == 200


def test_work_stops_at_its_time_limit(stocked, applicant, endless):
    with Server(max_work_seconds=0.2) as server:
        answer = server.post("/models/credit/evaluate", json={"data": [applicant]})
    assert error_of(answer) == (413, "limit_exceeded")
    assert "HONAM_MAX_WORK_SECONDS" in answer.text


@pytest.mark.slow
@pytest.mark.parametrize("report", ["fairness", "alternatives", "summary", "card", "evaluate", "recourse"])
def test_each_long_operation_can_stop_between_its_steps(stocked, credit, report):
    """Database reads have checkpoints too, so only those of other modules count."""
    arguments = {"evaluate": [credit[4000:]], "recourse": [credit[:20], ["age"]]}.get(report, [])
    callers = []
    token = CHECK.set(lambda: callers.append(sys._getframe(2).f_globals["__name__"]))
    try:
        getattr(stocked, report)("credit", *arguments)
    finally:
        CHECK.reset(token)
    assert len([name for name in callers if name != "honam.storage.database"]) >= 9


def test_too_many_months_are_refused_at_once(server, applicant):
    rows = [applicant | {"outcome": "repaid", "day": f"{1500 + year}-01-01"} for year in range(400)]
    answer = server.post("/models/credit/evaluate", json={"data": rows, "date": "day"})
    assert error_of(answer) == (413, "limit_exceeded")


@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_a_long_value_or_key_is_refused_even_with_strict_off(server, stocked, applicant, route):
    for row in (
        applicant | {"district": "x" * 1001},
        applicant | {"age": "41" + " " * 999},
        applicant | {"x" * 1001: 1},
    ):
        answer = server.post(route, json={"model": "credit", "rows": [row], "strict": False})
        assert (answer.status_code, "limit of 1,000" in answer.text) == (422, True)
    assert stocked.search_audit().items == []
    row = applicant | {"district": "x" * 1000}
    assert server.post(route, json={"model": "credit", "rows": [row], "strict": False}).is_success
