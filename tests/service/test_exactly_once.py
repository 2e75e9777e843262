"""A request that is sent again under its key is recorded once, and gets the first answer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from honam import Client
from honam.errors import GoneError, InputError, LimitError, UnavailableError
from honam.storage import audit
from honam.storage.idempotency import forget_expired
from tests.support.http import bearer
from tests.support.sealed_log import run_sql
from tests.support.servers import Server

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
EXPIRE = "UPDATE idempotency_keys SET expires_at = '2020-01-01 00:00:00.000000'"


def recorded(registry):
    return sorted(record.audit_id for record in registry.audit_records())


@pytest.mark.slow
def test_duplicates_in_flight_on_two_servers_all_get_the_first_answer(stocked, server, applicant):
    def send(number):
        body = {"model": "credit", "rows": [applicant | {"extra": 1}, applicant] * (1 + number // 8 * 20)}
        return servers[number % 2].post("/explain", json=body, headers={"Idempotency-Key": str(number // 8)})

    with Server() as other, ThreadPoolExecutor(8) as pool:
        servers = server, other
        answers = [answer.raise_for_status() for answer in pool.map(send, range(24))]
    assert len({answer.content for answer in answers}) == 3
    assert recorded(stocked) == sorted(each["audit_id"] for answer in answers[::8] for each in answer.json()["results"])


def test_a_key_is_one_callers_for_one_request_and_one_day(stocked, server, applicant):
    def send(key, caller, **changes):
        body = {"model": "credit", "rows": [applicant | changes]}
        return server.post("/explain", json=body, headers=caller | {"Idempotency-Key": key})

    ours, theirs = (bearer(stocked.keys.create(name, ["predict"])) for name in ("ours", "theirs"))
    assert send("k", ours, housing="boat").status_code == 422  # which takes no key
    first = send("k", ours).json()
    assert send("k", theirs).json() != first
    for changes in ({"age": 42}, {"housing": "boat"}):
        assert send("k", ours, **changes).json()["error"]["code"] == "idempotency_key_reused"
    assert send("k" * 256, ours).json()["error"]["code"] == "invalid_idempotency_key"
    assert len(recorded(stocked)) == 2
    run_sql(stocked, EXPIRE)
    assert send("k", ours, age=42).status_code == 200
    forget_expired(stocked.database)
    assert (len(recorded(stocked)), len(run_sql(stocked, "SELECT * FROM idempotency_keys"))) == (3, 1)


def test_a_repeat_gets_its_first_version_and_does_not_bring_an_erased_person_back(stocked_api, registry, applicant):
    def explain():
        return api.explain(
            "credit", [applicant, applicant | {"telling": 1}], ids=["kept", "erased"], idempotency_key="order 1"
        )

    api = stocked_api
    first = explain()
    api.promote(api.mask("credit", ["sex"], reason="r").id, reason="r")
    assert explain() == first
    assert b"telling" in run_sql(registry, "SELECT answer FROM idempotency_keys")[0].answer
    api.erase("erased", reason="r")
    assert run_sql(registry, "SELECT request_digest, answer FROM idempotency_keys") == [(b"", b"")]
    with pytest.raises(GoneError):
        explain()
    assert recorded(api) == [first.results[0].audit_id]


@sqlite_only
def test_the_other_protocols_are_recorded_once_too(stocked, applicant):
    with Server(record_predictions=True) as server:
        bodies = {"/predict": {"model": "credit", "rows": [applicant]}}
        bodies["/invocations?model=credit"] = {"dataframe_records": [applicant], "params": {"contributions": True}}
        for path, body in bodies.items():
            first, second = (server.post(path, json=body, headers={"Idempotency-Key": path}) for _ in range(2))
            assert first.raise_for_status().content == second.content
    assert len(recorded(stocked)) == 2


def test_a_large_request_is_stored_all_or_none_and_a_client_sends_it_again(stocked, server, applicant):
    def fail_once(connection, rows, **options):
        insert(connection, rows, **options)
        monkeypatch.undo()
        raise UnavailableError("database_unavailable", "Lost")

    insert = audit.insert_records
    with pytest.MonkeyPatch.context() as monkeypatch, Client(server.url, retries=0) as client:
        monkeypatch.setattr(audit, "insert_records", fail_once)
        with pytest.raises(UnavailableError, match="idempotency_key="):
            client.explain("credit", [applicant] * 120)
    assert recorded(stocked) == []
    with pytest.MonkeyPatch.context() as monkeypatch, Client(server.url) as client:
        monkeypatch.setattr(audit, "insert_records", fail_once)
        results = client.explain("credit", [applicant] * 120).results
    assert recorded(stocked) == sorted(result.audit_id for result in results)


@sqlite_only
def test_a_table_over_the_limit_goes_in_parts_and_reads_as_one(stocked, credit):
    rows = credit[:45].set_axis(range(100, 145))
    rows.loc[141, "age"] = 130
    with Server(max_contribution_rows=10) as server, Client(server.url) as client:
        assert client.predict("credit", rows, ids=rows.index) == stocked.predict("credit", rows, ids=rows.index)
        with pytest.raises(InputError, match=r"Row 30, 'housing'.*first 30 rows are recorded.*key='k'") as refusal:
            client.explain(
                "credit", rows.assign(housing=rows["housing"].mask(rows.index == 130, "boat")), idempotency_key="k"
            )
        assert (refusal.value.row, refusal.value.rows[0]["row"], len(recorded(stocked))) == (30, 30, 30)
        client.promote(client.mask("credit", ["sex"], reason="r").id, reason="r")
        answer = client.explain("credit", rows, idempotency_key="k")
    frame = answer.to_frame()
    assert (answer.model, frame.index.tolist()) == ("credit@1", rows.index.tolist())
    assert sorted(frame["audit_id"]) == recorded(stocked)
    assert {record.model for record in stocked.audit_records()} == {"credit@1"}
    with Server(max_listed_terms=2) as server, Client(server.url) as client, pytest.raises(LimitError):
        client.predict("credit", rows)
