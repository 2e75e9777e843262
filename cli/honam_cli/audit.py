"""`honam audit`."""

import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from honam.errors import InputError, NotFoundError
from honam.io.atomic import STANDARD_OUTPUT
from honam.records.audit_export import PAGE, new_records, write_flat_csv, write_lines
from honam.records.decisions import Decision
from honam.records.entries import AuditFilter, AuditRecord
from honam_cli.audit_output import print_json_page, print_records, print_replay_summary
from honam_cli.connection import connect
from honam_cli.options import JsonFlag, Since, Until, age_flag, text_flag
from honam_cli.output import print_json, say, write_page
from honam_training.names import split_names

if TYPE_CHECKING:
    from honam.api.base import Api

app = Typer(help="Find, export, replay, prove and erase recorded decisions.", no_args_is_help=True)

CallerId = Annotated[str | None, Option("--id", help="The caller's id for the row.", metavar="TEXT")]
ModelFilter = Annotated[str | None, text_flag("A version, an alias, or a name for all its versions.", "ID")]
DecisionFilter = Annotated[Decision | None, Option(help="By the rule of the version that made it.")]
Cursor = Annotated[str | None, text_flag("From the page before.")]


def nonempty_registry() -> "Api":
    """In the wrong folder, a new and empty registry would pass for a log with nothing to report."""
    registry = connect()
    if hasattr(registry, "database") and not registry.models(limit=1).items:
        registry.close()
        message = f"{registry.location} holds no models. Check HONAM_URL or HONAM_DATABASE_URL."
        raise NotFoundError("unknown_model", message)
    return registry


def _print_page(fetch: Callable[..., Any], limit: int, cursor: str | None, as_json: bool) -> dict[str, Any]:
    """Read a few megabytes at a time, since one page can hold hundreds. Returns the fields beside its `items`."""
    ending: dict[str, Any] = {}

    def records(page: Any) -> Iterator[AuditRecord]:
        left = limit
        while True:
            yield from page.items
            left -= len(page.items)
            ending.update({name: value for name, value in vars(page).items() if name != "items"})
            if not (left and ending.get("more", ending.get("next"))):
                return
            page = fetch(limit=left, cursor=ending.get("cursor", ending.get("next")), max_bytes=PAGE["max_bytes"])

    found = records(fetch(limit=limit, cursor=cursor, max_bytes=PAGE["max_bytes"]))
    if as_json:
        print_json_page(found, ending)
    else:
        print_records(found)
    return ending


@app.command()
def show(audit_id: str, as_json: JsonFlag = True) -> None:
    """One decision as it was made, with who had approved its version, as JSON."""
    with nonempty_registry() as registry:
        record = registry.audit_record(audit_id)
    print_json(record)
    if not record.was_promoted:
        say(f"Approval: {record.approval}")


@app.command()
def notice(
    audit_id: str,
    copy: Annotated[Literal["customer", "file"], Option(help="The file copy is internal.")] = "customer",
    output: Annotated[
        Path | None, Option("--output", "-o", help="notice-AUDIT_ID.html by default, or file-copy-AUDIT_ID.html.")
    ] = None,
) -> None:
    """Write the customer's notice of one decision, as a self-contained HTML page to print."""
    with nonempty_registry() as registry:
        page = registry.notice(audit_id, copy=copy)
    name = "file-copy" if copy == "file" else "notice"
    write_page(page, output or Path(f"{name}-{audit_id}.html"), private=True)


@app.command()
def search(
    caller_id: CallerId = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    decision: DecisionFilter = None,
    limit: int = 100,
    cursor: Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """A page of decisions, newest first."""
    filters: AuditFilter = {"id": caller_id, "model": model, "since": since, "until": until, "decision": decision}
    with nonempty_registry() as registry:
        page = _print_page(partial(registry.search_audit, **filters), limit, cursor, as_json)
    if page["next"] and not as_json:
        say(f"There are more: --cursor {page['next']}")


@app.command()
def feed(
    caller_id: CallerId = None,
    model: Annotated[str | None, text_flag("A version, or a name for all its versions.", "ID")] = None,
    since: Since = None,
    decision: DecisionFilter = None,
    limit: int = 100,
    cursor: Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """A page of the decisions that were committed after a cursor, oldest first. None is missed or repeated."""
    filters: AuditFilter = {"id": caller_id, "model": model, "since": since, "decision": decision}
    with nonempty_registry() as registry:
        page = _print_page(partial(registry.audit_feed, **filters), limit, cursor, as_json)
    if not as_json:
        say(f"{'There are more' if page['more'] else 'For later ones'}: --cursor {page['cursor']}")


@app.command()
def export(
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl, .csv, .csv.gz or .parquet file.")] = None,
    cursor_file: Annotated[
        Path | None, text_flag("Write only what is new since the last export with this file, and update it.", "FILE")
    ] = None,
    caller_id: CallerId = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    decision: DecisionFilter = None,
    flat: Annotated[bool, Option("--flat", help="A table with a column for each reason and input.")] = False,
) -> None:
    """Write every match, by default on standard output: as JSON Lines, or with --flat as CSV."""
    from honam.api.audit import raw_feed, raw_records  # imports Pydantic

    write = write_flat_csv if flat else write_lines
    filters: AuditFilter = {"id": caller_id, "model": model, "since": since, "until": until, "decision": decision}
    with nonempty_registry() as registry:
        if output and output != STANDARD_OUTPUT:
            count = registry.export_audit(output, cursor_file=cursor_file, flat=flat, **filters)
            say(f"Wrote {count:,} records to {output}.")
        elif cursor_file:
            with new_records(partial(raw_feed, registry, **filters), cursor_file) as records:
                write(records, sys.stdout)
                sys.stdout.flush()  # a failure to write must come before the cursor moves
        else:
            write(raw_records(registry, filters), sys.stdout)
    if until and until.replace(tzinfo=until.tzinfo or UTC) > datetime.now(UTC):
        say("Warning: --until is in the future, so more records may yet fall in this window.")


@app.command()
def replay(
    audit_id: Annotated[str | None, Argument(help="With none, every match is replayed.")] = None,
    against: Annotated[str | None, text_flag("Recompute with this version, to see what would flip.", "ID")] = None,
    by: Annotated[str | None, text_flag("Inputs to count flips by. The protected ones by default.", "A,B")] = None,
    caller_id: CallerId = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    decision: DecisionFilter = None,
    as_json: JsonFlag = False,
) -> None:
    """Recompute decisions and compare. The exit status is 1 if one fails, or differs from its own version."""
    if audit_id and any((by, caller_id, model, since, until, decision)):
        raise InputError("invalid_option", "Give one audit id, or filters for many, not both.")
    with nonempty_registry() as registry:
        if audit_id:
            replayed = registry.replay(audit_id, against=against)
            print_json(replayed)
            if replayed.error or (not against and not replayed.matches):
                raise Exit(1)
            return
        summary = registry.replay_all(
            against=against, by=split_names(by), id=caller_id, model=model, since=since, until=until, decision=decision
        )
    if as_json:
        print_json(summary)
    else:
        print_replay_summary(summary)
    if summary.failed or (not against and summary.matched < summary.records):
        raise Exit(1)


@app.command()
def prune(
    older_than: Annotated[timedelta, age_flag("Such as 90d or 7y.")],
    reason: Annotated[str | None, text_flag("Why, for the history.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count them, and delete nothing.")] = False,
) -> None:
    """Delete records by age. It goes in the history, and the log still verifies."""
    with nonempty_registry() as registry:
        count = registry.prune_audit(older_than, reason=reason, dry_run=dry_run)
    print(f"{count:,} records {'would be' if dry_run else 'were'} deleted")
    if count and not dry_run and registry.location.startswith("sqlite"):
        say("The file keeps its size, and reuses the space. To shrink it: honam db vacuum")


@app.command()
def erase(
    caller_id: Annotated[str | None, Option("--id", help="The caller's id for the person.", metavar="TEXT")] = None,
    audit_id: Annotated[str | None, text_flag("In place of --id, for one decision that was sent with none.")] = None,
    model: Annotated[str | None, text_flag("Only under this name.", "NAME")] = None,
    all_models: Annotated[bool, Option("--all-models", help="Under every name that has the id.")] = False,
    reason: Annotated[str | None, text_flag("Why, for the history. It must not name the person.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count them, and delete nothing.")] = False,
) -> None:
    """Delete one person's records and outcomes for good. It goes in the history, and the log still verifies."""
    with nonempty_registry() as registry:
        erased = registry.erase(
            caller_id, audit_id=audit_id, model=model, all_models=all_models, reason=reason, dry_run=dry_run
        )
    print(f"{erased.records:,} record(s) and {erased.outcomes:,} outcome(s) {'would be' if dry_run else 'were'} erased")
    if not erased.records:
        say("No recorded decision has that id. Ids match as text, so check its zeros, spaces and letter case.")
    elif not dry_run:
        files = "" if registry.location.startswith("sqlite") else " So do PostgreSQL's files, until they are rewritten."
        say(f"Backups, exports and evidence bundles still hold them.{files}")
