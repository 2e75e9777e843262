"""An export's options as `Registry.export` and `Client.export` take them."""

from collections.abc import Sequence
from typing import TypedDict

from honam.errors import InputError, quoted
from honam.export.options import Dialect, ExportOptions, Points
from honam.scoring.results import Reference


class ExportKeywords(TypedDict, total=False):
    """The fields of `ExportOptions`. `points` may also be text, such as `600:50:20`."""

    dialect: Dialect | None
    table: str | None
    keep: Sequence[str] | None
    explain: bool | None
    reference: Reference | None
    points: Points | str | None


def options_from(keywords: ExportKeywords) -> ExportOptions:
    """Raises `InputError` for an unknown keyword, or for a value that cannot be read."""
    known = ExportKeywords.__annotations__
    for name in keywords:
        if name not in known:
            raise InputError("invalid_option", f"An export has no option {quoted(name)}, only {', '.join(known)}.")
    points = keywords.get("points")
    return ExportOptions(
        dialect=keywords.get("dialect"),
        table=keywords.get("table"),
        keep=keywords.get("keep"),
        explain=keywords.get("explain"),
        reference=keywords.get("reference"),
        points=Points.parse(points) if isinstance(points, str) else points,
    )
