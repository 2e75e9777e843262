"""A fit's time budget."""

import math
import time


class Deadline:
    """The moment that is `seconds` from now, or never for None."""

    def __init__(self, seconds: float | None = None, parent: "Deadline | None" = None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self._root: Deadline = parent._root if parent else self
        self.has_stopped_work = False
        """Whether this deadline, or an earlier one made from it, was ever found to have passed."""

    @property
    def has_passed(self) -> bool:
        """Ask only when there is more work to do, since a true answer counts as work that was stopped."""
        has_passed = time.monotonic() >= self._end
        self._root.has_stopped_work |= has_passed
        return has_passed

    def for_fraction(self, fraction: float) -> "Deadline":
        """An earlier deadline, after this fraction of the time that is left."""
        return Deadline((self._end - time.monotonic()) * fraction, parent=self)
