"""Versions, aliases, history, keys and audit records, in SQLite or PostgreSQL. The rules are in `honam.lifecycle`."""
