"""`honam train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from honam_cli import options
from honam_cli.options import text_flag
from honam_cli.output import headline, print_json, progress_bar, say

if TYPE_CHECKING:
    from honam import Registry
    from honam.entries import Version
    from honam_training.job import Job


MODELLING = "Modelling"


def train(
    file: Annotated[Path | None, Argument(help="CSV, gzipped CSV, xlsx or Parquet.", show_default=False)] = None,
    target: Annotated[str | None, text_flag("The column to predict.", "COLUMN")] = None,
    name: Annotated[str | None, text_flag("The model's name in the registry.", "NAME")] = None,
    features: Annotated[str | None, text_flag("Use only these columns.", "A,B")] = None,
    drop: Annotated[str | None, text_flag("Use all columns but these.", "A,B")] = None,
    categorical: Annotated[str | None, text_flag("Read these as categories, even if they hold numbers.", "A,B")] = None,
    protected: Annotated[str | None, text_flag("Kept for reports. Not features, unless in --features.", "A,B")] = None,
    task: Annotated[
        str | None, text_flag("regression, binary or multiclass. Found from the target by default.")
    ] = None,
    positive: Annotated[
        str | None, text_flag("The positive label. By default the one that sorts last.", "LABEL")
    ] = None,
    favourable: Annotated[str | None, text_flag("The outcome that is good for the person.", "LABEL|high|low")] = None,
    threshold: Annotated[
        float | None, text_flag("The probability (0.5 by default) or amount that decides.", "X")
    ] = None,
    model: Annotated[str | None, text_flag("honam (the default) or nit.")] = None,
    recipe: Annotated[str | None, text_flag("How a HONAM is trained: default or paper.")] = None,
    order: Annotated[str | None, text_flag("The most features in one interaction; auto by default.", "N|auto")] = None,
    seed: Annotated[int | None, text_flag("The same seed, 0 by default, gives the same model.", "N")] = None,
    test: Annotated[Path | None, text_flag("Measure on this file rather than a held-out fifth.", "FILE")] = None,
    device: Annotated[str | None, text_flag("auto (the default), cpu or cuda.")] = None,
    reason: Annotated[str | None, text_flag("Why, for the history.")] = None,
    config: Annotated[Path | None, text_flag("A job file, whose keys are these flags' names.", "JOB.toml")] = None,
    ray: options.Ray = None,
    as_json: options.JsonFlag = False,
    weight: Annotated[str | None, text_flag("Each row's sample weight.", "COLUMN", MODELLING)] = None,
    loss: Annotated[
        str | None, text_flag("squared (the default), poisson, gamma or tweedie.", "NAME", MODELLING)
    ] = None,
    offset: Annotated[str | None, text_flag("Added to the score as it is.", "COLUMN", MODELLING)] = None,
    exposure: Annotated[str | None, text_flag("Multiplies a log-link prediction.", "COLUMN", MODELLING)] = None,
    increasing: Annotated[str | None, text_flag("The score never falls as these rise.", "A,B", MODELLING)] = None,
    decreasing: Annotated[str | None, text_flag("The score never rises as these rise.", "A,B", MODELLING)] = None,
    no_interactions: Annotated[str | None, text_flag("Keep these out of interactions.", "A,B", MODELLING)] = None,
    special_codes: Annotated[str | None, text_flag("Numbers that are codes, not amounts.", "X,Y", MODELLING)] = None,
    group_by: Annotated[str | None, text_flag("Never split rows that share this.", "COLUMN", MODELLING)] = None,
    order_by: Annotated[str | None, text_flag("Hold out the latest rows by this.", "COLUMN", MODELLING)] = None,
    time_budget: Annotated[float | None, text_flag("Stop fitting after this long.", "SECONDS", MODELLING)] = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    thousands: options.Thousands = None,
    encoding: options.Encoding = None,
    skip_rows: options.SkipRows = None,
    sheet: options.Sheet = None,
) -> None:
    """Train a model on a table, measure it on held-out rows, and register it as a new version."""
    flags = {key: value for key, value in locals().items() if key not in ("config", "as_json")}
    from honam import Registry
    from honam_training.job import make_job

    job = make_job(flags, config)
    with Registry() as registry:
        version = run_job(job, registry)
    if as_json:
        print_json({"id": version.id, "metrics": version.metrics})
    else:
        print(f"{version.id}  {headline(version.metrics)}")
    if not version.aliases:
        say(f"To serve it as {version.name!r}: honam models promote {version.id} --reason TEXT")


def run_job(job: "Job", registry: "Registry") -> "Version":
    from honam_training.train import train as run

    with progress_bar(f"Training {job.name}") as progress:
        return run(job, registry, say, progress)
