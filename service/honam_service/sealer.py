"""Seals the log while a server runs. It is a process of its own, as a thread would fight every request for the GIL."""

import logging
import logging.config
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from honam.errors import HonamError
from honam.storage.database import Database
from honam.storage.idempotency import forget_expired
from honam.storage.log.sealing import INTERVAL_SECONDS, seal
from honam_service.logs import LOG_CONFIG

STOP_SECONDS = 5
REMINDER_ROUNDS = 600

log = logging.getLogger("honam_service.sealer")


@contextmanager
def sealing() -> Iterator[None]:
    """A process that dies is replaced. It stops when its input closes, so it never outlives a server that is killed."""

    def supervise() -> None:
        while not stop.is_set():
            with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE) as process:
                while not stop.wait(INTERVAL_SECONDS) and process.poll() is None:
                    pass
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=STOP_SECONDS)
                process.kill()
            if not stop.is_set():
                log.error("The sealer ended with the status %s, and is started again.", process.returncode)

    stop, supervisor = threading.Event(), threading.Thread(target=supervise, name="honam-sealer")
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def keep_sealing(database: Database, stop: threading.Event) -> None:
    """It seals once more after `stop`. Whatever goes wrong may pass, so it is logged, and tried again."""
    said, rounds, is_last = None, 0, False
    while not is_last:
        is_last = stop.is_set()
        try:
            forget_expired(database)
            seal(database)
            said = None
        except Exception as error:
            rounds += 1
            cause = str(error) if isinstance(error, HonamError) else repr(type(error))
            if cause != said or rounds % REMINDER_ROUNDS == 0:
                log.warning("This server is not sealing the log. %s", cause, exc_info=not isinstance(error, HonamError))
            said = cause
        stop.wait(INTERVAL_SECONDS)


def _main() -> None:
    def stop_at_end_of_input() -> None:
        sys.stdin.read()
        stop.set()

    logging.config.dictConfig(LOG_CONFIG)
    for number in (signal.SIGINT, signal.SIGTERM):  # sent to the whole group, while requests are still being recorded
        signal.signal(number, signal.SIG_IGN)
    stop = threading.Event()
    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    keep_sealing(Database(), stop)


if __name__ == "__main__":
    _main()
