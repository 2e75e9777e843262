"""Closes every pooled connection before the process forks, so that a child inherits none.

Two processes that share a PostgreSQL socket read each other's answers. SQLite is worse: a child inherits the belief
that it holds the file's locks, but not the locks, and its commits can then be lost even on a new connection. Dropping
the pool in the child, as SQLAlchemy suggests, cures only the first.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet

from sqlalchemy import Engine

MAX_WAIT_SECONDS = 10  # a database that hangs must not keep a process from forking


class ForkGuard:
    """Makes a fork wait for other threads' transactions, and new transactions wait for the fork."""

    def __init__(self) -> None:
        self._engines: WeakSet[Engine] = WeakSet()
        self._reset()
        if hasattr(os, "register_at_fork"):  # Windows does not fork
            os.register_at_fork(before=self._close_all, after_in_parent=self._resume, after_in_child=self._reset)

    def watch(self, engine: Engine) -> None:
        with self._forking:
            self._engines.add(engine)

    @contextmanager
    def connection_in_use(self) -> Iterator[None]:
        token = object()
        with self._forking:
            self._in_use.add(token)
        try:
            yield
        finally:
            with self._returned:
                self._in_use.discard(token)
                self._returned.notify_all()

    def _close_all(self) -> None:
        self._forking.acquire()
        with self._returned:
            self._returned.wait_for(lambda: not self._in_use, MAX_WAIT_SECONDS)
        for engine in self._engines:
            engine.dispose()  # it opens new connections as they are needed

    def _resume(self) -> None:
        self._forking.release()

    def _reset(self) -> None:
        """A child has none of the other threads, and so needs locks that they do not hold."""
        self._forking = threading.Lock()
        self._returned = threading.Condition()
        self._in_use: set[object] = set()


FORK_GUARD = ForkGuard()
