"""Bounds the work that a worker takes on, and keeps the large part of it off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic
from typing import Any, Literal, TypeVar

from starlette.types import Receive

from honam.errors import InputError, LimitError, UnavailableError
from honam.interruption import CHECK
from honam_service.settings import Settings

Result = TypeVar("Result")

Size = Literal["small", "medium", "large"]
"""Small work is done on the event loop, as the hop to a thread would cost more. The other two each have a queue."""

LARGE_BYTES = 2**16  # from here, a request counts towards `max_large_requests`
MEDIUM_BYTES = 2**20
SMALL_ROWS, SMALL_TERMS = 16, 10_000
MEDIUM_ROWS, MEDIUM_TERMS = 500, 500_000
HEAVY_THREADS = 2


def size_of_body(length: int) -> Size:
    return "small" if length <= LARGE_BYTES else "medium" if length <= MEDIUM_BYTES else "large"


def size_of_batch(rows: int, terms: int) -> Size:
    if rows <= SMALL_ROWS and terms <= SMALL_TERMS:
        return "small"
    return "medium" if rows <= MEDIUM_ROWS and terms <= MEDIUM_TERMS else "large"


class ConcurrencyLimit:
    """Counts the requests in progress, and refuses at the setting named `limit`, where a semaphore would queue."""

    def __init__(self, settings: Settings, limit: str) -> None:
        self._free, self._limit = getattr(settings, limit), limit

    def __enter__(self) -> None:
        if not self._free:
            raise UnavailableError(
                "overloaded", f"The server is busy (HONAM_{self._limit.upper()}). Try again shortly."
            )
        self._free -= 1

    def __exit__(self, *_: object) -> None:
        self._free += 1


class Workload:
    """The limits on requests in progress, and the threads for large ones.

    Heavy requests, such as reports, are counted apart and take turns, so that a queue of them holds up nothing else.
    """

    def __init__(self, settings: Settings) -> None:
        self.requests = ConcurrencyLimit(settings, "max_requests")
        self.large_requests = ConcurrencyLimit(settings, "max_large_requests")
        self.heavy_requests = ConcurrencyLimit(settings, "max_requests")
        self.large_heavy_requests = ConcurrencyLimit(settings, "max_large_requests")
        self.sign_ins = ConcurrencyLimit(settings, "max_sign_ins")
        self.heavy_threads, self._max_work_seconds = asyncio.Semaphore(HEAVY_THREADS), settings.max_work_seconds
        # One thread for each size, so that a few dozen rows never queue behind thousands. Python's part of the work
        # holds the GIL, so more threads would only starve the event loop.
        self._threads = {size: ThreadPoolExecutor(1, f"honam-{size}") for size in ("medium", "large")}

    async def run(self, size: Size, work: Callable[..., Result], *arguments: Any) -> Result:
        """Call `work`, in the place for its size."""
        if size == "small":
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._threads[size], work, *arguments)

    @asynccontextmanager
    async def heavy_turn(self, receive: Receive, *, may_stop: bool = True) -> AsyncIterator[None]:
        """For a request whose body has been read. If its caller hangs up, it leaves the queue.

        With `may_stop`, its work then stops at the next `checkpoint`, as it does at the time limit.
        """
        hung_up, turn = asyncio.create_task(_hang_up(receive)), asyncio.create_task(self.heavy_threads.acquire())
        token = CHECK.set(None)
        try:
            await asyncio.wait([hung_up, turn], return_when=asyncio.FIRST_COMPLETED)
            check = partial(self._check, hung_up, monotonic())
            check()
            CHECK.set(check if may_stop else None)
            yield
        finally:
            CHECK.reset(token)
            hung_up.cancel()
            if not turn.cancel():
                self.heavy_threads.release()

    def _check(self, hung_up: asyncio.Task[None], started: float) -> None:
        if hung_up.done():
            raise InputError("abandoned", "The caller hung up.")
        if monotonic() - started > self._max_work_seconds:
            message = f"The work is past the limit of {self._max_work_seconds:g} seconds (HONAM_MAX_WORK_SECONDS)."
            raise LimitError("limit_exceeded", f"{message} Ask for less at a time.")

    def close(self) -> None:
        for thread in self._threads.values():
            thread.shutdown()


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
