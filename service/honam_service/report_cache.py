"""Reports that depend only on immutable versions, each computed once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import TypeVar, cast

Report = TypeVar("Report")

MAX_REPORTS = 32


@dataclass
class _Entry:
    computing: Lock = field(default_factory=Lock)
    report: object | None = None


class ReportCache:
    """Keeps the most recently used reports. Threads that want the same one wait for a single computation."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], Report]) -> Report:
        """The report for `key`, which must name versions by number, since an alias can move. Errors are not kept."""
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            if len(self._entries) > MAX_REPORTS:
                self._entries.popitem(last=False)
        with entry.computing:
            if entry.report is None:
                entry.report = compute()
            return cast(Report, entry.report)
