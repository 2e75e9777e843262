import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import httpx
import pytest

from honam.errors import UnavailableError
from honam.storage.store import VersionStore
from honam_service.pauses import collect_start_up_garbage
from tests.support.http import error_of
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_a_model_that_fails_in_any_way_is_logged_and_the_rest_are_served(
    stocked, credit_model, applicant, monkeypatch, caplog
):
    def load(registry, model_id):
        if model_id == "broken@1":
            raise MemoryError("no room for the tables")
        return original(registry, model_id)

    stocked.register("broken", credit_model)
    original = VersionStore.load_with_hash
    monkeypatch.setattr(VersionStore, "load_with_hash", load)
    with Server() as server:
        assert server.post("/predict", json={"model": "credit", "rows": [applicant]}).status_code == 200
    assert "broken@1 cannot be served: MemoryError('no room for the tables')" in caplog.text


def test_kernels_that_fail_are_logged_reported_and_tried_again(registry, monkeypatch, caplog):
    def compile_kernels():
        if not cleared.is_set():
            raise OSError("the disk is full")

    def readiness():
        with suppress(httpx.TransportError):
            return error_of(httpx.get(f"{server.url}/health/ready"))
        return None

    def clear_the_fault_once_reported():
        try:
            eventually(lambda: readiness() == (503, "warm_up_failed"))
        finally:
            cleared.set()

    cleared, server = Event(), Server()
    monkeypatch.setattr("honam_service.warm_up.compile_kernels", compile_kernels)
    monkeypatch.setattr("honam_service.warm_up.RETRY_SECONDS", 0.05)
    with ThreadPoolExecutor(1) as pool:
        operator = pool.submit(clear_the_fault_once_reported)
        with server:  # which waits for the server to be ready
            operator.result()
    assert "the disk is full" in caplog.text


def test_what_compiling_leaves_is_collected_before_the_worker_is_ready(registry, monkeypatch):
    def compile_kernels():
        cycle = Event()  # any object that can be weakly referred to
        cycle.itself = cycle
        left.append(weakref.ref(cycle))
        gc.freeze()  # as the worker does after each import

    left = []
    monkeypatch.setattr("honam_service.warm_up.compile_kernels", compile_kernels)
    monkeypatch.setattr("honam_service.warm_up.collect_start_up_garbage", collect_start_up_garbage)  # see conftest.py
    with Server():
        assert left[0]() is None


def test_open_inference_says_not_ready_with_a_4xx(server, monkeypatch):
    def not_done():
        raise UnavailableError("not_ready", "Starting.")

    assert server.get("/v2/health/ready").status_code == 200
    monkeypatch.setattr(server.app.state.services.warm_up, "require_done", not_done)
    assert [server.get(path).status_code for path in ("/v2/health/ready", "/health/ready")] == [400, 503]
