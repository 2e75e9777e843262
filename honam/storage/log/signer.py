"""What a machine that seals keeps outside the database: the signing key, and the last checkpoint that it signed."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection, select

from honam import saved_keys
from honam.errors import ConflictError, InputError
from honam.io.atomic import atomic_write
from honam.proof.checkpoints import Checkpoint, PublicKey, is_trusted
from honam.storage.database import EARLIER, KEY_SETTING, Database
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.tree import frontier_at, handovers, head_of, insert_checkpoint
from honam.storage.sql_schema import database_clock

PEM = re.compile(rb"-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----", re.DOTALL)


class KeyFile:
    """A log's private keys, as PEM. An old one stays, as a backup, a copy or another registry may still need it."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        default = saved_keys.folder() / f"signing-{sha256(origin.encode()).hexdigest()[:16]}.pem"
        self.path = Path(os.environ.get(KEY_SETTING) or default)

    def read(self) -> dict[PublicKey, Ed25519PrivateKey]:
        """It is empty if there is no such file."""
        try:
            blocks = PEM.findall(self.path.read_bytes())
            keys = [serialization.load_pem_private_key(block, password=None) for block in blocks]
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, TypeError, UnsupportedAlgorithm) as error:
            raise ConflictError("no_signing_key", f"The signing key {self.path} cannot be read: {error}") from None
        usable = [key for key in keys if isinstance(key, Ed25519PrivateKey)]
        if not usable:
            raise ConflictError("no_signing_key", f"{self.path} holds no Ed25519 private key in PEM.")
        return {PublicKey.of(self._origin, key): key for key in usable}

    def require(self, key: PublicKey) -> Ed25519PrivateKey:
        if private := self.read().get(key):
            return private
        message = (
            f"The log's signing key, {key.id.hex()}, is not in {self.path}, so nothing is sealed from here. Copy the "
            f"file from the machine that seals, or name it in {KEY_SETTING}. If it is lost, run "
            "`honam audit recover --new-key --reason TEXT`."
        )
        raise ConflictError("no_signing_key", message)

    def unused_key(self, used: list[PublicKey]) -> Ed25519PrivateKey:
        """The last in the file, if an operator has put one there for this. Otherwise a new one, which is added."""
        keys = self.read()
        if keys and (last := [*keys][-1]) not in used:
            return keys[last]
        self._write([*keys.values(), new := Ed25519PrivateKey.generate()])
        return new

    def _write(self, keys: list[Ed25519PrivateKey]) -> None:
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with atomic_write(self.path, private=True) as temporary, temporary.open("wb") as file:
                file.writelines(key.private_bytes(*form) for key in keys)
                file.flush()
                os.fsync(file.fileno())  # before a commit depends on it
        except OSError as error:
            message = f"A signing key cannot be saved as {self.path}: {error}. Name another file in {KEY_SETTING}."
            raise ConflictError("no_signing_key", message) from None


class Witness:
    """The last checkpoint that this machine signed for a registry. A log that was cut short is otherwise a whole one.

    Make it before the log is read, since others may be sealing.
    """

    def __init__(self, database: Database) -> None:
        self._path = database.last_checkpoint_file
        self.checkpoint = _read_checkpoint(self._path)
        self.of_earlier_registry = _read_checkpoint(self._path.with_suffix(EARLIER))

    def remember(self, checkpoint: Checkpoint) -> None:
        with suppress(OSError), atomic_write(self._path, private=True) as temporary:  # a key's folder may be read-only
            temporary.write_text(str(checkpoint), encoding="utf-8")

    def objection(self, connection: Connection, head: Checkpoint | None) -> str | None:
        """Why the log does not follow from the checkpoint, unless it does, or someone has answered for that."""
        if not (last := self.checkpoint) or last == head:
            return None
        is_same_log = head and head.key.name == last.key.name and head.size >= last.size
        if is_same_log and frontier_at(connection, last.size).root() == last.root:
            return None
        was_recovered = any(time > last.time for time in SealedHistory(connection).times_of("log_recovered"))
        if (
            head
            and was_recovered
            and is_trusted(head, handovers(connection), [last.key, *KeyFile(head.key.name).read()])
        ):
            return None
        return (
            f"The log does not hold the {last.size:,} entries that this machine had signed by "
            f"{last.time:%Y-%m-%d %H:%M:%S} UTC: it was cut short, replaced, or restored from a backup. If you "
            "restored it, put that on record with `honam audit recover --reason TEXT`, and sealing goes on."
        )


def _read_checkpoint(path: Path) -> Checkpoint | None:
    with suppress(OSError, InputError, UnicodeError):
        return Checkpoint.parse(path.read_text(encoding="utf-8"))
    return None


def signed_now(connection: Connection, checkpoint: Checkpoint, private: Ed25519PrivateKey) -> Checkpoint:
    now = connection.scalars(select(database_clock(connection))).one()
    return checkpoint._replace(time=now, signatures="").signed(private)


def hand_over(connection: Connection, *, is_lost: bool) -> PublicKey:
    """To a new key. The old one signs that, unless it `is_lost`. The transaction must be a `Database.change`."""
    head = head_of(connection)
    assert head is not None
    file = KeyFile(head.key.name)
    old = None if is_lost else file.require(head.key)
    new = file.unused_key([each.key for each in handovers(connection)])
    handover = signed_now(connection, head._replace(key=PublicKey.of(head.key.name, new)), new)
    insert_checkpoint(connection, handover.signed(old) if old else handover, is_handover=True)
    return handover.key
