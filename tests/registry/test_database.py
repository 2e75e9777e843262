import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from honam import Registry
from honam.errors import UnavailableError
from honam.registry import sql_schema
from tests.support.random_models import random_model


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


def test_the_tables_match_the_migrations(registry):
    with registry.database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), sql_schema.metadata) == []
