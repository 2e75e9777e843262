"""Bounds the work that a worker takes on, and keeps the large part of it off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from honam.errors import UnavailableError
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
        self.uploads = ConcurrencyLimit(settings, "max_large_requests")
        self.heavy_turn = asyncio.Semaphore(HEAVY_THREADS)
        # One thread for each size, so that a few dozen rows never queue behind thousands. Python's part of the work
        # holds the GIL, so more threads would only starve the event loop.
        self._threads = {size: ThreadPoolExecutor(1, f"honam-{size}") for size in ("medium", "large")}

    async def run(self, size: Size, work: Callable[..., Result], *arguments: Any) -> Result:
        """Call `work`, in the place for its size."""
        if size == "small":
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._threads[size], work, *arguments)

    def close(self) -> None:
        for thread in self._threads.values():
            thread.shutdown()
