"""Files that hold people's rows are their owner's alone, and no file is opened up by being replaced."""

import os
from pathlib import Path

import pytest

from tests.support.commands import honam

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def usual_umask():
    own = os.umask(0o022)
    yield
    os.umask(own)


def mode(path):
    return Path(path).stat().st_mode & 0o777


def test_new_files(stocked, credit):
    stocked.explain("credit", credit[:2])
    credit[:2].to_csv("rows.csv", index=False)
    honam("predict", "credit", "rows.csv", "-o", "scored.csv")
    for name in ("log.jsonl", "log.csv"):
        stocked.export_audit(name)
    stocked.export("credit", "credit.honam")
    private = "registry.db", "registry.db-wal", "scored.csv", "log.jsonl", "log.csv"
    assert {mode(name) for name in private} == {0o600}
    assert mode("credit.honam") == 0o644


@pytest.mark.parametrize("kept", [0o600, 0o640])
def test_a_replaced_file_keeps_its_permissions(stocked, kept):
    for name in ("log.jsonl", "credit.honam"):
        Path(name).touch(kept)
    stocked.export_audit("log.jsonl")
    stocked.export("credit", "credit.honam")
    assert mode("log.jsonl") == mode("credit.honam") == kept


def test_a_dash_is_standard_output(stocked, credit, capfdbinary):
    credit[:2].to_csv("rows.csv", index=False)
    stocked.explain("credit", credit[:1])
    assert honam("predict", "credit", "rows.csv", "-o", "-").out.startswith("prediction,")
    assert honam("audit", "export", "-o", "-").out.startswith('{"audit_id"')
    stocked.export("credit", "-")
    assert capfdbinary.readouterr().out == stocked.exported("credit").data
    assert not Path("-").exists()
