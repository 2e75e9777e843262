"""`honam train`."""

from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from honam_cli.options import JOB_OPTIONS, JsonFlag, job_flag, text_flag
from honam_cli.output import headline, print_json, progress_bar, say
from honam_training.job import Job

if TYPE_CHECKING:
    from honam import Registry
    from honam.entries import Version


def train(
    file: Annotated[Path | None, Argument(help=JOB_OPTIONS["file"].help, show_default=False)] = None,
    *,
    config: Annotated[Path | None, text_flag("A job file, whose keys are these flags' names.", "JOB.toml")] = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Train a model on a table, measure it on held-out rows, and register it as a new version."""
    from honam import Registry
    from honam_training.job_parsing import make_job

    job = make_job(flags | {"file": file}, config)
    with Registry() as registry:
        version = run_job(job, registry)
    if as_json:
        print_json({"id": version.id, "metrics": version.metrics})
    else:
        print(f"{version.id}  {headline(version.metrics)}")
    if not version.aliases:
        say(f"To serve it as {version.name!r}: honam models promote {version.id} --reason TEXT")


def run_job(job: Job, registry: "Registry") -> "Version":
    from honam_training.train import train as run

    with progress_bar(f"Training {job.name}") as progress:
        return run(job, registry, say, progress)


def _flag_parameter(name: str) -> Parameter:
    """Typer parses numbers and paths, and `Job` the rest. None marks a flag that was not given."""
    annotation = Job.model_fields[name].annotation
    parsed_as: Any = next((kind for kind in (int, float, Path) if annotation in (kind, kind | None)), str)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[parsed_as | None, job_flag(name)])


def _signature_with_job_flags() -> Signature:
    """`train`'s signature, with `**flags` spelt out as one parameter for each of `Job`'s options that has a flag."""
    file, *own_flags, _ = signature(train).parameters.values()
    job_flags = [_flag_parameter(name) for name, option in JOB_OPTIONS.items() if option.metavar]
    return Signature([file, *job_flags, *own_flags])


# Typer reads a command's flags from its signature.
train.__signature__ = _signature_with_job_flags()  # type: ignore[attr-defined]
