"""The flags that choose a report's rows, and the reading of the file that they name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from honam.errors import InputError
from honam_cli.connection import connect
from honam_cli.corrections import advising_command
from honam_cli.options import READING_FLAGS, given_flags, job_flag, text_flag, with_job_flags
from honam_cli.output import say
from honam_training.flags import flag_of
from honam_training.names import split_names
from honam_training.reading.options import read_options

if TYPE_CHECKING:
    from honam.api.base import Api

Data = Annotated[Path | None, Option("--data", metavar="FILE", help="Measure on this file's rows.")]
BandsFlag = Annotated[str | None, job_flag("bands")]
Favourable = Annotated[str | None, text_flag("The outcome that is an approval, if the model does not say.", "LABEL")]
COLUMN_FLAGS = {
    "outcome": text_flag("The file's outcomes. The target's name by default.", "COLUMN"),
    "duration": text_flag("For a time to an event, the file's durations. Training's column by default.", "COLUMN"),
    "weight": text_flag("The file's sample weights. Training's column by default.", "COLUMN"),
    "protected": text_flag("The columns to compare groups by. Training's by default.", "A,B"),
    "bands": job_flag("bands"),
}
with_row_flags = with_job_flags(READING_FLAGS, **COLUMN_FLAGS)


@contextmanager
def report_rows(
    context: Context,
    model_ids: Sequence[str],
    path: Path | None,
    flags: dict[str, Any],
    date: str | None = None,
    more: Sequence[str | None] = (),
) -> Iterator[tuple["Api", dict[str, Any]]]:
    """The registry, and a report's keywords: the file's rows as `data`, and any of `COLUMN_FLAGS`.

    `more` are other columns that the report reads. Inside the block, an error about a row names its line.
    """
    columns = {name: flags.pop(name) for name in COLUMN_FLAGS if name in flags}
    if columns:
        columns["protected"] = split_names(columns["protected"])
    given = given_flags(flags)
    if path is None and any(given.values()):
        raise InputError("invalid_option", f"{flag_of(next(iter(given)))} is for reading a file, and none was given.")
    with connect() as registry:
        if path is None:
            yield registry, columns
            return
        from honam.reports.rows.choice import RowChoice
        from honam_training.reading.part import naming_lines
        from honam_training.report_files import read_report_file

        models = [registry.load(model_id) for model_id in model_ids]
        versions = [registry.describe(model_id) for model_id in model_ids]
        choice = RowChoice(**columns) if columns else None
        with advising_command(context):
            table = read_report_file(
                path, read_options(given), models, versions, say, choice=choice, more=more, date=date
            )
            with naming_lines(table):
                yield registry, {"data": table, **columns}
