"""Listing and exporting the favourable or the unfavourable decisions."""

import csv
import io
import json
from base64 import urlsafe_b64decode
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import update

from honam import Client
from honam.errors import InputError
from honam.records.ids import ModelId
from honam.records.pages import every_item
from honam.schema.target import Target
from honam.storage.audit import AuditLog, prepare
from honam.storage.audit_json import stored_json
from honam.storage.audit_search import every_key
from honam.storage.sql_schema import audit_records
from honam_training.decisions import record_decisions
from tests.support.commands import honam, refusal
from tests.support.random_compact import random_compact
from tests.support.records import as_stored, copies, ids_of, registered_sample, store_as_release_1
from tests.support.servers import Server

NOW = datetime(2026, 3, 1, tzinfo=UTC)
DECISIONS = ("favourable", "unfavourable")
BINARY = Target("y", "log-odds", ("repaid", "défault"), threshold=0.5, favourable="repaid")
TARGETS = {
    "binary@1": BINARY,
    "binary@2": replace(BINARY, favourable="défault"),
    "binary@3": replace(BINARY, favourable=None),
    "flag@1": Target("y", "log-odds", (False, True), threshold=0.5, favourable=False),
    "classes@1": Target("y", "logit", (0, 1, 2), favourable=0),
    "amount@1": Target("y", "target", threshold=0.0, favourable="high"),
    "amount@2": Target("y", "target", threshold=0.0, favourable="low"),
    "amount@3": Target("y", "target", favourable="low"),
    "count@1": Target("y", "log", threshold=1.0, favourable="low"),
    "event@1": BINARY.with_horizons("months", (12.0, 24.0)),
}
FIXED = ["time", "audit_id", "id", "model", "decision", "prediction", "chance", "chance_of"]


@pytest.fixture
def expected(registry):
    """By the caller's id, oldest first: each decision, as its model makes it from the scores."""
    decisions = {}
    for version, target in TARGETS.items():
        model, frame = random_compact(0, 2, target)
        frame, scores = frame[:30], model.scores(frame[:30])
        if target.threshold is not None:  # so that both decisions occur
            target = replace(target, threshold=float(np.median(target.inverse_link(scores))))
        assert registry.register(version.partition("@")[0], replace(model, target=target)).id == version
        ids, favoured = [f"{version} {row}" for row in range(len(frame))], target.favours(scores)
        record_decisions(registry, version, frame, ids, NOW)
        words = [None] * len(ids) if favoured is None else np.where(favoured, *DECISIONS).tolist()
        assert set(words) in ({None}, set(DECISIONS))
        decisions.update(zip(ids, words, strict=True))
    return decisions


def having(expected, decision, prefix=""):
    return [each for each in expected if expected[each] == decision and each.startswith(prefix)]


def fed(api, **filters):
    pages = [api.audit_feed(limit=7, **filters)]
    while pages[-1].more:
        pages.append(api.audit_feed(limit=7, cursor=pages[-1].cursor, **filters))
    return [record for page in pages for record in page.items]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.slow
@pytest.mark.parametrize("is_release_1", [False, True])
def test_each_record_is_judged_by_its_own_versions_rule(registry, expected, is_release_1, monkeypatch):
    monkeypatch.setattr("honam.storage.audit_search.CHECK_RECORDS", 4)
    if is_release_1:
        store_as_release_1(registry)
    assert {record.id: record.decision for record in registry.audit_records()} == expected
    for decision in DECISIONS:
        wanted = having(expected, decision)
        assert ids_of(every_item(registry.search_audit, limit=7, decision=decision)) == wanted[::-1]
        assert ids_of(fed(registry, decision=decision)) == wanted
        assert len(registry.search_audit(limit=len(wanted) - 1, decision=decision).items) == len(wanted) - 1
        assert registry.search_audit(limit=len(wanted), decision=decision).next is None
        for model in ("amount", "amount@2", "amount@3"):
            assert ids_of(fed(registry, model=model, decision=decision)) == having(expected, decision, model)


def test_the_routes_and_the_commands_take_it_and_show_it(registry, expected):
    wanted = having(expected, "unfavourable", "binary")[::-1]
    filters, flags = {"model": "binary", "decision": "unfavourable"}, ("--model=binary", "--decision=unfavourable")
    with Server() as server, Client(server.url, registry.keys.create("auditor", ["audit"])) as client:
        assert {record.id: record.decision for record in client.audit_records()} == expected
        assert ids_of(fed(client, **filters)) == wanted[::-1]
        assert client.replay_all(**filters).matched == client.export_audit("a.csv", flat=True, **filters) == len(wanted)
        assert client.audit_record(client.search_audit(**filters).items[0].audit_id).decision == "unfavourable"
        downloaded = server.get("/audit/export", params={"flat": "true", **filters}).text
        assert server.get("/audit", params={"decision": "declined"}).status_code == 422
    assert [row["id"] for row in rows_of(downloaded)] == wanted
    assert downloaded == Path("a.csv").read_text() == honam("audit", "export", "--flat", *flags).out
    for command in ("search", "feed"):
        header, *lines = honam("audit", command, *flags).out.splitlines()
        assert "DECISION" in header
        assert ["unfavourable" in line for line in lines] == [True] * len(wanted)
    assert honam("audit", "replay", *flags).out.startswith(f"{len(wanted)} records")
    for count in (len(wanted), 0):
        honam("audit", "export", "--flat", "--cursor-file", "cursor", "-o", f"{count}.csv", *flags)
        assert len(pd.read_csv(f"{count}.csv")["decision"]) == count
    assert "flat table" in refusal("audit", "export", "--flat", "-o", "a.jsonl")


def test_an_amount_at_the_threshold_reaches_it_and_the_one_just_below_does_not(registry):
    threshold = 0.1 + 0.2
    sample = registered_sample(registry)
    registry.register("m", random_compact(0, 2, Target("y", "target", threshold=threshold, favourable="high"))[0])
    for name, amount in (("at", threshold), ("below", 0.3)):
        result = {"prediction": amount, "reaches_threshold": amount >= threshold, "score": amount}
        AuditLog(registry.database).append(copies(sample, [name], model="m@2", result=result))
    assert [ids_of(registry.audit_records(decision=decision)) for decision in DECISIONS] == [["at"], ["below"]]


def test_a_cursor_keeps_to_its_decision_and_is_unchanged_without_one(stocked, credit):
    record_decisions(stocked, "credit", credit[:5], range(5), NOW)
    plain, declines = stocked.audit_feed(limit=2).cursor, stocked.audit_feed(decision="unfavourable").cursor
    positions = [[key.sequence, "2026-03-01T00:00:00Z"] for key in sorted(every_key(stocked.database, {}))]
    assert json.loads(urlsafe_b64decode(plain)) == [None, None, positions[1], positions[4]]
    assert ids_of(stocked.audit_feed(cursor=plain).items) == [2, 3, 4]
    for cursor, decision in ((plain, "unfavourable"), (declines, "favourable"), (declines, None)):
        with pytest.raises(InputError, match="another decision"):
            stocked.audit_feed(cursor=cursor, decision=decision)


def test_the_decision_is_never_stored(stocked, credit):
    record_decisions(stocked, "credit", credit[:1], [1], NOW)
    (key,) = every_key(stocked.database, {})
    with stocked.database.transaction() as connection:
        stored = stored_json(connection, [key.sequence])[key.sequence]
    assert list(json.loads(stored))[-3:] == ["release", "alias", "promotion_id"]
    assert prepare(as_stored(stocked.search_audit().items[0]), ModelId("credit", 1)).json == stored


def test_a_damaged_record_is_not_hidden_by_the_filter(stocked, credit):
    record_decisions(stocked, "credit", credit[:1], [1], NOW)
    store_as_release_1(stocked)
    with stocked.database.transaction() as connection:
        connection.execute(update(audit_records).values(record="z"))
    (row,) = rows_of(honam("audit", "export", "--flat", "--decision", "unfavourable").out)
    assert (row["decision"], row["prediction"]) == ("", "(damaged)")


def test_a_flat_table_gives_each_kind_of_models_chance_and_reasons(registry, expected):
    registry.export_audit("a.csv", flat=True)
    rows = rows_of(Path("a.csv").read_text())
    assert list(rows[0])[:10] == [*FIXED, "reason_1_text", "reason_1_code"]
    for row, record in zip(rows, registry.audit_records(), strict=True):
        result, name = record.result, record.model.partition("@")[0]
        assert (row["audit_id"], row["model"], pd.Timestamp(row["time"])) == (record.audit_id, record.model, NOW)
        assert row["decision"] == (expected[row["id"]] or "")
        assert row["prediction"] == str(result["prediction"]).lower()
        if name in ("amount", "count"):
            assert row["chance"] == row["chance_of"] == ""
        elif name == "event":
            assert (float(row["chance"]), row["chance_of"]) == (pytest.approx(result["risks"]["12"]), "défault by 12")
        else:
            label = {"binary": "défault", "flag": "true", "classes": row["prediction"]}[name]
            assert (float(row["chance"]), row["chance_of"]) == (result["probabilities"][label], label)
        reasons = [cell for column, cell in row.items() if column.startswith("reason_") and cell]
        assert reasons == [reason[key] for reason in result.get("reasons") or () for key in ("text", "code")]


def test_a_flat_table_loses_no_input_and_keeps_text_as_text(registry, monkeypatch):
    monkeypatch.setattr("honam.records.audit_export.BATCH_ROWS", 1)
    sample, log = registered_sample(registry), AuditLog(registry.database)
    log.append(copies(sample, [2**70], inputs={"time": 2**70, "=A1": 'a,"b"\nc', "n": True}))
    log.append(copies(sample, ["=1+1"], inputs={"id": "@SUM(A1)", "n": -7, "none": None}))
    columns = ["id", "input_id", "input_n", "input_none", "input_time", "input_=A1"]
    older = [str(2**70), "", "true", "", str(2**70), 'a,"b"\nc']
    for name, quote in (("a.csv", "'"), ("a.parquet", "")):
        registry.export_audit(name, flat=True)
        table = pd.read_csv(name, dtype=str) if quote else pd.read_parquet(name)
        assert list(table) == FIXED + columns[1:]
        newer = [f"{quote}=1+1", f"{quote}@SUM(A1)", "-7", "", "", ""]
        assert table[columns].fillna("").to_numpy().tolist() == [newer, older]
        assert registry.export_audit(name, flat=True, id="nobody") == 0
    assert list(pd.read_csv("a.csv")) == list(pd.read_parquet("a.parquet")) == FIXED
