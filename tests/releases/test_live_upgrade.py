"""The upgrade from release 1's schema, on a PostgreSQL registry that is in use."""

import subprocess
import time

import pytest
from sqlalchemy import text

from honam import Registry
from honam.errors import UnavailableError
from honam.storage.database import Database
from tests.releases.make import FOLDER

pytestmark = pytest.mark.slow

FILE_NODE = text("SELECT pg_relation_filenode('audit_records')")
INSERT_AS_RELEASE_1 = text("""
    INSERT INTO audit_records (audit_id, time, name, version, caller_digest, record)
    SELECT md5(audit_id), time, name, version, caller_digest, record FROM audit_records
""")


@pytest.fixture
def database(postgres_url):
    url = postgres_url.replace("+psycopg", "")
    subprocess.run(["pg_restore", "--no-owner", "--dbname", url, FOLDER / "1" / "postgresql.dump"], check=True)
    opened = Database(url)
    yield opened
    opened.close()


def test_no_record_is_rewritten_and_a_release_1_server_can_go_on_writing(database, postgres_url):
    with database.transaction() as connection:
        before = connection.scalar(FILE_NODE), connection.scalars(text("SELECT xmin::text FROM audit_records")).all()
    database.upgrade()
    with database.transaction() as connection:
        after = connection.scalar(FILE_NODE), connection.scalars(text("SELECT xmin::text FROM audit_records")).all()
        connection.execute(INSERT_AS_RELEASE_1)
    assert after == before
    with Registry(postgres_url) as registry:
        assert registry.replay_all().matched == 2 * len(before[1])


def test_it_gives_way_to_a_long_query_and_can_be_run_again(database):
    with database.transaction() as reader:
        reader.execute(text("SELECT count(*) FROM audit_records"))
        started = time.monotonic()
        with pytest.raises(UnavailableError, match="Nothing was changed"):
            database.upgrade()
        assert time.monotonic() - started > 1
    assert database.upgrade() == "0006"


def test_release_1s_decisions_take_outcomes(database, postgres_url):
    database.upgrade()
    with Registry(postgres_url) as registry:
        record = registry.search_audit(model="credit").items[0]
        assert registry.add_outcomes("credit", [{"audit_id": record.audit_id, "outcome": "bad"}]).added == 1
        assert registry.performance(record.model).rows == 1
