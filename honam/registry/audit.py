"""The audit log: one record for each decision."""

import hashlib
import os
import re
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import insert, select

from honam.entries import AuditRecord
from honam.errors import NotFoundError, quoted
from honam.ids import ModelId
from honam.model.results import RowId
from honam.registry.database import Database
from honam.registry.tables import audit_records

AUDIT_ID = re.compile(r"[0-9a-f]{32}")

PreparedRecord = dict[str, Any]


def new_audit_id() -> str:
    """Milliseconds and then 80 random bits: ids that rise keep the index compact, and none can be guessed."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


def prepare(record: AuditRecord, version: ModelId) -> PreparedRecord:
    """A row that no database can refuse for what the caller sent, as all of that is escaped JSON or a digest."""
    return {
        "audit_id": record.audit_id,
        "time": record.time,
        "name": version.name,
        "version": version.selector,
        "caller_digest": None if record.id is None else _caller_digest(record.id),
        "record": msgspec.json.encode(record).decode(),
    }


def _caller_digest(caller_id: RowId) -> str:
    return hashlib.sha256(str(caller_id).encode()).hexdigest()[:32]


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, records: Sequence[PreparedRecord]) -> None:
        """Commit them all, or none."""
        with self._database.transaction() as connection:
            connection.execute(insert(audit_records), records)

    def get(self, audit_id: str) -> AuditRecord:
        text = None
        if AUDIT_ID.fullmatch(audit_id):
            with self._database.transaction() as connection:
                text = connection.scalar(select(audit_records.c.record).filter_by(audit_id=audit_id))
        if text is None:
            raise NotFoundError("unknown_audit_id", f"There is no audit record {quoted(audit_id)}.")
        return msgspec.json.decode(text, type=AuditRecord)
