"""Reading, replaying, pruning and erasing the audit log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from os import PathLike
from typing import Annotated, Any, Literal, Self, Unpack, cast

from pydantic import AfterValidator, BaseModel, Field, PrivateAttr, model_validator

from honam.api.operation import CallerId, File, Listing, Methods, Name, Operation, OptionalReason, Time, names
from honam.errors import InputError
from honam.records.audit_export import PAGE, write_new_records, write_records
from honam.records.decisions import Decision
from honam.records.entries import AuditDetail, AuditFeed, AuditFilter, AuditRecord
from honam.records.findings import Replay, ReplaySummary
from honam.records.ids import check_keeps_out, checked_audit_id
from honam.records.pages import MAX_PAGE, Page, every_item
from honam.records.raw_records import RawFeed, RawPage, RawRecord
from honam.records.rights import Scope
from honam.records.verification import Erasure
from honam.scoring.results import RowId

AuditId = Annotated[str, AfterValidator(checked_audit_id)]
Against = Annotated[str | None, Field(description="Another version to recompute with.", examples=["credit@2"])]
NoticeCopy = Literal["customer", "file"]


@dataclass(frozen=True)
class Pruned:
    """How many records a prune deleted, or would."""

    records: int


class Filters(BaseModel):
    id: str | int | None = Field(None, description="The caller's id for the row.")
    model: str | None = Field(None, description="A version, an alias, or a name for all its versions.")
    since: Time | None = Field(None, description="In UTC, unless it has a zone.")
    until: Time | None = Field(None, description="Not included.")
    decision: Decision | None = Field(None, description="By the rule of the version that made it.")

    def filters(self) -> AuditFilter:
        return {"id": self.id, "model": self.model, "since": self.since, "until": self.until, "decision": self.decision}


class Search(Filters, Listing):
    max_bytes: int | None = Field(None, ge=1, description="End the page early, once it holds this much JSON.")

    def page(self) -> dict[str, Any]:
        return {"limit": self.limit, "cursor": self.cursor, "max_bytes": self.max_bytes}


class SearchRequest(Search, Operation[Page[AuditRecord]]):
    """Decisions, newest first."""

    route, scope, is_heavy = "GET /audit", "audit", True


class FeedRequest(Search, Operation[AuditFeed]):
    """The decisions that were committed after `cursor`, oldest first. It takes no `until`, and no alias."""

    route, scope, is_heavy = "GET /audit/feed", "audit", True


class RawSearchRequest(SearchRequest):
    """The same request, whose caller reads the answer as a `RawPage`."""

    @classmethod
    def result_type(cls) -> Any:
        return RawPage


class RawFeedRequest(FeedRequest):
    """The same request, whose caller reads the answer as a `RawFeed`."""

    @classmethod
    def result_type(cls) -> Any:
        return RawFeed


class DownloadRequest(Filters, Operation[File]):
    """For a browser: up to 10,000 decisions as the file that `honam audit export` writes."""

    route, scope, is_heavy = "GET /audit/export", "audit", True

    format: Literal["csv", "jsonl"] = "csv"
    flat: bool = Field(False, description="A table with a column for each reason and input, and no JSON in its cells.")


class RecordRequest(Operation[AuditDetail]):
    """One decision as it was made: which version, from what inputs, why, and who had approved that version."""

    route, scope = "GET /audit/{audit_id}", "audit"

    audit_id: AuditId


class NoticeRequest(Operation[File]):
    """One decision, as a self-contained page that prints well. A customer's copy that is unfit to send is a 409."""

    route, scope = "GET /audit/{audit_id}/notice", "audit"

    audit_id: AuditId
    which: NoticeCopy = Field("customer", alias="copy", description="The `file` copy is internal.")


class ReplayRequest(Operation[Replay]):
    """Recompute one decision from its stored version, or `against` another, and compare."""

    route, scope, is_heavy = "POST /audit/{audit_id}/replay", "audit", True

    audit_id: AuditId
    against: Against = None


class BulkReplayRequest(Search, Operation[ReplaySummary]):
    """Recompute a page of decisions. With `against`, it says which would flip, and for whom."""

    route, scope, is_heavy = "POST /audit/replay", "audit", True

    against: Against = None
    by: list[str] | None = Field(None, max_length=20, description="Inputs to count flips by; the protected by default.")
    limit: int = Field(MAX_PAGE, ge=1, le=MAX_PAGE)

    _replayer: Any = PrivateAttr(None)
    """A `Registry` leaves its own here, so that the copy which asks for the next page finds the versions loaded."""


class PruneRequest(Operation[Pruned]):
    """Delete records and their outcomes by age. It needs the `audit` scope too, and goes in the history."""

    route, scope, is_heavy, spans_registry = "POST /audit/prune", "admin", True, True

    older_than_days: float = Field(ge=0, le=365_000, examples=[2562])
    reason: OptionalReason = None
    dry_run: bool = Field(False, description="Count them, and delete nothing.")

    def further_scopes(self) -> list[Scope]:
        return ["audit"]


class EraseRequest(Operation[Erasure]):
    """Delete one person's records and outcomes for good. It needs the `audit` scope too, and goes in the history."""

    route, scope, is_heavy = "POST /audit/erase", "admin", True

    id: CallerId | None = Field(None, description="The caller's id for the person.", examples=["application-1187"])
    audit_id: AuditId | None = Field(None, description="In place of `id`, for one decision that was sent with none.")
    model: Name | None = Field(None, description="Only under this name.")
    all_models: bool = Field(False, description="Under every name, if the id is found under several.")
    reason: OptionalReason = None
    dry_run: bool = Field(False, description="Count them, and delete nothing.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.id is None) == (self.audit_id is None) or (self.model and self.all_models):
            message = "Give either an id or an audit id, and at most one of a model and all models."
            raise InputError("invalid_request", message)
        if not (self.reason or self.dry_run):
            raise InputError("invalid_reason", "An erasure takes a reason; only a dry run needs none.")
        check_keeps_out(self.reason or "", self.id)
        return self

    def further_scopes(self) -> list[Scope]:
        return ["audit"]


class AuditMethods(Methods):
    def audit_record(self, audit_id: str) -> AuditDetail:
        """Look up one recorded decision.

        Args:
            audit_id: The `audit_id` of a recorded result.

        Returns:
            The record, with the history of who had trained and promoted its version by then.

        Raises:
            NotFoundError: There is no such record.
        """
        return self._run(RecordRequest.of(audit_id=audit_id))

    def notice(self, audit_id: str, *, copy: NoticeCopy = "customer") -> str:
        """One recorded decision as a page to print, with its outcome, its reasons and its inputs.

        Args:
            audit_id: The `audit_id` of a recorded result.
            copy: The `customer`'s has nothing internal. The `file` copy adds the figures, the version, who had
                approved it and why, and what happened later.

        Returns:
            HTML that has no script and fetches nothing.

        Raises:
            NotFoundError: There is no such record.
            ConflictError: For the customer's copy of an unfavourable decision: a reason is unworded or about a
                protected feature, or there is none.
        """
        return self._run(NoticeRequest.of(audit_id=audit_id, which=copy)).data.decode()

    def search_audit(
        self,
        *,
        limit: int = 100,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> Page[AuditRecord]:
        """Search the recorded decisions, newest first.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.
            max_bytes: End the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since`, `until` (not included) and `decision` (`favourable` or `unfavourable`). A time
                without a zone is in UTC.

        Returns:
            One page of records.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit or the cursor is not valid.
        """
        return self._run(SearchRequest.of(limit=limit, cursor=cursor, max_bytes=max_bytes, **filters))

    def audit_feed(
        self,
        *,
        limit: int = 100,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> AuditFeed:
        """Read the decisions that were committed after a cursor, oldest first. None is missed, and none comes twice.

        Args:
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `cursor` of the page before, however old, or None for the start of the log.
            max_bytes: End the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, or a name for all its versions),
                `since` and `decision` (`favourable` or `unfavourable`).

        Returns:
            One page of records, which may be empty, and the cursor to go on from.

        Raises:
            NotFoundError: The `model` filter names no version.
            InputError: The limit is not valid, `until` or an alias is given, or the cursor is from another registry or
                other filters.
        """
        return self._run(FeedRequest.of(limit=limit, cursor=cursor, max_bytes=max_bytes, **filters))

    def audit_records(self, **filters: Unpack[AuditFilter]) -> Iterator[AuditRecord]:
        """Iterate over every matching record, newest first.

        Args:
            **filters: As for `search_audit`.

        Returns:
            An iterator that holds a few megabytes at a time, and no transaction in between.

        Raises:
            NotFoundError: The `model` filter names no version.
        """
        return every_item(self.search_audit, **PAGE, **self._pinned(filters))

    def export_audit(
        self,
        path: str | PathLike[str],
        *,
        cursor_file: str | PathLike[str] | None = None,
        flat: bool = False,
        **filters: Unpack[AuditFilter],
    ) -> int:
        """Write the matching audit records to a file, newest first. The file appears whole or not at all.

        Args:
            path: A `.jsonl`, `.csv`, `.csv.gz` or `.parquet` file. In a table, nested fields are JSON text.
            cursor_file: Write only what is new since the last export with this file, as `audit_feed` gives it, and keep
                the new cursor there. If there is no such file yet, start from the first record.
            flat: Write a table for a spreadsheet instead, with the decision, its chance, and a column for each reason
                and each input.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since`, `until` (not included) and `decision` (`favourable` or `unfavourable`). A time
                without a zone is in UTC.

        Returns:
            How many records were written.

        Raises:
            InputError: The file's suffix is none of those, or is `.jsonl` with `flat`. With `cursor_file`: `path`
                exists, or `audit_feed` refuses.
            NotFoundError: The `model` filter names no version.
            OSError: The file cannot be written.
        """
        from tqdm import tqdm  # slow to import

        with tqdm(desc="Exporting", unit=" records", delay=1, leave=False, disable=not self.progress) as bar:
            if cursor_file is not None:
                return write_new_records(partial(raw_feed, self, **filters), path, cursor_file, bar.update, flat=flat)
            return write_records(raw_records(self, filters), path, bar.update, flat=flat)

    def replay(self, audit_id: str, *, against: str | None = None) -> Replay:
        """Recompute one recorded decision, and compare it with the record.

        Args:
            audit_id: The `audit_id` of a recorded result.
            against: Another version to recompute with. The default is the version that made the decision.

        Returns:
            The new result and its differences. If it could not be recomputed, `error` says why.

        Raises:
            NotFoundError: There is no such record, or `against` names no version.
        """
        return self._run(ReplayRequest.of(audit_id=audit_id, against=against))

    def replay_all(
        self,
        *,
        against: str | None = None,
        by: Sequence[str] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        max_bytes: int | None = None,
        **filters: Unpack[AuditFilter],
    ) -> ReplaySummary:
        """Recompute every matching decision, to verify the log or to see what another version would change.

        Args:
            against: Another version to recompute with. The records are then by default those of its name.
            by: The inputs to count flips by. With `against`, the default is its protected columns.
            limit: Replay only one page of this many records, up to 1,000. The default is all of them.
            cursor: The `next` of the summary before, when replaying a page at a time.
            max_bytes: With `limit`, end the page early, with the record that brings it to this much JSON.
            **filters: Any of `id` (the caller's id for the row), `model` (a version, an alias, or a name for all its
                versions), `since`, `until` (not included) and `decision` (`favourable` or `unfavourable`). A time
                without a zone is in UTC.

        Returns:
            How many matched, failed and flipped, in all and by group, with up to 1,000 of the exceptions.

        Raises:
            NotFoundError: `against` or the `model` filter names no version.
            InputError: The limit or the cursor is not valid.
        """
        page = PAGE if limit is None else {"limit": limit, "max_bytes": max_bytes}
        request = BulkReplayRequest.of(against=against, by=names(by), cursor=cursor, **page, **self._pinned(filters))
        summary = self._run(request)
        while summary.next and limit is None:
            summary.extend(self._run(request.model_copy(update={"against": summary.against, "cursor": summary.next})))
        return summary

    def prune_audit(
        self, older_than: timedelta, *, reason: str | None = None, actor: str | None = None, dry_run: bool = False
    ) -> int:
        """Delete records by age. The history keeps the count, which is right even if this is interrupted.

        A SQLite file keeps its size, and reuses the space. `Registry.vacuum` shrinks it.

        Args:
            older_than: The age past which a record is deleted.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only count the records.

        Returns:
            How many records were deleted, or would be.

        Raises:
            InputError: The age is negative, or over 1,000 years.
        """
        request = PruneRequest.of(older_than_days=older_than / timedelta(days=1), reason=reason, dry_run=dry_run)
        return self._run(request, actor).records

    def erase(
        self,
        id: RowId | None = None,
        *,
        audit_id: str | None = None,
        model: str | None = None,
        all_models: bool = False,
        reason: str | None = None,
        actor: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        """Delete one person's records and outcomes for good. The log still verifies, and the history says who and why.

        Args:
            id: The caller's id for the person.
            audit_id: In place of `id`, one decision.
            model: Only under this model's name.
            all_models: Under every name. Ids are callers' own, so one found under several needs this or `model`.
            reason: Why, for the history, where it stays. It must not hold the id.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.
            dry_run: Only count the records.

        Returns:
            What was deleted, or would be. If the id has no records, that is nothing, and there is no event.

        Raises:
            ConflictError: The id is found under several names.
            InputError: The reason is missing, or holds the id.
        """
        chosen: dict[str, Any] = {"id": id, "audit_id": audit_id, "model": model, "all_models": all_models}
        return self._run(EraseRequest.of(**chosen, reason=reason, dry_run=dry_run), actor)

    def _pinned(self, filters: AuditFilter) -> AuditFilter:
        """With an alias as its version, in case it moves between two pages. This needs no scope but `audit`."""
        newest = self.search_audit(limit=1, **filters).items if "@" in (filters.get("model") or "") else []
        return {**filters, "model": newest[0].model} if newest else filters


def raw_records(api: AuditMethods, filters: AuditFilter) -> Iterator[RawRecord]:
    """As `audit_records`, for an export."""

    def search(**fields: Any) -> Any:
        return api._run(RawSearchRequest.of(**fields))

    return every_item(search, **PAGE, **api._pinned(filters))


def raw_feed(api: AuditMethods, **fields: Any) -> RawFeed:
    """As `audit_feed`, for an export."""
    return cast(RawFeed, api._run(RawFeedRequest.of(**fields)))
