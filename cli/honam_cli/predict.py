"""`honam predict`."""

from typing import Annotated, Any

from typer import Context, Option

from honam.kernels.devices import Device
from honam.scoring.results import Reference
from honam_cli import options
from honam_cli.batch_run import Keep, Output, Strict, TableArgument, run_batch
from honam_cli.connection import connect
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
    device: Device = "auto",
    ray: options.Ray = None,
    **flags: Any,
) -> None:
    """Score a file, as CSV on standard output by default. Nothing is written to the audit log."""
    from honam_training.batch import Batch, BatchOptions
    from honam_training.names import split_names

    reading = read_options(options.given_flags(flags))
    with connect() as registry:
        model = registry.load(model_id, "cpu" if ray else device)
    batch = Batch(
        model,
        BatchOptions(
            explain=explain, strict=strict, uncertainty=uncertainty, keep=split_names(keep), reference=reference
        ),
    )
    run_batch(context, batch, file, reading, output, ray)
