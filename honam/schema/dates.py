"""Dates, times and durations: as categories, and the one rule by which a cell is read as a moment."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

import numpy as np

DateOrder = Literal["dmy", "mdy"]
"""Whether 01/02/2024 has the day or the month first."""

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
EITHER_ORDER = "could have the day or the month first"
EPOCH, SECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(seconds=1)
NAIVE_EPOCH = EPOCH.replace(tzinfo=None)

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for size in (3, 4, len(name))}
_NAME = rf"(?P<month>{'|'.join(MONTHS)})\.?"
_DAY, _YEAR, _GAP = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)", r"[-/., ]{0,2}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_TIME = (
    r"(?:(?:,? |[T:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d*)?)?\s?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?P<first>\d\d?)[-/.](?P<next>\d\d?)[-/.]{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}{_NAME}{_GAP}{_DAY}",
    rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}(?:[-/ ]|, ?){_YEAR}",
)
_MONTHS = (
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])",
    r"(?P<month>0?[1-9]|1[0-2])[-/.](?P<year>(?:19|20)\d\d)",
    rf"{_NAME}{_GAP}{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}{_NAME}",
)
_DIGITS = r"(?P<year>(?:18|19|20|21|99)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
SPELLINGS = [
    re.compile(pattern, re.IGNORECASE) for pattern in (*(_WEEKDAY + day + _TIME for day in _DAYS), *_MONTHS, _DIGITS)
]


def is_temporal(cell: object) -> bool:
    """Whether the cell is a date, a time, a duration or a pandas period."""
    return isinstance(cell, date | time | timedelta | np.datetime64 | np.timedelta64) or type(cell).__name__ == "Period"


def temporal_text(cell: object) -> str:
    """One spelling for each value, whatever type holds it. Midnight with no time zone is the date alone."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]").item()
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):
        return str(timedelta(cell.days, cell.seconds, cell.microseconds))  # pandas' subclass prints another way
    return str(cell)


def parse_iso_date(text: str) -> datetime | None:
    """The moment that an ISO 8601 date names, with or without a time. None for any other text."""
    try:
        return datetime.fromisoformat(text) if ISO_DATE.match(text) else None
    except ValueError:
        return None


def date_parts(text: str) -> dict[str, str] | None:
    """The named parts of text that is spelt as a date or a month, whether or not it has one reading."""
    for spelling in SPELLINGS:
        if match := spelling.fullmatch(text):
            return {name: part.lower() for name, part in match.groupdict().items() if part}
    return None


def shown_order(texts: Iterable[str]) -> DateOrder | None:
    """The order of the first date that can have only one, as 31/01/2024 does. A column keeps to one order."""
    for text in texts:
        if not ISO_DATE.match(text) and (order := _only_order(date_parts(text) or {})):
            return order
    return None


def parse_date(text: str, order: DateOrder | None = None) -> datetime:
    """The moment that the text names. A month is its first day.

    Raises:
        ValueError: It is no date, or has two readings. The message completes a sentence that starts with the text.
    """
    if moment := parse_iso_date(text):
        return moment
    if (parts := date_parts(text)) is None:
        raise ValueError("is not a date, such as 2024-01-31")
    if len(parts["year"]) == 2:
        raise ValueError("has a year of two digits, which could be in any century. Write all four")
    if "first" in parts:
        is_day_first = _order_of(parts, order) == "dmy"
        parts |= {
            "day": parts["first" if is_day_first else "next"],
            "month": parts["next" if is_day_first else "first"],
        }
    year, month, day = int(parts["year"]), MONTHS.get(parts["month"]) or int(parts["month"]), int(parts.get("day", 1))
    hour = int(parts.get("hour", 0))
    if "half" in parts and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    zone = parts.get("zone", "").strip("zutcgm")
    clock = f"{hour:02}:{parts.get('minute', '00')}:{parts.get('second', '00')}{zone}"
    with suppress(ValueError):
        return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}")
    raise ValueError("is not a real date or time")


def seconds_of(moment: datetime) -> float:
    """Its whole seconds since 1970. A moment with no time zone is taken to be in UTC."""
    return float((moment - (EPOCH if moment.tzinfo else NAIVE_EPOCH)) // SECOND)


def _only_order(parts: dict[str, str]) -> DateOrder | None:
    first, following = int(parts.get("first", 0)), int(parts.get("next", 0))
    return "dmy" if first > 12 >= following else "mdy" if following > 12 >= first else None


def _order_of(parts: dict[str, str], order: DateOrder | None) -> DateOrder | None:
    own = _only_order(parts)
    if own and order and own != order:
        names = {"dmy": "day", "mdy": "month"}
        raise ValueError(f"has the {names[own]} first, in a column that has the {names[order]} first")
    if not (own or order) and int(parts["first"]) != int(parts["next"]):
        raise ValueError(f"{EITHER_ORDER}. The year first, as in 2024-01-31, has one reading")
    return own or order
