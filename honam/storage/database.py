"""Transactions, their errors, and the schema's revision."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from sqlalchemy import URL, Connection, exc, inspect, update

import honam_migrations
from honam import saved_keys
from honam.errors import HonamError, InputError, UnavailableError
from honam.interruption import checkpoint
from honam.storage import sql_schema
from honam.storage.engines import make_engine, parse_url
from honam.storage.forks import FORK_GUARD

DEFAULT_URL = "sqlite:///honam.db"
KEY_SETTING, EARLIER = "HONAM_SIGNING_KEY", ".earlier"
MIGRATION_LOCK = 0x484F4E414D
OWN_VERSION_TABLE, DEFAULT_VERSION_TABLE = "honam_alembic_version", "alembic_version"

# PostgreSQL's error codes for faults in its set-up, which the driver classes with mistakes in a query.
UNTRANSLATABLE_CHARACTER = "22P05"
ADVICE_BY_SQLSTATE = {
    "42501": "The role needs USAGE on the schema and rights on its tables, and CREATE for `honam db upgrade`.",
    "3F000": "The role needs USAGE and CREATE on a schema in its search_path.",
    "55P03": "A long transaction holds one of its tables. Nothing was changed. Try again once that has ended.",
    "42P07": "Another application has that name. Give the registry its own schema, first in the role's search_path.",
}


class Database:
    """A pool of connections to a registry's SQLite file or PostgreSQL database. It survives a fork, and pickles."""

    def __init__(self, url: str | None = None) -> None:
        self.url = database_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = make_engine(self.url)
        FORK_GUARD.watch(self.engine)
        self.close = weakref.finalize(self, self.engine.dispose)

    def __reduce__(self) -> tuple[type["Database"], tuple[str]]:
        return Database, (self.url.render_as_string(hide_password=False),)

    @property
    def last_checkpoint_file(self) -> Path:
        """Beside the signing key: the last checkpoint that this machine signed for the registry at this address."""
        folder = Path(named).parent if (named := os.environ.get(KEY_SETTING)) else saved_keys.folder()
        return folder / f"last-{sha256(self.url.render_as_string().encode()).hexdigest()[:16]}.checkpoint"

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction that commits on success. A database that cannot be used raises `UnavailableError`."""
        checkpoint()
        try:
            with FORK_GUARD.connection_in_use(), self.engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if explained := self._explain(error):
                raise explained from error
            raise

    @contextmanager
    def change(self, *, announce: bool = True) -> Iterator[Connection]:
        """A transaction that changes versions, aliases, keys or the log.

        Updating the revision first takes a lock that puts all such changes in one order, on either database. With
        `announce` it is raised, which is how servers learn that there is something new.
        """
        with self.transaction() as connection:
            connection.execute(update(sql_schema.state).values(revision=sql_schema.state.c.revision + int(announce)))
            yield connection

    def upgrade(self) -> str:
        """Migrate to this release's schema, and return its revision."""
        with self.transaction() as connection:
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
            connection.exec_driver_sql(lock)
            if _known_revision(connection) is None:
                with suppress(OSError):  # a new registry, where another may have been
                    self.last_checkpoint_file.replace(self.last_checkpoint_file.with_suffix(EARLIER))
            honam_migrations.upgrade(connection, version_table(connection))
        return honam_migrations.revisions()[0]

    def require_current_schema(self) -> None:
        """A new SQLite registry sets itself up; any other that is behind waits for `honam db upgrade`."""
        with self.transaction() as connection:
            revision = _known_revision(connection)
        if revision is None and self.is_sqlite:
            self.upgrade()
        elif revision is None:
            message = "The registry has no schema yet, or none that this role may use. Run `honam db upgrade`."
            raise UnavailableError("schema_behind", message)
        elif revision != honam_migrations.revisions()[0]:
            message = f"The registry is at the older revision {revision}. Run `honam db upgrade`."
            raise UnavailableError("schema_behind", message)

    def vacuum(self) -> None:
        """Rewrite a SQLite file without its free pages."""
        if not self.is_sqlite:
            message = "This is for SQLite. PostgreSQL reuses free space, and `VACUUM FULL audit_records` returns it."
            raise InputError("invalid_option", message)
        with self.transaction() as connection:  # the driver begins no transaction for these statements
            connection.exec_driver_sql("VACUUM")
        self.empty_write_ahead_log()

    def empty_write_ahead_log(self) -> None:
        """SQLite's, which keeps pages as they were before a deletion."""
        if self.is_sqlite:
            with self.transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def _explain(self, error: exc.DBAPIError | exc.TimeoutError) -> HonamError | None:
        """A short error that names the cause, or None if the fault is in the statement."""
        original = getattr(error, "orig", error)
        cause = str(original).partition("\n")[0].rstrip(".")
        sqlstate = getattr(original, "sqlstate", "")
        unusable = f"The registry at {self.url.render_as_string()} cannot be used: {cause}."
        if sqlstate in ADVICE_BY_SQLSTATE:
            return UnavailableError("database_unavailable", f"{unusable} {ADVICE_BY_SQLSTATE[sqlstate]}")
        if sqlstate == UNTRANSLATABLE_CHARACTER:
            return InputError("database_encoding", "The database's encoding cannot hold this text. It should be UTF8.")
        if isinstance(error, exc.ProgrammingError) and error.statement is None:  # raised while connecting
            return InputError("invalid_database_url", f"The database URL has a bad option: {cause}.")
        if isinstance(error, exc.IntegrityError | exc.ProgrammingError | exc.DataError):
            return None
        return UnavailableError("database_unavailable", unusable)


def database_url(url: str | None = None) -> URL:
    return parse_url(url or os.environ.get("HONAM_DATABASE_URL") or DEFAULT_URL)


def open_database(url: str | None) -> Database:
    """The database, once it is known to have this release's schema."""
    database = Database(url)
    database.require_current_schema()
    return database


def version_table(connection: Connection) -> str:
    """The table that holds the schema's revision.

    Alembic's default name may be another application's, now or later, so a new registry takes a name of its own. The
    default stays for release 1's registries, and for a SQLite file that holds nothing else.
    """
    tables = inspect(connection).get_table_names()
    if OWN_VERSION_TABLE in tables:
        return OWN_VERSION_TABLE
    if sql_schema.state.name in tables or (connection.dialect.name == "sqlite" and not tables):
        return DEFAULT_VERSION_TABLE
    return OWN_VERSION_TABLE


def _known_revision(connection: Connection) -> str | None:
    revision = honam_migrations.current_revision(connection, version_table(connection))
    if revision is not None and revision not in honam_migrations.revisions():
        message = f"The registry is at revision {revision}, which a newer release made. Upgrade honam to use it."
        raise UnavailableError("schema_ahead", message)
    return revision
