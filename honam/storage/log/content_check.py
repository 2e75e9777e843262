"""Checks what is stored against the entries."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy import Connection, Text, case, cast, exists, select

from honam.errors import ConflictError
from honam.proof.entries import Entry, Item
from honam.records.verification import MAX_PROBLEMS, Verification
from honam.storage.database import Database
from honam.storage.log import items, tree
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.sealing import wait_for_seal
from honam.storage.sql_schema import (
    WITHDRAWN,
    audit_outcomes,
    audit_records,
    events,
    in_utc,
    log_entries,
    unsealed_outcomes,
)

REMOVALS = "erased", "pruned", "deleted"


class _Removals:
    """What the sealed events that are intact have removed."""

    def __init__(self, connection: Connection) -> None:
        self.erased: set[int] = set()
        self.has_unsealed = False
        self.pruned_before = ""
        self.deleted: set[str] = set()
        try:
            sealed = SealedHistory(connection).events
        except ConflictError:  # which is reported once, at the end
            return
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


class ContentCheck:
    """Compares what is stored with its entry."""

    def __init__(self, database: Database, found: Verification) -> None:
        self._database, self._found, self._has_waited = database, found, False
        self._intact = found.intact = Counter()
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
            self._found.erased += cause == "erased"
            self._found.pruned += cause == "pruned"

    def _read_later_removals(self) -> None:
        """One may have been made since the start, and be a moment from its seal."""
        with self._database.transaction() as connection:
            self._removals = _Removals(connection)
        if self._removals.has_unsealed and not self._has_waited:
            self._has_waited = True
            if wait_for_seal(self._database):
                self._read_later_removals()
            else:
                self._found.notes.append(
                    "An erasure, a prune or a deletion is not sealed yet. Seal it, and verify again."
                )


def _verdicts(connection: Connection, entries: list[Entry]) -> Iterator[tuple[int, bool]]:
    """The position of each entry whose subject is stored, and whether it is as it was sealed."""
    of_kind: dict[str, list[Entry]] = {"decision": [], "outcome": [], "event": [], "version": []}
    for entry in entries:
        if isinstance(entry.subject, int):
            of_kind.setdefault(entry.kind, []).append(entry)
    yield from _by_subject(of_kind["decision"], partial(items.decisions, connection))
    yield from _by_subject(of_kind["event"], lambda *ends: items.history(connection, events.c.id.between(*ends)))
    if outcomes := of_kind["outcome"]:
        stored = items.outcomes(connection, list({entry.subject for entry in outcomes}))
        contents = {item.label.partition(" ")[0]: item.content for item in stored.values()}
        yield from (
            (each.position, each.seals(contents[each.words[0]])) for each in outcomes if each.words[0] in contents
        )
    for entry in of_kind["version"]:
        if version := items.version(connection, entry.words[0], entry.subject):
            yield entry.position, entry.seals(version.content)


def _by_subject(entries: list[Entry], read: Callable[[int, int], Iterable[Item]]) -> Iterator[tuple[int, bool]]:
    """As `_verdicts`, for a kind with one entry a subject. `read` gives the items from one subject to another."""
    if own := {entry.subject: entry for entry in entries}:
        for item in read(min(own), max(own)):
            if sealed := own.get(item.subject):
                yield sealed.position, sealed.seals(item.content)


def unsealed_among_sealed(connection: Connection) -> Iterator[str]:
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


def wrongly_replaced(connection: Connection) -> Iterator[str]:
    """`replaced_at` is set after an outcome is sealed, to the time of the next one. A withdrawal has its own."""
    own, later = audit_outcomes.c, audit_outcomes.alias().c
    next_time = select(later.time).where(later.decision == own.decision, later.revision == own.revision + 1)
    expected = case((own.outcome == WITHDRAWN, own.time), else_=next_time.scalar_subquery())
    return _outcomes_where(connection, own.replaced_at.is_distinct_from(expected))


def _outcomes_where(connection: Connection, *conditions: Any) -> Iterator[str]:
    query = select(audit_records.c.audit_id, audit_outcomes.c.revision).join_from(audit_outcomes, audit_records)
    rows = connection.execute(query.where(*conditions).limit(MAX_PROBLEMS)).all()
    return (f"outcome {audit_id}/{revision}" for audit_id, revision in rows)
