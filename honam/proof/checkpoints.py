"""Signed tree heads, in C2SP's `tlog-checkpoint` and `signed-note` formats, with Ed25519."""

import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from honam.errors import InputError

ED25519 = b"\1"
PUBLIC_KEY = re.compile(r"([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})")
HASH = "([A-Za-z0-9+/]{43}=)"
NOTE = re.compile(rf"(\S+)\n(\d{{1,18}})\n{HASH}\ntime (\S+)\nhistory {HASH}\nkey (\S+)\n\n((?:— \S+ \S+\n)+)")


class PublicKey(NamedTuple):
    """Its `name` is its log's origin."""

    name: str
    raw: bytes

    @classmethod
    def of(cls, name: str, private: Ed25519PrivateKey) -> "PublicKey":
        return cls(name, private.public_key().public_bytes_raw())

    @classmethod
    def parse(cls, text: str) -> "PublicKey":
        if found := PUBLIC_KEY.fullmatch(text := text.strip()):
            key = cls(found[1], b64decode(found[2])[1:])
            if str(key) == text:
                return key
        raise InputError("invalid_public_key", "That is not a public key as HONAM writes one for its log.")

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + ED25519 + self.raw).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{_base64(ED25519 + self.raw)}"


class Checkpoint(NamedTuple):
    """The time, the history and the key are the format's extension lines."""

    size: int
    root: bytes
    time: datetime
    history: bytes
    """The root of a tree of the events and versions alone, by which a server can tell that it has them all."""
    key: PublicKey
    """Its signer's. Where the key before has signed too, that one has handed the log over."""
    signatures: str = ""

    @classmethod
    def parse(cls, note: str) -> "Checkpoint":
        with suppress(ValueError):
            if found := NOTE.fullmatch("\n".join(note.strip().splitlines()) + "\n"):
                _, size, root, time, history, key, signatures = found.groups()
                fields = int(size), b64decode(root), datetime.fromisoformat(time), b64decode(history)
                checkpoint = cls(*fields, PublicKey.parse(key), signatures)
                if str(checkpoint) == found[0]:
                    return checkpoint
        raise InputError("invalid_checkpoint", "That is not a checkpoint as HONAM writes one for its log.")

    def _text(self) -> str:
        time = f"{self.time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        lines = self.key.name, self.size, _base64(self.root), f"time {time}", f"history {_base64(self.history)}"
        return "".join(f"{line}\n" for line in (*lines, f"key {self.key}"))

    def __str__(self) -> str:
        return f"{self._text()}\n{self.signatures}"

    def signed(self, private: Ed25519PrivateKey) -> "Checkpoint":
        signature = PublicKey.of(self.key.name, private).id + private.sign(self._text().encode())
        return self._replace(signatures=f"{self.signatures}— {self.key.name} {_base64(signature)}\n")

    def is_signed_by(self, key: PublicKey) -> bool:
        for _, name, encoded in map(str.split, self.signatures.splitlines()):
            with suppress(InvalidSignature, ValueError):
                signature = b64decode(encoded)
                if (name, signature[:4]) == (key.name, key.id):
                    Ed25519PublicKey.from_public_bytes(key.raw).verify(signature[4:], self._text().encode())
                    return True
        return False


def is_trusted(checkpoint: Checkpoint, handovers: Iterable[Checkpoint], known: Collection[PublicKey]) -> bool:
    """Whether its key is known, or was handed the log from one that is. `handovers` is each key's first checkpoint."""
    trusted = set(known)
    for handover in handovers:
        if any(map(handover.is_signed_by, trusted)):
            trusted.add(handover.key)
    return checkpoint.key in trusted and checkpoint.is_signed_by(checkpoint.key)


def _base64(data: bytes) -> str:
    return b64encode(data).decode()
