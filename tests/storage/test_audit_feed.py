import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import delete

from honam import Client, Registry
from honam.errors import InputError
from honam.storage import sql_schema
from honam.storage.audit import AuditLog
from tests.support.commands import honam, refusal
from tests.support.records import copies, ids_of, registered_sample
from tests.support.servers import Server

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_the_feed_is_in_commit_order_whatever_the_times(registry, sample):
    empty = registry.audit_feed()
    assert empty.items == []
    AuditLog(registry.database).append(copies(sample, "abc"))
    first = registry.audit_feed(limit=2, cursor=empty.cursor)
    AuditLog(registry.database).append(copies(sample, "d", time=LONG_AGO))
    second = registry.audit_feed(limit=2, cursor=first.cursor)
    third = registry.audit_feed(cursor=second.cursor)
    assert [ids_of(page.items) for page in (first, second, third)] == [["a", "b"], ["c"], ["d"]]
    assert [page.more for page in (first, second, third)] == [True, False, False]
    assert registry.audit_feed(cursor=third.cursor).cursor == third.cursor


@pytest.mark.parametrize("age", [timedelta(0), timedelta(days=1)], ids=["all", "the latest"])
def test_a_cursor_survives_the_pruning_of_its_record(registry, sample, age):
    AuditLog(registry.database).append(copies(sample, "a") + copies(sample, "bc", time=LONG_AGO))
    cursor = registry.audit_feed().cursor
    registry.prune_audit(age)
    after_prune = registry.audit_feed(cursor=cursor)
    assert after_prune.items == []
    AuditLog(registry.database).append(copies(sample, "d"))
    assert ids_of(registry.audit_feed(cursor=cursor).items) == ["d"]
    assert ids_of(registry.audit_feed(cursor=after_prune.cursor).items) == ["d"]


def test_the_feed_is_filtered_and_refuses_what_would_skip_records(registry, sample):
    AuditLog(registry.database).append(copies(sample, "ab") + copies(registered_sample(registry, "other"), "bc"))
    assert ids_of(registry.audit_feed(model="other").items) == ["b", "c"]
    assert ids_of(registry.audit_feed(model="m@1", id="b").items) == ["b"]
    cursor = registry.audit_feed(model="m").cursor
    refused = {
        "another id or model": {"cursor": cursor, "model": "other"},
        "no until": {"until": LONG_AGO},
        "can move": {"model": "m@production"},
        "not one that": {"cursor": registry.search_audit(limit=1).next},
    }
    for cause, options in refused.items():
        with pytest.raises(InputError, match=cause):
            registry.audit_feed(**options)


def test_a_cursor_from_another_registry_or_from_before_a_restore_is_refused(registry, sample):
    AuditLog(registry.database).append(copies(sample, "a"))
    cursor = registry.audit_feed().cursor
    with Registry("sqlite:///other.db") as other, pytest.raises(InputError, match="another registry"):
        other.audit_feed(cursor=cursor)
    with registry.database.transaction() as connection:
        connection.execute(delete(sql_schema.audit_records))
    registry.prune_audit(timedelta(days=1))
    with pytest.raises(InputError, match="restore"):
        registry.audit_feed(cursor=cursor)


@sqlite_only
def test_every_front_end_goes_on_from_one_cursor_file(registry, sample, monkeypatch):
    monkeypatch.setattr("honam.records.audit_export.PAGE", {"limit": 2})
    AuditLog(registry.database).append(copies(sample, "abc"))
    honam("audit", "export", "--cursor-file", "cursor", "-o", "1.parquet")
    assert list(pd.read_parquet("1.parquet")["id"]) == ["a", "b", "c"]
    AuditLog(registry.database).append(copies(sample, "d"))
    assert json.loads(honam("audit", "export", "--cursor-file", "cursor").out)["id"] == "d"
    AuditLog(registry.database).append(copies(sample, "ef"))
    with Server() as server, Client(server.url) as client:
        assert client.export_audit("2.jsonl", cursor_file="cursor") == 2
        assert client.audit_feed(limit=4) == registry.audit_feed(limit=4)
        assert json.loads(honam("audit", "feed", "--json").out) == server.get("/audit/feed").json()
    assert registry.export_audit("3.jsonl", cursor_file="cursor") == 0
    assert "For later ones" in honam("audit", "feed", "--cursor", Path("cursor").read_text().strip()).err


@sqlite_only
def test_an_export_that_fails_or_would_overwrite_leaves_the_cursor(registry, sample):
    AuditLog(registry.database).append(copies(sample, "a"))
    registry.export_audit("taken.jsonl", cursor_file="cursor")
    AuditLog(registry.database).append(copies(sample, "b"))
    for output, cause in {"taken.jsonl": "is taken", "no/a.jsonl": "does not exist", "a.xlsx": ".jsonl"}.items():
        assert cause in refusal("audit", "export", "--cursor-file", "cursor", "-o", output)
    assert "is taken" in refusal("audit", "export", "--cursor-file", "a.jsonl", "-o", "a.jsonl")
    assert "cursor is not" in refusal("audit", "export", "--cursor-file", "taken.jsonl")
    assert json.loads(Path("taken.jsonl").read_text())["id"] == "a"
    assert registry.export_audit("next.jsonl", cursor_file="cursor") == 1
