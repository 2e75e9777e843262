"""Checkpoints, verifying, evidence, and the signing key."""

from sqlalchemy import Connection, select

from honam.api.operation import File
from honam.api.proofs import (
    CheckpointRequest,
    EvidenceRequest,
    PublicKeyRequest,
    RecoverRequest,
    RotateKeyRequest,
    SignedHead,
    VerifyRequest,
)
from honam.errors import ConflictError, InputError
from honam.lifecycle.context import Context, carry_out
from honam.lifecycle.disclosure import require_right_to_file
from honam.proof.checkpoints import Checkpoint, PublicKey
from honam.proof.entries import Entry, Item
from honam.proof.merkle import is_included
from honam.records.ids import ModelId
from honam.records.stored_types import EventDetails
from honam.records.verification import Verification
from honam.reports.evidence import bundle
from honam.storage import sql_schema, versions
from honam.storage.audit_compression import stored_dictionary
from honam.storage.audit_reading import read_record
from honam.storage.history import decision_history, record_event
from honam.storage.log import items, tree
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.sealing import seal, seal_or_wait
from honam.storage.log.signer import KeyFile, Witness, hand_over
from honam.storage.log.verification import verify


def _signed_head(head: Checkpoint | None) -> SignedHead:
    assert head is not None
    return SignedHead(str(head), head.size, head.time, str(head.key))


@carry_out.register
def checkpoint(request: CheckpointRequest, context: Context) -> SignedHead:
    return _signed_head(seal_or_wait(context.database))


@carry_out.register
def public_key(request: PublicKeyRequest, context: Context) -> File:
    with context.database.transaction() as connection:
        head = tree.head_of(connection)
    return File(f"{(head or seal_or_wait(context.database)).key}\n".encode(), "text/plain")


@carry_out.register
def verify_log(request: VerifyRequest, context: Context) -> Verification:
    kept = None if request.checkpoint is None else Checkpoint.parse(request.checkpoint)
    if kept and not kept.is_signed_by(kept.key):
        raise InputError("invalid_checkpoint", "The checkpoint that you gave fails its own signature.")
    return verify(context.database, kept, None if request.public_key is None else PublicKey.parse(request.public_key))


@carry_out.register
def evidence(request: EvidenceRequest, context: Context) -> File:
    with context.database.transaction() as connection:
        sequence, record = read_record(connection, request.audit_id)
        is_sealed = tree.last_subject(connection, "decision") >= sequence
    require_right_to_file(context.store.load(record.model), context.scopes)
    if not is_sealed:
        seal_or_wait(context.database)
    with context.database.transaction() as connection:
        sealed, version, log = SealedHistory(connection), ModelId.parse(record.model), sql_schema.log_entries.c
        assert sealed.head is not None
        _, history = decision_history(connection, versions.describe(connection, version), record)
        decision = tree.entries_where(connection, log.kind == "decision", log.subject == sequence)
        pairs = [
            (decision[0] if decision else None, next(items.decisions(connection, sequence, sequence), None)),
            (sealed.versions.get(record.model), items.version(connection, record.model, 0)),
            *(
                (sealed.events.get(item.subject), item)
                for item in items.history(connection, sql_schema.events.c.id.in_(history))
            ),
        ]
        proved = [_proved(connection, *pair, sealed.head) for pair in pairs]
        model_file = connection.scalars(
            select(sql_schema.versions.c.model_file).where(versions.matching(version))
        ).one()
        data = bundle(
            proved, model_file, stored_dictionary(connection, version) or b"", sealed.head, tree.handovers(connection)
        )
    return File(data, "application/zip", f"evidence-{request.audit_id}.zip")


def _proved(
    connection: Connection, entry: Entry | None, item: Item | None, head: Checkpoint
) -> tuple[Entry, bytes, list[bytes]]:
    """A bundle that would fail is never handed out."""
    if entry and item and entry.seals(item.content):
        path = tree.inclusion_proof(connection, entry.position, head.size)
        if is_included(entry.hashed(), entry.position, path, head.size, head.root):
            return entry, item.content, path
    raise tree.contradiction(f"The {entry.title if entry else 'evidence'} is not as it was sealed.")


@carry_out.register
def rotate_key(request: RotateKeyRequest, context: Context) -> SignedHead:
    seal(context.database)
    with context.database.change() as connection:
        details: EventDetails = {"public_key": str(hand_over(connection, is_lost=False))}
        record_event(connection, "signing_key_rotated", actor=context.actor, reason=request.reason, details=details)
    return _signed_head(seal(context.database))


@carry_out.register
def recover(request: RecoverRequest, context: Context) -> SignedHead:
    witness, lost = Witness(context.database), []
    with context.database.change() as connection:
        head, last = tree.head_of(connection), witness.checkpoint
        if head:
            tree.checked_frontier(connection, head)
        if last and witness.objection(connection, head):
            lost.append(f"the log that had {last.size:,} entries at {last.time:%Y-%m-%d %H:%M:%S} UTC")
        details: EventDetails = {}
        if head and request.new_key and head.key not in KeyFile(head.key.name).read():
            lost.append(f"the signing key {head.key}")
            details["public_key"] = str(hand_over(connection, is_lost=True))
        elif head:
            KeyFile(head.key.name).require(head.key)
        if not lost:
            message = (
                "This machine has the signing key, and the log holds all that it signed: there is nothing to recover."
            )
            raise ConflictError("nothing_lost", message)
        details["lost"] = " and ".join(lost)
        record_event(connection, "log_recovered", actor=context.actor, reason=request.reason, details=details)
    return _signed_head(seal(context.database, is_recovering=True))
