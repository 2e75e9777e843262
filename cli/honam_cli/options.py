"""Arguments and flags that several commands share."""

from datetime import datetime
from typing import Annotated, Any

from typer import Argument, Option


def text_flag(description: str, metavar: str = "TEXT", panel: str | None = None) -> Any:
    return Option(help=description, metavar=metavar, rich_help_panel=panel, show_default=False)


def time_flag(description: str) -> Any:
    return Option(help=f"{description} ISO 8601, in UTC by default.", metavar="TIME", parser=datetime.fromisoformat)


ModelIdArgument = Annotated[str, Argument(metavar="ID", help="NAME@VERSION, NAME@ALIAS, or NAME for NAME@production.")]
JsonFlag = Annotated[bool, Option("--json", help="Print JSON.")]
ReasonFlag = Annotated[str, text_flag("Why, for the history.")]
Ray = Annotated[str | None, text_flag("Spread the work over the Ray cluster at this address.", "ADDRESS")]
Since = Annotated[datetime | None, time_flag("From this time on.")]
Until = Annotated[datetime | None, time_flag("Before this time.")]

READING = "Reading the file"
Separator = Annotated[
    str | None, text_flag("Between cells, or 'tab'. Found among , ; tab and | by default.", "C", READING)
]
Decimal = Annotated[str | None, text_flag("The decimal mark: '.' (the default) or ','.", "C", READING)]
Thousands = Annotated[str | None, text_flag("The mark that groups thousands, if any.", "C", READING)]
Encoding = Annotated[str | None, text_flag("Such as cp1252 or utf-16. UTF-8 by default.", "NAME", READING)]
SkipRows = Annotated[int | None, text_flag("Lines above the header.", "N", READING)]
Sheet = Annotated[str | None, text_flag("The sheet of an xlsx workbook.", "NAME", READING)]
