"""Which records a replay reads. `honam.reports.replay` recomputes them."""

from collections.abc import Sequence
from dataclasses import replace

from honam.records.entries import AuditFilter
from honam.records.findings import Replay, ReplaySummary
from honam.reports.replay import Replayer
from honam.storage.audit import AuditLog
from honam.storage.audit_reading import read_records
from honam.storage.audit_search import every_key, search_keys
from honam.storage.store import VersionStore


def replay_record(store: VersionStore, audit: AuditLog, audit_id: str, *, against: str | None) -> Replay:
    return Replayer(store.load_with_hash, against).replay(audit.get(audit_id))


def replay_records(
    store: VersionStore,
    filters: AuditFilter,
    *,
    against: str | None,
    by: Sequence[str] | None,
    limit: int | None,
    cursor: str | None,
    max_bytes: int | None,
) -> ReplaySummary:
    """With `against`, the records default to those of its name, and the groups to its protected columns."""
    if isinstance(by, str):
        by = [by]
    replayer = Replayer(store.load_with_hash, against)
    if replayer.against:
        challenger = store.describe(str(replayer.against.id))
        filters = {**filters, "model": filters.get("model") or challenger.name}
        if by is None:
            by = challenger.protected
    database = store.database
    if limit is None:
        return replayer.summarise(read_records(database, every_key(database, filters)), by or ())
    page = search_keys(database, filters, limit=limit, cursor=cursor, max_bytes=max_bytes)
    return replace(replayer.summarise(read_records(database, page.items), by or ()), next=page.next)
