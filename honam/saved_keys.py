"""The owner's key, logins and a provider's signing keys, in files that only their user can read."""

import hashlib
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from honam.io.atomic import atomic_write

if sys.platform != "win32":
    import fcntl


def folder() -> Path:
    try:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "honam")
    except RuntimeError:  # a user with no home has no saved key, and can save none
        return Path(os.devnull, "honam")


def key_file(location: str) -> Path:
    """Where the owner's key is kept for the registry at this address."""
    return folder() / f"registry-{_digest(location)[:16]}.key"


def login_file(url: str) -> Path:
    return folder() / f"login-{_digest(url)[:16]}.json"


def provider_file(issuer: str) -> Path:
    return folder() / f"provider-{_digest(issuer)[:16]}.json"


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
    with ExitStack() as stack:
        for path in (_server_file(host, port), _code_file(code)):
            write(path, key)
            stack.callback(path.unlink, missing_ok=True)
            if sys.platform != "win32":
                fcntl.flock(stack.enter_context(path.open("r+")), fcntl.LOCK_EX)
        yield code


def key_of_server(host: str, port: int) -> str | None:
    return _read_if_offered(_server_file(host, port))


def redeem(code: str) -> str | None:
    """Of several workers that try, only one can delete the file."""
    key = _read_if_offered(_code_file(code))
    with suppress(OSError):
        _code_file(code).unlink()
        return key
    return None


def _read_if_offered(path: Path) -> str | None:
    """A server's lock ends with it, even in a crash, after which anyone could listen on its port."""
    if sys.platform == "win32":
        return read(path)
    with suppress(OSError), path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read().strip()
    return None


def _server_file(host: str, port: int) -> Path:
    return folder() / f"server-{host.replace(':', '_')}-{port}"


def _code_file(code: str) -> Path:
    return folder() / f"code-{_digest(code)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
