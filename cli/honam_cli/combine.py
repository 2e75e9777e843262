"""`honam combine`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

from honam_cli.connection import connect
from honam_cli.options import READING_FLAGS, JsonFlag, job_flag, text_flag, with_job_flags
from honam_cli.output import headline, print_json, say
from honam_cli.report_data import BandsFlag, report_rows
from honam_training.names import split_names


@with_job_flags(READING_FLAGS)
def combine(
    context: Context,
    first: Annotated[str, Argument(help="A version with a log link, such as a frequency.", show_default=False)],
    second: Annotated[str, Argument(help="Another, such as a severity.", show_default=False)],
    name: Annotated[str, job_flag("name")],
    target: Annotated[str | None, text_flag("What the product predicts. Its name by default.", "COLUMN")] = None,
    test: Annotated[Path | None, text_flag("Rows that neither was fitted on, to keep for reports.", "FILE")] = None,
    keep: Annotated[str, text_flag("More of that file's columns to keep, such as an incumbent's.", "A,B")] = "",
    weight: Annotated[str | None, text_flag("That file's sample weights.", "COLUMN")] = None,
    protected: Annotated[
        str | None, text_flag("Its columns to compare groups by. The parts' by default.", "A,B")
    ] = None,
    bands: BandsFlag = None,
    reason: Annotated[str | None, job_flag("reason")] = None,
    *,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Multiply two versions, such as a frequency and a severity, and register their product as a new version."""
    kept, groups = split_names(keep), split_names(protected)
    columns = [target or name, weight, *kept, *(groups or ())]
    with connect() as registry:
        parts = [registry.describe(part) for part in (first, second)]
    # The parts' own outcomes and weights show whether these are their training rows.
    columns += [name for part in parts for name in (part.predicts, part.setting("weight"), *part.named_protected)]
    first, second = (part.id for part in parts)
    with report_rows(context, [first, second], test, flags, more=columns) as (registry, rows):
        version = registry.combine(
            first,
            second,
            name=name,
            target=target,
            holdout=rows.get("data"),
            keep=kept,
            weight=weight,
            protected=groups,
            bands=bands,
            reason=reason,
        )
    if as_json:
        print_json({"id": version.id, "metrics": version.metrics})
    else:
        print(f"{version.id}  {headline(version.metrics)}".rstrip())
    if not test:
        say("It has no held-out rows, so its reports will need a file. To keep some, give --test.")
    say(f"For its rating tables: honam models export {version.id} --format xlsx")
    if not version.aliases:
        say(f"To serve it as {version.name!r}: honam models promote {version.id} --reason TEXT")
