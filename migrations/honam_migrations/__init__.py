"""The registry's schema, as Alembic migrations. They are the only way that a schema is made.

Every command checks the revision, so that is done without Alembic, whose import would be a fifth of a command's start.
"""

from functools import cache
from pathlib import Path

from sqlalchemy import Connection, String, column, inspect, select, table

LOCATION = Path(__file__).parent


@cache
def revisions() -> tuple[str, ...]:
    """Every revision that this release knows, newest first. Each file is named `rREVISION_subject.py`."""
    names = (path.name for path in (LOCATION / "versions").glob("r*_*.py"))
    return tuple(sorted((name[1:].partition("_")[0] for name in names), reverse=True))


def current_revision(connection: Connection, version_table: str) -> str | None:
    """The revision in `version_table`, or None if there is no such table."""
    if not inspect(connection).has_table(version_table):
        return None
    return connection.scalar(select(column("version_num", String)).select_from(table(version_table)))


def upgrade(connection: Connection, version_table: str) -> None:
    """Bring the schema to the newest revision, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": version_table})
    config.set_main_option("script_location", str(LOCATION).replace("%", "%%"))
    command.upgrade(config, "head")
