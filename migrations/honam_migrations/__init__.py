"""The registry's schema, as Alembic migrations. They are the only way that a schema is made."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

LOCATION = Path(__file__).parent


@cache
def revisions() -> tuple[str, ...]:
    """Every revision that this release knows, newest first."""
    return tuple(script.revision for script in ScriptDirectory(LOCATION).walk_revisions())


def current_revision(connection: Connection, version_table: str) -> str | None:
    """The revision in `version_table`, or None if there is no such table."""
    return MigrationContext.configure(connection, opts={"version_table": version_table}).get_current_revision()


def upgrade(connection: Connection, version_table: str) -> None:
    """Bring the schema to the newest revision, inside the caller's transaction."""
    config = Config(attributes={"connection": connection, "version_table": version_table})
    config.set_main_option("script_location", str(LOCATION).replace("%", "%%"))
    command.upgrade(config, "head")
