"""A card is trusted only once it has worked. Here the "card" is torch on the CPU, made to fail in each way."""

import pandas as pd
import pytest
import torch

from honam import HONAMRegressor
from honam.errors import UnavailableError
from honam.fit import fitting
from honam.kernels import devices
from honam.kinds.torch_kernel import TorchKernel
from honam.scoring import device_check
from honam.scoring.options import ScoringOptions
from tests.support.devices import fail_with, needs_cuda, pretend_card
from tests.support.random_compact import random_compact
from tests.support.random_models import random_model

OUT_OF_MEMORY = torch.OutOfMemoryError("CUDA out of memory.\nSee the documentation.")


def backend(model, rows):
    return model.scorer.score_rows(None, rows, None, ScoringOptions()).backend


def assert_refused_or_logged(model, caplog, cause):
    assert model.to("auto").device == "cpu"
    assert cause in caplog.text
    with pytest.raises(UnavailableError, match="no CUDA GPU is usable") as refusal:
        model.to("cuda")
    assert cause in refusal.value.message


def test_with_no_driver_auto_is_the_cpu_and_says_nothing(credit_model, monkeypatch, caplog):
    monkeypatch.setattr(devices, "has_driver", lambda: False)
    assert credit_model.to("auto").device == "cpu"
    assert not caplog.text
    with pytest.raises(UnavailableError, match="NVIDIA driver"):
        credit_model.to("cuda")


def test_a_card_that_cannot_add_is_not_used(credit_model, monkeypatch, caplog):
    assert devices.cuda_problem("cpu") is None
    monkeypatch.setattr(devices, "has_driver", lambda: True)
    monkeypatch.setattr(torch, "arange", fail_with(RuntimeError("CUDA error: no kernel image is available")))
    assert_refused_or_logged(credit_model, caplog, "no kernel image")


def test_a_card_with_no_room_for_the_model_is_not_used(credit_model, monkeypatch, caplog):
    pretend_card(monkeypatch)
    monkeypatch.setattr(TorchKernel, "_to_device", fail_with(OUT_OF_MEMORY))
    assert_refused_or_logged(credit_model, caplog, "OutOfMemoryError: CUDA out of memory.")


@pytest.mark.parametrize(("method", "noun"), [("scores", "scores"), ("attributions", "Shapley values")])
@pytest.mark.parametrize("error", [1e-3, float("nan")])
def test_a_card_that_answers_differently_is_not_used(credit_model, monkeypatch, caplog, method, noun, error):
    pretend_card(monkeypatch)
    exact = getattr(TorchKernel, method)
    monkeypatch.setattr(TorchKernel, method, lambda *arguments: exact(*arguments) + error)
    assert_refused_or_logged(credit_model, caplog, f"its {noun} for this model differ")


def test_a_card_that_names_the_wrong_interactions_is_not_used(monkeypatch, caplog):
    pretend_card(monkeypatch)
    exact = TorchKernel.top_terms

    def misnamed(*arguments):
        mains, indices, values = exact(*arguments)
        return mains, indices[:, ::-1], values

    monkeypatch.setattr(TorchKernel, "top_terms", misnamed)
    assert_refused_or_logged(random_compact(0, 3)[0], caplog, "its interactions for this model differ")


@pytest.mark.parametrize("build", [random_model, random_compact])
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_batches_go_to_the_card_from_the_size_at_which_it_wins(build, device, monkeypatch):
    pretend_card(monkeypatch, overhead_rows=200)
    model, frame = build(0, 3)
    placed, rows = model.to(device), pd.concat([frame] * 10)
    assert (placed.device, placed.gpu_min_rows) == ("cuda", 256)
    assert [backend(placed, rows[:count]) for count in (1, 255, 256)] == ["cpu", "cpu", "torch-cpu:0"]


def test_a_card_that_never_wins_gets_nothing_under_auto_and_no_small_batch_under_cuda(
    credit_model, monkeypatch, caplog
):
    pretend_card(monkeypatch, overhead_rows=10**9)
    assert credit_model.to("auto").device == "cpu"
    assert "faster than the GPU" in caplog.text
    assert credit_model.to("cuda").gpu_min_rows == 65_536


def test_the_setting_replaces_the_measurement(credit_model, monkeypatch):
    pretend_card(monkeypatch, overhead_rows=10**9)
    monkeypatch.setenv("HONAM_GPU_MIN_ROWS", "7")
    assert credit_model.to("auto").gpu_min_rows == 7


def test_timing_runs_the_kernel(credit_model, monkeypatch):
    kernel, calls = credit_model.scorer.kernel(), []
    monkeypatch.setattr(kernel, "evaluate", lambda *arguments: calls.append(arguments))
    assert device_check._seconds(kernel, "grid", "values", "wanted") > 0
    assert calls == [("grid", "values", "wanted")] * device_check.TURNS


def test_a_card_that_fails_later_gives_way_under_auto_and_is_an_error_under_cuda(monkeypatch, caplog):
    pretend_card(monkeypatch)
    model, frame = random_compact(0, 3)
    optional, required = model.to("auto"), model.to("cuda")
    monkeypatch.setattr(TorchKernel, "scores", fail_with(OUT_OF_MEMORY))
    assert [optional.explain(frame) for _ in range(2)] == [model.explain(frame)] * 2
    assert caplog.text.count("scored on the CPU from now on") == 1
    with pytest.raises(UnavailableError, match="The GPU failed to score a batch: OutOfMemoryError"):
        required.explain(frame)


def test_eager_torch_serves_where_triton_cannot_run(monkeypatch, caplog):
    pretend_card(monkeypatch)
    monkeypatch.setattr("honam.kinds.compact.function.has_triton", lambda device: True)
    failure = fail_with(RuntimeError("Failed to find C compiler."))
    monkeypatch.setattr("honam.kinds.compact.fused_gpu.CompactTritonKernel.launch", failure)
    model, frame = random_compact(0, 3)
    assert backend(model.to("cuda"), frame) == "torch-cpu:0"
    assert "Eager torch is used, since Triton cannot run here: RuntimeError: Failed to find C compiler." in caplog.text


@pytest.mark.parametrize(("setting", "expected"), [("", "cpu"), ("101", "cpu"), ("100", "cuda")])
def test_auto_trains_on_the_cpu_unless_the_card_was_measured_faster_at_that_size(setting, expected, monkeypatch):
    pretend_card(monkeypatch)
    monkeypatch.setenv("HONAM_GPU_MIN_TRAINING_ROWS", setting)

    def stop(frame, outcomes, target, settings, *_, **__):
        raise InterruptedError(settings.device)

    monkeypatch.setattr(fitting, "prepare_problem", stop)
    with pytest.raises(InterruptedError, match=expected):
        HONAMRegressor().fit(pd.DataFrame({"x": range(100)}), [row % 7 for row in range(100)])


@needs_cuda
@pytest.mark.parametrize("build", [random_model, random_compact])
def test_a_real_cuda_card_passes_and_gets_no_single_row(build):
    placed = build(0, 3)[0].to("cuda")
    assert placed.device == "cuda"
    assert placed.gpu_min_rows > 1
