"""The tree and its checkpoints, as they are stored. Only the hashes of large subtrees are kept."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, cast, func, insert, select

from honam.errors import ConflictError, InputError
from honam.proof.checkpoints import Checkpoint
from honam.proof.entries import Entry, Kind
from honam.proof.merkle import Frontier, children, node_hash, root_of, siblings, whole_subtrees
from honam.storage.sql_schema import log_checkpoints, log_entries

ADVICE = " Verify the log to see what was changed. Restore that from a backup."
KEPT_SUBTREE = 256  # leaves
POSTGRESQL_INSERT = """
    INSERT INTO log_entries (position, kind, subject, label, digest, salt, subtree)
    SELECT * FROM unnest(%b::bigint[], %b::text[], %b::bigint[], %b::text[], %b::bytea[], %b::bytea[], %s::bytea[])
"""


def contradiction(fault: str) -> ConflictError:
    return ConflictError("contradicts_log", fault + ADVICE)


def select_entries() -> Any:
    """A query for the fields of `Entry`. The casts are for SQLite, whose columns take any type."""
    columns = log_entries.c
    hashes = (cast(column, LargeBinary) for column in columns["digest", "salt"])
    return select(*columns["position", "kind", "subject", "label"], *hashes)


def entries_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Entry]:
    return sorted(map(Entry._make, connection.execute(select_entries().where(*conditions))))


def last_subject(connection: Connection, kind: Kind) -> int:
    """Decisions and events are sealed in order, so those after this one are not sealed yet."""
    return connection.scalar(select(func.max(log_entries.c.subject)).filter_by(kind=kind)) or 0


def subtree_hash(connection: Connection, leaves: range) -> bytes:
    position = log_entries.c.position
    if len(leaves) < KEPT_SUBTREE:
        found = entries_where(connection, position >= leaves.start, position < leaves.stop)
        return root_of(map(Entry.hashed, found))
    if leaves == whole_subtrees(leaves.stop)[-1]:
        kept = cast(log_entries.c.subtree, LargeBinary)
        return connection.scalar(select(kept).where(position == leaves[-1])) or b""
    return node_hash(*(subtree_hash(connection, child) for child in children(leaves)))


def frontier_at(connection: Connection, size: int) -> Frontier:
    return Frontier(size, [subtree_hash(connection, leaves) for leaves in whole_subtrees(size)])


def checked_frontier(connection: Connection, head: Checkpoint) -> Frontier:
    frontier = frontier_at(connection, head.size)
    if frontier.root() != head.root:
        raise contradiction("The log's entries are not those that were signed, so no more are sealed.")
    return frontier


def inclusion_proof(connection: Connection, position: int, size: int) -> list[bytes]:
    return [subtree_hash(connection, leaves) for leaves in siblings(position, size)]


def grow(frontier: Frontier, entries: Sequence[Entry]) -> list[bytes | None]:
    """Append the entries, and return each one's `subtree`."""
    subtrees = [frontier.append(entry.hashed()) for entry in entries]
    return [None if (entry.position + 1) % KEPT_SUBTREE else own for entry, own in zip(entries, subtrees, strict=True)]


def insert_entries(connection: Connection, entries: Sequence[Entry], subtrees: Sequence[bytes | None]) -> None:
    rows = [(*entry, subtree) for entry, subtree in zip(entries, subtrees, strict=True)]
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(POSTGRESQL_INSERT, [tuple(map(list, zip(*rows, strict=True)))])
    else:
        connection.exec_driver_sql("INSERT INTO log_entries VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def head_of(connection: Connection) -> Checkpoint | None:
    """The latest checkpoint. None before the first seal."""
    note = connection.scalar(select(log_checkpoints.c.note).order_by(log_checkpoints.c.number.desc()).limit(1))
    head = None if note is None else _parsed(note)
    if head and not head.is_signed_by(head.key):
        raise contradiction("The log's latest checkpoint fails its signature.")
    return head


def handovers(connection: Connection) -> list[Checkpoint]:
    """Each key's first checkpoint. The first of all is from when sealing began."""
    query = select(log_checkpoints.c.note).filter_by(is_handover=True).order_by(log_checkpoints.c.number)
    return list(map(_parsed, connection.scalars(query).all()))


def insert_checkpoint(connection: Connection, checkpoint: Checkpoint, *, is_handover: bool = False) -> None:
    """The transaction must be a `Database.change`."""
    number = select(func.coalesce(func.max(log_checkpoints.c.number), 0) + 1).scalar_subquery()
    connection.execute(insert(log_checkpoints).values(number=number, is_handover=is_handover, note=str(checkpoint)))


def _parsed(note: object) -> Checkpoint:
    try:
        return Checkpoint.parse(str(note))
    except InputError:
        raise contradiction("One of the log's checkpoints cannot be read.") from None
