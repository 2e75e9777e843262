"""The Triton program against the CPU's loop: under Triton's interpreter as `cpu:0`, and on a card as `cuda`."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning
from honam.kinds.evaluation import HIGHEST, Wanted
from honam.scoring.device_check import disagreement, sample_values
from tests.support.devices import needs_cuda
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES

pytestmark = pytest.mark.triton
on_devices = pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_cuda)])


def assert_same_arrays(model, device, rows, wanted):
    grid, values = model.scorer.encoder.grid, sample_values(model.schema, rows)
    kernel = model.function.kernel(device, "centred")
    given, expected = (each.evaluate(grid, values, wanted) for each in (kernel, model.scorer.kernel()))
    assert kernel.backend == f"triton-{device}"
    for name, array in expected._asdict().items():
        np.testing.assert_allclose(getattr(given, name), array, rtol=0, atol=1e-12, err_msg=name, strict=True)


@on_devices
@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize(("target", "output"), [(REGRESSION, 0), (THREE_CLASSES, 2), (THREE_CLASSES, HIGHEST)])
def test_every_array_equals_the_cpus(device, order, target, output):
    model, _ = random_compact(order, order, target)
    listed = min(6, len(model.function.interactions))
    assert_same_arrays(model, device, 200, Wanted(listed, attributions=True, positions=True, output=output))


@on_devices
@pytest.mark.parametrize("wanted", [Wanted(), Wanted(listed=0), Wanted(listed=7), Wanted(attributions=True)])
def test_each_part_can_be_had_alone(device, wanted):
    assert_same_arrays(random_compact(0, 3)[0], device, 100, wanted)


@on_devices
@pytest.mark.parametrize("rows", [0, 1, 128, 129, 600])
def test_chunks_come_back_in_order(device, rows, monkeypatch):
    monkeypatch.setattr("honam.kinds.compact.fused_gpu.CHUNK_TERMS", 1)
    assert_same_arrays(random_compact(0, 2)[0], device, rows, Wanted(listed=2))


@on_devices
def test_a_fitted_model_gives_the_same_answers_warnings_and_reasons(device):
    rng = np.random.default_rng(0)
    columns = {"a": rng.choice([-9, 1, 2, 5], 400), "b": rng.normal(size=400), "c": rng.choice(list("xyz"), 400)}
    frame = pd.DataFrame(columns | {"constant": 0.1, "base": rng.random(400)})
    estimator = HONAMRegressor(2, special_codes={"a": [-9]}, offset="base", favourable="high", random_state=0)
    with pytest.warns(DataWarning, match="one value in every row"):
        model = estimator.fit(frame, frame["a"] * frame["b"] + (frame["c"] == "x")).model_
    assert len(model.function.interactions)
    rows = frame[:100].assign(b=frame["b"] * 2, c=frame["c"].replace("z", "new"))
    on_device = replace(model, device=device)
    ours, theirs = model.explain(rows, strict=False), on_device.explain(rows, strict=False)
    assert on_device.scorer.dispatcher.kernel(device, "centred").backend == f"triton-{device}"
    assert ours.warnings == theirs.warnings != []
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame(), atol=1e-9)


@on_devices
def test_it_passes_the_check_that_a_server_makes(device):
    model, _ = random_compact(0, 2, THREE_CLASSES)
    kernel = model.function.kernel(device, "centred")
    assert disagreement(model.schema, model.scorer.encoder.grid, model.scorer.kernel(), kernel) is None
    assert kernel.backend == f"triton-{device}"


@pytest.mark.parametrize("capability", [80, 90])
def test_it_compiles_for_a_card(capability, tmp_path):
    """In a process of its own, as Triton chooses between interpreting and compiling when it is imported."""
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.support.triton_compile", str(capability)]
    printed = subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[3], text=True, timeout=600)
    assert printed.split() == [f"sm_{capability}"] * 4
