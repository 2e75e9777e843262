"""Arguments and flags that several commands share."""

from datetime import datetime
from typing import Annotated, Any

from typer import Argument, Option

from honam.fit.options import options_of
from honam_training.job import Job

JOB_OPTIONS = options_of(Job)


def text_flag(description: str, metavar: str = "TEXT", panel: str | None = None) -> Any:
    return Option(help=description, metavar=metavar, rich_help_panel=panel, show_default=False)


def job_flag(name: str) -> Any:
    """The flag for one of `Job`'s fields."""
    option = JOB_OPTIONS[name]
    return text_flag(option.help, option.metavar or "TEXT", option.panel)


def time_flag(description: str) -> Any:
    return Option(help=f"{description} ISO 8601, in UTC by default.", metavar="TIME", parser=datetime.fromisoformat)


ModelIdArgument = Annotated[str, Argument(metavar="ID", help="NAME@VERSION, NAME@ALIAS, or NAME for NAME@production.")]
JsonFlag = Annotated[bool, Option("--json", help="Print JSON.")]
ReasonFlag = Annotated[str, text_flag("Why, for the history.")]
Ray = Annotated[str | None, job_flag("ray")]
Since = Annotated[datetime | None, time_flag("From this time on.")]
Until = Annotated[datetime | None, time_flag("Before this time.")]

Separator = Annotated[str | None, job_flag("separator")]
Decimal = Annotated[str | None, job_flag("decimal")]
Thousands = Annotated[str | None, job_flag("thousands")]
Encoding = Annotated[str | None, job_flag("encoding")]
SkipRows = Annotated[int | None, job_flag("skip_rows")]
Sheet = Annotated[str | None, job_flag("sheet")]
