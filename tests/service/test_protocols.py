import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

from honam import Client, __version__
from tests.support.http import bearer
from tests.support.servers import Server

PARQUET = {"Content-Type": "application/vnd.apache.parquet"}


@pytest.fixture
def rows(credit_holdout):
    return credit_holdout.rows[:60]


@pytest.fixture
def expected(server, rows):
    with Client(server.url) as client:
        return client.predict("credit", rows).results


def tensor(name, datatype, cells):
    return {"name": name, "datatype": datatype, "shape": [len(cells)], "data": cells}


def tensors_of(applicant):
    kinds = {bool: "BOOL", str: "BYTES", int: "INT64", float: "FP64"}
    return [tensor(name, kinds[type(cell)], [cell]) for name, cell in applicant.items()]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_tritonclient_at_its_defaults_gets_the_numbers_of_predict(server, rows, expected):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        assert [client.is_server_live(), client.is_server_ready(), client.is_model_ready("credit", "1")] == [True] * 3
        assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
        described, inputs = client.get_model_metadata("credit"), []
        for spec in described["inputs"]:
            cells = rows[[spec["name"]]].to_numpy(triton.triton_to_np_dtype(spec["datatype"]))
            inputs.append(
                triton.InferInput(spec["name"], list(cells.shape), spec["datatype"]).set_data_from_numpy(cells)
            )
        answer = client.infer("credit", inputs, request_id="r-1")
        outputs = [triton.InferRequestedOutput("score")]
        zipped = client.infer("credit", inputs, "production", outputs, request_compression_algorithm="gzip")
        mixed = client.infer("credit", inputs, outputs=[triton.InferRequestedOutput("prediction", False), *outputs])
        with pytest.raises(InferenceServerException, match="'age' is absent"):
            client.infer("credit", inputs[1:])
    body = answer.get_response()
    assert body["id"] == "r-1"
    assert body["model_version"] == "1"
    assert described["versions"] == ["1"]
    assert [output["name"] for output in body["outputs"]] == [output["name"] for output in described["outputs"]]
    assert answer.as_numpy("prediction")[:, 0].tolist() == [result.prediction.encode() for result in expected]
    for name in ("features", "probabilities"):
        assert answer.as_numpy(name).tolist() == [list(getattr(result, name).values()) for result in expected]
    parts = np.hstack(
        [answer.as_numpy(name) for name in ("baseline", "offset", "features", "interactions", "remainder")]
    )
    assert parts.sum(axis=1) == pytest.approx(zipped.as_numpy("score")[:, 0])
    assert tuple(json.loads(answer.as_numpy("interaction_features")[0, 0])) == expected[0].interactions[0].features
    assert len(zipped.get_response()["outputs"]) == 1
    assert not any("data" in output for output in body["outputs"] + zipped.get_response()["outputs"])
    assert json.loads(answer.get_output("probabilities")["parameters"]["columns"]) == ["repaid", "default"]
    assert mixed.get_output("prediction")["data"] == [result.prediction for result in expected]
    assert mixed.get_output("score")["parameters"] == {"binary_data_size": 8 * len(rows)}
    assert mixed.as_numpy("score")[:, 0].tolist() == [result.score for result in expected]


def test_one_matrix_goes_by_the_schemas_order(server, applicant, credit_model):
    matrix = {"name": "rows", "datatype": "BYTES", "shape": [2, 9], "data": [list(map(str, applicant.values()))] * 2}
    body = server.post("/v2/models/credit/infer", json={"inputs": [matrix], "outputs": [{"name": "score"}]}).json()
    assert body["outputs"][0]["data"] == credit_model.scores([applicant] * 2)[:, 0].tolist()


def test_bad_tensors_are_refused_by_name(server, applicant):
    def attempt(first, binary=b"", **more):
        header = json.dumps({"inputs": [first, *tensors_of(applicant)[1:]], **more}).encode()
        length = {"Inference-Header-Content-Length": str(len(header))}
        response = server.post("/v2/models/credit/infer", content=header + binary, headers=length)
        assert response.status_code == 400
        return response.json()["error"]

    def packed(datatype, size):
        return {"name": "age", "datatype": datatype, "shape": [1], "parameters": {"binary_data_size": size}}

    age = tensor("age", "FP64", [41])
    assert "2 columns are named 'sex'" in attempt(tensor("sex", "BYTES", ["male"]))
    assert "'age' has 2" in attempt(tensor("age", "FP64", [1, 2]))
    assert "not its shape" in attempt(age | {"shape": [2]})
    assert "[N, 1]" in attempt(age | {"shape": [1, 2], "data": [1, 2]})
    assert "no output 'nope'" in attempt(age, outputs=[{"name": "nope"}])
    assert "follow the last" in attempt(age, b"x")
    assert "4 are left" in attempt(packed("FP64", 8), b"1234")
    assert "not its shape" in attempt(packed("FP64", 4), b"1234")
    assert "cut short" in attempt(packed("BYTES", 5), b"\x09\0\0\0a")
    assert "not UTF-8" in attempt(packed("BYTES", 5), b"\x01\0\0\0\xff")
    assert "finite" in attempt(packed("FP32", 4), np.float32("inf").tobytes())


def test_every_mlflow_form_gets_the_numbers_of_predict(server, rows, expected):
    forms = {
        "dataframe_split": rows.to_dict("split"),
        "dataframe_records": rows.to_dict("records"),
        "instances": rows.to_dict("split")["data"],
        "inputs": rows.to_dict("list"),
    }
    other_shapes = [
        ("instances", rows.to_dict("list")),
        ("dataframe_split", rows.set_axis(range(rows.shape[1]), axis=1).to_dict("split")),
    ]
    for form, data in [*forms.items(), *other_shapes]:  # with bare NaN for the missing values
        content = json.dumps({form: data, "params": {"contributions": True}})
        found = server.post("/invocations?model=credit", content=content).json()["predictions"]
        assert [result["features"] for result in found] == [result.features for result in expected]
    for content, headers in (
        (rows.to_csv(), {"Content-Type": "text/csv; charset=UTF-8"}),
        (rows.to_parquet(), PARQUET),
    ):
        body = server.post("/invocations?model=credit@1", content=content, headers=headers).json()
        assert body["predictions"] == [result.prediction for result in expected]
        assert body["model"] == "credit@1"
    for path, content, headers in (
        ("/invocations", json.dumps({"inputs": []}), {}),
        ("/invocations?model=credit", json.dumps(forms), {}),
        ("/invocations?model=credit", rows.to_csv() + "1,2\n", {"Content-Type": "text/csv"}),
        ("/invocations?model=credit", b"PAR1", PARQUET),
    ):
        response = server.post(path, content=content, headers=headers)
        assert response.status_code == 400
        assert response.json()["error_code"] == "BAD_REQUEST"


def test_mlflows_probes_need_no_key(stocked):
    with Server(open=False) as server:
        assert server.get("/health").status_code == 200
        assert server.get("/version").text == __version__


def test_both_protocols_share_the_access_rules_limits_and_records(stocked, applicant):
    headers = bearer(stocked.keys.create("app", ["predict"]))

    def requests(count):
        columns = [each | {"shape": [count], "data": each["data"] * count} for each in tensors_of(applicant)]
        return {"/v2/models/credit/infer": {"inputs": columns}, "/invocations": {"instances": [applicant] * count}}

    with Server(open=False, default_model="credit", record_predictions=True, max_score_rows=2) as server:
        for count, sent, status in ((1, {}, 401), (3, headers, 413), (1, headers, 200)):
            assert {
                server.post(path, json=body, headers=sent).status_code for path, body in requests(count).items()
            } == {status}
    assert [record.source for record in stocked.audit_records()] == ["/invocations", "/v2"]
    assert stocked.replay_all().matched == 2


def test_unnamed_values_keep_their_meaning_when_a_mask_is_promoted(server, stocked, applicant):
    stocked.mask(stocked.mask("credit", ["income"], reason="r").id, ["age"], reason="r")
    expected = stocked.load("credit@3").predict([applicant]).results[0].score
    for cells in (list(applicant.values()), list(applicant.values())[2:]):
        body = {"inputs": [cells], "params": {"contributions": True}}
        assert server.post("/invocations?model=credit@3", json=body).json()["predictions"][0]["score"] == expected
        body = {"inputs": [tensor("rows", "BYTES", cells) | {"shape": [1, len(cells)]}], "outputs": [{"name": "score"}]}
        assert server.post("/v2/models/credit/versions/3/infer", json=body).json()["outputs"][0]["data"] == [expected]
