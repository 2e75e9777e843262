"""Health, metrics and records say which device serves."""

import pytest
import torch

from honam.kinds.torch_kernel import TorchKernel
from tests.support.commands import refusal
from tests.support.devices import fail_with, pretend_card
from tests.support.http import error_of
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def serving_device(server):
    device = server.get("/health/ready").json()["device"]
    lines = [line for line in server.get("/metrics").text.splitlines() if line.startswith("honam_device")]
    assert lines == [f'honam_device{{device="{each}"}} {float(each == device)}' for each in ("cpu", "cuda")]
    return device


def explain(server, applicant, rows):
    return server.post("/explain", json={"model": "credit", "rows": [applicant] * rows})


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_working_card_gets_batches_and_no_single_row(stocked, applicant, monkeypatch, device):
    pretend_card(monkeypatch, overhead_rows=50)
    with Server(device=device) as server:
        answers = [explain(server, applicant, rows).json()["results"][0] for rows in (1, 64)]
        assert [stocked.audit_record(each["audit_id"]).backend for each in answers] == ["cpu", "torch-cpu:0"]
        assert serving_device(server) == "cuda"
        assert 'honam_gpu_rows_total{backend="torch-cpu:0",model="credit@1"} 64.0' in server.get("/metrics").text


def test_under_auto_a_card_that_fails_gives_way_to_the_cpu(stocked, applicant, monkeypatch, caplog):
    pretend_card(monkeypatch)
    with Server() as server:
        assert serving_device(server) == "cuda"
        monkeypatch.setattr(TorchKernel, "scores", fail_with(torch.OutOfMemoryError("CUDA out of memory")))
        assert explain(server, applicant, 64).status_code == 200
        assert serving_device(server) == "cpu"
    with Server() as restarted:
        assert serving_device(restarted) == "cpu"
    assert caplog.text.count("CUDA out of memory") == 2


def test_under_cuda_a_card_that_fails_is_an_error(stocked, applicant, monkeypatch, caplog):
    pretend_card(monkeypatch)
    with Server(device="cuda") as server:
        monkeypatch.setattr(TorchKernel, "scores", fail_with(torch.OutOfMemoryError("CUDA out of memory")))
        assert error_of(explain(server, applicant, 64)) == (503, "device_failed")
        assert server.get("/health/ready").status_code == 200
        with monkeypatch.context() as dead:
            dead.setattr("honam.kernels.devices.cuda_problem", lambda: "CUDA error: unspecified launch failure.")
            assert error_of(server.get("/health/ready")) == (503, "no_cuda")
    monkeypatch.setattr("benchmarks.servers.is_ready", lambda http: "cannot be served" in caplog.text)
    with Server(device="cuda") as restarted:
        eventually(lambda: error_of(restarted.get("/health/ready")) == (503, "no_cuda"))
        assert "CUDA out of memory" in explain(restarted, applicant, 1).json()["error"]["message"]


def test_an_old_driver_is_named_before_the_server_listens(stocked, monkeypatch):
    monkeypatch.setattr("uvicorn.Config", lambda *_, **__: pytest.fail("it would have listened"))
    monkeypatch.setenv("HONAM_DEVICE", "cuda")
    monkeypatch.setattr("honam.kernels.devices.has_driver", lambda: True)
    monkeypatch.setattr(torch, "arange", fail_with(RuntimeError("The NVIDIA driver on your system is too old")))
    assert "driver on your system is too old" in refusal("serve")
