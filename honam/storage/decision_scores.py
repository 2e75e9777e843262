"""Reads recorded decisions as columns of numbers, month by month, without opening the records."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, func, literal, select, true, tuple_

from honam.arrays import Floats, Ints
from honam.storage.audit_search import Selection, conditions
from honam.storage.database import Database
from honam.storage.outcomes import CURRENT_OUTCOME
from honam.storage.sql_schema import UtcDateTime, audit_outcomes, audit_records

PAGE_ROWS = 20_000


class DecisionScores(NamedTuple):
    """Each is [decisions]. NaN stands for an outcome that was not sent, or a column that a record lacks."""

    sequences: Ints
    scores: Floats
    offsets: Floats
    outcomes: Floats
    people: Ints
    """The same for one caller's id. Decisions without one are told apart by their scores."""


def decisions_by_month(database: Database, filters: Selection) -> Iterator[tuple[str, Iterator[DecisionScores]]]:
    """Each month in UTC that has a match, oldest first, with its pages. No transaction stays open between pages."""
    time = audit_records.c.time
    with database.transaction() as connection:
        matches = list(conditions(connection, filters))
    later: ColumnElement[bool] = true()
    while True:
        with database.transaction() as connection:
            first: datetime | None = connection.scalar(select(func.min(time)).where(*matches, later))
        if first is None:
            return
        start = first.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        end = (start + timedelta(days=31)).replace(day=1)
        yield start.isoformat()[:7], _pages(database, [*matches, time < end], first)
        later = time >= end


def _pages(database: Database, matches: list[ColumnElement[bool]], first: datetime) -> Iterator[DecisionScores]:
    records = audit_records.c
    last_time, last_sequence = first, -1
    while True:
        last = tuple_(literal(last_time, UtcDateTime), literal(last_sequence, records.sequence.type))
        query = (
            select(records.sequence, records.score, records.score_offset, audit_outcomes.c.value, records.caller_digest)
            .select_from(audit_records.outerjoin(audit_outcomes, CURRENT_OUTCOME))
            .where(*matches, tuple_(records.time, records.sequence) > last)
            .order_by(records.time, records.sequence)
        )
        with database.transaction() as connection:
            # The driver's own tuples, since SQLAlchemy's rows would double the time.
            with connection.execute(query.limit(PAGE_ROWS)) as result:
                rows = result.cursor.fetchall()
            if not rows:
                return
            last_sequence = rows[-1][0]
            # If a prune has just taken that record, it has taken the earlier ones too.
            last_time = connection.scalar(select(records.time).filter_by(sequence=last_sequence)) or last_time
        *numbers, digests = zip(*rows, strict=True)
        sequences, scores, offsets, outcomes = np.array(numbers, np.float64)  # a sequence number is under 2 ** 53
        people = np.array([int(digest[:15], 16) if digest else -1 for digest in digests])
        without_id = np.where(np.isnan(scores), -sequences, scores).view(np.int64)
        yield DecisionScores(
            sequences.astype(np.int64), scores, offsets, outcomes, np.where(people < 0, without_id, people)
        )
        if len(rows) < PAGE_ROWS:
            return
