"""Seals what is committed, behind the commit, so that decisions share no lock. Any number of sealers may run."""

import logging
import os
import secrets
import time
from collections.abc import Callable, Iterator
from itertools import chain

from sqlalchemy import Connection, delete, func, insert, select, tuple_

from honam.errors import ConflictError, HonamError
from honam.proof.checkpoints import Checkpoint, PublicKey
from honam.proof.entries import SALT_BYTES, Entry, Item
from honam.proof.merkle import root_of
from honam.storage.commit_order import last_settled
from honam.storage.database import KEY_SETTING, Database
from honam.storage.idempotency import forget_expired
from honam.storage.log import items, tree
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.signer import KeyFile, Witness, signed_now
from honam.storage.sql_schema import (
    audit_outcomes,
    audit_records,
    database_clock,
    events,
    is_wanted,
    unsealed_outcomes,
)

BATCH = 2000  # decisions, and as many outcomes, under one checkpoint
INTERVAL_SECONDS = 1.0  # between a server's seals
WAIT_SECONDS = 4 * INTERVAL_SECONDS

log = logging.getLogger(__name__)


def count_unsealed(connection: Connection) -> int:
    """Decisions, events and outcomes."""
    new_decisions = audit_records.c.sequence > tree.last_subject(connection, "decision")
    new_events = events.c.id > tree.last_subject(connection, "event")
    counts = (select(func.count()).where(new) for new in (new_decisions, new_events))
    return sum(connection.scalar(each) or 0 for each in (*counts, select(func.count()).select_from(unsealed_outcomes)))


def seal(
    database: Database,
    *,
    may_begin: bool = True,
    is_recovering: bool = False,
    progress: Callable[[int], object] = lambda count: None,
) -> Checkpoint | None:
    """Seal all that is committed by now, and return the checkpoint. Each batch commits, so it can be interrupted.

    Args:
        may_begin: Whether to make the log and its key, if there is none. Otherwise that returns None.
        is_recovering: Go on even from a log that has lost entries which this machine signed.
        progress: Called with the number of entries in each batch.

    Raises:
        ConflictError: This machine lacks the key, or the log is not as it was signed.
    """
    witness = Witness(database)
    with database.transaction() as connection:
        head = tree.head_of(connection)
        if not is_recovering and (objection := witness.objection(connection, head)):
            raise ConflictError("log_diverged", objection)
    if not (head or may_begin):
        return None
    head = head or _begin(database)
    KeyFile(head.key.name).require(head.key)
    last_decision, _ = last_settled(database) or (0, None)
    is_done = False
    while not is_done:
        if sealed := _seal_batch(database, last_decision):
            head, count, is_done = sealed
            progress(count)
            if head != witness.checkpoint:
                witness.remember(head)
    return head


def seal_if_able(database: Database) -> None:
    """After a change that no server may be there to seal. A failure must not undo it.

    A database that others share gets its key from a server, or one that is named, and not from whoever came first.
    """
    try:
        forget_expired(database)
        seal(database, may_begin=database.is_sqlite or bool(os.environ.get(KEY_SETTING)))
    except HonamError as error:
        if database.is_sqlite or error.code != "no_signing_key":  # or a server elsewhere is likely to have it
            log.warning("That is stored, but not sealed. %s", error)


def seal_or_wait(database: Database) -> Checkpoint:
    """As `seal`, but a machine with no key gives one that has it a few seconds to do so."""
    try:
        head = seal(database)
    except ConflictError as error:
        if error.code != "no_signing_key" or not (head := wait_for_seal(database)):
            raise
    assert head is not None
    return head


def wait_for_seal(database: Database) -> Checkpoint | None:
    """None if what is committed by now is not sealed in time."""
    with database.transaction() as connection:
        last_decision, last_event = (
            connection.scalar(select(func.max(column))) or 0 for column in (audit_records.c.sequence, events.c.id)
        )
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with database.transaction() as connection:
            has_decisions = tree.last_subject(connection, "decision") >= last_decision
            has_outcomes = connection.execute(select(unsealed_outcomes).limit(1)).first() is None
            if has_decisions and has_outcomes and tree.last_subject(connection, "event") >= last_event:
                return tree.head_of(connection)
        time.sleep(INTERVAL_SECONDS / 10)
    return None


def _begin(database: Database) -> Checkpoint:
    with database.change(announce=False) as connection:
        if head := tree.head_of(connection):
            return head
        if tree.last_subject(connection, "event"):
            raise tree.contradiction("The log has entries, and no checkpoint.")
        stored = select(*audit_outcomes.c["decision", "revision"]).except_(select(unsealed_outcomes))
        connection.execute(insert(unsealed_outcomes).from_select(["decision", "revision"], stored))
        origin = f"honam/{secrets.token_hex(8)}"
        private, now = KeyFile(origin).unused_key([]), connection.scalars(select(database_clock(connection))).one()
        head = Checkpoint(0, root_of([]), now, root_of([]), PublicKey.of(origin, private)).signed(private)
        tree.insert_checkpoint(connection, head, is_handover=True)
        return head


def _seal_batch(database: Database, last_decision: int) -> tuple[Checkpoint, int, bool] | None:
    """The checkpoint, how many entries it added, and whether that was all. None if it must be tried again.

    The reading and hashing hold no lock, since on SQLite decisions would wait for it.
    """
    with database.transaction() as connection:
        head = tree.head_of(connection)
        assert head is not None
        sequence, after = audit_records.c.sequence, tree.last_subject(connection, "decision")
        next_ones = select(sequence).where(sequence > after, sequence <= last_decision).order_by(sequence).limit(BATCH)
        until = connection.scalar(select(func.max(next_ones.subquery().c.sequence))) or after
        query = select(unsealed_outcomes).order_by(*unsealed_outcomes.c).limit(BATCH)
        queued = [(decision, revision) for decision, revision in connection.execute(query)]
        outcomes = items.outcomes(connection, [decision for decision, _ in queued]) if queued else {}
        new = chain(
            _new_history(connection),
            items.decisions(connection, after + 1, until),
            (outcomes[key] for key in queued if key in outcomes),
        )
        entries = [Entry.of(item, position, os.urandom(SALT_BYTES)) for position, item in enumerate(new, head.size)]
        if not (entries or queued):
            return (head, 0, True) if tree.head_of(connection) == head else None
        frontier, history = tree.checked_frontier(connection, head), head.history
        if new_history := [entry for entry in entries if entry.kind in ("event", "version")]:
            history = root_of(map(Entry.hashed, [*SealedHistory(connection).entries, *new_history]))
    subtrees, private = tree.grow(frontier, entries), KeyFile(head.key.name).require(head.key)
    with database.change(announce=False) as connection:
        if tree.head_of(connection) != head or not _are_still_stored(connection, entries):
            return None
        if queued:
            key = tuple_(*unsealed_outcomes.c)
            connection.execute(delete(unsealed_outcomes).where(key.in_(queued), key <= queued[-1]))
        if entries:
            tree.insert_entries(connection, entries, subtrees)
            head = signed_now(
                connection, head._replace(size=frontier.size, root=frontier.root(), history=history), private
            )
            tree.insert_checkpoint(connection, head)
    return head, len(entries), until in (after, last_decision) and len(queued) < BATCH


def _new_history(connection: Connection) -> Iterator[Item]:
    """A version is sealed with the event that made it, so one that has none is never sealed."""
    for event in items.history(connection, events.c.id > tree.last_subject(connection, "event")):
        yield event
        made = connection.execute(items.select_creation_events().where(events.c.id == event.subject)).first()
        if made and (version := items.version(connection, f"{made.name}@{made.version}", event.subject)):
            yield version


def _are_still_stored(connection: Connection, entries: list[Entry]) -> bool:
    """A decision that was erased meanwhile must leave no salt."""
    sequences = list({entry.subject for entry in entries if entry.kind in ("decision", "outcome")})
    query = select(func.count()).where(is_wanted(connection, audit_records.c.sequence))
    return not sequences or connection.scalar(query, {"wanted": sequences}) == len(sequences)
