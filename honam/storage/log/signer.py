"""What a machine that seals keeps outside the database: the signing key, and the last checkpoint that it signed."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection, func, select

from honam import saved_keys
from honam.errors import ConflictError, InputError
from honam.io.atomic import atomic_write
from honam.proof.checkpoints import Checkpoint, PublicKey, is_trusted
from honam.storage.database import Database
from honam.storage.log.sealed_history import SealedHistory
from honam.storage.log.tree import frontier_at, handovers
from honam.storage.sql_schema import events

KEY_SETTING = "HONAM_SIGNING_KEY"
PEM = re.compile(rb"-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----", re.DOTALL)


class KeyFile:
    """A log's private keys, as PEM. There are two while one replaces the other."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        default = saved_keys.folder() / f"signing-{sha256(origin.encode()).hexdigest()[:16]}.pem"
        self.path = Path(os.environ.get(KEY_SETTING) or default)

    def read(self) -> dict[PublicKey, Ed25519PrivateKey]:
        """None, if there is no such file."""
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

    def spare(self, used: list[PublicKey]) -> Ed25519PrivateKey:
        """A key that has not signed yet: one that an operator put in the file, or else a new one, which joins it."""
        keys = self.read()
        if unused := [private for key, private in keys.items() if key not in used]:
            return unused[0]
        self.write([*keys.values(), new := Ed25519PrivateKey.generate()])
        return new

    def write(self, keys: list[Ed25519PrivateKey]) -> None:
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
        folder = Path(named).parent if (named := os.environ.get(KEY_SETTING)) else saved_keys.folder()
        self._path = folder / f"last-{sha256(database.url.render_as_string().encode()).hexdigest()[:16]}.checkpoint"
        self.checkpoint = None
        with suppress(OSError, InputError, UnicodeError):
            self.checkpoint = Checkpoint.parse(self._path.read_text(encoding="utf-8"))

    def remember(self, checkpoint: Checkpoint) -> None:
        with suppress(OSError), atomic_write(self._path) as temporary:  # a key's folder may be read-only
            temporary.write_text(str(checkpoint), encoding="utf-8")

    def objection(self, connection: Connection, head: Checkpoint | None) -> str | None:
        """Why the log does not follow from the checkpoint, unless it does, or someone has answered for that."""
        if not (last := self.checkpoint) or last == head:
            return None
        if head and head.key.name == last.key.name:
            if head.size >= last.size and frontier_at(connection, last.size).root() == last.root:
                return None
            was_recovered = any(time > last.time for time in SealedHistory(connection).times_of("log_recovered"))
            if was_recovered and is_trusted(head, handovers(connection), [last.key, *KeyFile(last.key.name).read()]):
                return None
        elif (founded := connection.scalar(select(func.min(events.c.time)))) is None or founded > last.time:
            return None  # a new registry, where the old one was
        return (
            f"The log does not hold the {last.size:,} entries that this machine had signed by "
            f"{last.time:%Y-%m-%d %H:%M:%S} UTC: it was cut short, replaced, or restored from a backup. If you "
            "restored it, put that on record with `honam audit recover --reason TEXT`, and sealing goes on."
        )
