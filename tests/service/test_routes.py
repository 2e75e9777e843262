import gzip
import json
import math
from decimal import Decimal
from functools import partial

import pandas as pd
import pytest

from honam import Client
from honam.errors import InputError, NotFoundError, UnavailableError
from honam_service.routes.scoring import ScoreResponse
from tests.support.http import error_of
from tests.support.servers import Server, free_port


def test_predict_and_explain_answer_as_the_model_does(server, credit_model, credit_holdout):
    rows, ids = credit_holdout.rows[:40], list(range(40))
    with Client(server.url) as client:
        for options in ({}, {"contributions": False}, {"top_interactions": "all"}, {"top_interactions": 0}):
            remote, local = (
                client.predict("credit", rows, ids=ids, **options),
                credit_model.predict(rows, ids=ids, **options),
            )
            assert remote.model == "credit@1"
            assert remote.results == local.results
            assert remote.warnings == local.warnings
            pd.testing.assert_frame_equal(remote.to_frame(), local.to_frame())
        assert client.explain("credit", rows, record=False).results == credit_model.explain(rows).results
        assert len(client.explain("credit", [])) == 0


def test_the_response_has_the_documented_fields(server, applicant):
    body = server.post("/predict", json={"model": "credit", "rows": [applicant], "ids": ["a-1"]}).json()
    assert body.keys() == ScoreResponse.model_fields.keys()
    assert body["scale"] == "log-odds"
    assert body["threshold"] == 0.5
    assert body["ranking"] == "complete"
    fields = "id prediction probabilities explained_class score baseline offset features interactions remainder"
    assert body["results"][0].keys() == set(fields.split())
    bare = server.post("/predict", json={"model": "credit", "rows": [applicant], "contributions": False}).json()
    assert bare["results"][0].keys() == {"prediction", "probabilities", "score"}


def test_explain_commits_each_row_with_its_own_inputs_and_warnings(server, stocked, applicant):
    odd = applicant | {"housing": "boat\0", "income": 10**30, "years_employed": float("nan"), "note": "SECRET"}
    request = {"model": "credit", "rows": [applicant, odd, odd], "ids": ["a", "b\0", 7], "strict": False}
    results = server.post("/explain", content=json.dumps(request)).json()["results"]
    first, _, last = (stocked.audit_record(result["audit_id"]) for result in results)
    assert first.inputs == applicant
    assert first.result == results[0]
    assert first.warnings == []
    assert first.model == "credit@1"
    assert last.inputs == applicant | {"housing": "boat\0", "income": 10**30, "years_employed": None}
    assert {warning["code"] for warning in last.warnings} == {"extra_column", "out_of_range", "unseen_category"}
    assert {warning["row"] for warning in last.warnings} == {2}
    assert last.id == 7
    assert last.model_sha256 == stocked.describe("credit").sha256
    assert "SECRET" not in server.get(f"/audit/{last.audit_id}").text
    with Client(server.url) as client:
        assert client.audit_record(last.audit_id) == last


def test_a_decision_that_cannot_be_recorded_is_withheld(server, stocked, applicant, caplog):
    with stocked.database.transaction() as connection:
        connection.exec_driver_sql("ALTER TABLE audit_records RENAME TO out_of_reach")
    request = {"model": "credit", "rows": [applicant]}
    assert error_of(server.post("/explain", json=request)) == (503, "audit_unavailable")
    assert server.post("/explain", json=request | {"record": False}).json()["results"][0]["audit_id"] is None
    assert "52000" not in caplog.text


def test_a_mask_is_served_only_after_its_promotion(server, applicant):
    request = {"features": ["sex"], "reason": "Fair lending review"}
    created, repeated = (server.post("/models/credit/mask", json=request) for _ in range(2))
    variant = created.json()
    assert created.status_code == 201
    assert repeated.status_code == 200
    assert repeated.json()["id"] == "credit@2"
    assert variant["id"] == "credit@2"
    assert variant["parent"] == "credit@1"
    assert variant["masked"] == ["sex"]
    assert 0.7 < variant["report"]["after"]["metrics"]["auroc"] < variant["report"]["before"]["metrics"]["auroc"]
    with Client(server.url) as client:
        assert "sex" not in client.predict("credit@2", [applicant]).results[0].features
        assert client.predict("credit", [applicant]).model == "credit@1"
        assert client.promote("credit@2", reason="Approved").previous_version == 1
        assert client.predict("credit", [applicant]).model == "credit@2"
        assert [version.aliases for version in client.models().items] == [[], ["production"]]
        assert client.describe("credit").lineage == ["credit@1"]
        assert client.history("credit").items[0].reason == "Approved"


def test_json_is_read_whatever_its_label(server, applicant):
    body = json.dumps({"model": "credit", "rows": [applicant]}).encode()
    expected = server.post("/predict", content=body, headers={"Content-Type": "application/json"}).json()
    for content, headers in (
        (body, {}),
        (b"\xef\xbb\xbf" + body, {"Content-Type": "application/x-www-form-urlencoded"}),
        (gzip.compress(body), {"Content-Encoding": "gzip"}),
    ):
        assert server.post("/predict", content=content, headers=headers).json() == expected


def test_a_callers_mistake_is_named_and_never_a_server_error(server, applicant):
    def request(**changes):
        return json.dumps({"model": "credit", "rows": [applicant]} | changes)

    mistakes = {
        b"": (422, "invalid_json"),
        b"\xff{": (422, "invalid_json"),
        "[" * 100_000: (422, "invalid_json"),
        request(model="\ud800"): (422, "invalid_json"),
        "null": (422, "invalid_request"),
        request().replace('"age"', '"age": 1, "age"'): (422, "duplicate_column"),
        request().replace("41", "1e999"): (422, "invalid_value"),
        request(model="nope"): (404, "unknown_model"),
        request(model="credit@9"): (404, "unknown_model"),
        request(model="a b"): (422, "invalid_model_id"),
        request(rows=[3]): (422, "invalid_row"),
        request(rows=[{}]): (422, "missing_feature"),
        request(ids=[]): (422, "invalid_ids"),
        request(top_interactions=float("nan")): (422, "invalid_request"),
        request(stirct=True): (422, "invalid_request"),
        request(**{"class": "repaid"}): (422, "invalid_option"),
    }
    assert {body: error_of(server.post("/explain", content=body)) for body in mistakes} == mistakes
    detail = server.post("/predict", content=request(rows=[applicant, applicant | {"age": True}])).json()["error"]
    assert detail["row"] == 1
    assert detail["feature"] == "age"
    paths = {
        "/nope": (404, "not_found"),
        "/predict": (405, "method_not_allowed"),
        "/audit/%00": (404, "unknown_audit_id"),
        "/models?cursor=x": (422, "invalid_cursor"),
        "/models?name=%00": (422, "invalid_name"),
        "/models/nope/history": (404, "unknown_model"),
    }
    assert {path: error_of(server.get(path)) for path in paths} == paths
    for change, code in (({"features": ["sx"]}, "unknown_feature"), ({"reason": "\0"}, "invalid_reason")):
        assert error_of(server.post("/models/credit/mask", json={"features": ["sex"], "reason": "r"} | change)) == (
            422,
            code,
        )


def test_an_infinity_is_refused_through_a_server_as_it_is_in_process(server, stocked, applicant):
    def refusal(predict, change):
        with pytest.raises(InputError) as refused:
            predict([applicant | change])
        return str(refused.value)

    model = stocked.load("credit")
    with Client(server.url) as client:
        remote = partial(client.predict, "credit")
        for change in ({"age": -math.inf}, {"housing": math.inf}):
            assert refusal(remote, change) == refusal(model.predict, change)
        assert refusal(remote, {"age": Decimal("1e999")}).endswith("expected a finite number, got inf.")


def test_the_client_raises_the_librarys_errors(server, applicant):
    with Client(server.url) as client, Client(f"http://127.0.0.1:{free_port()}") as lost:
        with pytest.raises(InputError, match=r"'age': expected a finite number, got inf\.$"):
            client.predict("credit", pd.DataFrame([applicant | {"age": float("inf")}]))
        with pytest.raises(NotFoundError):
            client.describe("nope")
        with pytest.raises(UnavailableError):
            lost.models()


@pytest.mark.parametrize(
    ("limit", "value", "contributions"),
    [
        ("max_body_bytes", 500, True),
        ("max_score_rows", 2, False),
        ("max_contribution_rows", 2, True),
        ("max_listed_terms", "two rows' terms", True),
        ("max_computed_terms", "two rows' terms", True),
    ],
)
def test_passing_a_limit_names_it(stocked, credit_model, applicant, limit, value, contributions):
    if value == "two rows' terms":
        interactions = sum(len(term) > 1 for term in credit_model.terms)
        value = 2 * (len(credit_model.features) + (min(interactions, 10) if "listed" in limit else interactions))

    def body(rows):
        return json.dumps({"model": "credit", "rows": [applicant] * rows, "contributions": contributions}).encode()

    with Server(**{limit: value}) as server:
        assert server.post("/predict", content=body(2)).status_code == 200
        for content, headers in (
            (body(3), {}),
            (iter([body(3)]), {}),
            (gzip.compress(body(3)), {"Content-Encoding": "gzip"}),
        ):
            response = server.post("/predict", content=content, headers=headers)
            assert error_of(response) == (413, "limit_exceeded")
            assert f"HONAM_{limit.upper()}" in response.text


def test_the_references_examples_work_and_its_page_is_offline(server):
    schema = server.get("/openapi.json").json()
    for route, name in (("/predict", "ScoreRequest"), ("/explain", "ExplainRequest")):
        assert server.post(route, json=schema["components"]["schemas"][name]["examples"][0]).status_code == 200
    assert "//" not in server.get("/docs").text.replace("// ", "")
