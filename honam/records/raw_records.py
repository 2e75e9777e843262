"""Audit records whose nested fields stay JSON text, for work in bulk. Building those is most of reading a record."""

from datetime import datetime
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

import msgspec

from honam.records.decisions import Decision
from honam.records.entries import AuditRecord
from honam.schema.target import Label
from honam.scoring.results import RowId

Nested = TypeVar("Nested")


class Headline(TypedDict):
    """The part of a result that gives its decision, and that has columns of its own in a table."""

    prediction: Label | None
    score: NotRequired[Any]
    reaches_threshold: NotRequired[bool]
    probabilities: NotRequired[msgspec.Raw]


_decode_headline = msgspec.json.Decoder(Headline).decode


class StoredRecord(msgspec.Struct, Generic[Nested], gc=False):
    """An `AuditRecord` without its `decision`, which follows from the result and the version and is not stored.

    `Nested` is the type of the fields that hold a JSON object or list. `audit_records` fills the fields by position.
    """

    audit_id: str
    time: datetime
    key_name: str | None
    id: RowId | None
    model: str
    model_sha256: str
    source: str
    request_id: str | None
    options: Nested
    inputs: Nested
    result: Nested
    warnings: Nested
    backend: str
    release: str
    alias: str | None = None
    promotion_id: int | None = None


class RawRecord(StoredRecord[msgspec.Raw]):
    """It has the same JSON as an `AuditRecord`."""

    decision: Decision | None = None

    @property
    def is_damaged(self) -> bool:
        return self.source == "damaged"

    def headline(self) -> Headline:
        """Every release writes it before the baseline and the terms, which are most of a result."""
        try:
            return _decode_headline(bytes(self.result).partition(b',"baseline":')[0] + b"}")
        except msgspec.DecodeError:  # it has no terms, or a class has that name
            return _decode_headline(self.result)

    def decoded(self) -> AuditRecord:
        return msgspec.json.decode(msgspec.json.encode(self), type=AuditRecord)


class RawPage(msgspec.Struct):
    """As `Page`."""

    items: list[RawRecord]
    next: str | None


class RawFeed(msgspec.Struct):
    """As `AuditFeed`."""

    items: list[RawRecord]
    cursor: str
    more: bool


decode_raw = msgspec.json.Decoder(RawRecord).decode
