"""`honam recourse`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from honam.errors import InputError
from honam.scoring.recourse.limits import Changeable
from honam_cli import options
from honam_cli.batch_run import Keep, Output, Strict, TableArgument, report, write_results
from honam_cli.connection import connect
from honam_training.names import split_names
from honam_training.reading.options import read_options


@options.with_reading_flags
def recourse(
    context: Context,
    model_id: options.ModelIdArgument,
    file: TableArgument,
    output: Output = None,
    changeable: Annotated[str | None, options.text_flag("The features that may change, with no limits.", "A,B")] = None,
    config: Annotated[
        Path | None, options.text_flag("A file whose 'changeable' table gives each one's limits.", "JOB.toml")
    ] = None,
    max_changes: Annotated[
        int | None, Option(help="In one plan, up to 6. By default 3, or as few more as it takes.", metavar="N")
    ] = None,
    keep: Keep = "",
    strict: Strict = True,
    **flags: Any,
) -> None:
    """For each unfavourable decision in a file, the cheapest changes that would make it favourable, as CSV.

    By default, the changeable features are those stored with the version. A plan describes the model, not the world.
    """
    from honam_training.batch import Batch, BatchOptions

    reading = read_options(options.given_flags(flags))
    limits = _changeable(changeable, config)
    with connect() as registry:
        model = registry.load(model_id)
    batch_options = BatchOptions(
        strict=strict, keep=split_names(keep), recourse=model.recourse_solver(limits, max_changes)
    )
    batch = Batch(model, batch_options)
    write_results(context, batch, file, reading, output)
    report(batch)


def _changeable(names: str | None, config: Path | None) -> Changeable | None:
    from honam_training.job_parsing import read_job_file

    if config is None:
        return None if names is None else split_names(names)
    if names is not None:
        raise InputError("invalid_option", "Give --changeable or --config, not both.")
    given: Changeable | None = read_job_file(config).get("changeable")
    if given is None:
        raise InputError("invalid_changeable", f"{config} has no [changeable] table.")
    return given
