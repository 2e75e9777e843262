"""One decision's bundle is checked with no registry."""

import json
import zipfile
from pathlib import Path

import pytest

import honam as library
from honam import Client
from honam.errors import ConflictError, ForbiddenError, InputError
from honam.storage.audit_search import caller_digest
from tests.support.commands import attempt, honam, refusal
from tests.support.sealed_log import run_sql

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def files_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_it_verifies_alone_and_holds_nothing_of_anyone_else(stocked, decided, monkeypatch):
    honam("audit", "public-key", "-o", "key.txt")
    stocked.rotate_signing_key(reason="r")
    stocked.erase("person-3", reason="r")
    honam("audit", "evidence", decided[2], "-o", "evidence.zip")
    monkeypatch.setenv("HONAM_DATABASE_URL", "sqlite:///absent/honam.db")
    printed = honam("verify", "evidence.zip", "--public-key", "key.txt").out
    assert "for the id person-2" in printed
    assert "by committee: Minute 14" in printed
    found, stored = library.verify("evidence.zip", Path("key.txt").read_text()), stocked.audit_record(decided[2])
    assert (found.record.inputs, found.record.time, found.history) == (stored.inputs, stored.time, stored.history)
    everything = b"".join(files_of("evidence.zip").values())
    for number in (0, 1, 3, 4, 5):
        traces = decided[number], f"person-{number}", caller_digest(f"person-{number}")
        assert not any(trace.encode() in everything for trace in traces)


@sqlite_only
def test_any_change_to_a_bundle_fails_it(stocked, decided):
    def problems(**changes):
        changed = files | {name.replace("__", "/").replace("_", "."): data for name, data in changes.items()}
        with zipfile.ZipFile("changed.zip", "w") as archive:
            for name, data in changed.items():
                if data is not None:
                    archive.writestr(name, data)
        return [problem.subject for problem in library.verify("changed.zip", key).problems]

    stocked.evidence(decided[2], "evidence.zip")
    files, key = files_of("evidence.zip"), stocked.public_key()
    proofs = json.loads(files["proofs.json"])
    unapproved = proofs | {"entries": [each for each in proofs["entries"] if each["subject"] != 4]}
    assert problems() == []
    assert problems(decision_json=files["decision.json"].replace(b"38000", b"83000")) == ["decision.json"]
    assert problems(decision_dictionary=files["decision.dictionary"] + b" ") == ["decision.json"]
    assert problems(decision_sealed=files["decision.sealed"].replace(b"credit", b"debit")) == ["decision.sealed"]
    assert problems(history__4_json=files["history/4.json"].replace(b"committee", b"another")) == ["history/4.json"]
    assert problems(history__4_json=None, proofs_json=json.dumps(unapproved)) == ["promotion"]
    assert problems(model_honam=stocked.load("credit@1").to_bytes()) == ["model.honam"]
    assert problems(model_honam=None) == ["model.honam"]
    assert problems(letter_txt=b"Approved") == ["letter.txt"]
    assert problems(checkpoint_txt=files["checkpoint.txt"].replace(b"time 2", b"time 1")) == ["checkpoint.txt"]
    Path("key.txt").write_text(key)
    assert attempt("verify", "changed.zip", "--public-key", "key.txt").code == 1
    assert "not a bundle" in refusal("verify", "key.txt", "--public-key", "key.txt")
    with pytest.raises(InputError, match="not a public key"):
        library.verify("evidence.zip", files["checkpoint.txt"].decode())


@sqlite_only
def test_it_needs_the_right_to_the_whole_model_and_a_record_that_is_as_sealed(stocked, decided, server):
    with Client(server.url, stocked.keys.create("auditor", ["audit"])) as client, pytest.raises(ForbiddenError):
        client.evidence(decided[0], "evidence.zip")
    run_sql(stocked, "UPDATE audit_records SET score = 0")
    with pytest.raises(ConflictError, match=decided[0]):
        stocked.evidence(decided[0], "evidence.zip")
