"""Whatever is changed behind the registry's back is caught, and named."""

import hashlib
from pathlib import Path

import pymerkle
import pytest

from honam import Client
from honam.errors import ConflictError
from honam.proof.checkpoints import Checkpoint
from honam.storage.log import items, tree
from tests.support.commands import attempt, honam
from tests.support.sealed_log import faults, run_sql, their_path
from tests.support.servers import Server

RECORD = "UPDATE audit_records SET {} WHERE audit_id = :first"
OTHERS = "{0} = (SELECT {0} FROM audit_records WHERE audit_id = :second)"
SWAP_FILE = """
    UPDATE versions SET model_file = (SELECT model_file FROM versions WHERE version = 1),
        sha256 = (SELECT sha256 FROM versions WHERE version = 1) WHERE version = 2
"""
COPY = """
    INSERT INTO audit_records (sequence, audit_id, time, name, version, record)
    SELECT min(sequence) - 1, 'added', min(time), 'credit', 2, '' FROM audit_records
"""
PROMOTION = "event 4 (promoted credit@2 production)"
CHANGES = {
    "a decline deleted": ("DELETE FROM audit_records WHERE audit_id = :first", {"removed decision {0}"}),
    "a record backdated": (RECORD.format("time = '2020-01-01 00:00:00.000000'"), {"altered decision {0}"}),
    "a score edited": (RECORD.format("score = score + 1e-9"), {"altered decision {0}"}),
    "a record swapped": (RECORD.format(OTHERS.format("compressed")), {"altered decision {0}"}),
    "a person swapped": (RECORD.format(OTHERS.format("caller_digest")), {"altered decision {0}"}),
    "a record inserted": (COPY, {"inserted decision added"}),
    "an approver renamed": (
        "UPDATE events SET actor = 'another' WHERE id = 4",
        {f"altered {PROMOTION}", "altered alias credit@production"},
    ),
    "an alias moved": ("UPDATE aliases SET version = 1", {"altered alias credit@production"}),
    "an alias deleted": ("DELETE FROM aliases", {"removed alias credit@production"}),
    "a promotion undone": (
        "DELETE FROM events WHERE id = 4; UPDATE aliases SET version = 1",
        {f"removed {PROMOTION}", "altered alias credit@production"},
    ),
    "a file replaced": (SWAP_FILE, {"altered version credit@2"}),
    "held-out rows dropped": ("UPDATE versions SET holdout = NULL", {"altered version credit@1"}),
    "an outcome edited": ("UPDATE audit_outcomes SET value = 0 WHERE revision = 2", {"altered outcome {2}/2"}),
    "a correction undone": ("UPDATE audit_outcomes SET replaced_at = NULL", {"altered outcome {2}/1"}),
    "an outcome inserted": (
        "INSERT INTO audit_outcomes SELECT sequence, 1, 0, time, NULL, 'id', '0', 'x' FROM audit_records "
        "WHERE audit_id = :first",
        {"inserted outcome {0}/1"},
    ),
    "a record's size edited": (RECORD.format("json_bytes = 1"), {"altered decision {0}"}),
    "the first checkpoint deleted": ("DELETE FROM log_checkpoints WHERE number = 1", {"removed checkpoint 1"}),
    "a handover hidden": ("UPDATE log_checkpoints SET is_handover = FALSE", {"altered checkpoint 1"}),
    "a checkpoint edited": (
        "UPDATE log_checkpoints SET note = replace(note, 'time 2', 'time 1') WHERE number = 1",
        {"unproved checkpoint 1"},
    ),
}


def test_each_change_is_named_and_nothing_else_is(stocked, decided):
    assert faults(stocked) == set()
    first, second, corrected = decided[1], decided[2], decided[4]
    tables = "versions", "aliases", "events", "audit_records", "audit_outcomes", "log_checkpoints"
    run_sql(stocked, *(f"CREATE TABLE old_{table} AS SELECT * FROM {table}" for table in tables))
    for change, (statements, expected) in CHANGES.items():
        run_sql(stocked, *statements.split("; "), first=first, second=second)
        found = {" ".join(fault) for fault in faults(stocked)}
        assert found == {each.format(first, second, corrected) for each in expected}, change
        run_sql(
            stocked,
            *(f"DELETE FROM {table}" for table in tables[:0:-1]),
            *(f"INSERT INTO {table} SELECT * FROM old_{table}" for table in tables[1:]),
            "UPDATE versions SET (model_file, sha256, holdout) = "
            "(SELECT model_file, sha256, holdout FROM old_versions AS old WHERE old.version = versions.version)",
        )
    assert faults(stocked) == set()


def test_an_entry_that_is_made_to_fit_its_record_no_longer_fits_its_checkpoint(stocked, decided):
    run_sql(stocked, RECORD.format("score = 0"), first=decided[0])
    with stocked.database.transaction() as connection:
        entry = tree.entries_where(connection, tree.log_entries.c.label.startswith(f"{decided[0]} "))[0]
        (item,) = items.decisions(connection, entry.subject, entry.subject)
    digest = hashlib.sha256(entry.salt + item.content).digest()
    run_sql(stocked, "UPDATE log_entries SET digest = :new WHERE position = :at", new=digest, at=entry.position)
    assert [problem.fault for problem in stocked.verify_audit().problems] == ["unproved"]
    stocked.keys.create("later", ["read"])
    with pytest.raises(ConflictError, match="not those that were signed"):
        stocked.checkpoint()


def test_a_cut_tail_is_caught_by_the_machine_that_signed_it_or_by_a_kept_checkpoint(
    stocked, decided, applicant, monkeypatch
):
    size = stocked.checkpoint().entries
    last = stocked.explain("credit", [applicant]).results[0].audit_id
    honam("audit", "checkpoint", "-o", "kept.txt")
    assert "The log verifies" in honam("audit", "verify", "--checkpoint", "kept.txt").out
    run_sql(
        stocked,
        "DELETE FROM audit_records WHERE audit_id = :last",
        "DELETE FROM log_entries WHERE position >= :size",
        last=last,
        size=size,
    )
    assert ("removed", f"entries {size} to {size}") in faults(stocked)
    run_sql(stocked, "DELETE FROM log_checkpoints WHERE number = (SELECT max(number) FROM log_checkpoints)")
    assert faults(stocked) == {("removed", "tail of the log")}
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path("elsewhere").absolute()))
    assert "the log's own key" in honam("audit", "verify").err
    outcome = attempt("audit", "verify", "--checkpoint", "kept.txt")
    assert (outcome.code, "its tail was cut" in outcome.out) == (1, True)


def test_a_log_that_is_wiped_is_not_begun_again(stocked, decided):
    key = stocked.public_key()
    run_sql(
        stocked,
        "DELETE FROM log_entries",
        "DELETE FROM log_checkpoints",
        "UPDATE events SET time = '2999-01-01 00:00:00.000000'",
    )
    with pytest.raises(ConflictError, match="cut short, replaced, or restored"):
        stocked.checkpoint()
    stocked.recover_log(reason="Restored from before the upgrade")
    assert faults(stocked) == set()
    assert faults(stocked, public_key=key) == {("unproved", "log")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "statements",
    [
        "UPDATE aliases SET version = 1",
        "UPDATE events SET actor = 'another' WHERE id = 4",
        SWAP_FILE,
        "DELETE FROM events WHERE id = 4; UPDATE aliases SET version = 1; "
        "DELETE FROM log_entries WHERE kind = 'event' AND subject = 4",
    ],
    ids=["alias", "approver", "file", "entry too"],
)
def test_what_contradicts_the_sealed_history_is_not_served(stocked, decided, applicant, statements):
    run_sql(stocked, *statements.split("; "))
    with Server() as server, Client(server.url) as client:
        for api in (stocked, client):
            for call in (api.predict, api.explain, lambda model, _, api=api: api.load(model)):
                with pytest.raises(ConflictError, match="Verify the log"):
                    call("credit", [applicant])


def test_a_moved_alias_is_served_again_once_it_is_promoted(stocked, decided, applicant):
    run_sql(stocked, "UPDATE aliases SET version = 1")
    honam("models", "promote", "credit@2", "--reason", "Put back")
    assert stocked.predict("credit", [applicant]).model == "credit@2"
    assert faults(stocked) == set()


def test_the_stored_trees_root_and_proofs_agree_with_an_independent_implementation(stocked, applicant, monkeypatch):
    monkeypatch.setattr("honam.storage.log.sealing.BATCH", 300)
    stocked.checkpoint()
    stocked.explain("credit", [applicant] * 1100)
    head = Checkpoint.parse(stocked.checkpoint().text)
    rows = run_sql(stocked, "SELECT kind, subject, label, digest FROM log_entries ORDER BY position")
    leaves = [f"{kind} {subject} {label} {digest.hex()}".encode() for kind, subject, label, digest in rows]
    theirs = pymerkle.InmemoryTree.init_from_entries(leaves, algorithm="sha256")
    assert (head.size, head.root) == (1103, theirs.get_root())
    with stocked.database.transaction() as connection:
        for position in (0, 255, 256, 511, 777, 1023, 1024, 1102):
            assert tree.inclusion_proof(connection, position, head.size) == their_path(theirs, position, head.size)
    assert stocked.verify_audit().intact == {"decision": 1100, "event": 2, "version": 1}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_time_that_is_spelt_to_sort_elsewhere_and_a_damaged_head_are_both_reported(stocked, decided):
    run_sql(stocked, RECORD.format("time = replace(time, ' ', 'T')"), first=decided[1])
    assert faults(stocked) == {("altered", f"decision {decided[1]}")}
    stocked.erase("person-3", reason="r")
    run_sql(stocked, "UPDATE log_checkpoints SET note = 'x' WHERE number = (SELECT max(number) FROM log_checkpoints)")
    assert {("altered", f"decision {decided[1]}"), ("unproved", "log")} <= faults(stocked)


def test_a_changed_dictionary_alters_every_record_that_it_unpacks(stocked, decided):
    run_sql(stocked, "UPDATE audit_dictionaries SET content = :other", other=b"another")
    assert faults(stocked) == {("altered", f"decision {audit_id}") for audit_id in decided}
