"""Who seals, with which key, and the way on when a key or a tail is lost."""

import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from honam import Registry, saved_keys
from honam.errors import ConflictError
from honam.storage.audit import AuditLog
from honam.storage.log.sealing import seal
from tests.support.commands import honam, refusal
from tests.support.records import copies
from tests.support.sealed_log import faults


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("honam.storage.log.sealing.WAIT_SECONDS", 0.1)


def key_files():
    return list(saved_keys.folder().glob("*.pem"))


def test_one_machine_needs_no_set_up_and_a_shared_database_gets_no_key_by_the_way(registry, sample):
    assert len(key_files()) == registry.database.is_sqlite
    assert registry.checkpoint().entries == 3
    (file,) = key_files()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    registry.explain("m", [sample.inputs], strict=False)
    found = registry.verify_audit()
    assert (found.problems, found.entries, found.unsealed, found.notes) == ([], 4, 0, [])


def test_another_machine_records_but_never_seals_or_makes_a_key(registry, sample, monkeypatch):
    registry.checkpoint()
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("HONAM_SIGNING_KEY", "absent/key.pem")
        registry.explain("m", [sample.inputs], strict=False)
        assert "Copy the file from the machine that seals" in refusal("audit", "checkpoint")
        assert (registry.verify_audit().unsealed, Path("absent").exists()) == (1, False)
    assert registry.checkpoint().entries == 4


def test_many_sealers_and_writers_make_one_log(registry, sample, monkeypatch):
    def write_and_seal(number):
        AuditLog(registry.database).append(copies(sample, range(number)), set_time=True)
        return seal(registry.database)

    monkeypatch.setattr("honam.storage.log.sealing.BATCH", 7)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_and_seal, range(1, 13)))
    found = registry.verify_audit()
    assert (found.problems, found.intact["decision"], len(key_files())) == ([], 78, 1)


def test_sealing_resumes_where_it_was_interrupted(registry, sample, monkeypatch):
    def interrupt(count):
        raise KeyboardInterrupt

    monkeypatch.setattr("honam.storage.log.sealing.BATCH", 4)
    AuditLog(registry.database).append(copies(sample, range(10)))
    with pytest.raises(KeyboardInterrupt):
        seal(registry.database, progress=interrupt)
    assert (faults(registry), registry.verify_audit().unsealed) == (set(), 6)
    assert "Its proof holds from" in honam("db", "upgrade").out
    assert (faults(registry), registry.verify_audit().unsealed) == (set(), 0)


def test_after_a_rotation_the_old_public_key_still_checks_and_a_copy_keeps_its_private_key(registry, sample):
    before = registry.checkpoint()
    old_private = key_files()[0].read_text()
    new = honam("audit", "rotate-key", "--reason", "Yearly").out.strip()
    assert new == registry.public_key() != before.public_key
    assert old_private in key_files()[0].read_text()
    for key in (before.public_key, new):
        assert faults(registry, before.text, public_key=key) == set()
    assert (registry.history().items[0].action, registry.history().items[0].reason) == ("signing_key_rotated", "Yearly")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_an_operators_own_keys_are_used(database_url, credit_model, monkeypatch):
    def add_key():
        with Path("key.pem").open("ab") as file:
            file.write(pem := subprocess.check_output(["openssl", "genpkey", "-algorithm", "ed25519"]))
        return pem

    monkeypatch.setenv("HONAM_SIGNING_KEY", "key.pem")
    first = add_key()
    with Registry() as registry:
        registry.register("credit", credit_model)
        assert (registry.verify_audit().entries, Path("key.pem").read_bytes()) == (3, first)
        second = add_key()
        registry.rotate_signing_key(reason="r")
        assert (faults(registry), Path("key.pem").read_bytes()) == (set(), first + second)


def test_a_lost_key_is_replaced_on_the_record(registry, sample):
    before = registry.checkpoint()
    assert "nothing to recover" in refusal("audit", "recover", "--new-key", "--reason", "r")
    key_files()[0].unlink()
    registry.explain("m", [sample.inputs], strict=False)
    assert "--new-key" in refusal("audit", "recover", "--reason", "r")
    honam("audit", "recover", "--new-key", "--reason", "The disk failed")
    found = registry.verify_audit(before.text)
    assert (found.problems, found.unsealed) == ([], 0)
    assert "replaced as lost" in found.notes[0]
    assert faults(registry, public_key=before.public_key) == {("unproved", "log")}


def test_a_restored_backup_is_not_sealed_over_until_someone_answers_for_it(credit_model, applicant):
    with Registry() as registry:
        registry.register("credit", credit_model)
    shutil.copy("honam.db", "backup.db")
    with Registry() as registry:
        registry.explain("credit", [applicant] * 3)
        lost = registry.checkpoint()
    shutil.copy("backup.db", "honam.db")
    with Registry() as registry:
        registry.explain("credit", [applicant] * 5)
        with pytest.raises(ConflictError, match="honam audit recover"):
            registry.checkpoint()
        assert faults(registry) == {("removed", "tail of the log")}
        registry.recover_log(reason="Restored after a crash")
        assert "had 6 entries" in registry.history().items[0].descriptions[0]
        assert (faults(registry), registry.verify_audit().intact["decision"]) == (set(), 5)
        assert faults(registry, lost.text) == {("unproved", "log")}


def test_a_new_registry_where_an_old_one_was_starts_afresh(credit_model):
    for _ in range(2):
        with Registry() as registry:
            registry.register("credit", credit_model)
            assert (faults(registry), registry.verify_audit().entries) == (set(), 3)
            notes = registry.verify_audit().notes
        Path("honam.db").unlink()
    assert "Another registry was at this address, with 3 entries" in notes[0]
