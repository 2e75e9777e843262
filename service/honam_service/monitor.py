"""The companion that runs the checks, watches the canaries' limits and calls the webhook. None waits for another."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import partial

from honam.lifecycle.checks import CHECKS, stop_canaries_past_limits, tidy
from honam.storage.database import Database
from honam.storage.schedule import run_if_due
from honam.storage.store import VersionStore
from honam_service.companions import Chore, begin
from honam_service.settings import Settings, read_settings
from honam_service.webhook import deliver_due

NICENESS = 10
WEBHOOK_SECONDS, CANARY_SECONDS = 1, 5
CHECK_DUTY, CANARY_DUTY = 0.02, 0.5  # the share of the time that one check may take


def start_monitoring(settings: Settings, stop: threading.Event) -> list[threading.Thread]:
    """They need not be waited for, since each step commits whole."""
    store = VersionStore(Database(settings.database_url))

    def scheduled(name: str, check: Callable[[VersionStore], object], interval: float, duty: float) -> Chore:
        turn = partial(run_if_due, store.database, name, partial(check, store), interval=interval, duty=duty)
        return Chore(turn, f"The check {name!r} failed.")

    def repeat(chores: Sequence[Chore], seconds: float) -> None:
        while not stop.wait(seconds):
            for chore in chores:
                chore()

    seconds, canary_seconds = settings.check_seconds, min(settings.check_seconds, CANARY_SECONDS)
    lanes = [
        (
            [scheduled(name, check, seconds, CHECK_DUTY) for name, check in (CHECKS | {"tidy": tidy}).items()],
            seconds / 4,
        ),
        ([scheduled("canaries", stop_canaries_past_limits, canary_seconds, CANARY_DUTY)], canary_seconds / 2),
    ]
    if settings.webhook_url and settings.webhook_secret:
        url, secret = settings.webhook_url.get_secret_value(), settings.webhook_secret.get_secret_value()
        lanes.append(
            ([Chore(partial(deliver_due, store.database, url, secret), "The webhook failed.")], WEBHOOK_SECONDS)
        )
    threads = [threading.Thread(target=repeat, args=lane, daemon=True) for lane in lanes]
    for thread in threads:
        thread.start()
    return threads


if __name__ == "__main__":
    stopped = begin()
    os.nice(NICENESS)
    start_monitoring(read_settings(), stopped)
    stopped.wait()
    os._exit(0)  # a thread may be in compiled code, which an orderly exit could crash
