"""Storage for versions, aliases, history, keys and audit records, in SQLite or PostgreSQL.

The rules about what may be stored or changed are in `honam.lifecycle`.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # `Registry` is built on this package, so it can be offered here only on first use.
    if name == "Registry":
        return import_module("honam").Registry
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
