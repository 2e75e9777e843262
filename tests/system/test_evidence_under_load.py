"""Replicas are killed under load, while every request is retried, and people are erased."""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import timedelta
from itertools import count
from pathlib import Path
from threading import Event

import httpx
import pytest

from benchmarks.servers import children_of
from tests.support.sealed_log import faults
from tests.support.servers import eventually, free_port, serving

pytestmark = pytest.mark.slow

CALLERS, KILLS, MAX_REQUESTS, MAX_ATTEMPTS = 4, 3, 20_000, 3000


def test_records_equal_distinct_requests_and_the_log_verifies(stocked, applicant):
    def call():
        with httpx.Client(timeout=30) as http:
            while not stop.is_set() and (number := next(numbers)) < MAX_REQUESTS:
                first, second = (answer_to(http, number) for _ in range(2))
                assert first == second
                answers[number] = first["results"]

    def answer_to(http, number):
        rows = 60 if number % 20 == 0 else 1
        body = {"model": "credit", "rows": [applicant] * rows, "ids": [number] * rows}
        for _ in range(MAX_ATTEMPTS):
            with suppress(httpx.TransportError):
                url = f"http://127.0.0.1:{random.choice(ports)}/explain"
                return http.post(url, json=body, headers={"Idempotency-Key": str(number)}).raise_for_status().json()
            stop.wait(0.01)
        raise AssertionError("no replica answered")

    def wait_for_more():
        wanted = len(answers) + 60
        eventually(lambda: len(answers) > wanted or any(caller.done() for caller in callers))

    ports, answers, numbers, stop = [free_port(), free_port()], {}, count(), Event()
    with ExitStack() as stack, ThreadPoolExecutor(CALLERS) as pool:
        stack.callback(stop.set)
        replicas = [stack.enter_context(serving(port=port)) for port in ports]
        callers = [pool.submit(call) for _ in range(CALLERS)]
        try:
            for kill in range(KILLS):
                wait_for_more()
                for process in (*children_of(replicas[kill % 2].process.pid), replicas[kill % 2].process.pid):
                    os.kill(process, signal.SIGKILL)
                assert stocked.erase(kill, reason="Asked to be").records > 0
                replicas[kill % 2] = stack.enter_context(serving(port=ports[kill % 2]))
                assert faults(stocked) == set()
            wait_for_more()
        finally:
            stop.set()
        for caller in callers:
            caller.result()
        eventually(lambda: stocked.verify_audit().unsealed == 0, seconds=20)
    received = [result["audit_id"] for number, own in answers.items() if number >= KILLS for result in own]
    assert sorted(received) == sorted(record.audit_id for record in stocked.audit_records())
    found = stocked.verify_audit()
    assert (found.problems, found.intact["decision"]) == ([], len(received))
    stocked.prune_audit(timedelta(0))
    assert (faults(stocked), stocked.verify_audit().pruned) == (set(), len(received))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", ["sealer", "monitor"])
def test_a_companion_is_replaced_if_it_dies_and_does_not_outlive_a_server_that_is_killed(stocked, name):
    with serving() as http:
        (first,) = children_of(http.process.pid, name)
        os.kill(first, signal.SIGKILL)
        (second,) = eventually(lambda: set(children_of(http.process.pid, name)) - {first}, seconds=20)
        http.process.kill()
    status = Path(f"/proc/{second}/cmdline")
    eventually(lambda: not status.exists() or not status.read_text(), seconds=20)
