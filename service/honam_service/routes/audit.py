"""Reading and replaying the audit log. No route changes or deletes a record."""

from asyncio import to_thread
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from honam.errors import LimitError
from honam.io.audit_export import write_records
from honam.records.entries import AuditDetail, AuditFeed, AuditFilter, AuditRecord, Event, Page
from honam.records.findings import Replay, ReplaySummary
from honam.storage.audit_feed import feed_keys
from honam.storage.audit_reading import read_json_page, read_records
from honam.storage.audit_search import every_key, search_keys
from honam.storage.pages import DEFAULT_PAGE, MAX_PAGE
from honam_service.guard import GuardedRequest, guarded_router
from honam_service.routes.models import Limit, Time

router = guarded_router("audit", "Audit")

MAX_DOWNLOAD_RECORDS, MAX_DOWNLOAD_BYTES = 10_000, 2**27
MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: str | None = Field(None, description="The caller's id for the row.")
    model: str | None = Field(None, description="A version, an alias, or a name for all its versions.")
    since: Time | None = Field(None, description="In UTC, unless it has a zone.")
    until: Time | None = Field(None, description="Not included.")

    @property
    def filters(self) -> AuditFilter:
        return {"id": self.id, "model": self.model, "since": self.since, "until": self.until}


class Search(Filters):
    limit: int = Field(DEFAULT_PAGE, ge=1, le=MAX_PAGE)
    cursor: str | None = None
    max_bytes: int | None = Field(None, ge=1, description="End the page early, once it holds this much JSON.")


class Download(Filters):
    format: Literal["csv", "jsonl"] = "csv"


class ReplayRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    against: str | None = Field(None, description="Another version to recompute with.", examples=["credit@2"])


class BulkReplayRequest(Search, ReplayRequest):
    limit: int = Field(MAX_PAGE, ge=1, le=MAX_PAGE)
    by: list[str] | None = Field(None, max_length=20, description="Inputs to count flips by; the protected by default.")


@router.get("/audit", response_model=Page[AuditRecord])
def search_records(request: GuardedRequest, query: Annotated[Search, Query()]) -> StreamingResponse:
    """Decisions, newest first."""
    database = request.services.registry.database
    page = search_keys(database, query.filters, limit=query.limit, cursor=query.cursor, max_bytes=query.max_bytes)
    return _streamed(request, read_json_page(database, page.items, next=page.next))


@router.get("/audit/feed", response_model=AuditFeed)
def feed_records(request: GuardedRequest, query: Annotated[Search, Query()]) -> StreamingResponse:
    """The decisions that were committed after `cursor`, oldest first. It takes no `until`, and no alias."""
    database = request.services.registry.database
    page = feed_keys(database, query.filters, limit=query.limit, cursor=query.cursor, max_bytes=query.max_bytes)
    return _streamed(request, read_json_page(database, page.keys, cursor=page.cursor, more=page.more))


@router.get(
    "/audit/export", response_class=Response, responses={200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}}
)
def download_records(request: GuardedRequest, query: Annotated[Download, Query()]) -> Response:
    """Up to 10,000 decisions as the file that `honam audit export` writes. For more, page through `/audit`."""
    database = request.services.registry.database
    keys = list(islice(every_key(database, query.filters), MAX_DOWNLOAD_RECORDS + 1))
    if len(keys) > MAX_DOWNLOAD_RECORDS or sum(key.size for key in keys) > MAX_DOWNLOAD_BYTES:
        limit = f"{MAX_DOWNLOAD_RECORDS:,} decisions or {MAX_DOWNLOAD_BYTES >> 20} MiB"
        message = f"The matches are past the limit of {limit}. Narrow the search, or use `honam audit export`."
        raise LimitError("limit_exceeded", message)
    with TemporaryDirectory() as folder:
        path = Path(folder, f"decisions.{query.format}")
        write_records(read_records(database, keys), path)
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"', "Cache-Control": "no-store"}
        return Response(path.read_bytes(), media_type=MEDIA_TYPES[query.format], headers=headers)


def _streamed(request: GuardedRequest, parts: Iterator[bytes]) -> StreamingResponse:
    """A page can hold hundreds of megabytes. Reading each part is heavy work, but waiting for the caller is not."""

    async def in_turns() -> AsyncIterator[bytes]:
        while True:
            async with request.services.workload.heavy_turn:
                part = await to_thread(next, parts, b"")
            if not part:
                return
            yield part

    return StreamingResponse(in_turns(), media_type="application/json")


@router.get("/history")
async def whole_history(request: GuardedRequest, limit: Limit = DEFAULT_PAGE, cursor: str | None = None) -> Page[Event]:
    """Every change to the registry, keys and prunes included, newest first."""
    return await to_thread(request.services.registry.history, limit=limit, cursor=cursor)


@router.get("/audit/{audit_id}")
async def read_record(request: GuardedRequest, audit_id: str) -> AuditDetail:
    """One decision as it was made: which version, from what inputs, why, and who had approved that version."""
    return await to_thread(request.services.registry.audit.get, audit_id)


@router.get("/audit/{audit_id}/notice", responses={200: {"content": {"text/html": {}}}})
async def read_notice(request: GuardedRequest, audit_id: str) -> HTMLResponse:
    """One decision, as a self-contained page that prints well."""
    page = await to_thread(request.services.registry.notice, audit_id)
    return HTMLResponse(page, headers={"Cache-Control": "no-store"})  # it is about one person


@router.post("/audit/replay")
def replay_records(request: GuardedRequest, body: BulkReplayRequest | None = None) -> ReplaySummary:
    """Recompute a page of decisions. With `against`, it says which would flip, and for whom."""
    if body is None:
        body = BulkReplayRequest.model_validate({})
    return request.services.registry.replay_all(**dict(body))


@router.post("/audit/{audit_id}/replay")
def replay_record(request: GuardedRequest, audit_id: str, body: ReplayRequest | None = None) -> Replay:
    """Recompute one decision from its stored version, or `against` another, and compare."""
    return request.services.registry.replay(audit_id, against=body.against if body else None)
