"""`honam train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context

from honam_cli.connection import connect
from honam_cli.corrections import advising_command
from honam_cli.options import JOB_OPTIONS, JsonFlag, given_flags, text_flag, with_job_flags
from honam_cli.output import headline, print_json, progress_bar, say
from honam_training.job import Job

if TYPE_CHECKING:
    from honam.api.base import Api
    from honam.records.entries import Version


@with_job_flags([name for name, option in JOB_OPTIONS.items() if option.metavar is not None])
def train(
    context: Context,
    file: Annotated[Path | None, Argument(help=JOB_OPTIONS["file"].help, show_default=False)] = None,
    *,
    config: Annotated[Path | None, text_flag("A job file, whose keys are these flags' names.", "JOB.toml")] = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Train a model on a table, measure it on held-out rows, and register it as a new version."""
    from honam_training.job_parsing import make_job

    job = make_job(given_flags(flags) | {"file": file}, config)
    with connect() as registry, advising_command(context):
        version = run_job(job, registry)
    if as_json:
        print_json({"id": version.id, "metrics": version.metrics})
    else:
        print(f"{version.id}  {headline(version.metrics)}")
    if not version.aliases:
        say(f"To serve it as {version.name!r}: honam models promote {version.id} --reason TEXT")


def run_job(job: Job, registry: "Api") -> "Version":
    from honam_training.train import train as run

    with progress_bar(f"Training {job.name}") as progress:
        return run(job, registry, say, progress)
