"""The owner's key, which a server's first start makes, in files that only its user can read."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from honam.io.atomic import atomic_write


def folder() -> Path:
    try:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "honam")
    except RuntimeError:  # a user with no home has no saved key, and can save none
        return Path(os.devnull, "honam")


def key_file(location: str) -> Path:
    """Where the owner's key is kept for the registry at this address."""
    return folder() / f"registry-{_digest(location)[:16]}.key"


def read(path: Path) -> str | None:
    with suppress(OSError):
        return path.read_text().strip()
    return None


def write(path: Path, text: str) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with atomic_write(path, private=True) as temporary:
        temporary.write_text(f"{text}\n")


@contextmanager
def offered(key: str, host: str, port: int) -> Iterator[str]:
    """While this process holds the port, its user's clients find the key. Yields a code that stands for it once."""
    code = secrets.token_urlsafe(24)
    try:
        write(_server_file(host, port), f"{os.getpid()} {key}")
        write(_code_file(code), key)
        yield code
    finally:
        _server_file(host, port).unlink(missing_ok=True)
        _code_file(code).unlink(missing_ok=True)


def key_of_server(host: str, port: int) -> str | None:
    """None once the server has gone, even by a crash, since anyone could then listen there."""
    process, _, key = (read(_server_file(host, port)) or "").partition(" ")
    with suppress(OSError, ValueError):
        if os.name == "posix":
            os.kill(int(process), 0)  # which sends nothing, and fails unless it is one of this user's
        return key or None
    return None


def redeem(code: str) -> str | None:
    """Of several workers that try, only one can delete the file."""
    with suppress(OSError):
        key = read(_code_file(code))
        _code_file(code).unlink()
        return key
    return None


def _server_file(host: str, port: int) -> Path:
    return folder() / f"server-{host.replace(':', '_')}-{port}"


def _code_file(code: str) -> Path:
    return folder() / f"code-{_digest(code)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
