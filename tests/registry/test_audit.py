import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import func, update

from honam import Client, HONAMRegressor
from honam.entries import every_item
from honam.errors import ConflictError, InputError, NotFoundError
from honam.ids import ModelId
from honam.registry import sql_schema
from honam.registry.audit import new_audit_id, prepare
from honam_service.audit_writer import AuditWriter
from tests.support.commands import attempt, honam, refusal
from tests.support.servers import Server

NEW_YEAR = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def client(server):
    with Client(server.url) as opened:
        yield opened


@pytest.fixture
def dated(client, stocked, applicant):
    """Two records a day for five days: one by credit@1, and one by credit@2."""
    stocked.mask("credit", ["sex"], reason="r")
    client.explain("credit", [applicant])
    sample = stocked.audit.search().items[0]
    records = [
        replace(sample, audit_id=new_audit_id(), time=NEW_YEAR + timedelta(day), id=f"=day {day}", model=model)
        for day in range(5)
        for model in ("credit@1", "credit@2")
    ]
    stocked.audit.append([prepare(record, ModelId.parse(record.model)) for record in records])
    return [sample, *reversed(records)]


def test_one_lookup_says_which_model_from_what_why_and_who_approved_it(client, stocked, applicant):
    stocked.mask("credit", ["sex"], reason="Review", actor="analyst")
    stocked.promote("credit@2", reason="Minute 14", actor="committee")
    decision = client.explain("credit@2", [applicant], ids=["a-1"]).results[0]
    stocked.promote("credit@1", reason="Later")
    record = client.audit_record(decision.audit_id)
    assert (record.model, record.inputs["income"], "sex" in record.inputs) == ("credit@2", 52000, False)
    assert [reason["feature"] for reason in record.result["reasons"]] == [r.feature for r in decision.reasons]
    story = [(event.action, event.version, event.actor) for event in record.history]
    assert story == [
        ("promoted", 2, "committee"),
        ("masked", 2, "analyst"),
        ("promoted", 1, "tester"),
        ("trained", 1, "tester"),
    ]


def test_search_filters_and_pages(client, dated):
    def found(**filters):
        return list(every_item(client.search_audit, limit=3, **filters))

    assert found() == dated
    assert found(id="=day 3") == dated[3:5]
    assert found(id="\0") == []
    assert found(model="credit@2") == dated[1::2]
    assert found(model="credit@production") == dated[::2]
    east = (NEW_YEAR + timedelta(1)).astimezone(timezone(timedelta(hours=9)))
    assert found(model="credit", since=east, until=datetime.fromisoformat("2020-01-03")) == dated[7:9]
    assert found(until="20200102") == dated[-2:]
    with pytest.raises(InputError):
        found(until="2027")
    with pytest.raises(NotFoundError):
        found(model="nope")
    with pytest.raises(InputError):
        found(modle="credit")


def test_every_export_holds_every_record(client, dated, monkeypatch):
    monkeypatch.setattr("honam.io.audit_export.PART", 4)
    assert client.export_audit("all.jsonl") == len(dated)
    lines = Path("all.jsonl").read_text()
    assert lines == honam("audit", "export").out
    assert [json.loads(line)["result"] for line in lines.splitlines()] == [record.result for record in dated]
    for name, read, first_id in (("a.csv", pd.read_csv, "'=day 4"), ("a.parquet", pd.read_parquet, "=day 4")):
        honam("audit", "export", "-o", name)
        table = read(name)
        assert [json.loads(text) for text in table["inputs"]] == [record.inputs for record in dated]
        assert (table["id"][1], pd.Timestamp(table["time"][10])) == (first_id, NEW_YEAR)
        honam("audit", "export", "-o", name, "--until", "2019-01-01")
        assert (len(read(name)), list(read(name))) == (0, list(table))
    assert ".jsonl" in refusal("audit", "export", "-o", "a.xlsx")


def test_prune_needs_an_age_and_is_recorded(client, stocked, dated, monkeypatch):
    monkeypatch.setattr("honam.registry.audit.PRUNED_AT_ONCE", 3)
    assert [attempt("audit", "prune", *flags).code for flags in ((), ("--older-than", "30"))] == [2, 2]
    assert "10 records would be" in honam("audit", "prune", "--older-than", "1y", "--dry-run").out
    assert "10 records were" in honam("audit", "prune", "--older-than", "1y", "--reason", "Retention").out
    event = client.history().items[0]
    assert (event.action, event.reason, event.details["records"]) == ("pruned", "Retention", 10)
    assert stocked.audit.search().items == dated[:1]
    assert "Retention" in honam("models", "history").out


def test_every_kind_of_request_replays_as_a_match(stocked, credit, applicant):
    odd = applicant | {"housing": "boat\0", "income": 10**30, "age": None}
    rows = [*credit[:20].to_dict("records"), {key.upper(): value for key, value in odd.items()}]
    with Server(record_predictions=True) as server, Client(server.url) as client:
        for options in ({}, {"reference": "cutoff"}, {"decomposition": "raw", "top_interactions": "all"}):
            last = client.explain("credit", rows, uncertainty=True, **options).results[-1]
        client.predict("credit", rows, contributions=False)
        assert server.post(f"/audit/{last.audit_id}/replay").json()["matches"] is True
        summary = client.replay_all()
    assert (summary.records, summary.matched, summary.items) == (84, 84, [])
    assert "84 records: 84 match" in honam("audit", "replay").out


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [('"income":52000', '"income":53000', "score"), ('"code":"sex"', '"code":"age"', "reasons")],
)
def test_an_altered_record_does_not_match(client, stocked, applicant, old, new, difference):
    audit_id = client.explain("credit", [applicant]).results[0].audit_id
    with stocked.database.transaction() as connection:
        connection.execute(
            update(sql_schema.audit_records).values(record=func.replace(sql_schema.audit_records.c.record, old, new))
        )
    assert difference in client.replay(audit_id).differences
    assert [attempt("audit", "replay", *one).code for one in ((), (audit_id,))] == [1, 1]


@pytest.mark.slow
def test_replay_against_another_version_says_who_would_flip(client, stocked, credit):
    rows = credit[:1100]
    before = client.explain("credit", rows, ids=list(rows.index)).to_frame()["prediction"]
    after = client.predict(stocked.mask("credit", ["sex"], reason="r").id, rows).to_frame()["prediction"]
    summary = client.replay_all(against="credit@2")
    assert summary == stocked.replay_all(against="credit@2")
    assert {item.id for item in summary.items} == set(rows.index[before != after])
    women, men = summary.groups["sex"]["female"], summary.groups["sex"]["male"]
    assert women.to_favourable == ((before != after) & (after == "repaid") & (rows["sex"] == "female")).sum() > 10
    assert men.to_unfavourable > 10 > men.to_favourable
    assert "sex = female" in honam("audit", "replay", "--against", "credit@2").out
    ages = client.replay_all(against="credit@2", by="age").groups["age"]
    assert [200 < flips.records < 350 for flips in ages.values()] == [True] * 4
    lacking = client.replay(client.explain("credit@2", rows[:1]).results[0].audit_id, against="credit@1")
    assert (lacking.matches, lacking.flipped, lacking.error["feature"]) == (False, False, "sex")


def test_one_requests_records_cannot_fail_anothers(stocked, dated):
    async def write_together():
        writer = AuditWriter(stocked.audit, 60)
        requests = [[prepare(replace(dated[0], audit_id=new_audit_id()), ModelId("credit", n))] for n in (1, 9, 2)]
        outcomes = await asyncio.gather(*map(writer.write, requests), return_exceptions=True)
        await writer.close()
        return [outcome is None for outcome in outcomes]

    assert asyncio.run(write_together()) == [True, False, True]
    assert len(stocked.audit.search().items) == len(dated) + 2


def test_which_version_an_alias_named_at_a_time(client, stocked):
    stocked.mask("credit", ["sex"], reason="r")
    times = []
    for version in (2, 1):
        times.append(datetime.now(UTC))
        stocked.promote(f"credit@{version}", reason=f"To {version}")
    assert [client.promotion("credit", at=time).version for time in times] == [1, 2]
    assert client.promotion("credit").action == "rolled_back"
    assert "To 2" in honam("models", "history", "credit", "--at", times[1].isoformat()).out
    with pytest.raises(NotFoundError, match="named no version"):
        client.promotion("credit", at=NEW_YEAR)


def test_only_a_version_that_nothing_refers_to_can_be_deleted(client, stocked, applicant):
    for parent, feature in (("credit@1", "sex"), ("credit@2", "age"), ("credit@1", "age")):
        stocked.mask(parent, [feature], reason="r")
    client.explain("credit@3", [applicant])
    for version, use in ((1, "alias"), (2, "variant"), (3, "audit record")):
        with pytest.raises(ConflictError, match=use):
            client.delete(f"credit@{version}", reason="r")
    client.predict("credit@4", [applicant])
    client.delete("credit@4", reason="A mistake")
    with pytest.raises(NotFoundError):
        client.explain("credit@4", [applicant])
    assert (stocked.history("credit").items[0].action, stocked.mask("credit", ["age"], reason="r").id) == (
        "deleted",
        "credit@5",
    )


def test_replay_invents_no_flips_for_other_labels_and_hides_no_change_in_an_amount(
    client, stocked, credit, credit_model
):
    recoded = replace(credit_model.target, classes=(0, 1), favourable=0)
    stocked.register("credit", replace(credit_model, target=recoded))
    client.explain("credit", credit[:5])
    summary = client.replay_all(against="credit@2")
    assert (summary.flipped, summary.failed, summary.items[0].error["code"]) == (0, 5, "incomparable_models")

    rows = credit[["age", "debt_ratio"]][:200]
    model = HONAMRegressor(1, random_state=0).fit(rows, rows["age"] + 90 * rows["debt_ratio"]).model_
    stocked.register("amount", model)
    client.explain("amount", rows)
    summary = client.replay_all(against=stocked.mask("amount", ["age"], reason="r").id)
    assert summary.undecided == 200
    assert summary.largest_change == pytest.approx(abs(model.scores(rows) - model.mask(["age"]).scores(rows)).max())


def test_an_alias_can_be_removed_and_its_past_stays(client, stocked, applicant):
    stocked.promote(stocked.mask("credit", ["sex"], reason="r").id, alias="stagign", reason="r")
    then = datetime.now(UTC)
    client.remove_alias("credit", "stagign", reason="A typo")
    assert client.promotion("credit", "stagign", at=then).version == 2
    for ask in (lambda: client.promotion("credit", "stagign"), lambda: client.predict("credit@stagign", [applicant])):
        with pytest.raises(NotFoundError):
            ask()
    assert "not removed" in refusal("models", "remove-alias", "credit", "production", "--reason", "r")
