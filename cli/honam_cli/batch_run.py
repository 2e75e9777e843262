"""What the commands that score a file share: their arguments, and the run from the file to the output."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from honam.errors import InputError
from honam.io.atomic import STANDARD_OUTPUT
from honam_cli import options
from honam_cli.corrections import advising_command
from honam_cli.output import progress_bar, say
from honam_training.reading.options import ReadOptions

if TYPE_CHECKING:
    from honam_training.batch import Batch

TableArgument = Annotated[Path, Argument(help=options.JOB_OPTIONS["file"].help)]
Output = Annotated[Path | None, Option("--output", "-o", help="A .csv, .csv.gz or .parquet file.")]
Keep = Annotated[str, options.text_flag("Columns to carry through, such as an id.", "A,B")]
Strict = Annotated[bool, Option(help="Give a row that the model has no grounds to score an error, and no decision.")]


def write_results(
    context: Context, batch: "Batch", file: Path, reading: ReadOptions, output: Path | None, ray: str | None = None
) -> None:
    """With no `output`, the results go to standard output as CSV."""
    from honam.io.frame_writer import write_csv, write_file

    output = None if output == STANDARD_OUTPUT else output
    if output and output.exists() and output.samefile(file):
        raise InputError("invalid_option", "The output would overwrite the input.")
    if output and file.is_dir() and output.resolve().is_relative_to(file.resolve()):
        raise InputError("invalid_option", "The output would become part of the input folder.")
    say(f"Scoring with {batch.model.id}.")
    with advising_command(context), progress_bar("Scoring") as progress, ExitStack() as stack:
        if ray:
            from honam_training.cluster import connect

            cluster = stack.enter_context(connect(ray))
            frames = batch.score(file, reading, progress, cluster.map)
        else:
            frames = batch.score(file, reading, progress)
        if output:
            write_file(frames, output)
        else:
            write_csv(frames, sys.stdout)


def report(batch: "Batch") -> None:
    """Say what was assumed, and fail if any row was refused."""
    for line in batch.assumptions():
        say(line)
    for warning in batch.warnings():
        say(f"Warning: {warning}")
    if refusal := batch.refusal():
        raise InputError("refused_rows", refusal)
