"""A reader that goes on from where it stopped misses nothing, whatever commits are under way."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from honam import Client
from honam.errors import UnavailableError
from honam.storage.audit import AuditLog, Submission
from honam.storage.commit_order import insert_records
from honam_service.audit_writer import AuditWriter
from tests.support.commands import honam
from tests.support.loads import statuses, under_load
from tests.support.records import copies, ids_of, table_rows
from tests.support.servers import serving

postgresql_only = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@postgresql_only
def test_the_feed_waits_for_a_lower_number_that_commits_later_and_holds_up_no_writer(registry, sample):
    with ThreadPoolExecutor(1) as pool:
        with registry.database.transaction() as connection:
            insert_records(connection, table_rows(registry, sample, ["slow"]), set_time=True)
            AuditLog(registry.database).append(copies(sample, ["quick"]), set_time=True)
            reading = pool.submit(registry.audit_feed)
            assert not wait([reading], 0.3).done
            AuditLog(registry.database).append(copies(sample, ["meanwhile"]), set_time=True)
        first = reading.result()
    rest = registry.audit_feed(cursor=first.cursor)
    assert ids_of(first.items + rest.items) == ["slow", "quick", "meanwhile"]


@postgresql_only
def test_a_stalled_writer_is_an_error_and_never_a_short_answer(registry, sample, monkeypatch):
    monkeypatch.setattr("honam.storage.commit_order.MAX_WAIT_SECONDS", 0)
    with registry.database.transaction() as connection:
        insert_records(connection, table_rows(registry, sample, ["stalled"]), set_time=True)
        with pytest.raises(UnavailableError, match="writing audit records"):
            registry.search_audit(until=datetime.now(UTC))


def test_a_window_waits_for_a_commit_that_belongs_in_it(registry, sample):
    with ThreadPoolExecutor(1) as pool:
        with registry.database.transaction() as connection:
            insert_records(connection, table_rows(registry, sample, ["slow"]), set_time=True)
            reading = pool.submit(registry.search_audit, until=datetime.now(UTC))
            assert not wait([reading], 0.3).done
        assert ids_of(reading.result().items) == ["slow"]


def test_a_record_that_queued_while_a_window_was_read_falls_in_the_next(registry, sample):
    async def write():
        writer = AuditWriter(AuditLog(registry.database), 60)
        await writer.write(Submission(queued))
        await writer.close()

    queued = copies(sample, ["queued"])
    boundary = datetime.now(UTC)
    assert registry.search_audit(until=boundary).items == []
    asyncio.run(write())
    (record,) = registry.search_audit(since=boundary).items
    assert record.time >= boundary
    assert registry.audit_record(record.audit_id).time == record.time


def test_a_window_that_ends_in_a_moment_is_waited_for_and_a_later_one_is_called_open(registry, sample):
    until = datetime.now(UTC) + timedelta(seconds=0.2)
    assert honam("audit", "export", "--until", until.isoformat()).err == ""
    assert datetime.now(UTC) >= until
    assert "in the future" in honam("audit", "export", "--until", "2999-01-01").err


@pytest.mark.slow
def test_cursors_and_windows_each_give_every_record_once_while_two_workers_write(registry, sample):
    def exported(name):
        return [json.loads(line)["audit_id"] for line in Path(name).read_text().splitlines()]

    def export_both_ways():
        now, name = datetime.now(UTC), f"{len(boundaries)}.jsonl"
        client.export_audit("window.jsonl", since=boundaries[-1], until=now)
        by_window.extend(exported("window.jsonl"))
        client.export_audit(name, cursor_file="cursor")
        by_cursor.extend(exported(name))
        boundaries.append(now)

    by_cursor, by_window, boundaries = [], [], [None]
    request = {"model": "m", "rows": [sample.inputs] * 2}
    with serving("--workers", "2") as http, Client(str(http.base_url)) as client:
        with under_load(http.base_url, "/explain", request, 8, {"Connection": "close"}) as outcomes:
            for _ in range(30):
                export_both_ways()
        export_both_ways()
    assert statuses(outcomes) == {200}
    received = sorted(result["audit_id"] for answer in outcomes for result in answer.json()["results"])
    assert len(received) > 30
    assert sorted(by_cursor) == received
    assert sorted(by_window) == received
