"""Lets a request be sent again, and be recorded once. Its key commits with its records, and the first commit wins."""

import hmac
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, LargeBinary, delete, func, literal, select, update

from honam.storage.commit_order import sqlite_time
from honam.storage.database import Database
from honam.storage.sql_schema import idempotency_keys

LIFETIME, LONGEST_SCORING = timedelta(hours=24), timedelta(minutes=5)
DIGEST_BYTES, SQLITE_ROWS, FORGOTTEN_AT_ONCE = 16, 240, 20_000
LAST_SECOND = 2**35  # an id that was made some other way may start with anything
MAX_IDLE_MILLISECONDS = 10_000

ON_CONFLICT = """
    ON CONFLICT (digest) DO UPDATE
    SET request_digest = excluded.request_digest, expires_at = excluded.expires_at, answer = excluded.answer
    WHERE idempotency_keys.expires_at < {now}
"""
# A duplicate waits for the transaction that has its key, so one whose server has frozen is ended.
POSTGRESQL_INSERT = f"""
    INSERT INTO idempotency_keys SELECT * FROM unnest(%b::bytea[], %b::bytea[], %b::timestamptz[], %b::bytea[])
    WHERE set_config('idle_in_transaction_session_timeout', '{MAX_IDLE_MILLISECONDS}', true) IS NOT NULL
    {ON_CONFLICT.format(now="now()")} RETURNING digest
"""


class Repeatable(NamedTuple):
    """A request under its caller's key."""

    caller: str | None
    key: str
    request: Sequence[bytes]
    """All that a repeat must have the same."""
    lifetime: timedelta = LIFETIME

    def digests(self) -> tuple[bytes, bytes]:
        """Of the key, and of the request."""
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
    def of(cls, repeatable: Repeatable, envelope: object, audit_ids: Sequence[str]) -> "Claim":
        answer = b"%b\n%b" % (msgspec.json.encode(envelope), bytes.fromhex("".join(audit_ids)))
        return cls(*repeatable.digests(), datetime.now(UTC) + repeatable.lifetime, answer)


def insert_claims(connection: Connection, claims: Sequence[Claim]) -> set[Claim]:
    """Returns those that are first with their key."""
    # In one order, so that two transactions cannot wait for each other.
    firsts = sorted({claim.digest: claim for claim in reversed(claims)}.values())
    if connection.dialect.name == "postgresql":
        inserted = set(
            connection.exec_driver_sql(POSTGRESQL_INSERT, [tuple(map(list, zip(*firsts, strict=True)))]).scalars()
        )
        return {claim for claim in firsts if claim.digest in inserted}
    return {
        claim
        for start in range(0, len(firsts), SQLITE_ROWS)
        for claim in _into_sqlite(connection, firsts[start : start + SQLITE_ROWS])
    }


def _into_sqlite(connection: Connection, claims: list[Claim]) -> list[Claim]:
    """With no RETURNING, which would give up the GIL for each row."""
    values: list[object] = []
    for claim in claims:
        values += claim.digest, claim.request_digest, sqlite_time(claim.expires_at), claim.answer
    rows = ", ".join(["(?, ?, ?, ?)"] * len(claims))
    statement = f"INSERT INTO idempotency_keys VALUES {rows} {ON_CONFLICT.format(now='?')}"
    if connection.exec_driver_sql(statement, (*values, sqlite_time(datetime.now(UTC)))).rowcount == len(claims):
        return claims
    query = select(idempotency_keys.c.answer).where(idempotency_keys.c.digest.in_(claim.digest for claim in claims))
    answers = set(connection.scalars(query))
    return [claim for claim in claims if claim.answer in answers]


def blank_answers(connection: Connection, audit_ids: Iterable[str]) -> None:
    """Of the requests that made these records, as their warnings are about the people. The keys stay taken.

    An audit id starts with its time, by the clock that set the key's expiry. A batch's answer has no warnings.
    """
    keys = idempotency_keys.c
    for audit_id in audit_ids:
        expiry = datetime.fromtimestamp(min(int(audit_id[:12], 16) / 1000, LAST_SECOND), UTC) + LIFETIME
        packed = literal(bytes.fromhex(audit_id), LargeBinary)
        place = (
            func.instr(keys.answer, packed)
            if connection.dialect.name == "sqlite"
            else func.pg_catalog.position(keys.answer, packed)
        )
        own = update(idempotency_keys).where(keys.expires_at.between(expiry, expiry + LONGEST_SCORING), place > 0)
        connection.execute(own.values(request_digest=b"", answer=b""))


def forget_expired(database: Database) -> None:
    """Whoever seals does this too, as nothing else runs regularly."""
    digest, is_expired = idempotency_keys.c.digest, idempotency_keys.c.expires_at < datetime.now(UTC)
    with database.transaction() as connection:
        if expired := connection.scalars(select(digest).where(is_expired).limit(FORGOTTEN_AT_ONCE)).all():
            connection.execute(delete(idempotency_keys).where(digest.in_(expired), is_expired))
