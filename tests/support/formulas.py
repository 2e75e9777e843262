"""Random formulas, each with a reference in plain Python that shares no code with the product, and rows for them."""

import math
import operator
import os
import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

import pandas as pd

from honam.schema.columns import Column, Source
from honam.schema.inputs import Schema

EFFORT = int(os.environ.get("FUZZ_EFFORT", 1))
NUMBERS = {"a": "a", "größe": "größe", "loan amount": "`loan amount`", "it's `x`": "`it's ``x```"}
DATES = {"opened": "opened", "min": "`min`"}
CODE = -9.0


class Drawn(NamedTuple):
    text: str
    value: Callable
    """From a row to a number, a moment or None."""
    precedence: int = 3


def _months(start, end):
    if end < start:
        return -_months(end, start)
    months = (end.year - start.year) * 12 + end.month - start.month
    return months - ((end.day, end.time()) < (start.day, start.time()))


OPERATORS = {"+": (operator.add, 1), "-": (operator.sub, 1), "*": (operator.mul, 2), "/": (operator.truediv, 2)}
OF_DATES = {
    "days_between": lambda start, end: math.trunc((end - start) / timedelta(days=1)),
    "months_between": _months,
    "years_between": lambda start, end: math.trunc(_months(start, end) / 12),
    "month": lambda moment: moment.month,
    "weekday": datetime.isoweekday,
    "hour": lambda moment: moment.hour,
}


def _applied(function, arguments):
    def value(row):
        values = [each.value(row) for each in arguments]
        if function is None:
            return next((each for each in values if each is not None), None)
        try:
            return None if None in values else function(*values)
        except (ZeroDivisionError, ValueError):
            return None

    return value


def _call(name, function, arguments):
    return Drawn(f"{name}({', '.join(each.text for each in arguments)})", _applied(function, arguments))


def _choice(rng, draw, depth):
    name, function = rng.choice([("min", min), ("MAX", max), ("coalesce", None)])
    return _call(name, function, [draw(rng, depth - 1) for _ in range(rng.randint(2, 3))])


def _date(rng, depth):
    if depth > 0 and rng.random() < 0.25:
        return _choice(rng, _date, depth)
    name = rng.choice(list(DATES))
    return Drawn(DATES[name], lambda row: row[name] and _in_utc(datetime.fromisoformat(row[name])))


def _in_utc(moment):
    return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).replace(microsecond=0)


def _number(rng, depth):
    kind = rng.choice(["column", "column", "number"] if depth <= 0 else [*"ooo", "sign", "one", "choice", "dates"])
    if kind == "column":
        name = rng.choice([*NUMBERS, "flag"])
        return Drawn(NUMBERS.get(name, name), lambda row: None if row[name] in (None, CODE) else float(row[name]))
    if kind == "number":
        text = rng.choice(["0", "1", "2", "7", "12", ".5", "3.", "1e-3", "2.5E2", "0.1"])
        return Drawn(text, lambda row: float(text))
    if kind == "choice":
        return _choice(rng, _number, depth)
    if kind == "dates":
        name = rng.choice(list(OF_DATES))
        return _call(name, OF_DATES[name], [_date(rng, depth - 1) for _ in range(1 + name.endswith("between"))])
    left = _number(rng, depth - 1)
    if kind == "one":
        return _call(*rng.choice([("abs", abs), ("log", math.log)]), [left])
    if kind == "sign":
        return Drawn(f"-{_bracketed(left, 3)}", _applied(operator.neg, [left]))
    sign, right, gap = rng.choice(list(OPERATORS)), _number(rng, rng.randrange(depth)), rng.choice(["", " ", "\n "])
    function, precedence = OPERATORS[sign]
    text = f"{_bracketed(left, precedence)}{gap}{sign}{gap}{_bracketed(right, precedence + 1)}"
    return Drawn(text, _applied(function, [left, right]), precedence)


def _bracketed(drawn, precedence):
    """Only where it must be, so that the parser's own precedence is tested."""
    return drawn.text if drawn.precedence >= precedence else f"({drawn.text})"


def random_formulas(seed, count, depth=4):
    """Each reads some column."""
    rng, formulas = random.Random(seed), []
    while len(formulas) < count:
        drawn = _number(rng, rng.randint(1, depth))
        if any(name in drawn.text for name in ("größe", "`", "opened", "flag")):
            formulas.append(drawn)
    return formulas


def random_rows(seed, count):
    """With zeros, special codes, gaps, month ends, leap days, zones and years before 1970."""
    rng = random.Random(seed)

    def number():
        return rng.choice([None, CODE, 0.0, 1.0, 2.0, -1.0, *(round(rng.uniform(-50, 500), 2) for _ in range(10))])

    def date():
        first = datetime(rng.choice([1899, 1900, 1969, 1970, 2000, 2023, 2024, 2100]), rng.randint(1, 12), 1)  # noqa: DTZ001
        day = first + timedelta(days=rng.choice([-3, -2, -1, 0, 14]))
        moment = day + timedelta(seconds=rng.choice([0, 86_399, rng.randrange(86_400)]))
        zoned = moment.replace(tzinfo=timezone(timedelta(minutes=rng.choice([-480, -210, 60, 345]))))
        return rng.choice(
            [
                None,
                *[day.date().isoformat()] * 4,
                moment.isoformat(" "),
                moment.isoformat(timespec="minutes"),
                f"{moment.isoformat()}.75Z",
                zoned.isoformat(),
            ]
        )

    return [
        {name: number() for name in NUMBERS}
        | {name: date() for name in DATES}
        | {"flag": rng.choice([None, True, False])}
        for _ in range(count)
    ]


def as_table(rows):
    return pd.DataFrame(rows).astype(dict.fromkeys([*NUMBERS, "flag"], float) | dict.fromkeys(DATES, "string"))


def schema_of(formulas):
    """The derived features have knots across any size of value, so that a score tells one value from another."""
    sizes = [10.0**power for power in range(-3, 13)]
    knots = (*(-size for size in reversed(sizes)), 0.0, *sizes)
    inputs = [Column(name, "numeric", knots=(-50.0, 500.0), special_codes=(CODE,), has_gaps=True) for name in NUMBERS]
    derived = [
        Column(f"f{number}", "numeric", knots=knots, has_gaps=True, formula=each.text)
        for number, each in enumerate(formulas)
    ]
    dates = tuple(Source(name, "date", has_gaps=True, density=(0.1, 0.0)) for name in DATES)
    return Schema((*inputs, Column("flag", "boolean", has_gaps=True), *derived), sources=dates)
