"""However many large records there are, reading them takes the memory of a few."""

import json
import sys
import tracemalloc
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from honam import Client
from honam.errors import InputError
from honam.records.audit_export import PAGE
from honam.records.pages import every_item
from honam.storage.audit import AuditLog
from honam_cli import audit as commands
from tests.support.commands import honam
from tests.support.records import copies, ids_of
from tests.support.servers import Server

RECORD_BYTES, RECORDS = 100_000, 100


def peak_bytes(work):
    work()  # so that imports are not counted
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_every_way_to_read_large_records_holds_only_a_few(registry, sample, monkeypatch):
    def stream(path):
        with server.stream("GET", path, params={"limit": 1000}) as response:
            assert sum(map(len, response.iter_bytes())) > RECORDS * RECORD_BYTES

    def command(function, **options):
        with Path("output").open("w") as output, redirect_stdout(output):
            function(**options)
            assert sys.stdout.tell() > RECORDS

    for limit in ("storage.audit_reading.READ_BYTES", "records.audit_export.BATCH_BYTES"):
        monkeypatch.setattr(f"honam.{limit}", RECORD_BYTES)
    monkeypatch.setitem(PAGE, "max_bytes", RECORD_BYTES * 3)
    AuditLog(registry.database).append(copies(sample, range(RECORDS), warnings=[{"message": "x" * RECORD_BYTES}]))
    with Server() as server, Client(server.url) as client:
        ways = {
            "search route": lambda: stream("/audit"),
            "feed route": lambda: stream("/audit/feed"),
            "search command": lambda: command(commands.search, limit=1000, as_json=True),
            "feed command": lambda: command(commands.feed, limit=1000),
            "export": lambda: registry.export_audit("a.parquet"),
            "flat export": lambda: registry.export_audit("a.csv", flat=True),
            "client's export": lambda: client.export_audit("a.jsonl"),
            "records": lambda: [record.inputs for record in registry.audit_records(model="m@1")],
            "drift": lambda: registry.drift("m"),
            "replay": lambda: registry.replay_all(),
            "replay of a page": lambda: client.replay_all(limit=1000),
        }
        shares = {name: peak_bytes(work) / (RECORDS * RECORD_BYTES) for name, work in ways.items()}
    assert {name: share for name, share in shares.items() if share > 0.35} == {}


def test_a_page_is_whole_unless_it_is_given_a_size(registry, sample, monkeypatch):
    monkeypatch.setattr("honam.storage.audit_reading.READ_BYTES", 1)
    rows = copies(replace(sample, inputs={"note": 'é\u2028"\n'}), range(5))
    size = rows[0].json_bytes
    AuditLog(registry.database).append(rows)
    with Server() as server, Client(server.url) as client:
        whole = registry.search_audit()
        assert ids_of(whole.items) == [4, 3, 2, 1, 0]
        assert client.search_audit() == whole
        assert json.loads(honam("audit", "search", "--json").out) == server.get("/audit").json()
        for search in (registry.search_audit, client.search_audit):
            assert ids_of(search(max_bytes=2 * size).items) == [4, 3]
            assert list(every_item(search, max_bytes=1)) == whole.items
            with pytest.raises(InputError, match="max_bytes"):
                search(max_bytes=0)
        for front_end in (registry, client):
            assert front_end.replay_all(limit=5, max_bytes=2 * size).records == 2
    assert json.loads(honam("audit", "search", "--json", "--id", "none").out) == {"items": [], "next": None}


def test_records_that_are_pruned_during_a_read_are_left_out(registry, sample, monkeypatch):
    monkeypatch.setitem(PAGE, "max_bytes", 1)
    AuditLog(registry.database).append(copies(sample, "abc"))
    records = registry.audit_records()
    assert next(records).id == "c"
    registry.prune_audit(timedelta(0))
    assert list(records) == []
