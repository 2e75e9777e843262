"""Dates, times and durations as categories. They are never numbers."""

import re
from datetime import date, datetime, time, timedelta

import numpy as np

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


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
