"""The rules for accepting outcomes. All are checked before any is stored."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from sqlalchemy import Connection

from honam.api.decisions import OutcomesRequest, Withdrawn, WithdrawOutcomeRequest
from honam.errors import InputError, NotFoundError, quoted
from honam.lifecycle.context import Context, carry_out
from honam.records.entries import OutcomeCounts
from honam.records.ids import check_keeps_out
from honam.records.stored_types import EventDetails
from honam.schema.conversion import Rows
from honam.schema.follow_up import extends, with_duration
from honam.schema.outcome_reader import outcome_reader, outcome_rows
from honam.schema.target import Label, Target
from honam.schema.values import CellError
from honam.storage import versions
from honam.storage.history import record_event
from honam.storage.outcome_staging import Sent, staging
from honam.storage.outcomes import (
    Decision,
    Match,
    NewOutcome,
    OutcomeKey,
    lock_outcomes,
    match_decisions,
    store_outcomes,
    withdraw_outcomes,
)

BATCH = 2000  # outcomes in one transaction, so that decisions never wait long for SQLite's lock
LISTED_IDS = 20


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

    def has_durations(self, version: int) -> bool:
        return bool(self._targets[version].horizons)

    def read(self, sent: Sent, version: int) -> tuple[Label, float]:
        """The outcome as the version spells it, and its value."""
        value, classes = self._by_version[version](sent.cell), self._targets[version].classes
        outcome = classes[int(value)] if classes and not math.isnan(value) else value
        return outcome, with_duration(value, sent.duration) if self.has_durations(version) else value

    def meaning(self, sent: Sent) -> object:
        """Equal for two spellings of one outcome, and None if it is missing. The newest version that can reads it."""
        errors = []
        for version in self._distinct_versions:
            try:
                outcome, value = self.read(sent, version)
            except CellError as error:
                errors.append(error)
            else:
                return None if math.isnan(value) else value if self.has_durations(version) else outcome
        raise errors[0]


@carry_out.register
def add_outcomes(request: OutcomesRequest, context: Context) -> OutcomeCounts:
    database, name, counts = context.database, request.model, OutcomeCounts()
    with database.transaction() as connection:
        versions.require_name(connection, name)
        readers = _Readers(versions.targets_of(connection, name))
    with staging() as staged:
        staged.add(_read(request.outcomes, readers, counts))
        _refuse_conflict(staged.conflict("sent"))
        for batch in staged.batches(BATCH):
            with database.transaction() as connection:
                matches, readers = _match(connection, name, batch)
            staged.claim(claim for sent in batch for claim in _claims(name, sent, matches.get(sent.key), readers))
        _refuse_conflict(staged.conflict("claims"))
        for batch in staged.batches(BATCH):
            with database.transaction() as connection:
                lock_outcomes(connection, name)
                matches, readers = _match(connection, name, batch)  # again, since another sender may have come between
                new: dict[int, NewOutcome] = {}
                for sent in batch:
                    _count(sent, matches.get(sent.key), readers, new, counts)
                store_outcomes(connection, list(new.values()), context.actor.name)
    return counts


def _read(outcomes: Rows, readers: _Readers, counts: OutcomeCounts) -> Iterator[tuple[Sent, object]]:
    rows = 0
    for rows, row in enumerate(outcome_rows(outcomes), 1):
        key = OutcomeKey("id", row["id"]) if "id" in row else OutcomeKey("audit_id", row["audit_id"])
        sent = Sent(key, row["outcome"], row.get("duration"), rows - 1)
        try:
            meaning = readers.meaning(sent)
        except CellError as error:
            raise InputError("invalid_outcome", f"Row {rows - 1}: {error}.", rows - 1) from None
        if meaning is None:
            counts.missing += 1
        else:
            yield sent, meaning
    if counts.missing == rows > 0:
        raise InputError("invalid_outcome", f"The outcome is a missing value in all {counts.missing:,} rows.")


def _match(connection: Connection, name: str, batch: list[Sent]) -> tuple[dict[OutcomeKey, Match], _Readers]:
    matches = match_decisions(connection, name, [sent.key for sent in batch])
    return matches, _Readers(versions.targets_of(connection, name))


def _claims(name: str, sent: Sent, match: Match | None, readers: _Readers) -> Iterator[tuple[int, float, Sent]]:
    """Refuse an outcome that its decision's version cannot read, or that may be another decision's."""
    if match is None:
        return
    for decision in match.decisions:
        try:
            value = readers.read(sent, decision.version)[1]
        except CellError as error:
            message = f"Row {sent.row}: {name}@{decision.version} made this decision, and {error}."
            raise InputError("invalid_outcome", message, sent.row) from None
        if match.has_several and readers.has_durations(decision.version) and value != decision.value:
            cause = f"{quoted(sent.key.text)} has several decisions, and a duration counts from one of them"
            raise InputError(
                "ambiguous_outcome", f"Row {sent.row}: {cause}. Send it under that one's audit id.", sent.row
            )
        _refuse_ambiguous(sent, match, decision, value)
        yield decision.sequence, value, sent


def _refuse_ambiguous(sent: Sent, match: Match, decision: Decision, value: float) -> None:
    if match.has_several and decision.revision and value != decision.value:
        message = (
            f"Row {sent.row}: {quoted(sent.key.text)} has several decisions, and another outcome already. This one "
            "may correct that, or be for another decision. Send it under the audit id of its decision."
        )
        raise InputError("ambiguous_outcome", message, sent.row)


def _refuse_conflict(conflict: tuple[Sent, Sent] | None) -> None:
    if conflict:
        earlier, later = conflict
        message = (
            f"Row {later.row}: {quoted(later.key.text)} has the outcome {later.text} here, and "
            f"{earlier.text} in another row. Keep one, or for amounts their total. A correction is sent on its "
            "own, afterwards."
        )
        raise InputError("conflicting_outcomes", message, later.row)


def _count(
    sent: Sent, match: Match | None, readers: _Readers, new: dict[int, NewOutcome], counts: OutcomeCounts
) -> None:
    """Count one id's outcome, and put what must be stored for it in `new`, by decision."""
    counts.repeated += sent.times - 1
    if match is None:
        counts.no_decision += sent.times
        counts.no_decision_ids += [sent.key.text][: LISTED_IDS - len(counts.no_decision_ids)]
        return
    changed = []
    for decision in match.decisions:
        outcome, value = readers.read(sent, decision.version)
        _refuse_ambiguous(sent, match, decision, value)
        if value != decision.value and decision.sequence not in new:
            has_duration = readers.has_durations(decision.version)
            new[decision.sequence] = NewOutcome(decision, match.matched_by, outcome, value, has_duration)
            changed.append(new[decision.sequence])
    counts.several_decisions += match.is_repeated
    counts.decided_since += match.has_later
    counts.unchanged += sent.times - bool(changed)
    if any(each.has_duration and extends(each.decision.value or 0, each.value) for each in changed):
        counts.extended += 1
    elif any(each.decision.revision for each in changed):
        counts.corrected += 1
        counts.shortened += any(
            each.has_duration and abs(each.value) < abs(each.decision.value or 0) for each in changed
        )
    elif changed:
        counts.added += 1


@carry_out.register
def withdraw(request: WithdrawOutcomeRequest, context: Context) -> Withdrawn:
    key = OutcomeKey("id", str(request.id))
    check_keeps_out(request.reason, request.id)
    with context.database.change(announce=False) as connection:
        versions.require_name(connection, request.model)
        lock_outcomes(connection, request.model)
        match = match_decisions(connection, request.model, [key]).get(key)
        decisions = [each for each in match.decisions if each.revision] if match else []
        if not decisions:
            advice = " One that was sent by audit id is withdrawn by that." if match and match.has_several else ""
            message = f"{quoted(key.text)} has no outcome under {request.model!r}.{advice}"
            raise NotFoundError("unknown_outcome", message)
        withdraw_outcomes(connection, decisions, context.actor.name)
        details: EventDetails = {"records": len(decisions), "sequences": [each.sequence for each in decisions]}
        record_event(connection, "outcome_withdrawn", actor=context.actor, reason=request.reason, details=details)
    return Withdrawn(len(decisions))
