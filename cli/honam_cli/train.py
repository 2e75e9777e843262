"""`honam train` and `honam retrain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from honam_cli.connection import connect
from honam_cli.corrections import advising_command
from honam_cli.options import JOB_OPTIONS, JsonFlag, ModelIdArgument, given_flags, text_flag, with_job_flags
from honam_cli.output import headline, print_json, progress_bar, say
from honam_cli.report_output import print_comparison
from honam_training.job import Job
from honam_training.names import split_names

if TYPE_CHECKING:
    from honam.api.base import Api
    from honam.records.entries import Version


JOB_FLAGS = [name for name, option in JOB_OPTIONS.items() if option.metavar is not None]


@with_job_flags(JOB_FLAGS)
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


@with_job_flags(name for name in JOB_FLAGS if name not in ("name", "target"))
def retrain(
    context: Context,
    model_id: ModelIdArgument,
    file: Annotated[Path, Argument(help="The new rows.", show_default=False)],
    keep_terms: Annotated[bool, Option("--keep-terms", help="Keep its terms and knots, so only numbers move.")] = False,
    skip: Annotated[
        str | None, text_flag("Leave out these changes: credit@3, or credit@3:2 for one edit.", "A,B")
    ] = None,
    *,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Run a version's training job on new rows, make each of its changes again, and compare the two.

    Any other flag takes the place of the stored job's.
    """
    from honam_training.retrain import retrain as run

    with connect() as registry, advising_command(context), progress_bar(f"Retraining {model_id}") as progress:
        version, previous, comparison = run(
            registry,
            model_id,
            file,
            keep_terms=keep_terms,
            skip=split_names(skip or []),
            flags=given_flags(flags),
            log=say,
            progress=progress,
        )
    if as_json:
        print_json({"id": version.id, "metrics": version.metrics, "previous": previous, "comparison": comparison})
    else:
        print(f"{version.id}  {headline(version.metrics)}")
        if comparison:
            print(f"\nBefore is {previous}, and after is {version.id}, on {comparison['rows']:,} rows")
            print_comparison(comparison)
    say(f"To try it on callers' rows: honam rollouts start {version.id} --shadow --reason TEXT")


def run_job(job: Job, registry: "Api") -> "Version":
    from honam_training.train import train as run

    with progress_bar(f"Training {job.name}") as progress:
        return run(job, registry, say, progress)
