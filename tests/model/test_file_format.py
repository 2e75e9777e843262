import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
import safetensors.numpy

from honam import Model, load
from honam.errors import ModelFileError
from honam.model import file_format
from tests.support.random_models import random_model


def test_a_saved_model_gives_the_same_answers_and_bytes(credit_model, credit_holdout):
    credit_model.save("credit.honam")
    for copy in (load("credit.honam"), pickle.loads(pickle.dumps(credit_model))):
        assert copy.explain(credit_holdout.rows[:50]).results == credit_model.explain(credit_holdout.rows[:50]).results
        assert copy.to_bytes() == credit_model.to_bytes()


def test_a_model_cannot_be_changed(credit_model):
    with pytest.raises(FrozenInstanceError):
        credit_model.target = None
    with pytest.raises(ValueError, match="read-only"):
        random_model(0, 2)[0].function.weights[0] = 0


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum_mismatch"),
        (lambda data: data.replace(b"green", b"greed"), "checksum_mismatch"),
        (lambda data: data[:-100], "invalid_model_file"),
        (lambda data: b"", "invalid_model_file"),
        (lambda data: safetensors.numpy.save({"x": np.zeros(1)}), "invalid_model_file"),
        (lambda data: data.replace(b'format_version\\":2', b'format_version\\":9'), "newer_model_file"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(damage, code):
    with pytest.raises(ModelFileError) as refusal:
        Model.from_bytes(damage(random_model(0, 2)[0].to_bytes()))
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("vectors", lambda tensor: tensor[:-1]),
        ("vectors", lambda tensor: tensor * np.nan),
        ("weights", lambda tensor: tensor[..., 1:].copy()),
        ("weights", lambda tensor: tensor.astype(np.float32)),
        ("shortlist", lambda tensor: np.array([[0, 6]])),
        ("shortlist", lambda tensor: np.array([[-1, 2]])),
        ("density", lambda tensor: tensor[1:]),
    ],
)
def test_tensors_that_do_not_fit_are_refused_despite_a_good_checksum(name, spoil):
    description, tensors = file_format.unpack(random_model(0, 2)[0].to_bytes())
    with pytest.raises(ModelFileError, match="invalid"):
        Model.from_bytes(file_format.pack(description, tensors | {name: spoil(tensors[name])}))


@pytest.mark.slow
def test_serving_on_a_cpu_imports_neither_torch_nor_pandas(credit_model, applicant):
    credit_model.save("credit.honam")
    script = (
        "import sys, honam, honam_service.app;"
        f"honam.load('credit.honam').explain([{applicant!r}]);"
        "print({'torch', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
