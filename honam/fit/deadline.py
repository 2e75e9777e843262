"""A fit's time budget."""

import math
import time


class Deadline:
    """The moment that is `seconds` from now, or never for None."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def for_fraction(self, fraction: float) -> "Deadline":
        """An earlier deadline, after this fraction of the time that is left."""
        return Deadline((self._end - time.monotonic()) * fraction)
