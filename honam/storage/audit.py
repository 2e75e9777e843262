"""Writes the audit log: one record for each decision."""

import os
import time
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

import msgspec

from honam.records.entries import AuditRecord
from honam.records.ids import ModelId
from honam.storage.audit_compression import compress
from honam.storage.audit_dictionaries import dictionary_for_writing
from honam.storage.audit_json import stored_fields
from honam.storage.audit_search import caller_digest
from honam.storage.commit_order import insert_records
from honam.storage.database import Database
from honam.storage.idempotency import Claim, insert_claims


class PreparedRecord(TypedDict):
    """A record as JSON, with the columns that it is searched by and that reports read."""

    audit_id: str
    time: datetime
    name: str
    version: int | str
    caller_digest: str | None
    score: float
    score_offset: float | None
    prediction: str
    record: bytes


class Submission(NamedTuple):
    """One request's records, which are stored all or none."""

    records: Sequence[PreparedRecord]
    claim: Claim | None = None


def new_audit_id() -> str:
    """Milliseconds and then 80 random bits: ids that rise keep the index compact, and none can be guessed."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


def prepare(record: AuditRecord, version: ModelId) -> PreparedRecord:
    """What the caller sent is only in the JSON, which is stored as bytes, so no database can refuse it."""
    return {
        "audit_id": record.audit_id,
        "time": record.time,
        "name": version.name,
        "version": version.selector,
        "caller_digest": None if record.id is None else caller_digest(record.id),
        "score": record.result["score"],
        "score_offset": record.result.get("offset"),
        "prediction": msgspec.json.encode(record.result["prediction"]).decode(),
        "record": msgspec.json.encode(stored_fields(record)),
    }


class AuditLog:
    """Appends to the log. A record is never changed, and only a prune or an erasure deletes one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._dictionaries: dict[ModelId, bytes] = {}

    def append(self, records: Sequence[PreparedRecord], *, set_time: bool = False) -> None:
        self.submit([Submission(records)], set_time=set_time)

    def submit(self, submissions: Sequence[Submission], *, set_time: bool = True) -> list[bool]:
        """Commit them together, and return whether each was stored. One whose key is taken is not.

        Args:
            set_time: Give them the time of this commit, so that none lands in a window that has been read already.

        Raises:
            UnavailableError: The database cannot be reached.
        """
        rows = iter(self._compressed([record for each in submissions for record in each.records]))
        by_submission = [list(islice(rows, len(each.records))) for each in submissions]
        claims = [each.claim for each in submissions if each.claim]
        with self._database.transaction() as connection:
            firsts = insert_claims(connection, claims) if claims else set()
            is_stored = [each.claim is None or each.claim in firsts for each in submissions]
            if kept := [row for own, stays in zip(by_submission, is_stored, strict=True) if stays for row in own]:
                insert_records(connection, kept, set_time=set_time)
        return is_stored

    def _compressed(self, records: Sequence[PreparedRecord]) -> list[dict[str, Any]]:
        """Rows for the table. This is done on the writer's thread, and Zstandard releases the GIL."""
        rows: list[dict[str, Any]] = [{**record} for record in records]
        for (name, number), run in groupby(rows, itemgetter("name", "version")):
            same_version = list(run)
            texts = [row.pop("record") for row in same_version]
            frames = compress(texts, self._dictionary(ModelId(name, number)))
            for row, text, frame in zip(same_version, texts, frames, strict=True):
                row["json_bytes"], row["compressed"] = len(text), frame
        return rows

    def _dictionary(self, version: ModelId) -> bytes:
        if version not in self._dictionaries:
            self._dictionaries[version] = dictionary_for_writing(self._database, version)
        return self._dictionaries[version]
