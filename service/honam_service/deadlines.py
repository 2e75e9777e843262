"""One timer for many waits that have the same time limit.

`asyncio.timeout` sets and cancels a timer for each, which costs more than scoring a row, and hardly any wait is late.
"""

import asyncio
from collections.abc import Awaitable
from time import monotonic
from typing import Any, TypeVar

Result = TypeVar("Result")


class Deadlines:
    def __init__(self, seconds: float) -> None:
        self.seconds, self._loop = seconds, asyncio.get_running_loop()  # asking for it each time takes a system call
        self._due: dict[asyncio.Task[Any], float] = {}  # in the order that they began, and so in which they fall due
        self._timer: asyncio.TimerHandle | None = None

    async def limit(self, work: Awaitable[Result]) -> Result:
        """What `work` gives. If that takes too long, it is cancelled and this raises `TimeoutError`."""
        task = asyncio.current_task(self._loop)
        assert task is not None
        self._due[task] = monotonic() + self.seconds
        if self._timer is None:
            self._timer = self._loop.call_later(self.seconds, self._cancel_late)
        try:
            return await work
        except asyncio.CancelledError:
            if task not in self._due and task.uncancel() == 0:  # nobody else has cancelled it
                raise TimeoutError from None
            raise
        finally:
            self._due.pop(task, None)

    def _cancel_late(self) -> None:
        self._timer = None
        for task, due in list(self._due.items()):
            if (left := due - monotonic()) > 0:
                self._timer = self._loop.call_later(left, self._cancel_late)
                return
            del self._due[task]
            task.cancel()
