"""Lets long work stop between its steps, as when its caller has hung up."""

from collections.abc import Callable
from contextvars import ContextVar

CHECK: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)
"""Raises if the work in this context is to stop."""


def checkpoint() -> None:
    if check := CHECK.get():
        check()
