"""What users stored or wrote against any release still works. Never change a folder under `releases` to pass these."""

import gzip
import json
import sqlite3
import subprocess
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from honam import Client, Registry, load, verify
from honam.storage.database import KEY_SETTING
from tests.releases.make import FOLDER, answers_of, contents_of, write_signing_keys
from tests.releases.surface import public_surface
from tests.support.commands import honam
from tests.support.servers import Server

RELEASES = sorted(FOLDER.glob("[0-9]*"))
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
# The start of each line of a surface that was broken on purpose, and what the changelog must say in its place.
BREAKS = {
    "honam.Registry.audit.get": "`audit_record`",
    "honam.Registry.audit.search": "`search_audit`",
    "honam.Registry.audit.feed": "`audit_feed`",
    "honam.Registry.audit.export": "`export_audit`",
    "honam.Registry.audit.prune": "`prune_audit`",
    "honam.Registry.audit.records": "`audit_records`",
    "honam.Registry.audit.inputs": "`record.inputs`",
    "honam.Registry.recourse(model_id": "`model=`",
    "honam.Client(url": "`Client()` takes `HONAM_URL`",
    **{
        f"honam.{owner}.{method}(strict": "`strict=False`"
        for owner in ("Model", "Client", "Registry")
        for method in ("predict", "explain", "recourse")
    },
}


@pytest.fixture(autouse=True)
def signing_keys(monkeypatch, tmp_path):
    monkeypatch.setenv(KEY_SETTING, str(tmp_path / "signing.pem"))
    write_signing_keys(2)


def expected_of(release):
    return json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))


def assert_holds(found, expected, path=""):
    """A later release may add fields, and another processor may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{path}[{index}]")
    else:
        assert found == (pytest.approx(expected, abs=1e-9) if isinstance(expected, float) else expected), path


@every_release
def test_its_model_files_give_the_same_answers(release):
    assert_holds(
        {path.stem: answers_of(load(path)) for path in release.glob("*.honam")}, expected_of(release)["models"]
    )


@every_release
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_its_registry_is_restored_upgraded_and_opens_whole(release, database, request, monkeypatch):
    if database == "sqlite":
        with closing(sqlite3.connect("honam.db")) as connection:
            connection.executescript(gzip.decompress((release / "sqlite.sql.gz").read_bytes()).decode())
    else:
        url = request.getfixturevalue("postgres_url").replace("+psycopg", "")
        subprocess.run(["pg_restore", "--no-owner", "--dbname", url, release / "postgresql.dump"], check=True)
        monkeypatch.setenv("HONAM_DATABASE_URL", url)
    expected = expected_of(release)[database]
    proof = expected.pop("proof", {})  # releases 1 and 2 sealed nothing
    assert ("Its proof holds from" in honam("db", "upgrade").out) == (not proof)
    with Registry() as registry:
        assert_holds(contents_of(registry), expected)
        assert registry.replay_all().matched == len(expected["records"]) > 0
        for decision, label in (("favourable", "good"), ("unfavourable", "bad")):
            wanted = [record for record in registry.audit_records() if record.result["prediction"] == label]
            assert list(registry.audit_records(decision=decision)) == wanted != []
        variant = registry.mask("credit", ["housing"], reason="Still writable")
        assert variant.id == f"credit@{len(expected['versions']) + 1}"
        found = registry.verify_audit(**proof)
        assert (found.problems, found.unsealed, found.intact["decision"]) == ([], 0, len(expected["records"]))
        registry.evidence(registry.search_audit().items[0].audit_id, "evidence.zip")
        evidence = verify("evidence.zip", found.public_key)
        assert (evidence.problems, "before sealing began" in "".join(evidence.notes)) == ([], not proof)


@pytest.mark.parametrize("bundle", sorted(FOLDER.glob("*/*.zip")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_its_evidence_still_verifies(bundle):
    assert verify(bundle, expected_of(bundle.parent)[bundle.stem]["proof"]["public_key"]).problems == []


@every_release
def test_its_public_surface_is_still_there_but_for_the_breaks_that_the_changelog_lists(release):
    lost = set((release / "surface.txt").read_text().splitlines()) - public_surface()
    assert {line for line in lost if not line.startswith(tuple(BREAKS))} == set()
    changelog = (FOLDER.parents[1] / "CHANGELOG.md").read_text()
    assert [step for step in BREAKS.values() if step not in changelog] == []


def test_an_upgrade_gives_keys_the_scopes_that_were_split_from_theirs():
    with closing(sqlite3.connect("honam.db")) as connection:
        connection.executescript(gzip.decompress((FOLDER / "2" / "sqlite.sql.gz").read_bytes()).decode())
        for scope in ("read", "audit", "admin"):
            values = scope, scope, json.dumps([scope])
            connection.execute("INSERT INTO api_keys VALUES (?, ?, ?, '2026-01-01 00:00:00.000000', NULL)", values)
        connection.commit()
    honam("db", "upgrade")
    with Registry() as registry:
        assert {key.name: key.scopes for key in registry.keys.list()} == {
            "app": ["predict"],
            "read": ["read", "metrics"],
            "audit": ["audit", "reports"],
            "admin": ["admin", "reports"],
        }


@pytest.mark.slow
@every_release
def test_its_keys_still_open_a_server_after_an_upgrade(release):
    with closing(sqlite3.connect("honam.db")) as connection:
        connection.executescript(gzip.decompress((release / "sqlite.sql.gz").read_bytes()).decode())
        # The stored key's secret was never kept, and the key was then revoked.
        digest = sha256(b"honam_old").hexdigest()
        connection.execute("UPDATE api_keys SET digest = ?, revoked_at = NULL WHERE name = 'app'", [digest])
        connection.commit()
    honam("db", "upgrade")
    with Registry() as registry:
        row = dict.fromkeys(registry.load("credit").features)
    with Server(open=False) as server, Client(server.url, "honam_old") as client:
        caller = client.whoami()
        assert (caller.actor.name, caller.rights, caller.expires_at) == ("app", {"predict": ["*"]}, None)
        assert len(client.explain("credit", [row], strict=False).results) == 1


def test_a_backup_of_a_live_sqlite_registry_holds_what_is_still_in_its_log(credit_model):
    with Registry() as registry:
        registry.register("credit", credit_model)
        assert Path("honam.db-wal").stat().st_size
        with closing(sqlite3.connect("honam.db")) as connection:
            connection.execute("VACUUM INTO 'backup.db'")
        with Registry("sqlite:///backup.db") as restored:
            assert restored.load("credit").to_bytes() == credit_model.to_bytes()


def test_release_1s_protected_features_stay_out_of_plans_also_after_an_export():
    with closing(sqlite3.connect("honam.db")) as connection:
        connection.executescript(gzip.decompress((FOLDER / "1" / "sqlite.sql.gz").read_bytes()).decode())
    honam("db", "upgrade")
    with Registry() as registry:
        model, protected = registry.load("credit@1"), registry.describe("credit@1").protected
        registry.export("credit@1", "credit.honam")
    assert model.protected == load("credit.honam").protected == tuple(protected) != ()
