"""Gives each turn of a check to one server, however many there are."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, select, update

from honam.storage.database import Database
from honam.storage.sql_schema import check_schedule, upsert


def run_if_due(database: Database, name: str, work: Callable[[], object], *, interval: float, duty: float) -> bool:
    """Returns whether it ran.

    Args:
        interval: The least seconds from one start to the next.
        duty: The most of the time that it may take, so that it runs less often on a large log.
    """

    def next_turn(seconds: float) -> datetime:
        return now + timedelta(seconds=max(interval, seconds / duty))

    now, own = datetime.now(UTC), update(check_schedule).filter_by(name=name)
    with database.transaction() as connection:
        last = connection.execute(select(check_schedule).filter_by(name=name)).first()
        if last and last.due_at > now:
            return False
        # The next turn is set first, so that a server which dies in this one holds nothing up.
        if last:
            claim = connection.execute(own.filter_by(due_at=last.due_at).values(due_at=next_turn(last.seconds)))
        else:
            first = upsert(connection, check_schedule).values(name=name, due_at=next_turn(0), seconds=0)
            claim = connection.execute(first.on_conflict_do_nothing().execution_options(preserve_rowcount=True))
        if not claim.rowcount:
            return False
    started, completed_at = time.monotonic(), last and last.completed_at
    try:
        work()
        completed_at = datetime.now(UTC)
    finally:
        seconds = time.monotonic() - started
        usual = min(seconds, last.seconds) if last else 0  # as a process's first turn also loads its libraries
        with database.transaction() as connection:
            connection.execute(own.values(due_at=next_turn(usual), seconds=seconds, completed_at=completed_at))
    return True


def completions(connection: Connection) -> dict[str, datetime]:
    """When each check last ran to its end."""
    return {row.name: row.completed_at for row in connection.execute(select(check_schedule)) if row.completed_at}
