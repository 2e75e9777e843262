"""Lets a request be sent again, and be recorded once. Its key commits with its records, and the first commit wins.

The answer is made again from the records, so a key holds nothing that an erasure would have to find.
"""

import hmac
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from honam.errors import GoneError, InputError
from honam.scoring.json_types import PredictionsDict, ResultDict
from honam.scoring.predictions import Predictions, without_results
from honam.storage.audit_reading import read_json
from honam.storage.commit_order import sqlite_time
from honam.storage.database import Database
from honam.storage.sql_schema import audit_records, idempotency_keys, is_wanted

LIFETIME = timedelta(hours=24)
DIGEST_BYTES, AUDIT_ID_BYTES = 16, 16
LOOKED_UP_AT_ONCE, SQLITE_ROWS = 5000, 240
MAX_IDLE_MILLISECONDS = 10_000

ON_CONFLICT = """
    ON CONFLICT (digest) DO UPDATE
    SET request_digest = excluded.request_digest, expires_at = excluded.expires_at, answer = excluded.answer
    WHERE idempotency_keys.expires_at < {now} RETURNING digest
"""
# A duplicate waits for the transaction that has its key, so one whose server has frozen is ended.
POSTGRESQL_INSERT = f"""
    INSERT INTO idempotency_keys SELECT * FROM unnest(%b::bytea[], %b::bytea[], %b::timestamptz[], %b::bytea[])
    WHERE set_config('idle_in_transaction_session_timeout', '{MAX_IDLE_MILLISECONDS}', true) IS NOT NULL
    {ON_CONFLICT.format(now="now()")}
"""


class Repeatable(NamedTuple):
    """A request under its caller's key."""

    caller: str | None
    key: str
    request: Sequence[bytes]
    """All that a repeat must have the same."""
    lifetime: timedelta = LIFETIME

    def digests(self) -> tuple[bytes, bytes]:
        """Of the key, and of the request. Without the key, which is not stored, no request can be guessed from them."""
        secret = f"{self.caller or ''}\n{self.key}".encode()
        request = hmac.digest(secret, b"\n".join(self.request), "sha256")
        return sha256(secret).digest()[:DIGEST_BYTES], request[:DIGEST_BYTES]


class Claim(NamedTuple):
    """A row of `idempotency_keys`."""

    digest: bytes
    request_digest: bytes
    expires_at: datetime
    answer: bytes
    """The response's JSON with no results, a line break, and then the audit ids."""

    @classmethod
    def of(cls, repeatable: Repeatable, predictions: Predictions, audit_ids: Sequence[str]) -> "Claim":
        answer = b"%b\n%b" % (msgspec.json.encode(without_results(predictions)), bytes.fromhex("".join(audit_ids)))
        return cls(*repeatable.digests(), datetime.now(UTC) + repeatable.lifetime, answer)


class FirstAnswer(NamedTuple):
    """What a repeated request got the first time. A result whose record is gone is None."""

    envelope: PredictionsDict
    results: list[ResultDict | None]

    def predictions(self) -> Predictions:
        results = [result for result in self.results if result]
        if len(results) < len(self.results):
            message = "This request was answered before, and its record has since been erased. It is not decided again."
            raise GoneError("erased", message)
        return Predictions.from_dict({**self.envelope, "results": results})


def stake(connection: Connection, claims: Sequence[Claim]) -> set[Claim]:
    """Insert the claims, and return those that are first with their key."""
    # In one order, so that two transactions cannot wait for each other.
    firsts = sorted({claim.digest: claim for claim in reversed(claims)}.values())
    if connection.dialect.name == "postgresql":
        inserted = set(
            connection.exec_driver_sql(POSTGRESQL_INSERT, [tuple(map(list, zip(*firsts, strict=True)))]).scalars()
        )
    else:
        inserted, now = set(), sqlite_time(datetime.now(UTC))
        for start in range(0, len(firsts), SQLITE_ROWS):
            some = firsts[start : start + SQLITE_ROWS]
            rows = ", ".join(["(?, ?, ?, ?)"] * len(some))
            values = [value for each in some for value in (*each[:2], sqlite_time(each.expires_at), each.answer)]
            statement = f"INSERT INTO idempotency_keys VALUES {rows} {ON_CONFLICT.format(now='?')}"
            inserted.update(connection.exec_driver_sql(statement, (*values, now)).scalars())
    return {claim for claim in firsts if claim.digest in inserted}


def first_answer(database: Database, repeatable: Repeatable) -> FirstAnswer | None:
    """None if the key is new. Raises `InputError` if it came with another request."""
    digest, request_digest = repeatable.digests()
    query = select(idempotency_keys).filter_by(digest=digest).where(idempotency_keys.c.expires_at >= datetime.now(UTC))
    with database.transaction() as connection:
        if not (stored := connection.execute(query).first()):
            return None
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
