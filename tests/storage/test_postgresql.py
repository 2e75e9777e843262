"""PostgreSQL as others have set it up."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from sqlalchemy import make_url

import honam_migrations
from honam import Client, Registry
from honam.errors import InputError
from honam.storage.audit import AuditLog
from tests.support.commands import honam, refusal
from tests.support.pgbouncer import PGBOUNCER, transaction_pooler
from tests.support.records import copies, ids_of, registered_sample
from tests.support.servers import Server

OTHER_APPLICATION = """
CREATE TABLE alembic_version (version_num varchar(32), CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num));
INSERT INTO alembic_version VALUES ('{}')
"""


def execute(url, statement):
    with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def changed(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


@pytest.fixture
def role(postgres_url, monkeypatch):
    """The name of a role with no rights of its own, which commands connect as."""
    name, password = f"role_{uuid.uuid4().hex}", uuid.uuid4().hex
    execute(postgres_url, f"CREATE ROLE {name} LOGIN PASSWORD '{password}'; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    monkeypatch.setenv("HONAM_DATABASE_URL", changed(postgres_url, username=name, password=password))
    yield name
    execute(postgres_url, f"DROP OWNED BY {name}; DROP ROLE {name}")


@pytest.fixture
def encoded_as(postgres_url, monkeypatch):
    name = f"test_{uuid.uuid4().hex}"

    def create(encoding):
        execute(postgres_url, f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
        monkeypatch.setenv("HONAM_DATABASE_URL", changed(postgres_url, database=name))
        honam("db", "upgrade")

    yield create
    execute(postgres_url, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")
def test_everything_works_behind_pgbouncer_in_transaction_mode(postgres_url, monkeypatch):
    with transaction_pooler(postgres_url) as url:
        monkeypatch.setenv("HONAM_DATABASE_URL", url)
        honam("db", "upgrade")
        with Registry() as registry, Server() as server, Client(server.url) as client, ThreadPoolExecutor(6) as pool:
            row = registered_sample(registry).inputs
            list(pool.map(lambda number: client.explain("m", [row] * 2, ids=[number, "日本"]), range(60)))
            assert client.export_audit("new.jsonl", cursor_file="cursor") == 120
            assert client.replay_all(until=datetime.now(UTC), id="日本").matched == 60
            assert client.promote(client.mask("m", ["n0"], reason="r").id, reason="r").changed
            assert registry.prune_audit(timedelta(0)) == 120


def test_a_missing_right_is_named_in_one_line(postgres_url, role):
    def assert_refused(command, *causes):
        (line,) = refusal(*command.split()).splitlines()
        assert [cause for cause in causes if cause not in line] == []

    assert_refused("db upgrade", "permission denied for schema public", "CREATE")
    execute(postgres_url, "REVOKE USAGE ON SCHEMA public FROM PUBLIC")
    assert_refused("db upgrade", "no schema has been selected", "USAGE")
    assert_refused("models list", "none that this role may use")
    execute(postgres_url, f"GRANT USAGE, CREATE ON SCHEMA public TO {role}")
    honam("db", "upgrade")
    execute(postgres_url, f"REVOKE ALL ON versions FROM {role}")
    assert_refused("models list", "permission denied for table versions")


@pytest.mark.parametrize("revision", ["ae1027a6acf", "0001"])
def test_another_alembic_application_keeps_its_revision(postgres_url, monkeypatch, revision):
    monkeypatch.setenv("HONAM_DATABASE_URL", postgres_url)
    execute(postgres_url, OTHER_APPLICATION.format(revision))
    assert "honam db upgrade" in refusal("models", "list")
    honam("db", "upgrade")
    honam("keys", "create", "app")
    assert execute(postgres_url, "TABLE alembic_version") == [(revision,)]


def test_another_alembic_application_can_come_later_even_to_release_1s_registry(postgres_url, monkeypatch):
    monkeypatch.setenv("HONAM_DATABASE_URL", postgres_url)
    honam("db", "upgrade")
    execute(postgres_url, OTHER_APPLICATION.format(honam_migrations.revisions()[0]))
    execute(postgres_url, "DROP TABLE honam_alembic_version")  # as release 1 left it
    honam("keys", "create", "app")
    execute(postgres_url, "CREATE TABLE honam_alembic_version AS TABLE alembic_version; DROP TABLE alembic_version")
    execute(postgres_url, OTHER_APPLICATION.format("ae1027a6acf"))
    honam("db", "upgrade")
    assert "app" in honam("keys", "list").out


def test_a_table_name_that_is_taken_is_refused_and_a_schema_of_its_own_works(postgres_url, role):
    execute(postgres_url, f"CREATE TABLE events (note text); GRANT CREATE ON SCHEMA public TO {role}")
    assert '"events" already exists. Another application' in refusal("db", "upgrade")
    assert execute(postgres_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("events",)]
    execute(
        postgres_url, f"CREATE SCHEMA honam AUTHORIZATION {role}; ALTER ROLE {role} SET search_path = honam, public"
    )
    honam("db", "upgrade")
    with Registry() as registry:
        AuditLog(registry.database).append(copies(registered_sample(registry), "a"))
        assert ids_of(registry.audit_feed().items) == ["a"]


def test_sql_ascii_holds_any_text(encoded_as):
    encoded_as("SQL_ASCII")
    with Registry() as registry:
        AuditLog(registry.database).append(copies(registered_sample(registry), ["日本 é"]))
        registry.promote("m", alias="staging", reason="承認 é")
        assert ids_of(registry.audit_records()) == ["日本 é"]
        assert registry.promotion("m", "staging").reason == "承認 é"


def test_a_narrow_encoding_refuses_by_name_what_it_cannot_hold(encoded_as):
    encoded_as("LATIN1")
    with Registry() as registry:
        registered_sample(registry)
        with pytest.raises(InputError, match="encoding"):
            registry.promote("m", alias="staging", reason="承認")
        registry.promote("m", alias="staging", reason="é")
        assert registry.promotion("m", "staging").reason == "é"


@pytest.mark.parametrize("option", ["nope=1", "connect_timeout=abc"])
def test_a_bad_option_in_the_url_is_named(postgres_url, option):
    with pytest.raises(InputError, match=option.partition("=")[0]):
        Registry(f"{postgres_url}?{option}")
