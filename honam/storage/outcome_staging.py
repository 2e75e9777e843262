"""Holds outcomes while they are checked, in a temporary database, so that any number of them take the same memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import msgspec

from honam.errors import UnavailableError, quoted
from honam.storage.outcomes import OutcomeKey


class Sent(NamedTuple):
    """An outcome under its id, with the first row that it came in, and in how many."""

    key: OutcomeKey
    cell: Any
    duration: Any
    row: int
    times: int = 1

    @property
    def text(self) -> str:
        return quoted(self.cell) + ("" if self.duration is None else f" at {quoted(self.duration)}")


class Staging:
    """Each table is only appended to, and then sorted once. An index would slow down as it grew."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        for table in ("sent", "claims"):
            connection.execute(f"CREATE TABLE {table} (subject, meaning, field, id, cell, row)")

    def add(self, outcomes: Iterable[tuple[Sent, object]]) -> None:
        """Each comes with its meaning, which is the same for two spellings of it."""
        self._insert("sent", ((f"{sent.key.field}:{sent.key.text}", meaning, sent) for sent, meaning in outcomes))

    def claim(self, claims: Iterable[tuple[int, float, Sent]]) -> None:
        """Note the value that an outcome would give to the decision with a sequence number."""
        self._insert("claims", claims)

    def conflict(self, table: str) -> tuple[Sent, Sent] | None:
        """Two outcomes that differ: in `sent` for one id, or in `claims` for one decision."""
        differing = f"SELECT subject FROM {table} GROUP BY subject HAVING min(meaning) != max(meaning) LIMIT 1"
        query = f"SELECT field, id, cell, min(row), 1 FROM {table} WHERE subject = ({differing}) GROUP BY meaning"
        found = list(map(_sent, self._connection.execute(f"{query} ORDER BY 4 LIMIT 2")))
        return (found[0], found[1]) if found else None

    def batches(self, size: int) -> Iterator[list[Sent]]:
        """Each id once, in the order that they came."""
        self._connection.execute(
            "CREATE TABLE IF NOT EXISTS each_id AS "
            "SELECT field, id, cell, min(row), count(*) FROM sent GROUP BY subject ORDER BY 4"
        )
        rows = self._connection.execute("SELECT * FROM each_id")
        while batch := rows.fetchmany(size):
            yield list(map(_sent, batch))

    def _insert(self, table: str, entries: Iterable[tuple[object, object, Sent]]) -> None:
        encode = msgspec.json.encode  # since SQLite's text ends at a NUL
        rows = (
            (
                encode(subject),
                encode(meaning),
                sent.key.field,
                encode(sent.key.text),
                encode([sent.cell, sent.duration]),
                sent.row,
            )
            for subject, meaning, sent in entries
        )
        self._connection.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?)", rows)


@contextmanager
def staging() -> Iterator[Staging]:
    """SQLite keeps it in memory while it is small, and otherwise in a private file that has no name."""
    try:
        with closing(sqlite3.connect("")) as connection:
            yield Staging(connection)
    except sqlite3.OperationalError as error:
        raise UnavailableError("no_room", f"The outcomes cannot be held in the temporary folder: {error}.") from None


def _sent(row: tuple[Any, ...]) -> Sent:
    field, text, cells, number, times = row
    outcome, duration = msgspec.json.decode(cells)
    return Sent(OutcomeKey(field, msgspec.json.decode(text)), outcome, duration, number, times)
