"""Formulas in SQL: their arithmetic, and the dates that they read."""

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.expressions import Expr

from honam.export.sql.cells import is_present, printed_date
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import Syntax, case, chain, double, equals, integer, is_null, one_of, over
from honam.export.table_rows import LARGEST
from honam.formulas import calendar
from honam.formulas.arithmetic import Operation, Value

DIGITS = "0123456789"
MAX_DATE_CHARACTERS = 64
SIGNS: dict[str, type[exp.Binary]] = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}
# Where each part starts and how long it is, in 2024-01-31 10:30:00+01:00, and the least and the most that it can be.
PARTS = {
    "year": (1, 4, 1, 9999),
    "month": (6, 2, 1, 12),
    "day": (9, 2, 1, 31),
    "hour": (12, 2, 0, 23),
    "minute": (15, 2, 0, 59),
    "second": (18, 2, 0, 59),
    "zone_hour": (21, 2, 0, 23),
    "zone_minute": (24, 2, 0, 59),
}


class SqlArithmetic:
    """An `Arithmetic` with NULL for a missing value. What is read twice becomes a column, named after `hint`."""

    def __init__(self, query: Query, hint: str) -> None:
        self._query, self._hint = query, hint

    def number(self, value: float) -> Expr:
        return self._query.syntax.number(value)

    def apply(self, operation: Operation, *operands: Expr) -> Expr:
        # A whole literal would make some databases divide without a remainder. Beside a double, it becomes one.
        left, *others = [
            double(each) if isinstance(each, exp.Literal) and not (place and operation in "+-*/") else each
            for place, each in enumerate(operands)
        ]
        match operation:
            case "+" | "-" | "*":
                return SIGNS[operation](this=_grouped(left), expression=_grouped(others[0]))
            case "/":
                is_safe = isinstance(others[0], exp.Literal) and float(others[0].name) != 0
                return over(_grouped(left), others[0] if is_safe else exp.Nullif(this=others[0], expression=integer(0)))
            case "min" | "max":  # LEAST and GREATEST pass over NULL in some databases
                left, right = self._named(left), self._named(others[0])
                lower, higher = (left, right) if operation == "min" else (right, left)
                return case(
                    [(exp.LT(this=left, expression=right), lower), (exp.GTE(this=left, expression=right), higher)]
                )
            case "coalesce":
                return exp.Coalesce(this=left, expressions=others)
            case "nullif":
                return exp.Nullif(this=left, expression=others[0])
            case "abs":
                return exp.Abs(this=left)
            case "floor":
                return double(exp.Floor(this=left))  # Spark's is a whole number, which could overflow
            case "log":
                left = self._named(left)
                return exp.Ln(this=case([(exp.GT(this=left, expression=integer(0)), left)]))
            case "finite":
                left = self._named(left)
                return case([(exp.Between(this=left, low=self.number(-LARGEST), high=self.number(LARGEST)), left)])
            case "reuse":
                return self._named(left)

    def _named(self, value: Expr) -> Expr:
        is_short = isinstance(value, exp.Column) or (
            isinstance(value, exp.Cast) and isinstance(value.this, exp.Literal)
        )
        return value if is_short else self._query.define(Step.FORMULAS, "part", [self._hint], value)


def _grouped(operand: Expr) -> Expr:
    return exp.Paren(this=operand) if isinstance(operand, exp.Binary) else operand


def read_date(query: Query, name: str) -> tuple[Expr, Expr, Expr]:
    """A date's seconds since 1970, a test of whether it is missing, and one of whether it is refused.

    It is read from its ISO text, which is the one form that a date, a timestamp and text all convert to.
    """
    syntax, arithmetic = query.syntax, SqlArithmetic(query, name)
    printed = printed_date(syntax, query.source(name))
    text = query.define(Step.INPUTS, "text", [name], case([(is_present(syntax, exp.Lower(this=printed)), printed)]))
    full = _in_full(query, name, text)
    pieces = {part: _substring(full, start, length) for part, (start, length, _, _) in PARTS.items()}
    has_digits = equals(syntax.trim(chain(exp.DPipe, list(pieces.values())), DIGITS), syntax.text(""))
    shapes = [syntax.like(full, f"____-__-__{gap}__:__:__{sign}__:__") for gap in " T" for sign in "+-"]
    is_iso = exp.And(this=exp.Paren(this=chain(exp.Or, shapes)), expression=has_digits)
    is_valid = query.define(Step.FORMULAS, "is_iso", [name], case([(is_iso, integer(1))]))

    def number(part: str) -> Value:
        value = arithmetic.apply("reuse", double(case([(equals(is_valid, integer(1)), pieces[part])])))
        is_in_range = exp.Between(this=value, low=integer(PARTS[part][2]), high=integer(PARTS[part][3]))
        return Value(arithmetic, case([(is_in_range, value)]))

    year, month, day, hour, minute, second, zone_hour, zone_minute = map(number, PARTS)
    midnight, days_left = calendar.midnight(year, month, day)
    east = Value(arithmetic, case([(syntax.like(full, "%+__:__"), integer(1))], integer(-1)))
    zone = (zone_hour * calendar.HOUR + zone_minute * calendar.MINUTE) * east
    moment = midnight + hour * calendar.HOUR + minute * calendar.MINUTE + second - zone
    is_real = exp.GTE(this=days_left.own, expression=integer(0))
    seconds = query.define(Step.FORMULAS, "x", [name], case([(is_real, moment.own)]))
    return seconds, is_null(text), exp.And(this=is_null(seconds), expression=exp.Not(this=is_null(text)))


def _in_full(query: Query, name: str, text: Expr) -> Expr:
    """Any ISO spelling as 2024-01-31 10:30:00+01:00, with no fraction of a second."""
    syntax = query.syntax

    def defined(prefix: str, value: Expr) -> Expr:
        return query.define(Step.FORMULAS, prefix, [name], value)

    def by_length(value: Expr, spellings: dict[int, Sequence[Expr | str]], otherwise: Expr) -> Expr:
        return case(
            [(equals(exp.Length(this=value), integer(size)), _joined(syntax, own)) for size, own in spellings.items()],
            otherwise,
        )

    has_seconds = equals(_substring(text, 17, 1), syntax.text(":"))
    to_the_minute = _joined(syntax, [_substring(text, 1, 16), ":00", _substring(text, 17)])
    timed = defined("timed", by_length(text, {10: [text, " 00:00:00"]}, case([(has_seconds, text)], to_the_minute)))
    after_point = exp.Trim(this=_substring(timed, 21), expression=syntax.text(DIGITS), position="LEADING")
    has_point = equals(_substring(timed, 20, 1), syntax.text("."))
    zone = defined("zone", syntax.trim(case([(has_point, after_point)], _substring(timed, 20)), " "))
    with_minutes = by_length(zone, {3: [zone, ":00"], 5: [_substring(zone, 1, 3), ":", _substring(zone, 4)]}, zone)
    in_full = case([(one_of(zone, syntax.texts(["", "Z"])), syntax.text("+00:00"))], with_minutes)
    is_short = exp.LTE(this=exp.Length(this=text), expression=integer(MAX_DATE_CHARACTERS))
    return defined("full", case([(is_short, _joined(syntax, [_substring(timed, 1, 19), in_full]))]))


def _joined(syntax: Syntax, pieces: Sequence[Expr | str]) -> Expr:
    return chain(exp.DPipe, [syntax.text(each) if isinstance(each, str) else each for each in pieces])


def _substring(text: Expr, start: int, length: int = MAX_DATE_CHARACTERS) -> Expr:
    return exp.Substring(this=text, start=integer(start), length=integer(length))
