"""Checks every entry against the checkpoints, and all that is stored against the entries. It writes nothing."""

from datetime import datetime
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, select

from honam.errors import ConflictError
from honam.proof.checkpoints import Checkpoint, PublicKey, is_trusted
from honam.records.ids import ModelId
from honam.records.verification import Verification
from honam.storage.database import Database
from honam.storage.keys import creation_details, keys_by_digest
from honam.storage.log import tree
from honam.storage.log.content_check import ContentCheck, unsealed_among_sealed, wrongly_replaced
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.sealing import count_unsealed
from honam.storage.log.signer import KeyFile, Witness
from honam.storage.log.tree_check import Signatures, TreeCheck, entry_pages
from honam.storage.sql_schema import (
    events,
    versions,
)


def verify(database: Database, kept: Checkpoint | None, known_key: PublicKey | None) -> Verification:
    """`kept` is an earlier checkpoint that the log must follow from, and `known_key` one that must have signed it."""
    found = Verification()
    witness, signed = Witness(database), Signatures(database, found)
    tree_check = TreeCheck(found, signed.checkpoints(), kept)
    contents = ContentCheck(database, found)
    for entries, subtrees in entry_pages(database, signed.size):
        tree_check.add(entries, subtrees)
        contents.check(entries)
    tree_check.finish()
    with database.transaction() as connection:
        for name in unsealed_among_sealed(connection) if signed.size else ():
            found.add("inserted", name)
        for name in wrongly_replaced(connection):
            found.add("altered", name)
        try:
            _check_signer(connection, found, witness, kept, known_key)
            _check_what_is_served(connection, found)
            _check_keys(connection, found)
        except ConflictError as error:
            found.add("unproved", "log", error.message.removesuffix(tree.ADVICE))
        found.unsealed = count_unsealed(connection)
    return found


def _check_signer(
    connection: Connection, found: Verification, witness: Witness, kept: Checkpoint | None, known_key: PublicKey | None
) -> None:
    head, handovers = tree.head_of(connection), tree.handovers(connection)
    if objection := witness.objection(connection, head):
        found.add("removed", "tail of the log", objection)
    if earlier := witness.of_earlier_registry:
        found.notes.append(
            f"Another registry was at this address, with {earlier.size:,} entries at {_minute(earlier.time)}."
        )
    if kept and head and kept.key.name != head.key.name:
        found.add(
            "unproved", "log", f"The checkpoint that you gave is of {kept.key.name}, and this log is {head.key.name}."
        )
    if not head:
        found.add(
            "unproved",
            "log",
            "Nothing has been sealed. The log begins when a server starts sealing, or a checkpoint is made.",
        )
        return
    found.since, found.until, found.public_key = (handovers or [head])[0].time, head.time, str(head.key)
    known = [known_key] if known_key else [*KeyFile(head.key.name).read()] or [each.key for each in [kept] if each]
    if not known:
        found.notes.append("The signatures were checked by the log's own key. To rule out another, give yours.")
    elif not is_trusted(head, handovers, known):
        whose = "the key that you gave" if known_key else "a key of this machine's or of the checkpoint's"
        found.add("unproved", "log", f"The log is signed by {head.key}, which is not {whose}, nor a successor of it.")
    for before, handover in pairwise(handovers):
        if not handover.is_signed_by(before.key):
            found.notes.append(f"The signing key was replaced as lost at {_minute(handover.time)}.")


def _check_what_is_served(connection: Connection, found: Verification) -> None:
    sealed, named = SealedHistory(connection), {problem.subject for problem in found.problems}
    for time in sealed.times_of("log_recovered"):
        found.notes.append(f"The log was recovered at {_minute(time)}. The history says by whom, and why.")
    for name, number, sha256 in connection.execute(select(*versions.c["name", "version", "sha256"])).all():
        version = ModelId(name, number)
        if f"version {version}" not in named and (fault := sealed.version_fault(version, sha256)):
            found.add("inserted", f"version {version}", fault)
    gone = {alias for alias, move in sealed.last_moves.items() if move.words[0] != "unaliased"}
    for alias, _, _, fault in sealed.aliases():
        gone.discard(alias)
        if fault:
            found.add("altered", f"alias {alias}", fault)
    later = connection.execute(select(*events.c["name", "alias"]).where(events.c.id > sealed.last_event))
    for alias in sorted(gone - set(map(ModelId._make, later))):
        found.add("removed", f"alias {alias}")


def _check_keys(connection: Connection, found: Verification) -> None:
    """An approval is only as good as its key's owner. An earlier release's event gives no more than the key's name."""

    def details_by_key(action: str) -> dict[str, Any]:
        return {each.get("key"): each for each in connection.scalars(select(events.c.details).filter_by(action=action))}

    # In this order, so that a key which is made or revoked meanwhile is no fault.
    revoked, keys, created = details_by_key("key_revoked"), keys_by_digest(connection), details_by_key("key_created")
    for key_digest, key in keys.items():
        said = created.get(key.name, {})
        is_changed = "owner" in said and said != said | creation_details(key, key_digest)
        if not said:
            found.add("inserted", f"key {key.name}")
        elif is_changed or (key.name in revoked and not key.revoked_at):
            found.add("altered", f"key {key.name}")


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
