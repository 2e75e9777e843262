import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pandas as pd
import pytest

from honam import Client
from honam.errors import InputError, NotFoundError
from honam.records.ids import ModelId
from honam.records.pages import every_item
from honam.storage.audit import AuditLog, Submission, new_audit_ids, prepare
from honam_service.audit_writer import AuditWriter
from tests.support.commands import attempt, honam, refusal
from tests.support.records import as_stored
from tests.support.servers import eventually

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
    sample = stocked.search_audit().items[0]
    records = [
        replace(sample, audit_id=new_audit_ids(1)[0], time=NEW_YEAR + timedelta(day), id=f"=day {day}", model=model)
        for day in range(5)
        for model in ("credit@1", "credit@2")
    ]
    AuditLog(stocked.database).append([prepare(as_stored(record), ModelId.parse(record.model)) for record in records])
    return [sample, *reversed(records)]


def test_one_lookup_says_which_model_from_what_why_and_who_approved_it(client, stocked, applicant):
    stocked.mask("credit", ["sex"], reason="Review", actor="analyst")
    stocked.promote("credit@2", reason="Minute 14", actor="committee")
    eventually(lambda: client.predict("credit", [applicant]).model == "credit@2")
    decision = client.explain("credit", [applicant], ids=["a-1"]).results[0]
    stocked.promote("credit@1", reason="Later", accept=["masked_features_return"])
    record = client.audit_record(decision.audit_id)
    assert record.model == "credit@2"
    assert record.inputs["income"] == 52000
    assert "sex" not in record.inputs
    assert [reason["feature"] for reason in record.result["reasons"]] == [r.feature for r in decision.reasons]
    story = [(event.action, event.version, event.actor) for event in record.history]
    assert story == [
        ("promoted", 2, "committee"),
        ("masked", 2, "analyst"),
        ("trained", 1, "tester"),
    ]
    assert record.was_promoted


def test_a_parents_approval_is_not_its_variants(client, stocked, applicant):
    def decide():
        return client.explain("credit@2", [applicant]).results[0].audit_id

    stocked.mask("credit", ["sex"], reason="Review")
    early = decide()
    stocked.promote("credit@2", reason="Approved")
    stocked.promote("credit@1", reason="Withdrawn", accept=["masked_features_return"])
    for record in (stocked.audit_record(early), client.audit_record(early)):
        assert record.was_promoted is False
        assert [event.action for event in record.history] == ["masked", "trained"]
    assert "Approval: None. The caller asked for credit@2 by its number" in honam("audit", "show", early).err
    late = decide()
    assert [event.reason for event in client.audit_record(late).history[:2]] == ["Withdrawn", "Approved"]
    assert honam("audit", "show", late).err == honam("audit", "show", early).err
    approved = stocked.explain("credit", [applicant]).results[0].audit_id
    assert honam("audit", "show", approved).err == ""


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
    monkeypatch.setattr("honam.records.audit_export.BATCH_ROWS", 4)
    assert client.export_audit("all.jsonl") == len(dated)
    lines = Path("all.jsonl").read_text()
    assert lines == honam("audit", "export").out
    assert [json.loads(line)["result"] for line in lines.splitlines()] == [record.result for record in dated]
    for name, read, first_id in (("a.csv", pd.read_csv, "'=day 4"), ("a.parquet", pd.read_parquet, "=day 4")):
        honam("audit", "export", "-o", name)
        table = read(name)
        assert [json.loads(text) for text in table["inputs"]] == [record.inputs for record in dated]
        assert table["id"][1] == first_id
        assert pd.Timestamp(table["time"][10]) == NEW_YEAR
        honam("audit", "export", "-o", name, "--until", "2019-01-01")
        assert len(read(name)) == 0
        assert list(read(name)) == list(table)
    assert ".jsonl" in refusal("audit", "export", "-o", "a.xlsx")


def test_prune_needs_an_age_and_is_recorded(client, stocked, dated, monkeypatch):
    monkeypatch.setattr("honam.storage.audit_removal.MAX_RECORDS", 3)
    assert [attempt("audit", "prune", *flags).code for flags in ((), ("--older-than", "30"))] == [2, 2]
    assert "10 records would be" in honam("audit", "prune", "--older-than", "1y", "--dry-run").out
    assert "10 records were" in honam("audit", "prune", "--older-than", "1y", "--reason", "Retention").out
    event = client.history().items[0]
    assert event.action == "pruned"
    assert event.reason == "Retention"
    assert event.details["records"] == 10
    assert stocked.search_audit().items == dated[:1]
    assert "Retention" in honam("models", "history").out


def test_one_requests_records_cannot_fail_anothers(stocked, dated):
    async def write_together():
        writer = AuditWriter(AuditLog(stocked.database), 60)
        requests = [
            [prepare(as_stored(replace(dated[0], audit_id=new_audit_ids(1)[0])), ModelId("credit", n))]
            for n in (1, 9, 2)
        ]
        outcomes = await asyncio.gather(*map(writer.write, map(Submission, requests)), return_exceptions=True)
        await writer.close()
        return [outcome is True for outcome in outcomes]

    assert asyncio.run(write_together()) == [True, False, True]
    assert len(stocked.search_audit().items) == len(dated) + 2


def test_unknown_keys_and_whole_numbers_come_back_as_they_were_stored(client, stocked, dated):
    result = dated[0].result | {"score": 1, "from_a_later_release": [2]}
    record = replace(dated[0], audit_id=new_audit_ids(1)[0], result=result)
    AuditLog(stocked.database).append([prepare(as_stored(record), ModelId.parse(record.model))])
    for found in (stocked.audit_record(record.audit_id), client.audit_record(record.audit_id)):
        assert json.dumps(found.result) == json.dumps(result)


def test_which_version_an_alias_named_at_a_time(client, stocked):
    stocked.mask("credit", ["sex"], reason="r")
    times = []
    for version in (2, 1):
        times.append(datetime.now(UTC))
        stocked.promote(f"credit@{version}", reason=f"To {version}", accept=["masked_features_return"])
    assert [client.promotion("credit", at=time).version for time in times] == [1, 2]
    assert client.promotion("credit").action == "rolled_back"
    assert "To 2" in honam("models", "history", "credit", "--at", times[1].isoformat()).out
    with pytest.raises(NotFoundError, match="named no version"):
        client.promotion("credit", at=NEW_YEAR)


def test_a_download_is_the_exported_file_up_to_its_limit(server, client, stocked, applicant, monkeypatch):
    client.explain("credit", [applicant] * 3, ids=["=1+1", "b", "c"])
    for suffix in ("csv", "jsonl"):
        stocked.export_audit(f"all.{suffix}")
        assert server.get("/audit/export", params={"format": suffix}).content == Path(f"all.{suffix}").read_bytes()
    monkeypatch.setattr("honam.lifecycle.audit.MAX_DOWNLOAD_RECORDS", 2)
    assert server.get("/audit/export").status_code == 413
    assert server.get("/audit/export", params={"id": "b"}).text.count("\n") == 2
