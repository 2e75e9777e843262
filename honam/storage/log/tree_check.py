"""Checks the entries against the checkpoints."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import LargeBinary, cast, func, select

from honam.errors import InputError
from honam.proof.checkpoints import Checkpoint
from honam.proof.entries import Entry
from honam.proof.merkle import Frontier
from honam.records.verification import Verification
from honam.storage.database import Database
from honam.storage.log import tree
from honam.storage.sql_schema import (
    log_checkpoints,
    log_entries,
)

PAGE, MAX_NAMED = 4000, 5


class Signatures:
    """The checkpoints that there are at the start, since sealing goes on meanwhile."""

    def __init__(self, database: Database, found: Verification) -> None:
        self._database, self._found = database, found
        with database.transaction() as connection:  # in one statement, so that both are of one moment
            ends = (
                select(func.max(each)).scalar_subquery() for each in (log_checkpoints.c.number, log_entries.c.position)
            )
            self._last, position = connection.execute(select(*ends)).one()
        self.size = found.entries = 0 if position is None else position + 1

    def checkpoints(self) -> Iterator[Checkpoint]:
        """Those whose signatures hold, in order."""
        previous = None
        for number, is_handover, note in self._rows():
            checkpoint = None
            with suppress(InputError):
                checkpoint = Checkpoint.parse(str(note))
            if not (checkpoint and checkpoint.is_signed_by(checkpoint.key)):
                self._found.add("unproved", f"checkpoint {number}", f"Checkpoint {number} fails its signature.")
                continue
            # The first is of an empty log, and says when sealing began.
            if is_handover != (checkpoint.key != previous.key if previous else number == 1) or (
                number == 1 and checkpoint.size
            ):
                self._found.add("altered", f"checkpoint {number}")
            yield (previous := checkpoint)

    def _rows(self) -> Iterator[Any]:
        number, after = log_checkpoints.c.number, 0
        while after < (self._last or 0):
            query = select(log_checkpoints).where(number > after, number <= self._last).order_by(number).limit(PAGE)
            with self._database.transaction() as connection:
                rows = connection.execute(query).all()
            for row in rows:
                if row.number != after + 1:
                    self._found.add("removed", f"checkpoint {after + 1}")
                after = row.number
                yield row
            after = after if rows else self._last


def entry_pages(database: Database, size: int) -> Iterator[tuple[list[Entry], list[bytes | None]]]:
    position, after = log_entries.c.position, -1
    query = tree.select_entries().add_columns(cast(log_entries.c.subtree, LargeBinary)).order_by(position).limit(PAGE)
    while True:
        page = query.where(position > after, position < size)
        with database.transaction() as connection, connection.execute(page) as result:
            rows = result.cursor.fetchall()
        if not rows:
            return
        yield [Entry._make(row[:-1]) for row in rows], [row[-1] for row in rows]
        after = rows[-1][0]


class TreeCheck:
    """Builds the tree again. After one root differs all do, so only the first is reported."""

    def __init__(self, found: Verification, checkpoints: Iterator[Checkpoint], kept: Checkpoint | None) -> None:
        self._found, self._checkpoints, self._kept = found, checkpoints, kept
        self._frontier, self._due, self._is_broken = Frontier(), next(checkpoints, None), False
        self._position = self._signed = 0
        self._first_unsigned: list[Entry] = []
        self._compare()

    def add(self, entries: Sequence[Entry], subtrees: Sequence[bytes | None]) -> None:
        for entry, stored in zip(entries, subtrees, strict=True):
            if entry.position != self._position:
                self._missing(entry.position)
            subtree = self._frontier.append(entry.hashed())
            self._position = entry.position + 1
            if len(self._first_unsigned) < MAX_NAMED:
                self._first_unsigned.append(entry)
            if self._kept or (self._due and self._due.size <= self._position):
                self._compare()
            if self._position % tree.KEPT_SUBTREE == 0 and subtree != stored and not self._is_broken:
                self._found.add("altered", f"hash that is kept with entry {entry.position:,}")

    def finish(self) -> None:
        if self._due:
            self._missing(max(each.size for each in (self._due, *self._checkpoints)))
        elif self._signed < self._position:
            self._unproved("are under no checkpoint")
        if self._kept:
            message = (
                f"The log has {self._position:,} entries, and the checkpoint that you gave had {self._kept.size:,}"
            )
            self._found.add("removed", "tail of the log", f"{message}: its tail was cut.")

    def _compare(self) -> None:
        if self._kept and self._kept.size <= self._position:
            if self._kept.root != self._frontier.root():
                message = f"The first {self._kept.size:,} entries are not those of the checkpoint that you gave."
                self._found.add("unproved", "log", message)
            self._kept = None
        while self._due and self._due.size <= self._position:
            if not self._is_broken and self._due.root != self._frontier.root():
                self._unproved("are not all as they were signed, so the later ones are not proved either")
            self._signed, self._first_unsigned, self._due = self._position, [], next(self._checkpoints, None)

    def _missing(self, until: int) -> None:
        self._is_broken, subject = True, f"entries {self._position:,} to {until - 1:,}"
        self._found.add("removed", subject, f"The log's {subject} are gone.")

    def _unproved(self, fault: str) -> None:
        self._is_broken, subject = True, f"entries {self._signed:,} to {self._position - 1:,}"
        named = ", ".join(entry.title for entry in self._first_unsigned)
        self._found.add("unproved", subject, f"The log's {subject} {fault}. They start with {named}.")
