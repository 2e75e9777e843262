"""The client gives what the registry gives, within the scopes."""

import pytest

from honam import Client
from honam.errors import InputError, LimitError
from honam_training.simulated import simulated_credit
from tests.support.servers import Server

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_decisions_and_their_outcomes_make_a_report_over_http(stocked):
    table = simulated_credit(200, seed=1).rename_axis("id").reset_index()
    key = stocked.keys.create("collections", ["predict", "outcomes", "reports", "audit"])
    with Server(max_outcomes=200) as server, Client(server.url, key) as client:
        audit_id = client.explain("credit", table, ids=table["id"]).results[0].audit_id
        assert client.add_outcomes("credit", table[["id", "outcome"]]).added == 200
        assert client.audit_record(audit_id).outcomes[0].actor == "collections"
        assert client.performance("credit", bands={"age": [62]}) == stocked.performance("credit", bands="age=62")
        with pytest.raises(InputError, match="Row 0: 'paid' is not one of"):
            client.add_outcomes("credit", [{"id": 0, "outcome": "paid"}])
        with pytest.raises(LimitError):
            client.add_outcomes("credit", [{"id": 0, "outcome": "repaid"}] * 201)


@pytest.mark.slow
@sqlite_only
def test_every_report_is_the_same_through_the_client(server, stocked):
    table = simulated_credit(600, seed=1).assign(month="2026-01", w=2)
    with Client(server.url) as client:
        assert client.set_approval_rate("credit", 0.7, reason="Policy").report["after"]["approval_rate"] == 0.7
        for data in (None, table):
            options = {"data": data, "protected": ["housing"], "bands": {"age": [62]}}
            for report in ("fairness", "cutoffs", "alternatives"):
                assert getattr(client, report)("credit", **options) == getattr(stocked, report)("credit", **options)
            assert client.compare("credit@1", "credit@2", **options) == stocked.compare(
                "credit@1", "credit@2", **options
            )
            assert client.fairness("credit", data=data, protected=[]).columns == []
            assert client.drift("credit", data=data) == stocked.drift("credit", data=data)
        options = {"date": "month", "weight": "w"}
        assert client.evaluate("credit", table, **options) == stocked.evaluate("credit", table, **options)
