"""The rules for accepting outcomes. All are checked before any is stored."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from honam.api.decisions import OutcomesRequest
from honam.errors import InputError, quoted
from honam.lifecycle.context import Context, carry_out
from honam.records.entries import OutcomeCounts
from honam.records.ids import AUDIT_ID
from honam.schema.conversion import Rows
from honam.schema.outcome_reader import outcome_reader, outcome_rows
from honam.schema.target import Label, Target
from honam.schema.values import CellError
from honam.storage import versions
from honam.storage.database import Database
from honam.storage.outcomes import (
    WHOLE_FLOAT,
    Match,
    NewOutcome,
    OutcomeKey,
    lock_outcomes,
    match_decisions,
    store_outcomes,
)

BATCH = 2000  # outcomes in one transaction, so that decisions never wait long for SQLite's lock
LISTED_IDS = 20


@dataclass(slots=True)
class _Sent:
    """One id's outcome, and where and how often it came."""

    cell: object
    row: int
    count: int = 1


class _Readers:
    """Reads an outcome for each version of one name. They nearly always share one target, but need not."""

    def __init__(self, targets: Mapping[int, Target]) -> None:
        self._targets = targets

    @cached_property
    def _by_version(self) -> dict[int, Callable[[object], float]]:
        return {version: outcome_reader(target) for version, target in self._targets.items()}

    @cached_property
    def _distinct_versions(self) -> list[int]:
        """The latest version of each different target, newest first."""
        ascending = sorted(self._targets.items())
        latest = {replace(target, threshold=0.5 if target.task == "binary" else None): n for n, target in ascending}
        return sorted(latest.values(), reverse=True)

    @property
    def share_one_target(self) -> bool:
        return len(self._distinct_versions) == 1

    def read(self, cell: object, version: int) -> tuple[Label, float]:
        """The outcome as the version spells it, and its value."""
        value, classes = self._by_version[version](cell), self._targets[version].classes
        return classes[int(value)] if classes and not math.isnan(value) else value, value

    def read_by_any(self, cell: object) -> tuple[Label, float]:
        errors = []
        for version in self._distinct_versions:
            try:
                return self.read(cell, version)
            except CellError as error:
                errors.append(error)
        raise errors[0]


@carry_out.register
def add_outcomes(request: OutcomesRequest, context: Context) -> OutcomeCounts:
    database, name, counts = context.database, request.model, OutcomeCounts()
    with database.transaction() as connection:
        versions.require_name(connection, name)
    readers = _readers(database, name)
    sent = _read(request.outcomes, readers, counts)
    keys = list(sent)
    batches = [keys[first : first + BATCH] for first in range(0, len(keys), BATCH)]
    # Looking every id up twice is needed only if a fault could show no sooner than that.
    if not readers.share_one_target or _could_name_a_decision_twice(keys):
        _check(database, name, batches, sent)
    for batch in batches:
        with database.transaction() as connection:
            lock_outcomes(connection, name)
            matches = match_decisions(connection, name, batch)
            readers = _Readers(versions.targets_of(connection, name))
            new: dict[int, NewOutcome] = {}
            for key in batch:
                _count(key, sent[key], matches.get(key), readers, new, counts)
            store_outcomes(connection, list(new.values()), context.actor)
    return counts


def _readers(database: Database, name: str) -> _Readers:
    with database.transaction() as connection:
        return _Readers(versions.targets_of(connection, name))


def _read(outcomes: Rows, readers: _Readers, counts: OutcomeCounts) -> dict[OutcomeKey, _Sent]:
    sent: dict[OutcomeKey, _Sent] = {}
    for number, row in enumerate(outcome_rows(outcomes)):
        key = OutcomeKey("id", row["id"]) if "id" in row else OutcomeKey("audit_id", row["audit_id"])
        try:
            outcome, value = readers.read_by_any(row["outcome"])
        except CellError as error:
            raise InputError("invalid_outcome", f"Row {number}: {error}.", number) from None
        if math.isnan(value):
            counts.missing += 1
        elif key not in sent:
            sent[key] = _Sent(row["outcome"], number)
        elif readers.read_by_any(sent[key].cell)[0] == outcome:
            sent[key].count += 1
            counts.repeated += 1
        else:
            raise _conflict(key, sent[key].cell, _Sent(row["outcome"], number))
    if counts.missing and not sent:
        raise InputError("invalid_outcome", f"The outcome is a missing value in all {counts.missing:,} rows.")
    return sent


def _could_name_a_decision_twice(keys: list[OutcomeKey]) -> bool:
    """That takes its caller's id beside its audit id, or beside the same id written as a float."""
    has_other_spelling = any(AUDIT_ID.fullmatch(key.text) or WHOLE_FLOAT.fullmatch(key.text) for key in keys)
    return has_other_spelling and any(key.field == "id" for key in keys)


def _check(database: Database, name: str, batches: list[list[OutcomeKey]], sent: Mapping[OutcomeKey, _Sent]) -> None:
    """Refuse an outcome that its decision's version cannot read, and two for one decision under different ids."""
    claimed: dict[int, object] = {}
    for batch in batches:
        with database.transaction() as connection:
            matches = match_decisions(connection, name, batch)
        readers = _readers(database, name)
        for key, match in matches.items():
            own = sent[key]
            for decision in match.decisions:
                try:
                    value = readers.read(own.cell, decision.version)
                except CellError as error:
                    message = f"Row {own.row}: {name}@{decision.version} made this decision, and {error}."
                    raise InputError("invalid_outcome", message, own.row) from None
                earlier = claimed.setdefault(decision.sequence, own.cell)
                if earlier is not own.cell and readers.read(earlier, decision.version) != value:
                    raise _conflict(key, earlier, own)


def _conflict(key: OutcomeKey, earlier: object, later: _Sent) -> InputError:
    message = (
        f"Row {later.row}: {quoted(key.text)} has the outcome {quoted(later.cell)} here, and {quoted(earlier)} in "
        "another row. Keep one, or for amounts their total. A correction is sent on its own, afterwards."
    )
    return InputError("conflicting_outcomes", message, later.row)


def _count(
    key: OutcomeKey,
    sent: _Sent,
    match: Match | None,
    readers: _Readers,
    new: dict[int, NewOutcome],
    counts: OutcomeCounts,
) -> None:
    """Count one id's outcome, and put what must be stored for it in `new`, by decision."""
    if match is None:
        counts.no_decision += sent.count
        counts.no_decision_ids += [key.text][: LISTED_IDS - len(counts.no_decision_ids)]
        return
    changed = []
    for decision in match.decisions:
        outcome, value = readers.read(sent.cell, decision.version)
        if value != decision.value and decision.sequence not in new:
            new[decision.sequence] = NewOutcome(decision, match.matched_by, outcome, value)
            changed.append(decision)
    counts.several_decisions += match.is_repeated
    counts.unchanged += sent.count - bool(changed)
    if any(decision.revision for decision in changed):
        counts.corrected += 1
    elif changed:
        counts.added += 1
