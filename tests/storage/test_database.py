import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

import honam_migrations
from honam import Registry
from honam.errors import InputError, UnavailableError
from honam.storage import sql_schema
from honam.storage.audit import AuditLog
from honam.storage.database import version_table
from tests.support.commands import honam, refusal
from tests.support.random_models import random_model
from tests.support.records import copies, ids_of


@pytest.fixture(scope="module")
def small_model():
    return random_model(0, 2)[0]


def test_a_new_sqlite_registry_sets_itself_up_even_when_jobs_race(small_model):
    def register(_):
        with Registry() as own:
            return own.register("m", small_model).version

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(register, range(6))) == [1, 2, 3, 4, 5, 6]
    assert Path("honam.db").exists()


def test_a_new_postgresql_registry_asks_for_the_migration(postgres_url):
    with pytest.raises(UnavailableError, match="honam db upgrade"):
        Registry(postgres_url)


def test_a_registry_from_a_newer_release_is_refused():
    Registry().close()
    with closing(sqlite3.connect("honam.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer release"):
        Registry()


def test_the_revisions_that_files_are_named_for_are_alembics():
    scripts = ScriptDirectory(honam_migrations.LOCATION).walk_revisions()
    assert honam_migrations.revisions() == tuple(script.revision for script in scripts)


def test_the_tables_match_the_migrations(registry):
    with registry.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": version_table(connection)})
        assert compare_metadata(context, sql_schema.metadata) == []


def test_a_sqlite_file_can_be_shared_with_another_alembic_application(small_model):
    with closing(sqlite3.connect("honam.db")) as connection:
        connection.executescript("CREATE TABLE alembic_version AS SELECT 'ae1027a6acf' AS version_num")
        for number in (1, 2):
            with Registry() as registry:
                assert registry.register("m", small_model).version == number
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("ae1027a6acf",)]


@pytest.mark.parametrize(
    "url", ["sqlite+nope:///a.db", "sqlite:///a.db?timeout=abc", "sqlite://", "mysql:///a", "a.db"]
)
def test_a_bad_url_is_a_named_error(url):
    with pytest.raises(InputError, match="database URL"):
        Registry(url)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_pruned_sqlite_file_can_be_shrunk_while_it_is_open(registry, sample):
    def size():
        return sum(path.stat().st_size for path in Path().glob("registry.db*"))

    incompressible = os.urandom(100_000).hex()
    AuditLog(registry.database).append(copies(sample, range(30), inputs={"note": incompressible}))
    cursor = registry.audit_feed(limit=1).cursor
    assert "honam db vacuum" in honam("audit", "prune", "--older-than", "0h").err
    assert size() > 3_000_000
    honam("db", "vacuum")
    assert size() < 300_000
    AuditLog(registry.database).append(copies(sample, "a"))
    cursor = registry.audit_feed(cursor=cursor).cursor
    assert ids_of(registry.audit_feed(cursor=cursor).items) == ["a"]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_vacuum_tells_a_postgresql_user_what_to_run(registry):
    assert "VACUUM FULL" in refusal("db", "vacuum")
