"""What a caller can ask of an export."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from math import inf
from typing import Any, Literal, Self, TypedDict, get_args

from honam.errors import InputError, quoted
from honam.scoring.results import Reference

ExportFormat = Literal["honam", "sql", "onnx", "xlsx"]
Dialect = Literal["postgres", "sqlite", "duckdb", "snowflake", "bigquery", "spark", "tsql"]

MIN_TO_DOUBLE, MAX_POINTS = 0.001, 1_000_000


@dataclass(frozen=True)
class Points:
    """The scale of a scorecard.

    Attributes:
        points: The total at which the odds are `odds`.
        odds: The odds, to 1, at that total.
        to_double: The points that double the odds.

    Raises:
        InputError: `odds` is not finite and positive, `points` or `to_double` is past a million, or `to_double` is
            under 0.001.

    Examples:
        >>> Points.parse("600:50:20")
        Points(points=600.0, odds=50.0, to_double=20.0)
    """

    points: float = 600.0
    odds: float = 50.0
    to_double: float = 20.0

    def __post_init__(self) -> None:
        if not (
            abs(self.points) <= MAX_POINTS and 0 < self.odds < inf and MIN_TO_DOUBLE <= self.to_double <= MAX_POINTS
        ):
            message = (
                f"Points must be within {MAX_POINTS:,} of 0, the odds finite and above 0, and the points that double "
                f"them from {MIN_TO_DOUBLE} to {MAX_POINTS:,}, as in 600:50:20."
            )
            raise InputError("invalid_option", message)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `POINTS:ODDS:TO_DOUBLE`. Raises `InputError` for any other text."""
        try:
            points, odds, to_double = map(float, text.split(":"))
        except ValueError:
            message = f"Write points as POINTS:ODDS:TO_DOUBLE, such as 600:50:20; got {quoted(text)}."
            raise InputError("invalid_option", message) from None
        return cls(points, odds, to_double)


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """A format refuses an option that is not its own. None stands for the default.

    Attributes:
        dialect: SQL: the database, `postgres` by default. `tsql` is SQL Server.
        table: SQL: the table or view to score, `input` by default. Dots part a schema's name from a table's.
        keep: SQL: columns to carry through, such as an id.
        explain: SQL: False leaves out the terms, the Shapley values and the reasons.
        reference: SQL: whom reasons compare a row with, `all` by default, or `cutoff`.
        strict: SQL and ONNX: False also scores the rows that the service scores only with `strict` off.
        points: xlsx: the scale of a binary model's scorecard.

    Raises:
        InputError: An option is of the wrong type.
    """

    dialect: Dialect | None = None
    table: str | None = None
    keep: Sequence[str] | None = None
    explain: bool | None = None
    reference: Reference | None = None
    strict: bool | None = None
    points: Points | None = None

    def __post_init__(self) -> None:
        if isinstance(self.keep, Iterable):
            object.__setattr__(self, "keep", (self.keep,) if isinstance(self.keep, str) else tuple(self.keep))
        are_names = isinstance(self.keep, tuple) and all(isinstance(name, str) for name in self.keep)
        _require("table", self.table, "a name", is_valid=isinstance(self.table, str))
        _require("keep", self.keep, "a list of names", is_valid=are_names)
        _require("explain", self.explain, "True or False", is_valid=isinstance(self.explain, bool))
        _require("reference", self.reference, "'all' or 'cutoff'", is_valid=self.reference in get_args(Reference))
        _require("strict", self.strict, "True or False", is_valid=isinstance(self.strict, bool))
        _require("points", self.points, "a Points(600, 50, 20) or the like", is_valid=isinstance(self.points, Points))

    def given(self) -> list[str]:
        """The names of the options that are set."""
        return [option.name for option in fields(self) if getattr(self, option.name) is not None]


def _require(name: str, value: Any, expected: str, *, is_valid: bool) -> None:
    if value is not None and not is_valid:
        raise InputError("invalid_option", f"The option {name!r} must be {expected}; got {quoted(value)}.")


class ExportKeywords(TypedDict, total=False):
    """The fields of `ExportOptions`. `points` may also be text, such as `600:50:20`."""

    dialect: Dialect | None
    table: str | None
    keep: Sequence[str] | None
    explain: bool | None
    reference: Reference | None
    strict: bool | None
    points: Points | str | None


def options_from(keywords: ExportKeywords) -> ExportOptions:
    """Raises `InputError` for an unknown keyword, or for a value that cannot be read."""
    known = ExportKeywords.__annotations__
    for name in keywords:
        if name not in known:
            raise InputError("invalid_option", f"An export has no option {quoted(name)}, only {', '.join(known)}.")
    points = keywords.get("points")
    given: dict[str, Any] = {**keywords, "points": Points.parse(points) if isinstance(points, str) else points}
    return ExportOptions(**given)
