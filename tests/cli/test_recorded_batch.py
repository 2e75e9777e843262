"""`honam predict --record`, on the database and through a server."""

import os
from pathlib import Path

import pandas as pd
import pytest

from honam.api.decisions import DecisionMethods
from honam.errors import UnavailableError
from tests.support.commands import attempt, honam, refusal
from tests.support.sealed_log import faults
from tests.support.servers import Server

COMMAND = "predict", "credit", "rows.csv", "--record", "--id", "customer", "-o", "out.csv"
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def rows(credit, monkeypatch):
    monkeypatch.setattr("honam_training.recording.PART_ROWS", 10)
    table = credit[:35].assign(customer=[f"{number:03}" for number in range(35)])
    table.to_csv("rows.csv", index=False)
    return table


@pytest.fixture(params=["database", "server"])
def reached(request, stocked, monkeypatch):
    if request.param == "database":
        yield stocked
        return
    with Server(max_contribution_rows=6) as server:
        monkeypatch.setenv("HONAM_URL", server.url)
        yield stocked


def written():
    return pd.read_csv("out.csv", dtype={"customer": str})


def interrupt_after(parts):
    """The last of them is recorded, and its answer is lost."""
    record, answered = DecisionMethods.record_batch, []

    def lossy(*arguments, **options):
        answered.append(record(*arguments, **options))
        if len(answered) == parts:
            raise UnavailableError("server_unreachable", "No answer")
        return answered[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DecisionMethods, "record_batch", lossy)
        assert "No answer" in refusal(*COMMAND)


@pytest.mark.slow
def test_an_interrupted_batch_resumes_with_its_version_and_no_row_lost_or_doubled(reached, rows):
    interrupt_after(2)
    assert not Path("out.csv").exists()
    variant = reached.mask("credit", ["sex"], reason="r")
    honam("models", "promote", variant.id, "--reason", "r")  # a server knows at once only of a change made through it
    assert "begun with credit@1" in refusal("predict", "credit@2", *COMMAND[2:])
    assert "15 decisions were recorded, and 20 had been" in honam(*COMMAND).err
    records = {record.id: record for record in reached.audit_records()}
    assert len(records) == len(list(reached.audit_records())) == len(written()) == 35
    for row in written().itertuples():
        record = records[row.customer]
        assert (record.audit_id, record.result["score"], record.model) == (
            row.audit_id,
            pytest.approx(row.score),
            "credit@1",
        )
    assert (records["000"].alias, records["000"].source, "reasons" in records["000"].result) == (
        "production",
        "batch",
        True,
    )
    assert "by its number" in reached.audit_record(records["034"].audit_id).approval
    assert (reached.replay_all().matched, list(Path().glob("*.unfinished"))) == (35, [])
    assert reached.add_outcomes("credit", rows[["customer", "outcome"]].rename(columns={"customer": "id"})).added == 35
    reached.checkpoint()
    assert faults(reached) == set()


@sqlite_only
def test_a_batch_that_is_run_again_brings_no_erased_person_back(reached, rows):
    honam(*COMMAND)
    first = written()
    reached.erase("012", reason="r")
    assert "0 decisions were recorded" in honam(*COMMAND).err
    again = written()
    assert again.drop(12).drop(columns="error").equals(first.drop(12).drop(columns="error"))
    assert again.loc[12].dropna().to_dict() == {
        "customer": "012",
        "error": "it was recorded before, and has been erased.",
    }
    assert len(list(reached.audit_records())) == 34


@sqlite_only
def test_a_refused_row_is_not_recorded_and_a_faulty_file_records_nothing(stocked, rows, monkeypatch):
    monkeypatch.setattr("honam_training.reading.table.CELLS_PER_FRAME", 400)
    rows.assign(customer=rows["customer"].mask(rows.index == 33)).to_csv("rows.csv", index=False)
    assert "Line 35, 'customer': the id is missing" in refusal(*COMMAND)
    assert (stocked.search_audit().items, list(Path().glob("*.unfinished"))) == ([], [])
    rows.assign(housing=rows["housing"].mask(rows.index == 33, "boat")).to_csv("rows.csv", index=False)
    outcome = attempt(*COMMAND)
    assert (outcome.code, "34 decisions were recorded" in outcome.err, "a file of their own" in outcome.err) == (
        1,
        True,
        True,
    )
    assert written()["audit_id"].isna().tolist() == (rows.index == 33).tolist()
    assert "under other options" in refusal(*COMMAND, "--no-strict")
    assert (len(list(stocked.audit_records())), list(Path().glob("*.unfinished"))) == (34, [])
    assert "--keep" not in refusal(*COMMAND[:5], "custmer")
    assert "go together" in refusal(*COMMAND[:4])


@sqlite_only
def test_a_batch_whose_keys_have_expired_is_not_resumed(stocked, rows):
    interrupt_after(1)
    os.utime(next(Path().glob("*.unfinished")), (0, 0))
    assert "cannot be resumed" in refusal(*COMMAND)


@sqlite_only
def test_whole_ids_that_were_saved_as_floats_are_recorded_whole(stocked, rows):
    rows[:2].assign(customer=[5001.0, 5002.0]).to_csv("rows.csv", index=False)
    honam(*COMMAND)
    assert {record.id for record in stocked.audit_records()} == {"5001", "5002"}
