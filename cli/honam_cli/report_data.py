"""The flags that choose a report's rows, and the reading of the file that they name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from honam.errors import InputError
from honam.records.bands import parse_bands
from honam.reports.rows.choice import ColumnOptions
from honam_cli.corrections import advising_command
from honam_cli.options import given_flags, job_flag, text_flag
from honam_training.flags import flag_of
from honam_training.names import split_names
from honam_training.reading.options import read_options

if TYPE_CHECKING:
    import pandas as pd

    from honam.api.base import Api

Data = Annotated[Path | None, Option("--data", metavar="FILE", help="Measure on this file's rows.")]
OutcomeFlag = Annotated[str | None, text_flag("The file's outcomes. The target's name by default.", "COLUMN")]
Weight = Annotated[str | None, text_flag("The file's sample weights. Training's column by default.", "COLUMN")]
Protected = Annotated[str | None, text_flag("The columns to compare groups by. Training's by default.", "A,B")]
BandsFlag = Annotated[str | None, job_flag("bands")]
Favourable = Annotated[str | None, text_flag("The outcome that is an approval, if the model does not say.", "LABEL")]


def column_options(outcome: str | None, weight: str | None, protected: str | None, bands: str | None) -> ColumnOptions:
    return {"outcome": outcome, "weight": weight, "protected": split_names(protected), "bands": bands}


@contextmanager
def report_table(
    context: Context,
    registry: "Api",
    model_ids: Sequence[str],
    path: Path | None,
    flags: dict[str, Any],
    columns: ColumnOptions | None,
) -> Iterator["pd.DataFrame | None"]:
    """The file's rows, or None if there is no file. Inside the block, an error about a row names its line.

    `flags` are those for reading it. `columns` is None for a report that reads only the models' inputs.
    """
    given = given_flags(flags)
    if path is None:
        if any(given.values()):
            raise InputError("invalid_option", f"{flag_of(next(iter(given)))} is for reading the file of --data.")
        yield None
        return
    from honam_training.reading.part import naming_lines
    from honam_training.report_files import read_report_file

    models = [registry.load(model_id) for model_id in model_ids]
    outcome, others = None, []
    if columns is not None:
        versions = [registry.describe(model_id) for model_id in model_ids]
        outcome = columns["outcome"] or models[-1].target.name
        weight = columns["weight"] or versions[-1].setting("weight")
        protected = columns["protected"] or [name for version in versions for name in version.protected]
        others = [*protected, *parse_bands(columns["bands"]), *([weight] if weight else [])]
    with advising_command(context):
        table = read_report_file(path, read_options(given), models, outcome=outcome, others=others)
        with naming_lines(table):
            yield table
