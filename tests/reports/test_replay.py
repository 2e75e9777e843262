from dataclasses import replace

import pytest
from sqlalchemy import update

from honam import Client, HONAMRegressor
from honam.reports.replay import Replayer
from honam.storage import sql_schema
from honam.storage.audit import AuditLog
from tests.support.commands import attempt, honam
from tests.support.records import copies, registered_sample, store_as_release_1
from tests.support.servers import Server


@pytest.fixture
def client(server):
    with Client(server.url) as opened:
        yield opened


def test_every_kind_of_request_replays_as_a_match(stocked, credit, applicant):
    odd = applicant | {"housing": "boat\0", "income": 10**30, "age": None}
    rows = [*credit[:20].to_dict("records"), {key.upper(): value for key, value in odd.items()}]
    with Server(record_predictions=True) as server, Client(server.url) as client:
        for options in ({}, {"reference": "cutoff"}, {"decomposition": "raw", "top_interactions": "all"}):
            last = client.explain("credit", rows, uncertainty=True, strict=False, **options).results[-1]
        client.predict("credit", rows, contributions=False, strict=False)
        assert server.post(f"/audit/{last.audit_id}/replay").json()["matches"] is True
        summary = client.replay_all()
    assert summary.records == 84
    assert summary.matched == 84
    assert summary.items == []
    assert "84 records: 84 match" in honam("audit", "replay").out


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [('"income":52000', '"income":53000', "score"), ('"code":"sex"', '"code":"age"', "reasons")],
)
def test_an_altered_record_does_not_match(client, stocked, applicant, old, new, difference):
    audit_id = client.explain("credit", [applicant]).results[0].audit_id
    store_as_release_1(stocked, lambda text: text.replace(old, new))
    assert difference in client.replay(audit_id).differences
    assert [attempt("audit", "replay", *one).code for one in ((), (audit_id,))] == [1, 1]


@pytest.mark.slow
def test_replay_invents_no_flips_for_other_labels_and_hides_no_change_in_an_amount(
    client, stocked, credit, credit_model
):
    recoded = replace(credit_model.target, classes=(0, 1), favourable=0)
    stocked.register("credit", replace(credit_model, target=recoded))
    client.explain("credit", credit[:5])
    summary = client.replay_all(against="credit@2")
    assert summary.flipped == 0
    assert summary.failed == 5
    assert summary.items[0].error["code"] == "incomparable_models"

    rows = credit[["age", "debt_ratio"]][:200]
    model = HONAMRegressor(1, random_state=0).fit(rows, rows["age"] + 90 * rows["debt_ratio"]).model_
    stocked.register("amount", model)
    client.explain("amount", rows)
    summary = client.replay_all(against=stocked.mask("amount", ["age"], reason="r").id)
    assert summary.undecided == 200
    assert summary.largest_change == pytest.approx(abs(model.scores(rows) - model.mask(["age"]).scores(rows)).max())


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_each_version_is_loaded_once_while_they_fit_in_memory(registry, monkeypatch):
    def load(model_id):
        loads.append(model_id)
        return registry._store.load_with_hash(model_id)

    loads, samples = [], [registered_sample(registry) for _ in range(12)]
    with registry.database.transaction() as connection:
        connection.execute(update(sql_schema.versions).filter_by(version=1).values(model_file=b"damaged"))
    summary = Replayer(load).summarise(samples * 3)
    assert summary.matched == 33
    assert summary.failed == 3
    assert len(loads) == 12

    monkeypatch.setattr("honam.reports.replay.MAX_CACHED_BYTES", 1)
    loads.clear()
    assert Replayer(load).summarise([samples[1], samples[1], samples[2], samples[1]]).matched == 4
    assert loads == ["m@2", "m@3", "m@2"]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_summary_lists_only_the_largest_interactions_and_still_adds_up(registry):
    sample = registered_sample(registry, numbers=18)
    AuditLog(registry.database).append(copies(sample, "a", result=sample.result | {"score": 1e9}))
    (item,) = registry.replay_all().items
    whole = registry.replay(item.audit_id).result["interactions"]
    assert len(whole) == 190
    assert item.result["interactions"] == whole[:100]
    assert item.result["remainder"] == pytest.approx(sum(term["contribution"] for term in whole[100:]), abs=1e-3)
