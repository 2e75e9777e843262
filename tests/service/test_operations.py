import json
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from honam.records.ids import ModelId
from honam_service.logs import JsonHandler
from tests.support.http import error_of
from tests.support.loads import under_load
from tests.support.servers import Server, eventually, is_ready, serving


@contextmanager
def half_sent(port, body):
    """A connection whose request the server has begun to read, and which lacks its last byte."""
    head = b"POST /explain HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(head % len(body))
        assert connection.recv(4096) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body[:-1])
        yield connection


@pytest.mark.slow
def test_metrics_sum_over_workers_and_logs_carry_ids_but_no_inputs(stocked, applicant, capfd):
    request = {"model": "credit", "rows": [applicant | {"housing": "SECRET"}] * 2, "strict": False}
    with serving("--workers", "2") as http:
        with under_load(http.base_url, "/explain", request, headers={"Connection": "close"}) as outcomes:
            eventually(lambda: len(outcomes) > 150)
        refused = http.post(
            "/predict", json=request | {"rows": [applicant | {"age": "SECRET"}]}, headers={"X-Request-ID": "r-7"}
        )
        for _ in range(4):
            families = text_string_to_metric_families(http.get("/metrics", headers={"Connection": "close"}).text)
            samples = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
            assert samples["honam_rows_total", "/explain", "credit@1"] == 2 * len(outcomes)
        assert samples["honam_requests_total", "/explain", "200", "POST"] == len(outcomes)
        assert samples["honam_input_warnings_total", "credit@1", "unseen_category"] == 2 * len(outcomes)
    log = capfd.readouterr().err
    lines = {line["request_id"]: line for line in map(json.loads, log.splitlines())}
    assert refused.headers["x-request-id"] == "r-7"
    assert lines["r-7"]["status"] == 422
    assert "SECRET" not in log
    record = stocked.audit_record(outcomes[0].json()["results"][0]["audit_id"])
    assert record.request_id == outcomes[0].headers["x-request-id"]
    assert lines[record.request_id]["route"] == "/explain"


def test_a_failure_is_logged_without_its_text(server, applicant, monkeypatch, caplog, capfd):
    def fail(*arguments):
        raise ValueError(applicant["income"])

    monkeypatch.setattr("honam.scoring.scorer.Scorer.score_rows", fail)
    assert error_of(server.post("/predict", json={"model": "credit", "rows": []})) == (500, "internal_error")
    JsonHandler().emit(caplog.records[-1])
    log = capfd.readouterr().err
    assert "ValueError" in log
    assert "52000" not in log


@pytest.mark.parametrize(("limit", "rows"), [("max_requests", 1), ("max_large_requests", 500)])
def test_overload_is_refused_at_once_and_passes(stocked, applicant, limit, rows):
    body = json.dumps({"model": "credit", "rows": [applicant] * rows}).encode()
    with Server(**{limit: 1}) as server:
        with half_sent(server.base_url.port, body):
            refusal = server.post("/predict", content=body)
            assert error_of(refusal) == (503, "overloaded")
            assert refusal.headers["retry-after"] == "1"
            assert is_ready(server)
        eventually(lambda: server.post("/predict", content=body).is_success)


def test_a_slow_upload_is_cut_off(stocked):
    with Server(max_upload_seconds=0.2) as server, half_sent(server.base_url.port, b"{}") as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_cache_keeps_within_its_bytes(stocked, applicant):
    stocked.mask("credit", ["sex"], reason="r")
    with Server(model_cache_bytes=1) as server:
        assert server.post("/predict", json={"model": "credit@2", "rows": [applicant]}).is_success
        assert list(server.app.state.services.cache._loaded) == [ModelId("credit", 2)]


@pytest.mark.slow
def test_sigterm_lets_a_request_in_flight_finish(stocked, applicant):
    body = json.dumps({"model": "credit", "rows": [applicant]}).encode()
    with serving() as http, half_sent(http.base_url.port, body) as connection:
        assert not {"torch", "sklearn"} & set(Path(f"/proc/{http.process.pid}/maps").read_text().split("/"))
        http.process.terminate()
        eventually(lambda: not is_ready(http))
        connection.sendall(body[-1:])
        assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        assert http.process.wait(60) in (0, -signal.SIGTERM)
    assert len(stocked.search_audit().items) == 1


def test_a_client_that_closes_its_side_after_sending_is_answered(server, applicant):
    body = json.dumps({"model": "credit", "rows": [applicant]}).encode()
    request = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    for _ in range(10):
        with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=60) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as response:
                assert json.loads(response.read().partition(b"\r\n\r\n")[2])["model"] == "credit@1"
