"""Checks every entry against the checkpoints, and all that is stored against the entries. It writes nothing."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, LargeBinary, Text, case, cast, exists, func, select

from honam.errors import ConflictError, InputError
from honam.proof.checkpoints import Checkpoint, PublicKey, is_trusted
from honam.proof.entries import Entry
from honam.proof.merkle import Frontier
from honam.records.ids import ModelId
from honam.records.proofs import Fault, Problem, Verification
from honam.storage.database import Database
from honam.storage.log import items, tree
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.sealing import count_unsealed, wait_for_seal
from honam.storage.log.signer import KeyFile, Witness
from honam.storage.sql_schema import (
    WITHDRAWN,
    audit_outcomes,
    audit_records,
    events,
    in_utc,
    log_checkpoints,
    log_entries,
    unsealed_outcomes,
    versions,
)

PAGE, MAX_PROBLEMS, MAX_NAMED = 4000, 10_000, 5
REMOVALS = "erased", "pruned", "deleted"
WORDS: dict[Fault, str] = {
    "altered": "is not as it was sealed",
    "removed": "is gone, and no sealed event removed it",
    "inserted": "was put among what is sealed, and is not sealed itself",
}


def verify(database: Database, kept: Checkpoint | None, known_key: PublicKey | None) -> Verification:
    """`kept` is an earlier checkpoint that the log must follow from, and `known_key` one that must have signed it."""
    found = _Findings()
    witness, signed = Witness(database), _Signatures(database, found)
    tree_check = _TreeCheck(found, signed.checkpoints(), kept)
    contents = _ContentCheck(database, found)
    for entries, subtrees in _pages(database, signed.size):
        tree_check.add(entries, subtrees)
        contents.check(entries)
    tree_check.finish()
    with database.transaction() as connection:
        for name in _unsealed_among_sealed(connection) if signed.size else ():
            found.add("inserted", name)
        for name in _wrongly_replaced(connection):
            found.add("altered", name)
        try:
            _check_signer(connection, found, witness, kept, known_key)
            _check_what_is_served(connection, found)
        except ConflictError as error:
            found.add("unproved", "log", error.message.partition(" `honam audit verify`")[0])
        found.result.unsealed = count_unsealed(connection)
    return found.result


class _Findings:
    def __init__(self) -> None:
        self.result = Verification()

    def add(self, fault: Fault, subject: str, message: str | None = None) -> None:
        self.result.problem_count += 1
        if len(self.result.problems) < MAX_PROBLEMS:
            self.result.problems.append(Problem(fault, subject, message or f"The {subject} {WORDS[fault]}."))


class _Signatures:
    """The checkpoints that there are at the start, since sealing goes on meanwhile."""

    def __init__(self, database: Database, found: _Findings) -> None:
        self._database, self._found = database, found
        with database.transaction() as connection:  # in one statement, so that both are of one moment
            ends = (
                select(func.max(each)).scalar_subquery() for each in (log_checkpoints.c.number, log_entries.c.position)
            )
            self._last, position = connection.execute(select(*ends)).one()
        self.size = found.result.entries = 0 if position is None else position + 1

    def checkpoints(self) -> Iterator[Checkpoint]:
        """Those whose signatures hold, in order."""
        number, after = log_checkpoints.c.number, 0
        while after < (self._last or 0):
            query = select(number, log_checkpoints.c.note).where(number > after).order_by(number).limit(PAGE)
            with self._database.transaction() as connection:
                rows = connection.execute(query.where(number <= self._last)).all()
            for own, note in rows:
                with suppress(InputError):
                    if (checkpoint := Checkpoint.parse(str(note))).is_signed_by(checkpoint.key):
                        yield checkpoint
                        continue
                self._found.add("unproved", f"checkpoint {own}", f"Checkpoint {own} fails its signature.")
            after = rows[-1].number if rows else self._last


def _pages(database: Database, size: int) -> Iterator[tuple[list[Entry], list[bytes | None]]]:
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


class _TreeCheck:
    """Builds the tree again. After one root differs all do, so only the first is reported."""

    def __init__(self, found: _Findings, checkpoints: Iterator[Checkpoint], kept: Checkpoint | None) -> None:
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


class _Removals:
    """What the sealed events that are intact have removed."""

    def __init__(self, connection: Connection) -> None:
        self.erased: set[int] = set()
        self.pruned_before = ""
        self.deleted: set[str] = set()
        sealed = {}
        with suppress(ConflictError):  # which is reported once, at the end
            sealed = SealedHistory(connection).events
        stored = items.history(connection, events.c.action.in_(REMOVALS))
        self.has_unsealed = any(each.subject > max(sealed, default=0) for each in stored)
        for item in stored:
            if item.subject in sealed and sealed[item.subject].seals(item.content):
                with suppress(ValueError, KeyError, TypeError):  # an event that says nothing removes nothing
                    self._add(json.loads(item.content))

    def _add(self, event: dict[str, Any]) -> None:
        details = json.loads(event["details"])
        if event["action"] == "erased":
            self.erased.update(details["sequences"])
        elif event["action"] == "pruned":
            self.pruned_before = max(self.pruned_before, f"{in_utc(details['before']):%Y-%m-%dT%H:%M:%S.%fZ}")
        else:
            self.deleted.add(f"{event['name']}@{event['version']}")

    def cause(self, entry: Entry) -> str | None:
        if entry.kind == "version":
            return "deleted" if entry.words[0] in self.deleted else None
        if entry.kind == "event":
            return None
        return "erased" if entry.subject in self.erased else "pruned" if entry.words[-1] < self.pruned_before else None


class _ContentCheck:
    """Compares what is stored with its entry."""

    def __init__(self, database: Database, found: _Findings) -> None:
        self._database, self._found, self._has_waited = database, found, False
        self._intact = found.result.intact = Counter()
        with database.transaction() as connection:
            self._removals = _Removals(connection)

    def check(self, entries: list[Entry]) -> None:
        with self._database.transaction() as connection:
            verdicts = dict(_verdicts(connection, entries))
        self._intact.update(entry.kind for entry in entries if verdicts.get(entry.position))
        faulty = [entry for entry in entries if not verdicts.get(entry.position)]
        if not all(map(self._removals.cause, faulty)):
            self._read_later_removals()
        for entry in faulty:
            cause = None if entry.position in verdicts else self._removals.cause(entry)
            if cause is None:
                self._found.add("altered" if entry.position in verdicts else "removed", entry.title)
            self._found.result.erased += cause == "erased"
            self._found.result.pruned += cause == "pruned"

    def _read_later_removals(self) -> None:
        """One may have been made since the start, and be a moment from its seal."""
        with self._database.transaction() as connection:
            self._removals = _Removals(connection)
        if self._removals.has_unsealed and not self._has_waited:
            self._has_waited = True
            if wait_for_seal(self._database):
                self._read_later_removals()
            else:
                self._found.result.notes.append("An erasure, a prune or a deletion is in the history, but not sealed.")


def _verdicts(connection: Connection, entries: list[Entry]) -> Iterator[tuple[int, bool]]:
    """The position of each entry whose subject is stored, and whether it is as it was sealed."""
    of_kind: dict[str, list[Entry]] = {"decision": [], "outcome": [], "event": [], "version": []}
    for entry in entries:
        if isinstance(entry.subject, int):
            of_kind.setdefault(entry.kind, []).append(entry)
    for kind in ("decision", "event"):
        if own := {entry.subject: entry for entry in of_kind[kind]}:
            ends = min(own), max(own)
            is_event = kind == "event"
            for item in (
                items.history(connection, events.c.id.between(*ends))
                if is_event
                else items.decisions(connection, *ends)
            ):
                if sealed := own.get(item.subject):
                    yield sealed.position, sealed.seals(item.content)
    if outcomes := of_kind["outcome"]:
        stored = items.outcomes(connection, list({entry.subject for entry in outcomes}))
        contents = {item.label.partition(" ")[0]: item.content for item in stored.values()}
        yield from (
            (each.position, each.seals(contents[each.words[0]])) for each in outcomes if each.words[0] in contents
        )
    for entry in of_kind["version"]:
        if version := items.version(connection, entry.words[0], entry.subject):
            yield entry.position, entry.seals(version.content)


def _unsealed_among_sealed(connection: Connection) -> Iterator[str]:
    def is_sealed(kind: str, subject: Any, *conditions: Any) -> Any:
        return exists().where(log_entries.c.kind == kind, log_entries.c.subject == subject, *conditions)

    def inserted(kind: Any, subject: Any, name: Any) -> Any:
        is_passed = subject <= tree.last_subject(connection, kind)
        return connection.scalars(select(name).where(is_passed, ~is_sealed(kind, subject)).limit(MAX_PROBLEMS)).all()

    yield from (f"decision {each}" for each in inserted("decision", *audit_records.c["sequence", "audit_id"]))
    yield from (f"event {each}" for each in inserted("event", events.c.id, events.c.id))
    own, queue = audit_outcomes.c, unsealed_outcomes.c
    is_its_revision = log_entries.c.label.like("%/" + cast(own.revision, Text) + " %")
    is_queued = exists().where(queue.decision == own.decision, queue.revision == own.revision)
    yield from _outcomes_where(connection, ~is_queued, ~is_sealed("outcome", own.decision, is_its_revision))


def _wrongly_replaced(connection: Connection) -> Iterator[str]:
    """`replaced_at` is set after an outcome is sealed, to the time of the next one. A withdrawal has its own."""
    own, later = audit_outcomes.c, audit_outcomes.alias().c
    next_time = select(later.time).where(later.decision == own.decision, later.revision == own.revision + 1)
    expected = case((own.outcome == WITHDRAWN, own.time), else_=next_time.scalar_subquery())
    return _outcomes_where(connection, own.replaced_at.is_distinct_from(expected))


def _outcomes_where(connection: Connection, *conditions: Any) -> Iterator[str]:
    query = select(audit_records.c.audit_id, audit_outcomes.c.revision).join_from(audit_outcomes, audit_records)
    rows = connection.execute(query.where(*conditions).limit(MAX_PROBLEMS)).all()
    return (f"outcome {audit_id}/{revision}" for audit_id, revision in rows)


def _check_signer(
    connection: Connection, found: _Findings, witness: Witness, kept: Checkpoint | None, known_key: PublicKey | None
) -> None:
    result, head, handovers = found.result, tree.head_of(connection), tree.handovers(connection)
    if objection := witness.objection(connection, head):
        found.add("removed", "tail of the log", objection)
    if not head:
        found.add("unproved", "log", "Nothing has been sealed. `honam audit checkpoint` begins the log.")
        return
    result.since, result.until, result.public_key = (handovers or [head])[0].time, head.time, str(head.key)
    known = [known_key] if known_key else [*KeyFile(head.key.name).read()] or [each.key for each in [kept] if each]
    if not known:
        result.notes.append("The signatures were checked by the log's own key. To rule out another, give yours.")
    elif not is_trusted(head, handovers, known):
        whose = "the key that you gave" if known_key else "a key of this machine's or of the checkpoint's"
        found.add("unproved", "log", f"The log is signed by {head.key}, which is not {whose}, nor a successor of it.")
    for before, handover in pairwise(handovers):
        if not handover.is_signed_by(before.key):
            result.notes.append(f"The signing key was replaced as lost at {_minute(handover.time)}.")


def _check_what_is_served(connection: Connection, found: _Findings) -> None:
    sealed, named = SealedHistory(connection), {problem.subject for problem in found.result.problems}
    for time in sealed.times_of("log_recovered"):
        found.result.notes.append(f"The log was recovered at {_minute(time)}. The history says by whom, and why.")
    for name, number, sha256 in connection.execute(select(*versions.c["name", "version", "sha256"])).all():
        version = ModelId(name, number)
        if f"version {version}" not in named and (fault := sealed.version_fault(version, sha256)):
            found.add("inserted", f"version {version}", fault)
    gone = {alias for alias, move in sealed.last_moves.items() if move.words[0] != "unaliased"}
    for alias, _, _, fault in sealed.aliases():
        gone.discard(alias)
        if fault:
            found.add("altered", f"alias {alias}", fault)
    later = connection.execute(select(*events.c["name", "alias"]).where(events.c.id > sealed.last_event))
    for alias in sorted(gone - set(map(ModelId._make, later))):
        found.add("removed", f"alias {alias}")


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
