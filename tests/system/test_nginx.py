"""Two replicas behind a real nginx, with the configuration that is shipped."""

import re
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.http import bearer
from tests.support.loads import statuses, under_load, wait_for_more
from tests.support.servers import HONAM, eventually, free_port, is_ready, serving

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed"),
    pytest.mark.parametrize("database_url", ["postgresql"], indirect=True),
]

SHIPPED = (Path(__file__).parents[2] / "deploy/nginx.conf").read_text()


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def replicas(stocked, stack):
    return [stack.enter_context(serving(command=(*HONAM, "serve"))) for _ in range(2)]


@pytest.fixture
def start_nginx(stocked, replicas, stack, tmp_path):
    """Starts nginx with some of its times changed, and gives a client of it that has a key."""

    def start(**seconds):
        ports, text = [free_port(), *(replica.base_url.port for replica in replicas)], SHIPPED
        text = re.sub(r":800(\d)", lambda match: f":{ports[int(match[1])]}", text)
        for name, value in seconds.items():
            text = re.sub(rf"({name}[ =])\d+s", rf"\g<1>{value}s", text)
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        Path("nginx.conf").write_text(f"daemon off; pid pid; events {{}} http {{ access_log off; {folders} {text} }}")
        nginx = stack.enter_context(subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "errors.log"]))
        stack.callback(nginx.terminate)
        key = bearer(stocked.keys.create("app", ["predict", "read", "metrics"]))
        front = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{ports[0]}", headers=key, timeout=120))
        eventually(lambda: is_ready(front))
        return front

    return start


def test_no_request_is_lost_while_each_replica_stops_in_turn(stocked, applicant, replicas, start_nginx, stack):
    front = start_nginx(fail_timeout=600)  # so that the first is still being left alone when the second stops
    request = {"model": "credit", "rows": [applicant]}
    with under_load(front.base_url, "/explain", request, 4, front.headers) as outcomes:
        wait_for_more(outcomes, 100)
        replicas[0].process.terminate()
        replicas[0].process.wait(60)
        stack.enter_context(serving(command=(*HONAM, "serve"), port=replicas[0].base_url.port))
        replicas[1].process.terminate()
        replicas[1].process.wait(60)
        wait_for_more(outcomes, 100)
    assert statuses(outcomes) == {200}
    received = {outcome.json()["results"][0]["audit_id"] for outcome in outcomes}
    assert received == {record.audit_id for record in stocked.audit_records()}


def test_a_hung_replica_is_passed_over_and_records_nothing_more_when_it_wakes(
    stocked, applicant, replicas, start_nginx
):
    def explain(request_id):
        body = {"model": "credit", "rows": [applicant]}
        return front.post("/explain", json=body, headers={"X-Request-ID": request_id}).raise_for_status()

    def recorded_ids():
        return sorted(record.request_id for record in stocked.audit_records())

    front, sent = start_nginx(proxy_read_timeout=3, fail_timeout=600), [f"r-{number}" for number in range(6)]
    replicas[0].process.send_signal(signal.SIGSTOP)
    try:
        answers = list(map(explain, sent))
        assert recorded_ids() == sent
    finally:
        replicas[0].process.send_signal(signal.SIGCONT)
    assert [answer.headers["x-request-id"] for answer in answers] == sent
    (resent,) = [answer for answer in answers if "x-resent" in answer.headers]
    assert resent.headers["x-resent"] == "504, 200"

    eventually(lambda: 'route="/explain"' in replicas[0].get("/metrics", headers=front.headers).text)
    assert recorded_ids() == sent
    assert explain(sent[0]).json() != answers[0].json()  # a request id is no idempotency key
    assert re.fullmatch("[0-9a-f]{32}", explain("not an id").headers["x-request-id"])
