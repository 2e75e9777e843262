from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest

from honam import Client
from honam.errors import InputError
from tests.support.commands import honam, refusal


def test_a_mask_is_published_once_with_its_lineage(stocked_api):
    with ThreadPoolExecutor(4) as pool:
        variants = list(
            pool.map(lambda names: stocked_api.mask("credit", names, reason="r"), [["sex", "age"], ["AGE", "sex"]] * 2)
        )
    assert {variant.id for variant in variants} == {"credit@2"}
    assert sum(variant.created for variant in variants) == 1
    again = stocked_api.mask("credit@2", ["district"], reason="a proxy")
    assert again.report["before"]["metrics"] == variants[0].report["after"]["metrics"]
    detail = stocked_api.describe(again.id)
    assert detail.lineage == ["credit@2", "credit@1"]
    assert detail.masked == ["age", "sex", "district"]
    assert stocked_api.load("credit").id == "credit@1"


def test_a_version_without_held_out_rows_can_be_masked(api, small_model):
    api.register("m", small_model)
    assert "without held-out rows" in api.mask("m", ["n0"], reason="r").report["notes"][0]


def test_a_dry_run_gives_the_masks_report_and_publishes_nothing(server, stocked, credit_model, credit_holdout):
    response = server.post("/models/credit/mask", json={"features": ["sex"], "dry_run": True})
    assert response.status_code == 200
    assert response.json()["id"] is None
    assert len(stocked.models().items) == 1
    report = response.json()["report"]
    assert "district" in honam("mask", "credit", "--features", "sex", "--dry-run").out
    assert "takes a reason" in refusal("mask", "credit", "--features", "sex")
    with Client(server.url) as client:
        assert client.mask("credit", ["sex"], reason="r").report == report
        assert client.compare("credit@1", "credit@2") == report | {"terms": ANY}
        assert client.fairness("credit@2") == stocked.fairness("credit@2")
        with pytest.raises(InputError):
            client.mask("credit", credit_model.features, dry_run=True)
    before, after = (report[side]["fairness"]["columns"][0] for side in ("before", "after"))
    assert before["groups"][0]["ratio"] < after["groups"][0]["ratio"]
    assert after["is_feature"] is False
    assert after["proxies"][0]["feature"] == "district"
    old, new = (stocked.load(f"credit@{n}").scores(credit_holdout.rows) < 0 for n in (1, 2))
    assert report["flipped"]["rows"] == (old != new).sum()
    assert report["flipped"]["to_favourable"] == (new & ~old).sum()
    assert "female" in honam("models", "fairness", "credit").out


def test_a_threshold_is_a_derived_version(server, stocked, applicant):
    request = {"threshold": 0.2, "reason": "Tighter"}
    created, repeated = (server.post("/models/credit/threshold", json=request) for _ in range(2))
    assert created.status_code == 201
    assert repeated.status_code == 200
    assert repeated.json()["id"] == "credit@2"
    flipped = created.json()["report"]["flipped"]
    assert flipped["rows"] == flipped["to_unfavourable"] > 0
    old, new = (stocked.load(f"credit@{n}").predict([applicant]) for n in (1, 2))
    assert new.threshold == 0.2
    assert new.results[0].score == old.results[0].score
    assert stocked.history("credit").items[0].details == {"threshold": 0.2}
    assert stocked.load(stocked.mask("credit@2", ["sex"], reason="r").id).target.threshold == 0.2
    for value in (0.5, 1, "nan"):
        assert "threshold" in refusal("threshold", "credit", "--to", value, "--reason", "r")
