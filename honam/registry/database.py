"""Connections, transactions and the schema's revision."""

import os
import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic.runtime.migration import MigrationContext
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url, update

import honam_migrations
from honam.errors import InputError, UnavailableError
from honam.registry import sql_schema

DEFAULT_URL = "sqlite:///honam.db"
SQLITE_WAIT_SECONDS = 30
MIGRATION_LOCK = 0x484F4E414D
POSTGRESQL_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "10000"}


class Database:
    """A pool of connections to a registry's SQLite file or PostgreSQL database."""

    def __init__(self, url: str | None = None) -> None:
        self.url = _parse(url or os.environ.get("HONAM_DATABASE_URL") or DEFAULT_URL)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _engine(self.url, self.is_sqlite)
        self.close = weakref.finalize(self, self.engine.dispose)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction that commits on success. A database that cannot be reached raises `UnavailableError`."""
        try:
            with self.engine.begin() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            message = f"The registry at {self.url.render_as_string()} cannot be used: {cause}"
            raise UnavailableError("database_unavailable", message) from error

    @contextmanager
    def change(self) -> Iterator[Connection]:
        """A transaction that changes versions, aliases or keys.

        Raising the revision first takes a lock that puts all such changes in one order, on either database, and it is
        how servers learn that there is something new.
        """
        with self.transaction() as connection:
            connection.execute(update(sql_schema.state).values(revision=sql_schema.state.c.revision + 1))
            yield connection

    def upgrade(self) -> str:
        """Migrate to this release's schema, and return its revision."""
        with self.transaction() as connection:
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
            connection.exec_driver_sql(lock)
            _known_revision(connection)
            honam_migrations.upgrade(connection)
        return honam_migrations.revisions()[0]

    def require_current_schema(self) -> None:
        """A new SQLite registry sets itself up; any other that is behind waits for `honam db upgrade`."""
        with self.transaction() as connection:
            revision = _known_revision(connection)
        if revision is None and self.is_sqlite:
            self.upgrade()
        elif revision != honam_migrations.revisions()[0]:
            state = "has no schema yet" if revision is None else f"is at the older revision {revision}"
            raise UnavailableError("schema_behind", f"The registry {state}. Run `honam db upgrade`.")


def _known_revision(connection: Connection) -> str | None:
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in honam_migrations.revisions():
        message = f"The registry is at revision {revision}, which a newer release made. Upgrade honam to use it."
        raise UnavailableError("schema_ahead", message)
    return revision


def _parse(text: str) -> URL:
    forms = "sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE"
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise InputError("invalid_database_url", f"The database URL must look like {forms}.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={**POSTGRESQL_DEFAULTS, **url.query})
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("invalid_database_url", f"The database URL must look like {forms}.")
    return url


def _engine(url: URL, is_sqlite: bool) -> Engine:
    # Parameters are hidden so that applicants' data never reaches a log by way of an error.
    if not is_sqlite:
        return create_engine(url, hide_parameters=True, pool_pre_ping=True)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": SQLITE_WAIT_SECONDS})
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # The switch to WAL does not wait for a lock as other statements do, so jobs that start together must retry it.
    deadline = time.monotonic() + SQLITE_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous = FULL")
