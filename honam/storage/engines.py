"""From a registry's URL to a configured SQLAlchemy engine."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from honam.errors import InputError

SQLITE_WAIT_SECONDS = 30
POSTGRESQL_DEFAULTS = {"connect_timeout": "3", "tcp_user_timeout": "10000"}
POSTGRESQL_ARGUMENTS = {
    # Behind PgBouncer, the next transaction may run in a session that lacks the prepared statement.
    "prepare_threshold": None,
    # Otherwise a SQL_ASCII database gives its text as bytes.
    "client_encoding": "utf8",
}


def parse_url(text: str) -> URL:
    """A SQLite file's path is made absolute, so that the URL means the same in any folder."""
    forms = "sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE"
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise InputError("invalid_database_url", f"The database URL must look like {forms}.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={**POSTGRESQL_DEFAULTS, **url.query})
    if url.get_backend_name() != "sqlite" or not url.database or url.database == ":memory:":
        raise InputError("invalid_database_url", f"The database URL must look like {forms}.")
    return url if "uri" in url.query else url.set(database=str(Path(url.database).absolute()))


def make_engine(url: URL) -> Engine:
    # Parameters are hidden so that applicants' data never reaches a log by way of an error.
    try:
        if url.get_backend_name() == "postgresql":
            return create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=POSTGRESQL_ARGUMENTS)
        engine = create_engine(url, hide_parameters=True, connect_args={"timeout": SQLITE_WAIT_SECONDS})
    except (exc.ArgumentError, ImportError, ValueError) as error:
        raise InputError("invalid_database_url", f"The database URL has a bad driver or option: {error}") from None
    if "uri" not in url.query:
        with suppress(OSError):  # it exists, or SQLite will say why it cannot
            Path(str(url.database)).touch(0o600, exist_ok=False)  # it will hold people's records
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # an erased record is overwritten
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
