"""What a repeated request got the first time, made again from its records."""

from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import select

from honam.errors import GoneError, InputError
from honam.scoring.json_types import PredictionsDict, ResultDict
from honam.scoring.predictions import Predictions
from honam.storage.audit_reading import read_json
from honam.storage.database import Database
from honam.storage.idempotency import Repeatable
from honam.storage.sql_schema import audit_records, idempotency_keys, is_wanted

AUDIT_ID_BYTES, LOOKED_UP_AT_ONCE = 16, 5000
ERASED = "This request was answered before, and its record has since been erased. It is not decided again."


class FirstAnswer(NamedTuple):
    """A result whose record is gone is None."""

    envelope: PredictionsDict
    results: list[ResultDict | None]

    def predictions(self) -> Predictions:
        results = [result for result in self.results if result]
        if len(results) < len(self.results):
            raise GoneError("erased", ERASED)
        return Predictions.from_dict({**self.envelope, "results": results})


def first_answer(database: Database, repeatable: Repeatable) -> FirstAnswer | None:
    """None if the key is new. Raises `InputError` if it came with another request."""
    digest, request_digest = repeatable.digests()
    query = select(idempotency_keys).filter_by(digest=digest).where(idempotency_keys.c.expires_at >= datetime.now(UTC))
    with database.transaction() as connection:
        if not (stored := connection.execute(query).first()):
            return None
        if not stored.answer:
            raise GoneError("erased", ERASED)
        if stored.request_digest != request_digest:
            message = "This Idempotency-Key came with another request. Each new request needs a key of its own."
            raise InputError("idempotency_key_reused", message)
        envelope, _, packed = stored.answer.partition(b"\n")
        audit_ids = packed.hex(" ", AUDIT_ID_BYTES).split()
        numbers = select(audit_records.c.sequence).where(is_wanted(connection, audit_records.c.audit_id))
        sequences = [
            sequence
            for start in range(0, len(audit_ids), LOOKED_UP_AT_ONCE)
            for sequence in connection.scalars(numbers, {"wanted": audit_ids[start : start + LOOKED_UP_AT_ONCE]})
        ]
    records = (msgspec.json.decode(text) for texts in read_json(database, sequences, set()) for text in texts.values())
    results = {record["audit_id"]: record["result"] for record in records}
    return FirstAnswer(msgspec.json.decode(envelope), list(map(results.get, audit_ids)))
