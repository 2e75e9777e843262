"""Writes a file whole or not at all."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import FrameType

STANDARD_OUTPUT = Path("-")
SQLITE_MAGIC = b"SQLite format 3\0"
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A temporary file beside `path`, which takes its place only if the block succeeds. `-` is standard output.

    A file that is replaced keeps its permissions. A new one that is `private` is for its owner alone.
    """
    if path == STANDARD_OUTPUT:
        with NamedTemporaryFile() as file:
            yield Path(file.name)
            shutil.copyfileobj(file, sys.stdout.buffer)
        return
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device, such as /dev/stdout, must not be renamed over
        return
    if path.is_file():
        with path.open("rb") as existing:
            if existing.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC:
                raise FileExistsError(f"{str(path)!r} is a database, perhaps the registry, and is not overwritten.")
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder {str(path.parent)!r} does not exist.")
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    with _exiting_on_signals():
        try:
            temporary.touch(0o600 if private or path.exists() else 0o666)
            yield temporary
            if path.exists():
                _copy_permissions(path, temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """If the group cannot be kept, the new file stays its owner's alone."""
    with suppress(PermissionError):
        if old.stat().st_gid != new.stat().st_gid:
            os.chown(new, -1, old.stat().st_gid)
        shutil.copymode(old, new)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Turn a signal that would end the process at once into `SystemExit`, so that `finally` blocks run.

    A program's own handlers are left alone. Only the main thread can set one.
    """
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in STOP_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _exit(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)  # the status that a shell reports for the signal
