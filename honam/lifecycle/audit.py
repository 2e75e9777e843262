"""Reading, replaying, pruning and erasing the audit log."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from honam.api.audit import (
    BulkReplayRequest,
    DownloadRequest,
    EraseRequest,
    FeedRequest,
    Filters,
    NoticeRequest,
    Pruned,
    PruneRequest,
    RecordRequest,
    ReplayRequest,
    SearchRequest,
)
from honam.api.operation import File
from honam.errors import ConflictError, LimitError
from honam.lifecycle.context import Context, carry_out
from honam.records.audit_export import write_records
from honam.records.description import input_names
from honam.records.entries import AuditDetail
from honam.records.findings import Replay, ReplaySummary
from honam.records.ids import ModelId, check_keeps_out
from honam.records.lineage import approval_of
from honam.records.stored_types import SchemaDict
from honam.records.verification import Erasure
from honam.reports.bulk_replay import summarise_in_bulk
from honam.reports.replay import Replayer
from honam.schema.values import normalise_text
from honam.storage import versions
from honam.storage.audit_feed import feed_keys
from honam.storage.audit_json import stored_json
from honam.storage.audit_reading import StoredPage, read_raw, read_record, read_records
from honam.storage.audit_removal import (
    announce_prune,
    count_before,
    count_outcomes,
    erase,
    prune_before,
    sequences_by_name,
)
from honam.storage.audit_search import Selection, caller_digest, every_key, search_keys
from honam.storage.history import decision_history
from honam.storage.log.sealing import seal_if_able
from honam.storage.outcomes import outcomes_of
from honam.storage.shadows import shadow_of
from honam.storage.sql_schema import audit_records

MAX_DOWNLOAD_RECORDS, MAX_DOWNLOAD_BYTES = 10_000, 2**27
MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}


def _selection(request: Filters, context: Context) -> Selection:
    return {**request.filters(), "names": context.names}


@carry_out.register
def search(request: SearchRequest, context: Context) -> StoredPage:
    page = search_keys(context.database, _selection(request, context), **request.page())
    return StoredPage(context.database, page.items, {"next": page.next})


@carry_out.register
def feed(request: FeedRequest, context: Context) -> StoredPage:
    page = feed_keys(context.database, _selection(request, context), **request.page())
    return StoredPage(context.database, page.keys, {"cursor": page.cursor, "more": page.more})


@carry_out.register
def download(request: DownloadRequest, context: Context) -> File:
    keys = list(islice(every_key(context.database, _selection(request, context)), MAX_DOWNLOAD_RECORDS + 1))
    if len(keys) > MAX_DOWNLOAD_RECORDS or sum(key.size for key in keys) > MAX_DOWNLOAD_BYTES:
        limit = f"{MAX_DOWNLOAD_RECORDS:,} decisions or {MAX_DOWNLOAD_BYTES >> 20} MiB"
        message = f"The matches are past the limit of {limit}. Narrow the search, such as to a shorter period."
        raise LimitError("limit_exceeded", message)
    with TemporaryDirectory() as folder:
        path = Path(folder, f"decisions.{request.format}")
        write_records(chain.from_iterable(read_raw(context.database, keys)), path, flat=request.flat)
        return File(path.read_bytes(), MEDIA_TYPES[request.format], path.name)


@carry_out.register
def detail(request: RecordRequest, context: Context) -> AuditDetail:
    with context.database.transaction() as connection:
        sequence, record = read_record(connection, request.audit_id)
        version = versions.describe(connection, ModelId.parse(record.model))
        promotion, history = decision_history(connection, version, record)
        outcomes, shadow = outcomes_of(connection, sequence), shadow_of(connection, version.name, sequence)
    was_promoted, approval = approval_of(record, promotion, history.values())
    return AuditDetail(
        **vars(record),
        history=list(history.values()),
        was_promoted=was_promoted,
        approval=approval,
        promotion=promotion,
        outcomes=outcomes,
        shadow=shadow,
        target=version.target,
        named_inputs=_named_inputs(record.inputs, version.schema),
    )


def _named_inputs(inputs: dict[str, Any], schema: SchemaDict) -> dict[str, Any]:
    names = input_names(schema)
    spellings = {normalise_text(name): name for name in names}
    return {key if key in names else spellings.get(normalise_text(key), key): cell for key, cell in inputs.items()}


@carry_out.register
def notice(request: NoticeRequest, context: Context) -> File:
    from honam.reports.notice import customer_copy, file_copy  # imports Jinja

    record = detail(RecordRequest(audit_id=request.audit_id), context)
    with context.database.transaction() as connection:
        rewordings = versions.rewordings_of(connection, ModelId.parse(record.model))
    if request.which == "file":
        return File(file_copy(record, context.store.describe(record.model), rewordings).encode())
    return File(customer_copy(record, context.store.load(record.model), rewordings).encode())


@carry_out.register
def replay(request: ReplayRequest, context: Context) -> Replay:
    with context.database.transaction() as connection:
        _, record = read_record(connection, request.audit_id)
    return Replayer(context.store.load_with_hash, request.against).replay(record)


@carry_out.register
def replay_page(request: BulkReplayRequest, context: Context) -> ReplaySummary:
    """With `against`, the records default to those of its name, and the groups to its protected columns."""
    replayer = request._replayer = request._replayer or Replayer(context.store.load_with_hash, request.against)
    filters, by = _selection(request, context), request.by
    if replayer.against:
        challenger = context.store.describe(str(replayer.against.id))
        filters["model"] = request.model or challenger.name
        by = challenger.protected if by is None else by
    page = search_keys(context.database, filters, **request.page())
    if replayer.against or by:
        summary = replayer.summarise(read_records(context.database, page.items), by or ())
    else:
        summary = summarise_in_bulk(replayer, read_raw(context.database, page.items, with_decisions=False))
    return replace(summary, next=page.next)


@carry_out.register
def prune(request: PruneRequest, context: Context) -> Pruned:
    before = datetime.now(UTC) - timedelta(days=request.older_than_days)
    if request.dry_run:
        return Pruned(count_before(context.database, before))
    event = announce_prune(context.database, before, actor=context.actor, reason=request.reason)
    seal_if_able(context.database)  # first, so that the log verifies while records go
    return Pruned(prune_before(context.database, before, event))


@carry_out.register
def erase_person(request: EraseRequest, context: Context) -> Erasure:
    database = context.database
    with database.transaction() if request.dry_run else database.change(announce=False) as connection:
        if request.model:
            versions.require_name(connection, request.model)
        is_theirs = audit_records.c.audit_id == request.audit_id
        if request.id is not None:
            is_theirs = audit_records.c.caller_digest == caller_digest(request.id)
        if context.names is not None:
            is_theirs &= audit_records.c.name.in_(context.names)
        by_name = sequences_by_name(connection, is_theirs)
        names = sorted(name for name in by_name if request.model in (None, name))
        if len(names) > 1 and not request.all_models:
            message = (
                f"That id has decisions under {', '.join(names)}. Ids are their callers' own, so they may be of "
                "different people. Choose one of these models, or all models."
            )
            raise ConflictError("ambiguous_id", message)
        sequences = [sequence for name in names for sequence in by_name[name]]
        erasure = Erasure(len(sequences), count_outcomes(connection, sequences), names)
        if request.dry_run or not sequences:
            return erasure
        if request.audit_id:
            check_keeps_out(
                str(request.reason), msgspec.json.decode(stored_json(connection, sequences)[sequences[0]])["id"]
            )
        erase(connection, sequences, actor=context.actor, reason=str(request.reason))
    seal_if_able(database)
    database.empty_write_ahead_log()
    return erasure
