"""`honam outcomes`."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, Context, Typer

from honam.errors import InputError
from honam.records.ids import checked_name
from honam.schema.target import Target
from honam_cli.connection import connect
from honam_cli.corrections import advising_command
from honam_cli.options import JOB_OPTIONS, JsonFlag, given_flags, text_flag, with_reading_flags
from honam_cli.output import print_json, say
from honam_training.outcome_notes import outcome_notes, outcome_warning
from honam_training.reading.options import read_options

app = Typer(help="Record what happened after decisions.", no_args_is_help=True)


@app.command()
@with_reading_flags
def add(
    context: Context,
    name: Annotated[str, Argument(help="The model's name, with no version.")],
    file: Annotated[Path, Argument(help=JOB_OPTIONS["file"].help)],
    id: Annotated[str | None, text_flag("The ids that the rows were scored under.", "COLUMN")] = None,
    audit_id: Annotated[str | None, text_flag("Their audit ids, in place of --id.", "COLUMN")] = None,
    outcome: Annotated[str | None, text_flag("The outcomes. The target's name by default.", "COLUMN")] = None,
    duration: Annotated[
        str | None, text_flag("For a time to an event, the time since the decision. Training's by default.", "COLUMN")
    ] = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Join a file of outcomes to the recorded decisions. A file with a fault stores nothing."""
    from honam_training.reading.part import naming_lines_of
    from honam_training.report_files import read_outcomes_file

    if (id is None) == (audit_id is None):
        raise InputError("invalid_option", "Name the column of ids, with either --id or --audit-id.")
    reading = read_options(given_flags(flags))
    with connect() as registry, advising_command(context):
        target = msgspec.convert(registry.describe(checked_name(name)).target, Target)
        parts = read_outcomes_file(
            file,
            reading,
            target,
            say,
            id_column=str(id or audit_id),
            are_audit_ids=audit_id is not None,
            outcome_column=outcome,
            duration_column=duration,
        )
        with naming_lines_of(parts) as read:
            counts = registry.add_outcomes(name, read)
    if as_json:
        print_json(counts)
        return
    extended = f"{counts.extended:,} extended, " if duration or target.duration else ""
    print(
        f"{counts.added:,} added, {extended}{counts.unchanged:,} unchanged, {counts.corrected:,} corrected, "
        f"{counts.no_decision:,} with no decision"
    )
    if warning := outcome_warning(counts):
        say(f"Warning: {warning}")
    for note in outcome_notes(counts, name):
        say(note)


@app.command()
def withdraw(
    name: Annotated[str, Argument(help="The model's name, with no version.")],
    id: Annotated[str, text_flag("The id that the row was scored under, or its audit id.")],
    reason: Annotated[str, text_flag("Why, for the history.")],
) -> None:
    """Take an outcome back, so that no report counts it. It is kept, and marked as withdrawn."""
    with connect() as registry:
        print(f"{registry.withdraw_outcome(name, id, reason=reason):,} outcome(s) withdrawn")
