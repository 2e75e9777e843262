"""An export or a replay in bulk gives what it would if each record were read, and recomputed, on its own."""

import gzip
import json
import subprocess
import sys
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow.parquet
import pytest
from sqlalchemy import update

from honam import Client
from honam.io.frame_writer import write_file
from honam.records.audit_export import PAGE
from honam.records.audit_table import JSON_FIELDS, TEXT_FIELDS
from honam.records.entries import AuditRecord
from honam.records.raw_records import RawRecord
from honam.reports.replay import Replayer
from honam.schema.target import Target, label_key
from honam.storage.audit import AuditLog
from honam.storage.sql_schema import audit_records
from honam_training.decisions import record_decisions
from tests.support.commands import honam
from tests.support.random_compact import random_compact
from tests.support.records import copies, store_as_release_1
from tests.support.servers import Server

NOW = datetime(2026, 3, 1, tzinfo=UTC)
BINARY = Target("y", "log-odds", ("=repaid", "baseline"), threshold=0.5, favourable="=repaid")
TARGETS = {
    "binary": BINARY,
    "flag": Target("y", "log-odds", (False, True), threshold=0.5, favourable=False),
    "classes": Target("y", "logit", (-1, 1, 2), favourable=2),
    "amount": Target("y", "target", threshold=0.0, favourable="high"),
    "undecided": Target("y", "log"),
    "event": Target("y", "log-odds", (0, 1), threshold=0.5, favourable=0).with_horizons("months", (12.0, 24.0)),
}
IDS = [2**70, "", "é\0😀", 'a,"b"\r\nc', " =1+1", "-1.5", "-x", ',"baseline":']
TABLE_TYPES = {
    "time": "datetime64[us, UTC]",
    **dict.fromkeys((*TEXT_FIELDS, "id", "prediction"), "string"),
    "score": "float64",
    **dict.fromkeys((*JSON_FIELDS, "alias"), "string"),
    "promotion_id": "Int64",
}

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def mixed(registry):
    """Every kind of target, with and without ids, options and an alias, from batches and from single rows."""
    for name, target in TARGETS.items():
        model, frame = random_compact(0, 2, target)
        registry.register(name, model)
        record_decisions(registry, f"{name}@1", frame[: len(IDS)], IDS, NOW)
        registry.explain(name, frame[:3], strict=False, decomposition="raw", top_interactions="all", uncertainty=True)
        for row in range(3):
            registry.explain(name, frame[row : row + 1], strict=False)
    return registry


@pytest.fixture
def alone(monkeypatch):
    """The audit ids of the records that are recomputed on their own."""
    audit_ids, replay = [], Replayer.replay
    monkeypatch.setattr(
        Replayer, "replay", lambda self, record: audit_ids.append(record.audit_id) or replay(self, record)
    )
    return audit_ids


def damage(registry, record):
    with registry.database.transaction() as connection:
        connection.execute(update(audit_records).filter_by(audit_id=record.audit_id).values(compressed=b"damaged"))


def table_row(record):
    return vars(record) | {
        "id": None if record.id is None else str(record.id),
        "prediction": None if record.is_damaged else label_key(record.result["prediction"]),
        "score": record.result["score"],
        **{name: msgspec.json.encode(getattr(record, name)).decode() for name in JSON_FIELDS},
    }


def one_by_one(registry):
    return Replayer(registry._store.load_with_hash).summarise(registry.audit_records())


def test_a_raw_record_has_a_records_fields():
    assert RawRecord.__struct_fields__ == tuple(field.name for field in fields(AuditRecord))


def test_each_file_is_as_it_would_be_from_whole_records(mixed, monkeypatch, caplog):
    monkeypatch.setattr("honam.records.audit_export.BATCH_ROWS", 13)
    damage(mixed, victim := mixed.search_audit().items[20])
    records = list(mixed.audit_records())
    frame = pd.DataFrame(map(table_row, records), columns=list(TABLE_TYPES), dtype=object).astype(TABLE_TYPES)
    for name in ("expected.csv", "expected.parquet"):
        write_file([frame], Path(name))
    with Server() as server, Client(server.url) as client:
        for api in (mixed, client):
            caplog.clear()
            for suffix in ("jsonl", "csv", "csv.gz", "parquet"):
                assert api.export_audit(f"a.{suffix}") == len(records)
            assert caplog.text.count(victim.audit_id) == 4
            assert Path("a.jsonl").read_bytes() == msgspec.json.Encoder().encode_lines(records)
            assert Path("a.csv").read_bytes() == Path("expected.csv").read_bytes()
            assert gzip.decompress(Path("a.csv.gz").read_bytes()) == Path("expected.csv").read_bytes()
            assert pyarrow.parquet.read_table("a.parquet").equals(pyarrow.parquet.read_table("expected.parquet"))
            pd.testing.assert_frame_equal(pd.read_parquet("a.parquet"), pd.read_parquet("expected.parquet"))


@sqlite_only
def test_a_plain_record_that_was_laid_out_anew_is_still_one_line(registry, sample):
    AuditLog(registry.database).append(copies(sample, "ab"))
    lines = honam("audit", "export").out
    store_as_release_1(registry, lambda text: json.dumps(json.loads(text), indent=2))
    assert list(map(json.loads, honam("audit", "export").out.splitlines())) == list(map(json.loads, lines.splitlines()))


@sqlite_only
def test_an_export_that_cannot_be_read_to_its_end_leaves_no_file(registry, sample, monkeypatch):
    monkeypatch.setattr("honam.records.audit_export.BATCH_ROWS", 1)
    monkeypatch.setattr("honam.storage.audit_reading.READ_BYTES", 1)
    AuditLog(registry.database).append(copies(replace(sample, backend=None), "a") + copies(sample, "bc"))
    monkeypatch.setitem(PAGE, "limit", 1)
    for name in ("a.jsonl", "a.csv", "a.parquet"):
        with pytest.raises(msgspec.ValidationError):
            registry.export_audit(name)
        assert not list(Path().glob(f"*{name}*"))


def test_the_writers_need_no_pandas():
    script = """
import sys
from datetime import UTC, datetime
import msgspec
from honam.records.audit_export import write_records
from honam.records.entries import AuditRecord
from honam.records.raw_records import decode_raw
record = decode_raw(msgspec.json.encode(AuditRecord.damaged("a", datetime.now(UTC), "m@1")))
for name in ("a.jsonl", "a.csv", "a.parquet"):
    write_records([record], name)
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_no_whole_record_is_recomputed_on_its_own(mixed, alone):
    summary = mixed.replay_all()
    assert alone == []
    assert summary.matched == 14 * len(TARGETS)
    assert summary.undecided == 14
    assert summary == one_by_one(mixed)


def with_first(items, **changes):
    return [items[0] | changes, *items[1:]]


TAMPERINGS = {
    "score": lambda result: result | {"score": result["score"] + 0.1},
    "rounding": lambda result: result | {"score": result["score"] + 1e-12},
    "prediction": lambda result: (
        result | {"prediction": "baseline" if result["prediction"] == "=repaid" else "=repaid"}
    ),
    "term": lambda result: result | {"features": {name: value + 0.1 for name, value in result["features"].items()}},
    "key": lambda result: result | {"features": {f"{name} ": value for name, value in result["features"].items()}},
    "order": lambda result: dict(reversed(result.items())),
    "new key": lambda result: result | {"note": 1},
    "lost key": lambda result: {name: value for name, value in result.items() if name != "remainder"},
    "text": lambda result: result | {"reasons": with_first(result["reasons"], text="Another")},
    "value": lambda result: result | {"reasons": with_first(result["reasons"], value="another")},
    "lost reason": lambda result: result | {"reasons": result["reasons"][1:]},
    "interaction": lambda result: result | {"interactions": with_first(result["interactions"], features=["a", "b"])},
}


@sqlite_only
def test_whatever_was_altered_has_the_verdict_that_it_has_on_its_own(mixed, alone):
    def append(**changes):
        rows = copies(record, [record.id], **changes)
        for row in rows:  # so that nothing else differs
            row.json = row.json.replace(record.audit_id.encode(), row.audit_id.encode())
        AuditLog(mixed.database).append(rows)

    record = next(each for each in mixed.audit_records(model="binary") if each.id and each.result["reasons"])
    append()
    for tamper in TAMPERINGS.values():
        append(result=tamper(record.result))
    append(model_sha256="0" * 64)
    append(options=record.options | {"reference": "nobody"})
    append(options=record.options | {"top_interactions": 1})
    damage(mixed, mixed.search_audit(model="amount").items[0])
    summary = mixed.replay_all()
    assert len(alone) == len(TAMPERINGS) + 4
    assert len(summary.items) == len(alone) - 2  # the rounding and the order are no difference
    assert summary == one_by_one(mixed)

    append(inputs={})  # which fails its batch
    append(inputs=dict.fromkeys(record.inputs, "x" * 2000))
    with Server() as server, Client(server.url) as client:
        assert client.replay_all() == mixed.replay_all() == one_by_one(mixed)


@sqlite_only
def test_a_replay_loads_a_version_once_for_all_its_pages(registry, sample, monkeypatch):
    monkeypatch.setitem(PAGE, "limit", 1)
    AuditLog(registry.database).append(copies(sample, "abc"))
    loads, load = [], registry._store.load_with_hash
    monkeypatch.setattr(registry._store, "load_with_hash", lambda model_id: loads.append(model_id) or load(model_id))
    assert [registry.replay_all().matched for _ in range(2)] == [3, 3]
    assert loads == ["m@1", "m@1"]  # and afresh for each replay, since the file may have been altered
