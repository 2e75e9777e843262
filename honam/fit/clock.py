"""A fit's time budget."""

import math
import time


class Clock:
    def __init__(self, seconds: float | None = None) -> None:
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def is_up(self) -> bool:
        return time.monotonic() >= self._deadline

    def share(self, fraction: float) -> "Clock":
        """A clock for this fraction of the time that is left."""
        return Clock((self._deadline - time.monotonic()) * fraction)
