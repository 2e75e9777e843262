"""The whole path through torch. `cpu:0` takes the code that `cuda` does, on a machine with no GPU."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from honam import HONAMRegressor
from honam.errors import DataWarning, InputError
from honam.kinds.torch_kernel import TorchKernel
from honam.scoring.options import ScoringOptions
from tests.support.devices import needs_cuda
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES, random_frame, random_model

pytestmark = pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_cuda)])


def assert_same_answers(model, rows, device):
    ours, theirs = (each.explain(rows, strict=False) for each in (model, replace(model, device=device)))
    assert (ours.warnings) == (theirs.warnings)
    assert (ours.warnings_omitted) == (theirs.warnings_omitted)
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame(), atol=1e-9)


@pytest.mark.parametrize("build", [random_model, random_compact])
@pytest.mark.parametrize("target", [REGRESSION, THREE_CLASSES])
def test_encoding_and_explaining_agree_with_the_cpu(device, build, target, monkeypatch):
    monkeypatch.setattr("honam.kinds.torch_kernel.CHUNK_ELEMENTS", 3000)
    model, training = build(0, 3, target)
    rows = random_frame(np.random.default_rng(1), 200)
    rows.loc[::9, "n1"], rows.loc[::11, "colour"], rows.loc[::13, "colour"] = np.nan, "mauve", None
    for frame in (pd.concat([training, rows]), rows[:0]):
        assert_same_answers(model, frame, device)


def test_the_same_rows_are_refused_as_on_the_cpu(device):
    model, rows = random_compact(0, 3)
    rows.loc[3, "n2"], rows.loc[4, "n3"], rows.loc[5, "colour"] = 999, np.nan, "mauve"
    with pytest.raises(InputError) as refusal:
        replace(model, device=device).explain(rows)
    assert [(each["row"], each["feature"]) for each in refusal.value.rows] == [(3, "n2"), (4, "n3"), (5, "colour")]


def test_absent_optional_features_agree_with_the_cpu(device):
    model, frame = random_compact(0, 3, optional=["n1", "colour"])
    assert_same_answers(model, frame.drop(columns=["n1", "colour"]), device)


@pytest.mark.parametrize("interactions", ["auto", "all"])
def test_special_codes_offsets_and_reasons_agree_with_the_cpu(device, interactions):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.choice([-9, -7, 1, 2, 5], 200), "b": rng.normal(size=200), "base": rng.random(200)})
    estimator = HONAMRegressor(
        2, interactions=interactions, special_codes=[-9, -8, -7], offset="base", favourable="high", random_state=0
    )
    with pytest.warns(DataWarning, match="never occur"):
        estimator.fit(frame, frame["a"] * frame["b"])
    assert_same_answers(estimator.model_, frame.assign(a=frame["a"] + 1), device)


def test_small_batches_stay_on_the_cpu(device, credit_model, credit):
    scorer = replace(credit_model, device=device, gpu_min_rows=100).scorer
    small, large = (scorer.score_rows(None, credit[:rows], None, ScoringOptions()).backend for rows in (99, 100))
    assert small == "cpu"
    assert large.endswith(f"-{device}")


def test_the_cpu_decides_a_row_at_the_threshold(device, credit_model, credit, monkeypatch):
    monkeypatch.setattr("honam.kinds.compact.function.has_triton", lambda device: False)
    rows, exact = credit[:20], TorchKernel.scores
    model = credit_model.with_threshold(credit_model.predict(rows).results[3].probabilities["default"])
    monkeypatch.setattr(TorchKernel, "scores", lambda kernel, positions: exact(kernel, positions) - 1e-6)
    ours, theirs = (each.predict(rows).to_frame() for each in (model, replace(model, device=device)))
    assert ours["prediction"].equals(theirs["prediction"])
    assert np.flatnonzero(ours["score"] == theirs["score"]).tolist() == [3]
