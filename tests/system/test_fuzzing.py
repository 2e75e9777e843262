"""Generated input. It is seeded and quick by default; `make test-long` tries far more, on new seeds."""

import json
import math
import os
from contextlib import suppress

import msgspec
import numpy as np
import pytest
import safetensors.numpy
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from honam import HonamError, Model
from honam.model import file_format
from honam.records.ids import ModelId
from honam.records.rights import SCOPES
from honam_service.protocols.mlflow import read_invocation
from honam_service.protocols.tensors import read_request
from honam_service.settings import Settings
from tests.releases.make import FOLDER, simulate
from tests.support.random_compact import random_compact
from tests.support.random_models import REGRESSION, THREE_CLASSES

EFFORT = int(os.environ.get("FUZZ_EFFORT", 1))

pytestmark = pytest.mark.fuzz


def trying(examples):
    return settings(
        max_examples=examples * EFFORT,
        derandomize=EFFORT == 1,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.from_regex(r"\s?-?\d{0,400}\.?\d*(e-?\d+)?", fullmatch=True)
)
documents = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3), max_leaves=5
)
FILES = {path.stem: path.read_bytes() for path in sorted((FOLDER / "1").glob("*.honam"))}
FILES["compact"] = random_compact(0, 4, REGRESSION, optional=["n3"])[0].to_bytes()
FILES["compact-multiclass"] = random_compact(1, 3, THREE_CLASSES)[0].to_bytes()
MODELS = {name: Model.from_bytes(data) for name, data in FILES.items()}
SCHEMA = MODELS["binary"].schema
ROW = simulate(1).to_dict("records")[0]
COMPACT_ROW = {"n0": 0.1, "n1": 2.5, "n2": -1, "n3": 0.7, "colour": "red", "flag": True}
ROWS = {name: COMPACT_ROW if name.startswith("compact") else ROW for name in FILES}


def assert_answers_or_refuses(model, rows):
    with suppress(HonamError):
        for answer in (model.predict(rows), model.explain(rows)):
            json.dumps(answer.to_dict(), allow_nan=False)


@trying(300)
@given(st.sampled_from(list(MODELS)), st.data())
@pytest.mark.slow
def test_any_cell_scores_finitely_or_is_refused(name, data):
    cells = data.draw(st.dictionaries(st.sampled_from(list(ROWS[name])) | st.text(), documents, max_size=3))
    assert_answers_or_refuses(MODELS[name], [ROWS[name] | cells])


@trying(100)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_and_its_text_score_alike(number):
    scores = MODELS["binary"].scores([ROW | {"debt": cell} for cell in (number, repr(number), f" {number:.17e} ")])
    assert len(np.unique(scores)) == 1


@trying(200)
@given(st.text() | st.from_regex(r"\w{0,70}(@\w{0,12}){0,2}\n?", fullmatch=True))
def test_an_id_is_refused_or_reads_back_as_written(text):
    with suppress(HonamError):
        assert str(ModelId.parse(text)) in (text, f"{text}@production")


@trying(300)
@given(st.data(), st.binary(max_size=24))
def test_any_binary_tensor_is_read_or_refused(data, binary):
    tensor = {
        "name": "debt",
        "datatype": data.draw(st.sampled_from(["BYTES", "BOOL", "FP16", "FP64", "UINT64", "INT8", "FP8"])),
        "shape": data.draw(st.lists(st.integers(-1, 3), max_size=3)),
        "parameters": {"binary_data_size": data.draw(st.just(len(binary)) | st.integers())},
    }
    header = json.dumps({"inputs": [tensor]}).encode()
    with suppress(HonamError):
        _, rows = read_request(header + binary, data.draw(st.just(str(len(header))) | st.text()), SCHEMA, Settings())
        assert len(rows) == tensor["shape"][0]
        assert_answers_or_refuses(MODELS["binary"], [ROW | row for row in rows])


@trying(200)
@given(st.sampled_from(["dataframe_split", "dataframe_records", "instances", "inputs"]), documents, st.binary())
def test_any_mlflow_body_is_read_or_refused(form, document, raw):
    for content, kind in (
        (json.dumps({form: document}).encode(), ""),
        (raw, "text/csv"),
        (raw, "application/vnd.apache.parquet"),
    ):
        with suppress(HonamError):
            assert_answers_or_refuses(MODELS["binary"], read_invocation(content, kind, SCHEMA, Settings())[0])


@trying(200)
@given(st.sampled_from(list(FILES)), st.data())
def test_a_changed_byte_never_gives_another_model(name, data):
    damaged = bytearray(FILES[name])
    damaged[data.draw(st.integers(0, 3000) | st.integers(0, len(damaged) - 1)) % len(damaged)] ^= data.draw(
        st.integers(1, 255)
    )
    with suppress(HonamError):
        assert Model.from_bytes(bytes(damaged)).to_bytes() == MODELS[name].to_bytes()


def packed(described, tensors):
    """A file with a good checksum, whatever it describes."""
    text = msgspec.json.encode(described)
    envelope = {"format_version": 3, "sha256": file_format._checksum(text, tensors), "model": msgspec.Raw(text)}
    return safetensors.numpy.save(tensors, metadata={"honam": msgspec.json.encode(envelope).decode()})


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@trying(400)
@given(st.sampled_from(list(FILES)), st.data())
@pytest.mark.slow
def test_a_file_from_elsewhere_scores_finitely_or_is_refused(name, data):
    """Its checksum is good, so only the checks on shapes, indices and sizes stand before the kernels."""
    description, tensors = file_format.unpack(FILES[name])
    described = json.loads(msgspec.json.encode(description))
    if data.draw(st.booleans()):
        node, key = data.draw(st.sampled_from(list(places(described))))
        node[key] = data.draw(documents | st.just(node[key] * 2 if isinstance(node[key], list) else []))
    else:
        key = data.draw(st.sampled_from(sorted(tensors)))
        tensor, extreme = tensors.pop(key), data.draw(st.sampled_from([-2, 0, 99, 2**62, 3e38, -1e308]))
        with np.errstate(all="ignore"):
            spoilt = [
                tensor[1:],
                tensor[..., :0],
                tensor[None],
                tensor.T,
                np.full(tensor.shape, float(extreme)).astype(tensor.dtype),
            ]
        tensors |= data.draw(st.sampled_from([{}, *({key: np.ascontiguousarray(each)} for each in spoilt)]))
    with suppress(HonamError):
        assert_answers_or_refuses(Model.from_bytes(packed(described, tensors)), [ROWS[name]])


@trying(200)
@given(
    st.sampled_from(["compact", "compact-multiclass"]),
    st.sampled_from(["terms", "axis_sizes", "axis_levels"]),
    st.data(),
)
def test_a_compact_file_with_any_index_changed_is_refused_or_reads_only_its_own_tables(name, key, data):
    """The kernels check no bounds. `term_values` reads the same cells by NumPy, which does."""
    description, tensors = file_format.unpack(FILES[name])
    spoilt = tensors[key].copy()
    for place in data.draw(st.lists(st.integers(0, spoilt.size - 1), min_size=1, max_size=2)):
        spoilt.flat[place] += data.draw(st.integers(-2, 2))
    with suppress(HonamError):
        function = Model.from_bytes(file_format.pack(description, tensors | {key: spoilt})).function
        starts = function.schema.starts
        own_rows = np.arange(12)[:, None] % np.diff(starts)
        diagonals = [
            function.term_values(term, own_rows[:, term].T)[:, *[np.arange(12)] * len(term)] for term in function.terms
        ]
        scores = function.kernel("cpu", "centred").scores((starts[:-1] + own_rows).astype(float))
        np.testing.assert_allclose(scores, function.baseline + sum(diagonals).T, atol=1e-9)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_no_request_to_any_route_gets_a_server_error_or_invalid_json(server, stocked, applicant):
    key = {"Authorization": f"Bearer {stocked.keys.create('fuzzer', SCOPES)}"}
    audit_id = server.post("/explain", json={"model": "credit", "rows": [applicant]}, headers=key).json()["results"][0][
        "audit_id"
    ]
    config = schemathesis.Config.from_dict({"generation": {"mode": "all"}})
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json", config=config)
    real = {"id": "credit@1", "name": "credit", "version": "1", "audit_id": audit_id}
    statuses = []

    for operation in (found.ok() for found in schema.get_all_operations()):
        cases = operation.as_strategy() | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)

        @trying(1 if operation.path.endswith("card") else 6)
        @given(cases, st.booleans())
        def attempt(case, aims_at_a_real_model):
            if aims_at_a_real_model:
                case.path_parameters = {
                    name: real.get(name, value) for name, value in (case.path_parameters or {}).items()
                }
                if isinstance(case.body, dict) and "model" in case.body:
                    case.body = case.body | {"model": "credit"}
            response = case.call(headers=key)
            statuses.append(response.status_code)
            assert response.status_code < 500, response.text
            media_type = response.headers.get("content-type", [""])[0]
            if "jsonl" in media_type:
                for line in response.content.splitlines():
                    json.loads(line, parse_constant=pytest.fail)
            elif "json" in media_type and response.content:
                json.loads(response.content, parse_constant=pytest.fail)
                assert all(math.isfinite(r["score"]) for r in response.json().get("results", ()))

        attempt()
    assert {200, 404, 422} <= set(statuses)
    print(f"{len(statuses):,} requests")
