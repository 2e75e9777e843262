"""`honam predict`."""

from contextlib import ExitStack
from typing import Annotated, Any

from typer import Context, Option

from honam.errors import InputError
from honam.io.atomic import STANDARD_OUTPUT
from honam.kernels.devices import Device
from honam.scoring.results import Reference
from honam_cli import options
from honam_cli.batch_run import Keep, Output, Strict, TableArgument, report, write_results
from honam_cli.connection import connect
from honam_cli.output import say
from honam_training.reading.options import read_options


@options.with_reading_flags
def predict(
    context: Context,
    model_id: options.ModelIdArgument,
    file: TableArgument,
    output: Output = None,
    explain: Annotated[bool, Option("--explain", help="Add contributions, Shapley values and reasons.")] = False,
    reference: Annotated[Reference, Option(help="Whom reasons compare a row with.")] = "all",
    keep: Keep = "",
    strict: Strict = True,
    uncertainty: Annotated[bool, Option("--uncertainty", help="Add each prediction's 95% interval.")] = False,
    record: Annotated[
        bool, Option("--record", help="Put each decision in the audit log. Run it again to resume.")
    ] = False,
    id: Annotated[str | None, options.text_flag("With --record, the rows' ids.", "COLUMN")] = None,
    device: Device = "auto",
    ray: options.Ray = None,
    **flags: Any,
) -> None:
    """Score a file, as CSV on standard output by default. Only --record writes to the audit log."""
    from honam_training.batch import Batch, BatchOptions
    from honam_training.names import split_names
    from honam_training.recording import Recorder

    if record != (id is not None):
        message = "--record and --id go together: a decision is found, given its outcome and erased by its id."
        raise InputError("invalid_option", message)
    reading, kept = read_options(options.given_flags(flags)), split_names(keep)
    scoring: dict[str, Any] = {"strict": strict, "uncertainty": uncertainty, "reference": reference}
    with connect() as registry, ExitStack() as stack:
        recorder = Recorder(registry, model_id, file, reading.sheet, **scoring) if record else None
        if recorder:
            stack.enter_context(recorder.resuming(None if output == STANDARD_OUTPUT else output))
        model = registry.load(recorder.version if recorder else model_id, "cpu" if ray else device)
        batch = Batch(model, BatchOptions(explain=explain, keep=kept, id=id, **scoring), recorder)
        write_results(context, batch, file, reading, output, ray)
    if recorder:
        earlier = f", and {recorder.repeated:,} had been by an earlier run" if recorder.repeated else ""
        say(f"{recorder.recorded:,} decisions were recorded{earlier}.")
    report(batch)
