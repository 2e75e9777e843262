"""A model with formulas, behind a server: callers send raw columns, and the log and the reports keep to them."""

import pytest

from honam import Client
from tests.support.servers import Server

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def server(registry, loan_model, loans):
    registry.register("loans", loan_model.with_changeable(["payment"]), holdout=loans[2400:])
    with Server() as running:
        yield running


@pytest.fixture
def rows(loans):
    return loans.drop(columns="outcome")[2400:2700]


def test_every_protocol_takes_the_raw_columns(server, loan_model, rows):
    expected = loan_model.scores(rows)[:, 0].tolist()
    described = server.get("/v2/models/loans").json()["inputs"]
    assert [each["name"] for each in described] == list(rows)
    inputs = [each | {"shape": [len(rows)], "data": rows[each["name"]].tolist()} for each in described]
    inferred = server.post("/v2/models/loans/infer", json={"inputs": inputs, "outputs": [{"name": "score"}]})
    assert inferred.json()["outputs"][0]["data"] == pytest.approx(expected)
    body = {"instances": rows.to_dict("split")["data"], "params": {"contributions": True}}
    invoked = server.post("/invocations?model=loans", json=body).json()["predictions"]
    assert [result["score"] for result in invoked] == pytest.approx(expected)


def test_a_decision_is_recorded_as_sent_and_is_replayed_explained_and_watched(server, registry, rows):
    with Client(server.url) as client:
        results = client.explain("loans", rows).results
        place = next(at for at, each in enumerate(results) if each.prediction == "default")
        row, result = rows.iloc[place].to_dict(), results[place]
        assert client.audit_record(result.audit_id).inputs == row
        assert client.replay(result.audit_id).matches
        assert result.reasons[0].text in client.notice(result.audit_id, copy="file")
        plan = client.recourse("loans", [row]).results[0].plans[0]
        assert client.predict("loans", [row | plan.changes]).results[0].prediction == "repaid"
        newer = client.drift("loans", data=rows.assign(opened=rows["applied"]))
    assert {each.feature for each in registry.drift("loans").features} >= {"payment_share", "months_on_file"}
    assert [each.feature for each in newer.features if each.shift == "major"] == ["months_on_file"]


def test_a_mask_of_a_date_publishes_a_version_that_does_without_it(server, rows):
    with Client(server.url) as client:
        masked = client.mask("loans", ["opened"], reason="Not reliable")
        assert masked.masked == ["months_on_file", "opened", "applied"]
        assert not client.predict(masked.id, rows.drop(columns=["opened", "applied"])[:1]).warnings
        assert "payment / income" in client.card(masked.id)
