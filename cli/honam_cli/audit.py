"""`honam audit`."""

import re
import sys
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option, Typer

import honam
from honam.errors import InputError, NotFoundError
from honam.io.audit_export import write_lines
from honam.reports.findings import Replay, ReplaySummary
from honam_cli.options import JsonFlag, Since, Until, text_flag
from honam_cli.output import cell_text, print_json, print_table, say
from honam_training.names import split_names

app = Typer(help="Find, export, replay and prune recorded decisions.", no_args_is_help=True)

# A year is counted long, so that a retention period is never cut short.
AGE_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1), "y": timedelta(days=366)}
MAX_LISTED = 20

CallerId = Annotated[str | None, Option("--id", help="The caller's id for the row.", metavar="TEXT")]
ModelFilter = Annotated[str | None, text_flag("A version, an alias, or a name for all its versions.", "ID")]


def _nonempty_registry() -> "honam.Registry":
    """In the wrong folder, a new and empty registry would pass for a log with nothing to report."""
    registry = honam.Registry()
    if not registry.models(limit=1).items:
        registry.close()
        raise NotFoundError("unknown_model", f"{registry.database.url} holds no models. Check HONAM_DATABASE_URL.")
    return registry


@app.command()
def show(audit_id: str, as_json: JsonFlag = True) -> None:
    """One decision as it was made, with who had approved its version, as JSON."""
    with _nonempty_registry() as registry:
        print_json(registry.audit.get(audit_id))


@app.command()
def search(
    caller_id: CallerId = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    limit: int = 100,
    cursor: Annotated[str | None, text_flag("From the page before.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """A page of decisions, newest first."""
    with _nonempty_registry() as registry:
        page = registry.audit.search(id=caller_id, model=model, since=since, until=until, limit=limit, cursor=cursor)
    if as_json:
        print_json(page)
        return
    rows = [
        (item.audit_id, item.time, item.id, item.model, item.result["prediction"], item.key_name) for item in page.items
    ]
    print_table(("AUDIT ID", "TIME", "ID", "MODEL", "PREDICTION", "KEY"), rows)
    if page.next:
        say(f"There are more: --cursor {page.next}")


@app.command()
def export(
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl, .csv, .csv.gz or .parquet file.")] = None,
    caller_id: CallerId = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Write every match, as JSON Lines on standard output by default."""
    with _nonempty_registry() as registry:
        if output:
            count = registry.audit.export(output, id=caller_id, model=model, since=since, until=until)
            say(f"Wrote {count:,} records to {output}.")
        else:
            write_lines(registry.audit.records(id=caller_id, model=model, since=since, until=until), sys.stdout)


@app.command()
def replay(
    audit_id: Annotated[str | None, Argument(help="With none, every match is replayed.")] = None,
    against: Annotated[str | None, text_flag("Recompute with this version, to see what would flip.", "ID")] = None,
    by: Annotated[str | None, text_flag("Inputs to count flips by. The protected ones by default.", "A,B")] = None,
    caller_id: CallerId = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    as_json: JsonFlag = False,
) -> None:
    """Recompute decisions and compare. The exit status is 1 if one fails, or differs from its own version."""
    if audit_id and any((by, caller_id, model, since, until)):
        raise InputError("invalid_option", "Give one audit id, or filters for many, not both.")
    with _nonempty_registry() as registry:
        if audit_id:
            replayed = registry.replay(audit_id, against=against)
            print_json(replayed)
            if replayed.error or (not against and not replayed.matches):
                raise Exit(1)
            return
        summary = registry.replay_all(
            against=against, by=split_names(by), id=caller_id, model=model, since=since, until=until
        )
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary)
    if summary.failed or (not against and summary.matched < summary.records):
        raise Exit(1)


def _print_summary(summary: ReplaySummary) -> None:
    outcome = (
        f"against {summary.against}, {summary.flipped:,} would flip"
        if summary.against
        else f"{summary.matched:,} match"
    )
    print(f"{summary.records:,} records: {outcome}, and {summary.failed:,} could not be recomputed")
    if summary.against and summary.largest_change is not None:
        print(f"A prediction changes by up to {summary.largest_change:.4g}.")
    if summary.against and summary.undecided:
        print(f"{summary.undecided:,} records cannot flip, since one of the versions has no threshold.")
    if summary.flipped:
        tallies = {
            f"{column} = {name}": flips
            for column, groups in summary.groups.items()
            for name, flips in sorted(groups.items())
        }
        rows = [
            (name, flips.records, flips.flipped, flips.to_favourable, flips.to_unfavourable)
            for name, flips in {"All": summary, **tallies}.items()
        ]
        print_table(("", "RECORDS", "FLIPPED", "TO FAVOURABLE", "TO UNFAVOURABLE"), rows)
    if summary.items:
        print()
        listed = [
            (
                item.audit_id,
                item.id,
                item.recorded_prediction,
                item.result["prediction"] if item.result else None,
                _remark(item, summary),
            )
            for item in summary.items[:MAX_LISTED]
        ]
        print_table(("AUDIT ID", "ID", "RECORDED", "NOW", ""), listed)
    if len(summary.items) > MAX_LISTED:
        say(f"The first {MAX_LISTED} are listed; --json lists up to 1,000.")


def _remark(replay: Replay, summary: ReplaySummary) -> str:
    if replay.error:
        return replay.error["message"]
    if summary.against:
        return ""  # another version is expected to differ in every field
    return cell_text(replay.differences)


def _parse_age(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,6})([hdwy])", text)):
        raise BadParameter("write a whole number and a unit (h, d, w or y), such as 730d")
    return int(match[1]) * AGE_UNITS[match[2]]


@app.command()
def prune(
    older_than: Annotated[timedelta, Option(parser=_parse_age, metavar="AGE", help="Such as 90d or 7y.")],
    reason: Annotated[str | None, text_flag("Why, for the history.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count them, and delete nothing.")] = False,
) -> None:
    """Delete records by age. This is the only way that one is ever deleted, and it goes in the history."""
    with _nonempty_registry() as registry:
        count = registry.audit.prune(older_than, reason=reason, dry_run=dry_run)
    print(f"{count:,} records {'would be' if dry_run else 'were'} deleted")
