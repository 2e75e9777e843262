"""Arguments and flags that several commands share."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, BadParameter, Option

from honam.fit.options import options_of
from honam_training.flags import flag_of
from honam_training.job import Job
from honam_training.reading.options import SWITCH, ReadOptions

JOB_OPTIONS = options_of(Job)
# A year is counted long, so that a retention period is never cut short.
AGE_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1), "y": timedelta(days=366)}

Command = TypeVar("Command", bound=Callable[..., None])


def text_flag(description: str, metavar: str = "TEXT", panel: str | None = None) -> Any:
    return Option(help=description, metavar=metavar, rich_help_panel=panel, show_default=False)


def job_flag(name: str) -> Any:
    """The flag for one of `Job`'s fields."""
    option = JOB_OPTIONS[name]
    if option.metavar == SWITCH:
        return Option(flag_of(name), help=option.help, rich_help_panel=option.panel)
    return text_flag(option.help, option.metavar or "TEXT", option.panel)


def with_job_flags(names: Iterable[str], **texts: Any) -> Callable[[Command], Command]:
    """Spells out a command's `**flags`: a parameter for each flag in `texts`, and for each of these fields of `Job`."""
    flags = [_parameter(name, str, flag) for name, flag in texts.items()] + list(map(_flag_parameter, names))

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        positional = [parameter for parameter in own if parameter.kind != Parameter.KEYWORD_ONLY]
        # Typer reads a command's flags from its signature.
        parameters = [*positional, *flags, *own[len(positional) :]]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return command

    return decorate


def given_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's `**flags` that were on the command line."""
    return {name: value for name, value in flags.items() if value is not None and value is not False}


def _flag_parameter(name: str) -> Parameter:
    """Typer parses numbers and paths, and `Job` the rest."""
    annotation = Job.model_fields[name].annotation
    if annotation is bool:
        return Parameter(name, Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, job_flag(name)])
    parsed_as: Any = next((kind for kind in (int, float, Path) if annotation in (kind, kind | None)), str)
    return _parameter(name, parsed_as, job_flag(name))


def _parameter(name: str, parsed_as: Any, flag: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[parsed_as | None, flag])


READING_FLAGS = list(options_of(ReadOptions))
with_reading_flags = with_job_flags(READING_FLAGS)


def time_flag(description: str) -> Any:
    return Option(help=f"{description} ISO 8601, in UTC by default.", metavar="TIME", parser=datetime.fromisoformat)


def age_flag(description: str) -> Any:
    return Option(help=description, metavar="AGE", parser=_parse_age, show_default=False)


def _parse_age(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,6})([hdwy])", text)):
        raise BadParameter("write a whole number and a unit (h, d, w or y), such as 730d")
    return int(match[1]) * AGE_UNITS[match[2]]


ModelIdArgument = Annotated[str, Argument(metavar="ID", help="NAME@VERSION, NAME@ALIAS, or NAME for NAME@production.")]
JsonFlag = Annotated[bool, Option("--json", help="Print JSON.")]
ClassFlag = Annotated[str | None, Option("--class", metavar="LABEL", help="One class of a multiclass model.")]
ReasonFlag = Annotated[str, text_flag("Why, for the history.")]
AcceptFlag = Annotated[str, text_flag("The warnings to accept, by their codes.", "CODE,CODE")]
Ray = Annotated[str | None, job_flag("ray")]
Since = Annotated[datetime | None, time_flag("From this time on.")]
Until = Annotated[datetime | None, time_flag("Before this time.")]
