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
from honam_cli.output import cell_text, print_json, say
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
            outcome_column=outcome or target.name,
            duration_column=duration or target.duration,
        )
        with naming_lines_of((part.rename(columns={"id": "audit_id"}) if audit_id else part) for part in parts) as read:
            counts = registry.add_outcomes(name, read)
    if as_json:
        print_json(counts)
        return
    extended = f"{counts.extended:,} extended, " if duration or target.duration else ""
    print(
        f"{counts.added:,} added, {extended}{counts.unchanged:,} unchanged, {counts.corrected:,} corrected, "
        f"{counts.no_decision:,} with no decision"
    )
    if counts.shortened:
        say(
            f"Warning: {counts.shortened:,} duration(s) are now shorter than they were. If this file is an old one, or "
            "is in another unit, send the right one again."
        )
    if counts.missing:
        say(f"{counts.missing:,} row(s) have no outcome, and are left out.")
    if counts.no_decision:
        examples = cell_text(counts.no_decision_ids[:5])
        say(f"Ids with no recorded decision by {name} are not stored. They include: {examples}")
        say("Ids match as text, so check that saving the file did not drop zeros, add separators or round them.")
    if counts.repeated:
        say(
            f"{counts.repeated:,} row(s) repeat an earlier row's id and outcome, and count once. If they are separate "
            "amounts, such as two claims on one policy, send their total as a correction."
        )
    if counts.several_decisions:
        say(
            f"{counts.several_decisions:,} id(s) were decided more than once. An outcome goes to the latest decision "
            "when it is first sent, and stays there. To choose another, use --audit-id."
        )
    if counts.decided_since:
        say(
            f"{counts.decided_since:,} id(s) have this outcome already, and a later decision with none. It is not "
            "stored for the later one: send that one's with --audit-id."
        )


@app.command()
def withdraw(
    name: Annotated[str, Argument(help="The model's name, with no version.")],
    id: Annotated[str, text_flag("The id that the row was scored under, or its audit id.")],
    reason: Annotated[str, text_flag("Why, for the history.")],
) -> None:
    """Take an outcome back, so that no report counts it. It is kept, and marked as withdrawn."""
    with connect() as registry:
        print(f"{registry.withdraw_outcome(name, id, reason=reason):,} outcome(s) withdrawn")
