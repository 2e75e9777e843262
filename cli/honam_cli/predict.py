"""`honam predict`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from honam.errors import InputError
from honam.kernels.devices import Device
from honam.model.results import Reference
from honam_cli import options
from honam_cli.corrections import advising_command
from honam_cli.output import progress_bar, say
from honam_training.reading.options import read_options


@options.with_reading_flags
def predict(
    context: Context,
    model_id: options.ModelIdArgument,
    file: Annotated[Path, Argument(help=options.JOB_OPTIONS["file"].help)],
    output: Annotated[Path | None, Option("--output", "-o", help="A .csv, .csv.gz or .parquet file.")] = None,
    explain: Annotated[bool, Option("--explain", help="Add contributions, Shapley values and reasons.")] = False,
    reference: Annotated[Reference, Option(help="Whom reasons compare a row with.")] = "all",
    keep: Annotated[str, options.text_flag("Columns to carry through, such as an id.", "A,B")] = "",
    strict: Annotated[bool, Option("--strict", help="Refuse unseen categories and unexpected missing values.")] = False,
    uncertainty: Annotated[bool, Option("--uncertainty", help="Add the score's spread over the ensemble.")] = False,
    device: Device = "auto",
    ray: options.Ray = None,
    **flags: Any,
) -> None:
    """Score a file, as CSV on standard output by default. Nothing is written to the audit log."""
    from honam import Registry
    from honam.io.frame_writer import write_csv, write_file
    from honam_training.batch import Batch, BatchOptions
    from honam_training.names import split_names

    reading = read_options(options.given_flags(flags))
    if output and output.exists() and output.samefile(file):
        raise InputError("invalid_option", "The output would overwrite the input.")
    if output and file.is_dir() and output.resolve().is_relative_to(file.resolve()):
        raise InputError("invalid_option", "The output would become part of the input folder.")
    with Registry() as registry:
        model = registry.load(model_id, "cpu" if ray else device)
    batch = Batch(
        model,
        BatchOptions(
            explain=explain, strict=strict, uncertainty=uncertainty, keep=split_names(keep), reference=reference
        ),
    )
    say(f"Scoring with {model.id}.")
    with advising_command(context), progress_bar("Scoring") as progress, ExitStack() as stack:
        if ray:
            from honam_training.cluster import connect

            cluster = stack.enter_context(connect(ray))
            frames = batch.score(file, reading, progress, cluster.map)
        else:
            frames = batch.score(file, reading, progress, map)
        if output:
            write_file(frames, output)
        else:
            write_csv(frames, sys.stdout)
    for warning in batch.warnings():
        say(f"Warning: {warning}")
