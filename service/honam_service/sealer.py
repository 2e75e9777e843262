"""The companion that seals the log while a server runs."""

import threading

from honam.storage.database import Database
from honam.storage.idempotency import forget_expired
from honam.storage.log.sealing import INTERVAL_SECONDS, seal
from honam_service.companions import Chore, begin


def keep_sealing(database: Database, stop: threading.Event) -> None:
    """It seals once more after `stop`."""

    def seal_once() -> None:
        forget_expired(database)
        seal(database)

    chore, is_last = Chore(seal_once, "This server is not sealing the log."), False
    while not is_last:
        is_last = stop.is_set()
        chore()
        stop.wait(INTERVAL_SECONDS)


if __name__ == "__main__":
    stopped = begin()
    keep_sealing(Database(), stopped)
