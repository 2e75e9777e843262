"""Writes the audit log: one record for each decision."""

import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from honam.records.ids import ModelId
from honam.records.raw_records import StoredRecord
from honam.storage.audit_compression import compress
from honam.storage.audit_dictionaries import dictionary_for_writing
from honam.storage.audit_search import caller_digest
from honam.storage.commit_order import PreparedRecord, insert_records
from honam.storage.database import Database
from honam.storage.idempotency import Claim, insert_claims

RANDOM_BYTES = 10
COMPRESSED_TOGETHER = 500

_encode = msgspec.json.Encoder().encode
_version_of = attrgetter("name", "version")


class Submission(NamedTuple):
    """One request's records, which are stored all or none."""

    records: Sequence[PreparedRecord]
    claim: Claim | None = None


def new_audit_ids(count: int) -> list[str]:
    """Milliseconds and then 80 random bits: ids that rise keep the index compact, and none can be guessed."""
    now = f"{time.time_ns() // 1_000_000:012x}"
    random_parts = os.urandom(RANDOM_BYTES * count).hex(" ", RANDOM_BYTES).split()
    return [now + part for part in sorted(random_parts)]  # in order, a large request's inserts touch few index pages


def prepare(record: StoredRecord[Any], version: ModelId) -> PreparedRecord:
    """What the caller sent is only in the JSON, which is stored as bytes, so no database can refuse it."""
    result, json = record.result, _encode(record)
    return PreparedRecord(
        record.audit_id,
        record.time,
        version.name,
        version.selector,
        None if record.id is None else caller_digest(record.id),
        result["score"],
        result.get("offset"),
        _encode(result["prediction"]).decode(),
        len(json),
        json,
    )


class AuditLog:
    """Appends to the log. A record is never changed, and only a prune or an erasure deletes one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._dictionaries: dict[ModelId, bytes] = {}

    def append(self, records: Sequence[PreparedRecord], *, set_time: bool = False) -> None:
        self.submit([Submission(records)], set_time=set_time)

    def submit(self, submissions: Sequence[Submission], *, set_time: bool = True) -> list[bool]:
        """Commit them together, and return whether each was stored. One whose key is taken is not.

        The records are compressed in place, so that a large request's JSON is freed before its commit.

        Args:
            set_time: Give them the time of this commit, so that none lands in a window that has been read already.

        Raises:
            UnavailableError: The database cannot be reached.
        """
        self._compress([record for each in submissions for record in each.records if not record.compressed])
        claims = [each.claim for each in submissions if each.claim]
        with self._database.transaction() as connection:
            firsts = insert_claims(connection, claims) if claims else set()
            is_stored = [each.claim is None or each.claim in firsts for each in submissions]
            stored = (each for each, stays in zip(submissions, is_stored, strict=True) if stays)
            if kept := [record for each in stored for record in each.records]:
                insert_records(connection, kept, set_time=set_time)
        return is_stored

    def list_compressing(self, records: Iterable[PreparedRecord]) -> list[PreparedRecord]:
        """As `list`, for a large request: another thread compresses some while the next are made. No query is run."""
        collected: list[PreparedRecord] = []
        records, begun = iter(records), []
        with ThreadPoolExecutor(1, thread_name_prefix="honam-compress") as thread:
            while some := list(islice(records, COMPRESSED_TOGETHER)):
                collected += some
                if all(ModelId(*version) in self._dictionaries for version in set(map(_version_of, some))):
                    begun.append(thread.submit(self._compress, some))
        for each in begun:
            each.result()
        return collected

    def _compress(self, records: Sequence[PreparedRecord]) -> None:
        """In place. Zstandard releases the GIL."""
        for version, run in groupby(records, _version_of):
            same_version = list(run)
            frames = compress([each.json for each in same_version], self._dictionary(ModelId(*version)))
            for record, frame in zip(same_version, frames, strict=True):
                record.json, record.compressed = b"", frame

    def _dictionary(self, version: ModelId) -> bytes:
        if version not in self._dictionaries:
            self._dictionaries[version] = dictionary_for_writing(self._database, version)
        return self._dictionaries[version]
