"""A later request of a kind that has been settled is answered, refused and counted as the first was."""

import pytest

from honam.schema.json_rows import json_rows
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.mark.parametrize("options", [{}, {"contributions": False}, {"top_interactions": 0}, {"uncertainty": True}])
def test_one_row_gets_the_result_that_it_has_in_a_batch(server, credit, options):
    rows = json_rows(credit[:20].assign(age=[120, *credit["age"][1:20]]))[0]
    for path, own in (("/predict", options), ("/explain", options | {"record": False})):
        batch = server.post(path, json={"model": "credit", "rows": rows, "ids": list(range(20)), **own}).json()
        for number, row in [*enumerate(rows), (0, rows[0])]:
            alone = server.post(path, json={"model": "credit", "rows": [row], "ids": [number], **own}).json()
            assert alone["results"] == [batch["results"][number]]
            assert [each["code"] for each in alone["warnings"]].count("out_of_range") == (number == 0)
    assert len(server.app.services.one_row._settled) == 2
    assert 'honam_rows_total{model="credit@1",source="/predict"} 41.0' in server.get("/metrics").text


def test_what_is_wrong_is_still_refused(server, applicant):
    body = {"model": "credit", "rows": [applicant], "contributions": True}
    assert server.post("/predict", json=body).is_success
    for change in (
        {"contributions": 1},
        {"ids": [True]},
        {"ids": [1.5]},
        {"ids": ["x" * 257]},
        {"ids": [1, 2]},
        {"rows": [applicant | {"housing": "tent"}]},
        {"rows": [applicant | {"age": "old"}]},
        {"rows": [7]},
    ):
        assert server.post("/predict", json=body | change).status_code == 422, change


def test_nothing_stays_settled_past_a_promotion_a_protection_or_a_revocation(stocked, applicant):
    keys = {name: stocked.keys.create(name, ["predict"], models=[name]) for name in ("credit", "other")}
    stocked.set_threshold("credit", 0.3, reason="r")

    def send(path="/predict", key="credit", model="credit"):
        body = {"model": model, "rows": [applicant]}
        return server.post(path, json=body, headers={"Authorization": f"Bearer {keys[key]}"})

    with Server(open=False) as server:
        assert [send().json()["model"], send().json()["model"], send(key="other").status_code] == ["credit@1"] * 2 + [
            404
        ]
        assert len({send("/explain", model="credit@2").json()["results"][0]["audit_id"] for _ in range(3)}) == 3
        assert len(stocked.search_audit().items) == 3
        stocked.promote(stocked.set_threshold("credit", 0.4, reason="r").id, reason="r")
        eventually(lambda: send().json()["model"] == "credit@3", 10)
        stocked.protect("credit", reason="r")
        eventually(lambda: send("/explain", model="credit@2").status_code == 409, 10)
        assert send().is_success
        stocked.keys.revoke("credit")
        eventually(lambda: send().status_code == 401, 10)
