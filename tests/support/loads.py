"""Bounded loads on a server of the test's own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from time import monotonic

import httpx

from tests.support.servers import eventually

MAX_REQUESTS, MAX_SECONDS = 100_000, 180


@contextmanager
def under_load(url, path, body, clients=4, headers=None):
    """Yields a list that fills with each response, or the error that came in its place."""
    outcomes, stop, deadline = [], Event(), monotonic() + MAX_SECONDS

    def send_requests():
        with httpx.Client(base_url=url, timeout=60, headers=headers) as http:
            while not stop.is_set() and len(outcomes) < MAX_REQUESTS and monotonic() < deadline:
                try:
                    outcomes.append(http.post(path, json=body))
                except httpx.TransportError as error:
                    outcomes.append(error)
                    stop.wait(0.02)

    with ThreadPoolExecutor(clients) as pool:
        workers = [pool.submit(send_requests) for _ in range(clients)]
        try:
            yield outcomes
        finally:
            stop.set()
        for worker in workers:
            worker.result()


def statuses(outcomes):
    return {getattr(outcome, "status_code", type(outcome).__name__) for outcome in outcomes}


def wait_for_more(outcomes, count):
    wanted = len(outcomes) + count
    eventually(lambda: len(outcomes) > wanted)
