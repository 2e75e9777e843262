"""Work beside a server. Each is a process of its own, as a thread would fight every request for the GIL."""

import logging
import logging.config
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from honam.errors import HonamError
from honam_service.logs import LOG_CONFIG

WATCH_SECONDS, STOP_SECONDS = 0.5, 5
REMINDER_ROUNDS = 600

log = logging.getLogger(__name__)


@contextmanager
def companion(name: str) -> Iterator[None]:
    """Run this package's module of that name. One that dies is replaced, and none outlives a server that is killed."""

    def supervise() -> None:
        while not stop.is_set():
            with subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.{name}"], stdin=subprocess.PIPE
            ) as process:
                while not stop.wait(WATCH_SECONDS) and process.poll() is None:
                    pass
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=STOP_SECONDS)
                process.kill()
            if not stop.is_set():
                log.error("The %s ended with the status %s, and is started again.", name, process.returncode)

    stop, supervisor = threading.Event(), threading.Thread(target=supervise, name=f"honam-{name}")
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def begin() -> threading.Event:
    """A companion calls this first. The event is set when its input closes, which is its sign to stop."""

    def stop_at_end_of_input() -> None:
        sys.stdin.read()
        stop.set()

    logging.config.dictConfig(LOG_CONFIG)
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group, while requests are still being recorded
        signal.signal(number, signal.SIG_IGN)
    stop = threading.Event()
    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    return stop


class Chore:
    """Work that is done again and again. Whatever goes wrong may pass, so it is logged, though not every time."""

    def __init__(self, work: Callable[[], object], complaint: str) -> None:
        self._work, self._complaint, self._failures = work, complaint, 0
        self._said: str | None = None

    def __call__(self) -> None:
        try:
            self._work()
            self._said = None
        except Exception as error:
            self._failures += 1
            cause = str(error) if isinstance(error, HonamError) else repr(type(error))
            if cause != self._said or self._failures % REMINDER_ROUNDS == 0:
                log.warning("%s %s", self._complaint, cause, exc_info=not isinstance(error, HonamError))
            self._said = cause
