"""`honam models`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from honam.errors import InputError
from honam.export import FORMATS, Dialect, ExportFormat, choose_format
from honam.records.ids import PRODUCTION
from honam.records.pages import every_item
from honam.scoring.results import Reference
from honam_cli.approvals import print_status
from honam_cli.connection import connect
from honam_cli.options import AcceptFlag, JsonFlag, ModelIdArgument, ReasonFlag, text_flag, time_flag
from honam_cli.output import cell_text, headline, print_json, print_path, print_table, say
from honam_cli.variants import Reason
from honam_training.names import split_names

app = Typer(help="List, inspect, review, promote, export and import versions.", no_args_is_help=True)


@app.command("list")
def list_versions(name: Annotated[str | None, Argument()] = None, as_json: JsonFlag = False) -> None:
    """Every version, or those of one name."""
    with connect() as registry:
        versions = list(every_item(registry.models, name))
    if as_json:
        print_json(versions)
        return
    rows = [
        (version.id, version.aliases, version.parent, version.masked, version.created_at, headline(version.metrics))
        for version in versions
    ]
    print_table(("ID", "ALIASES", "PARENT", "MASKED", "CREATED", "METRICS"), rows)


@app.command()
def show(model_id: ModelIdArgument, as_json: JsonFlag = True) -> None:
    """A version's schema, metrics, lineage, data hash and settings, as JSON."""
    with connect() as registry:
        print_json(registry.describe(model_id))


@app.command()
def promote(
    model_id: ModelIdArgument,
    reason: Reason = None,
    alias: Annotated[str, Option(help="The alias to move.")] = PRODUCTION,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what it would replace and undo, and stop.")] = False,
    replaces: Annotated[int | None, text_flag("Refuse unless the alias still names this version.", "NUMBER")] = None,
    accept: AcceptFlag = "",
) -> None:
    """Point an alias at a version or, on a protected name, ask for that. To roll back, promote the earlier version."""
    with connect() as registry:
        if dry_run:
            promotion = registry.preview_promotion(model_id, alias=alias)
        elif reason is None:
            raise BadParameter("It is required, except with --dry-run.", param_hint="--reason")
        else:
            promotion = registry.promote(
                model_id, reason=reason, alias=alias, replaces=replaces, accept=split_names(accept)
            )
    verb = "would be" if dry_run and promotion.changed else "is"
    outcome = f"{promotion.name}@{promotion.alias} {verb} {promotion.name}@{promotion.version}"
    if promotion.request:
        print_status(promotion.request)
    elif promotion.approvals_needed:
        print(f"{outcome}, after {promotion.approvals_needed} approval(s)")
    else:
        print(outcome if promotion.changed else f"{outcome} already, so nothing changed")
    if promotion.previous_version not in (None, promotion.version):
        say(
            cell_text(" ".join([f"It replaces {promotion.name}@{promotion.previous_version}.", *promotion.differences]))
        )
    if promotion.previous_version is None:
        say(f"The alias {promotion.alias} is new, so it replaces nothing.")
    for warning in promotion.warnings:
        say(cell_text(f"Warning: {warning.message} ({warning.code})"))


@app.command()
def remove_alias(name: str, alias: str, reason: ReasonFlag) -> None:
    """Remove any alias but production. Its history stays."""
    with connect() as registry:
        registry.remove_alias(name, alias, reason=reason)
    print(f"{name}@{alias} is removed")


@app.command()
def history(
    name: Annotated[str | None, Argument(help="With none, every change, keys and prunes included.")] = None,
    at: Annotated[datetime | None, time_flag("Only the promotion that was in force then.")] = None,
    alias: Annotated[str | None, text_flag("Only this alias's promotion; production's under --at.", "NAME")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Who trained, masked, edited, promoted or rolled back what, newest first."""
    if (at or alias) and not name:
        raise InputError("invalid_option", "--at and --alias need a model's name.")
    with connect() as registry:
        if name and (at or alias):
            events = [registry.promotion(name, alias or PRODUCTION, at=at)]
        else:
            events = list(every_item(registry.history, name))
    if as_json:
        print_json(events)
        return
    rows = [
        (
            event.time,
            event.action,
            f"{event.name}@{event.version}" if event.version else event.name,
            event.previous_version,
            event.alias,
            event.who,
            event.reason,
            "; ".join(event.descriptions + [each["message"] for each in event.details.get("warnings", [])]),
        )
        for event in events
    ]
    print_table(("TIME", "ACTION", "VERSION", "FROM", "ALIAS", "ACTOR", "REASON", "DETAILS"), rows)


@app.command()
def export(
    model_id: ModelIdArgument,
    output: Annotated[Path | None, Option("--output", "-o", help="NAME-VERSION.FORMAT by default.")] = None,
    format: Annotated[ExportFormat | None, Option(help="By default the suffix decides, or else it is honam.")] = None,
    dialect: Annotated[Dialect | None, Option(help="SQL: the database, postgres by default.")] = None,
    table: Annotated[str | None, text_flag("SQL: the table to score, input by default.", "NAME")] = None,
    keep: Annotated[str | None, text_flag("SQL: columns to carry through, such as an id.", "A,B")] = None,
    explain: Annotated[bool | None, Option(help="SQL: give the terms and the reasons, as by default.")] = None,
    reference: Annotated[Reference | None, Option(help="SQL: whom reasons compare a row with.")] = None,
    strict: Annotated[bool | None, Option(help="SQL, ONNX: refuse what the service does, as by default.")] = None,
    points: Annotated[str | None, text_flag("xlsx: points, at odds, and to double the odds.", "600:50:20")] = None,
) -> None:
    """Write a version, without any data rows, as a model file, as SQL, as ONNX or as a workbook."""
    chosen = choose_format(format, output)
    with connect() as registry:
        version = registry.describe(model_id)
        path = output or Path(f"{version.name}-{version.version}.{chosen}")
        registry.export(
            version.id,
            path,
            format=chosen,
            dialect=dialect,
            table=table,
            keep=None if keep is None else split_names(keep),
            explain=explain,
            reference=reference,
            strict=strict,
            points=points,
        )
    if format is None and path.suffix.lower() != f".{chosen}":
        say(f"Wrote a model file, which is binary. For another format, give --format: {', '.join(FORMATS)}.")
    print_path(path)


@app.command("import")
def import_file(
    file: Path,
    name: Annotated[str, text_flag("The model's name in this registry.", "NAME")],
    reason: Annotated[str | None, text_flag("Why, for the history.")] = None,
) -> None:
    """Make a new version from a model file."""
    with connect() as registry:
        print(registry.import_file(file, name, reason=reason).id)


@app.command()
def delete(model_id: ModelIdArgument, reason: ReasonFlag) -> None:
    """Delete a version that no alias, variant or audit record refers to."""
    with connect() as registry:
        registry.delete(model_id, reason=reason)
    print(f"{model_id} is deleted")
