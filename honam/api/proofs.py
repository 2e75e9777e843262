"""Proving the log: its checkpoints, its key, verifying it, and one decision's evidence."""

from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from pathlib import Path

from pydantic import Field

from honam.api.audit import AuditId
from honam.api.operation import File, Methods, Operation, Reason
from honam.io.atomic import atomic_write
from honam.records.rights import Scope
from honam.records.verification import Verification


@dataclass(frozen=True)
class SignedHead:
    """The log's latest checkpoint.

    Attributes:
        text: The signed note, to keep outside the database's reach.
        entries: How many entries it covers.
        time: When it was signed, in UTC.
        public_key: The key that checks it.
    """

    text: str
    entries: int
    time: datetime
    public_key: str


class CheckpointRequest(Operation[SignedHead]):
    """Seal what is committed, and give the signed tree head."""

    route, scope, is_heavy = "POST /audit/checkpoint", "audit", True


class PublicKeyRequest(Operation[File]):
    """The key that checks checkpoints and evidence, as a line of text."""

    route, scope = "GET /audit/public-key", "audit"


class VerifyRequest(Operation[Verification]):
    """Check the log and all that is served from it, and name each entry that is wrong."""

    route, scope, is_heavy, spans_registry = "POST /audit/verify", "audit", True, True

    checkpoint: str | None = Field(None, max_length=10_000, description="An earlier one, which the log must extend.")
    public_key: str | None = Field(None, max_length=1000, description="It, or a successor, must have signed the log.")


class EvidenceRequest(Operation[File]):
    """One decision with its model, approvals and proofs, as a zip file. It needs `read` and `reports` too."""

    route, scope, is_heavy = "GET /audit/{audit_id}/evidence", "audit", True

    audit_id: AuditId

    def further_scopes(self) -> list[Scope]:
        return ["read", "reports"]  # the model file must be whole to have its hash


class KeyChange(Operation[SignedHead]):
    scope, is_heavy, spans_registry = "admin", True, True

    reason: Reason

    def further_scopes(self) -> list[Scope]:
        return ["audit"]


class RotateKeyRequest(KeyChange):
    """Hand the log to a new signing key. It needs the `audit` scope too, and goes in the history."""

    route = "POST /audit/rotate-key"


class RecoverRequest(KeyChange):
    """Go on sealing after a restore or a lost key. It needs the `audit` scope too, and goes in the history."""

    route = "POST /audit/recover"

    new_key: bool = Field(False, description="The signing key is lost, so make another.")


class ProofMethods(Methods):
    def checkpoint(self) -> SignedHead:
        """Seal what is committed. Keep the result where the database's writers cannot reach, to verify against later.

        Returns:
            The signed tree head.

        Raises:
            ConflictError: Nobody with the signing key is sealing, or the log is not as it was signed.
        """
        return self._run(CheckpointRequest.of())

    def public_key(self) -> str:
        """Get the key that checks checkpoints and evidence.

        Returns:
            A line of text, which is a verifier key of C2SP's `signed-note` format.
        """
        return self._run(PublicKeyRequest.of()).data.decode().strip()

    def verify_audit(self, checkpoint: str | None = None, *, public_key: str | None = None) -> Verification:
        """Check every decision, outcome, event, version and alias against the sealed log. It writes nothing.

        Args:
            checkpoint: The text of an earlier checkpoint, which the log must extend.
            public_key: The key that must have signed the log, or handed it on. The default is this machine's own.

        Returns:
            The `problems`, each of which names its entry, and the counts of what is intact, erased and pruned.

        Raises:
            InputError: The checkpoint or the key cannot be read.
        """
        return self._run(VerifyRequest.of(checkpoint=checkpoint, public_key=public_key))

    def evidence(self, audit_id: str, path: str | PathLike[str]) -> None:
        """Write one decision's evidence bundle, which `honam.verify` checks with no registry.

        Args:
            audit_id: The `audit_id` of a recorded result.
            path: The zip file. It appears whole or not at all, and a new one is its owner's alone.

        Raises:
            NotFoundError: There is no such record.
            ConflictError: It cannot be sealed, or is not as it was sealed.
        """
        data = self._run(EvidenceRequest.of(audit_id=audit_id)).data
        with atomic_write(Path(path), private=True) as temporary:
            temporary.write_bytes(data)

    def rotate_signing_key(self, *, reason: str, actor: str | None = None) -> SignedHead:
        """Hand the log to a new key. The old one signs that, so those who hold its public key can go on using it.

        Args:
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            A checkpoint under the new key.

        Raises:
            ConflictError: The machine that carries this out lacks the key.
        """
        return self._run(RotateKeyRequest.of(reason=reason), actor)

    def recover_log(self, *, reason: str, new_key: bool = False, actor: str | None = None) -> SignedHead:
        """Go on sealing after a backup was restored, or the signing key was lost. The history says what was lost.

        Args:
            reason: What happened, for the history.
            new_key: Whether the key is lost. Those who hold its public key then need the new one.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The next checkpoint.

        Raises:
            ConflictError: Nothing was lost, or the log's own entries were changed.
        """
        return self._run(RecoverRequest.of(reason=reason, new_key=new_key), actor)
