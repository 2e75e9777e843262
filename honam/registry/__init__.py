"""Versions, aliases, keys and audit records, in SQLite or PostgreSQL."""

from honam.registry.registry import Registry

__all__ = ["Registry"]
