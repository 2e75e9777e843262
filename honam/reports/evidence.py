"""One decision's evidence bundle: a zip file that is checked and replayed with no registry."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from hashlib import sha256
from io import BytesIO
from os import PathLike
from typing import Annotated, Literal

import msgspec

from honam.errors import InputError
from honam.model.model import Model
from honam.proof.checkpoints import Checkpoint, PublicKey, is_trusted
from honam.proof.entries import SALT_BYTES, Entry, Item, Kind, event_columns
from honam.proof.merkle import is_included
from honam.records.decisions import decision_in_words, rule_of
from honam.records.entries import AuditRecord, Event
from honam.records.findings import Replay
from honam.records.lineage import approval_of, promotion_among
from honam.records.verification import Problem
from honam.reports.replay import Replayer
from honam.storage.audit_compression import decompress

PROOFS, CHECKPOINT, MODEL, VERSION = "proofs.json", "checkpoint.txt", "model.honam", "version.json"
RECORD, STORED_RECORD, DICTIONARY = "decision.json", "decision.sealed", "decision.dictionary"
MAX_BYTES = 2**30


class Proof(msgspec.Struct, forbid_unknown_fields=True):
    """An entry but for its digest, which comes from its file, and the hashes that lead from it to the root."""

    position: Annotated[int, msgspec.Meta(ge=0)]
    kind: Kind
    subject: int
    label: str
    salt: bytes
    path: list[bytes]

    @property
    def file(self) -> str:
        return {"decision": STORED_RECORD, "version": VERSION}.get(self.kind, f"history/{self.subject}.json")


class Proofs(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    entries: list[Proof]
    handovers: list[str]
    """Each signing key's first checkpoint."""


@dataclass
class Evidence:
    """What checking an evidence bundle found. It holds if there are no `problems`.

    Attributes:
        problems: What is not proved, or does not replay. If any is of a proof, the other fields are empty.
        record: The decision.
        approval: Who had promoted its version, when and why, or else why nobody had, in words.
        history: How its version was made and promoted, newest first.
        replay: The decision, computed again from the bundle's model.
        signed_at: The time of the checkpoint that proves it.
        notes: What a reader should know, though it is no fault.
    """

    problems: list[Problem]
    record: AuditRecord | None = None
    approval: str | None = None
    history: list[Event] = field(default_factory=list)
    replay: Replay | None = None
    signed_at: datetime | None = None
    notes: list[str] = field(default_factory=list)


def bundle(
    proved: Sequence[tuple[Entry, bytes, list[bytes]]],
    model_file: bytes,
    dictionary: bytes,
    head: Checkpoint,
    handovers: list[Checkpoint],
) -> bytes:
    """`proved` has each entry with its content and its inclusion proof."""
    proofs = [
        Proof(each.position, each.kind, each.subject, each.label, each.salt or b"", path) for each, _, path in proved
    ]
    files = {proof.file: content for proof, (_, content, _) in zip(proofs, proved, strict=True)}
    files |= {DICTIONARY: dictionary, RECORD: _unpacked(files[STORED_RECORD], dictionary) or b""}
    index = msgspec.json.format(msgspec.json.encode(Proofs(1, proofs, list(map(str, handovers)))))
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (files | {MODEL: model_file, CHECKPOINT: str(head).encode(), PROOFS: index}).items():
            archive.writestr(name, data)
    return buffer.getvalue()


def verify(path: str | PathLike[str], public_key: str) -> Evidence:
    """Check one decision's evidence bundle, and replay the decision. It needs no registry and no network.

    Args:
        path: The zip file from `honam audit evidence`.
        public_key: The text that `honam audit public-key` writes. Get it from the log's owner, apart from the bundle.

    Returns:
        The decision and its approval, or the `problems` that stop them from being proved.

    Raises:
        InputError: The file is no bundle, or the text is no public key.
        OSError: The file cannot be read.
    """
    key, files = PublicKey.parse(public_key), _files(path)
    try:
        proofs, head = msgspec.json.decode(files[PROOFS], type=Proofs), Checkpoint.parse(files[CHECKPOINT].decode())
    except (KeyError, ValueError, msgspec.DecodeError) as error:
        raise InputError("invalid_evidence", f"The bundle's proofs cannot be read: {error}") from None
    handovers = list(map(Checkpoint.parse, proofs.handovers))
    if not is_trusted(head, handovers, [key]):
        message = f"The checkpoint is not signed by your key, nor by a successor of it. It names {head.key}."
        return Evidence([Problem("unproved", CHECKPOINT, message)])
    if problems := _unproved(files, proofs.entries, head):
        return Evidence(problems)
    evidence = _replayed(files, proofs.entries)
    if evidence.record and handovers and evidence.record.time < handovers[0].time:
        began = f"{handovers[0].time:%Y-%m-%d %H:%M:%S} UTC"
        evidence.notes.append(f"It was recorded before sealing began, at {began}, so it is proved as it stood then.")
    return replace(evidence, signed_at=head.time)


def _files(path: str | PathLike[str]) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError("invalid_evidence", f"The bundle unpacks to over {MAX_BYTES >> 20:,} MiB.")
            files = {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError("invalid_evidence", f"That is not a bundle from `honam audit evidence`: {error}.") from None
    if len(files) < len(members):
        raise InputError("invalid_evidence", "The bundle has two files of one name.")
    return files


def _unproved(files: Mapping[str, bytes], proofs: Sequence[Proof], head: Checkpoint) -> list[Problem]:
    needed = {MODEL, VERSION, RECORD, STORED_RECORD, DICTIONARY, *(proof.file for proof in proofs)}
    problems = [Problem("removed", name, f"The bundle lacks {name}.") for name in sorted(needed - files.keys())]
    others = files.keys() - {PROOFS, CHECKPOINT, MODEL, RECORD, DICTIONARY, *(proof.file for proof in proofs)}
    problems += [Problem("inserted", name, f"{name!r} has no proof.") for name in sorted(others)]
    for proof in (proof for proof in proofs if proof.file in files):
        entry = Entry.of(Item(proof.kind, proof.subject, proof.label, files[proof.file]), proof.position, proof.salt)
        is_whole = len(proof.salt) == SALT_BYTES and proof.kind != "outcome"
        if not (is_whole and is_included(entry.hashed(), proof.position, proof.path, head.size, head.root)):
            problems.append(Problem("altered", proof.file, f"{proof.file} is not what the log sealed."))
    return problems


def _replayed(files: Mapping[str, bytes], proofs: Sequence[Proof]) -> Evidence:
    """Each file is as it was sealed, and they must also be of one decision."""
    if files[RECORD] != _unpacked(files[STORED_RECORD], files[DICTIONARY]):
        return Evidence([Problem("altered", RECORD, f"{RECORD} is not the record that the log sealed.")])
    _, time = next(proof.label for proof in proofs if proof.kind == "decision").split(" ")
    record = replace(msgspec.json.decode(files[RECORD], type=AuditRecord), time=datetime.fromisoformat(time))
    sealed_as = next(proof.label for proof in proofs if proof.kind == "version")
    if sealed_as != f"{record.model} {record.model_sha256}" or sha256(files[MODEL]).hexdigest() != record.model_sha256:
        return Evidence([Problem("altered", MODEL, f"{MODEL} is not the sealed file of {record.model}.")])
    events = {
        proof.subject: Event.from_columns(event_columns(files[proof.file])) for proof in proofs if proof.kind == "event"
    }
    events = {number: events[number] for number in sorted(events, reverse=True)}
    promotion_id = promotion_among(events, record)
    if promotion_id and promotion_id not in events:
        return Evidence([Problem("removed", "promotion", "The bundle lacks the promotion that the decision names.")])
    model = replace(Model.from_bytes(files[MODEL]), id=record.model)
    record = replace(record, decision=decision_in_words(record.result, rule_of(model.target)))
    replay = Replayer(lambda _: (model, record.model_sha256)).replay(record)
    cause = replay.error["message"] if replay.error else f"it differs in {', '.join(replay.differences)}."
    problems = [] if replay.matches else [Problem("unproved", "replay", f"The decision does not replay: {cause}")]
    approval = approval_of(record, events.get(promotion_id or 0), events.values())[1]
    return Evidence(problems, record, approval, list(events.values()), replay)


def _unpacked(content: bytes, dictionary: bytes) -> bytes | None:
    """A sealed decision's record. None if this is not the dictionary that its first line names."""
    line, _, stored = content.partition(b"\n")
    packing, named, *_ = line.split(b" ")
    if packing == b"plain":
        return stored
    return next(decompress([stored], dictionary)) if named.decode() == sha256(dictionary).hexdigest() else None
