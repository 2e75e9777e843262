"""Bounds the work that a worker takes on, and keeps the large part of it off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from honam.errors import UnavailableError
from honam_service.settings import Settings

Result = TypeVar("Result")

LARGE_BYTES = 2**16
# Python's part of the work holds the GIL, so more threads would only starve the event loop.
SCORING_THREADS = 2
HEAVY_THREADS = 2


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
        self.heavy_turn = asyncio.Semaphore(HEAVY_THREADS)
        # Its own threads, so that a queue of batches cannot delay a lookup or the loading of a model.
        self._threads = ThreadPoolExecutor(SCORING_THREADS, thread_name_prefix="honam-work")

    async def run(self, is_large: bool, work: Callable[..., Result], *arguments: Any) -> Result:
        """Call `work`: in a thread if it is large, and otherwise on the event loop, which is faster."""
        if not is_large:
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def close(self) -> None:
        self._threads.shutdown()
