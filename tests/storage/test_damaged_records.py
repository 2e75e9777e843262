"""One damaged record is named, and the rest are served."""

import json
from pathlib import Path

import pytest
from sqlalchemy import select, update

from honam import HonamError
from honam.storage.sql_schema import audit_records
from tests.support.records import store_as_release_1


@pytest.fixture(params=["compressed", "record"])
def damaged(request, registry, stocked_api, credit):
    """The audit id of the one of 120 records that has a flipped bit."""
    rows = credit[4000:4120]
    audit_id = stocked_api.explain("credit", rows, ids=rows.index).results[7].audit_id
    stocked_api.add_outcomes("credit", rows[["outcome"]].assign(id=rows.index))
    if request.param == "record":
        store_as_release_1(registry)
    with registry.database.transaction() as connection:
        stored = connection.scalar(select(audit_records.c[request.param]).filter_by(audit_id=audit_id))
        flipped = "z" + stored[1:] if isinstance(stored, str) else stored[:50] + bytes([stored[50] ^ 1]) + stored[51:]
        connection.execute(update(audit_records).filter_by(audit_id=audit_id).values({request.param: flipped}))
    return audit_id


@pytest.mark.slow
def test_it_is_named_and_the_rest_are_served(stocked_api, damaged, caplog):
    for page in (stocked_api.search_audit(limit=1000), stocked_api.audit_feed(limit=1000)):
        assert len(page.items) == 120
        assert [record.audit_id for record in page.items if record.is_damaged] == [damaged]
    for report in (stocked_api.performance("credit"), stocked_api.drift("credit")):
        assert damaged in report.notes[0]
    assert stocked_api.drift("credit").records == 119
    assert damaged in stocked_api.card("credit")

    replayed = stocked_api.replay_all()
    assert (replayed.matched, replayed.failed) == (119, 1)
    assert [(item.audit_id, item.error["code"]) for item in replayed.items] == [(damaged, "damaged_record")]
    assert stocked_api.export_audit("log.parquet") == stocked_api.export_audit("log.jsonl") == 120
    assert caplog.text.count(damaged) == 2
    exported = map(json.loads, Path("log.jsonl").read_text().splitlines())
    assert [record["audit_id"] for record in exported if record["source"] == "damaged"] == [damaged]
    with pytest.raises(HonamError, match=damaged):
        stocked_api.audit_record(damaged)
