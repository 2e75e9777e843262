"""Reads the `interactions` option, as Python, a job file or a flag gives it."""

import csv
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Literal

from honam.errors import InputError, quoted
from honam.kinds.compact.tables import MAX_TERM_SIZE

Interactions = Literal["auto", "all"] | int | list[tuple[str, ...]]

MAX_INTERACTIONS = 200


def parse_interactions(value: Any) -> Interactions:
    """From a word, a count, text such as `a:b,c:d:e`, or a list whose items are such text or sequences of names."""
    if isinstance(value, str):
        text = value.strip()
        if text in ("auto", "all"):
            return "auto" if text == "auto" else "all"
        value = int(text) if text.isascii() and text.isdigit() else _split(text, ",")
    if isinstance(value, Integral) and not isinstance(value, bool):
        count = int(value)
        _check_count(count)
        return count
    if not isinstance(value, Iterable):
        raise _invalid(value)
    terms = [_names(item) for item in value]
    _check_count(len(terms))
    return terms


def _names(item: Any) -> tuple[str, ...]:
    names = _split(item, ":") if isinstance(item, str) else item
    if not isinstance(names, list | tuple) or not 2 <= len(names) <= MAX_TERM_SIZE:
        raise _invalid(item)
    return tuple(names)


def _split(text: str, separator: str) -> list[str]:
    """Double quotes protect a separator."""
    if not text:
        raise _invalid(text)
    lines = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
    return [part.strip() for line in lines for part in line if part.strip()]


def _check_count(count: int) -> None:
    if not 0 <= count <= MAX_INTERACTIONS:
        message = f"A compact model has 0 to {MAX_INTERACTIONS} interactions, got {count}. 'all' gives the dense model."
        raise InputError("invalid_option", message)


def _invalid(value: Any) -> InputError:
    expected = f"'auto', 'all', a count, or groups of 2 to {MAX_TERM_SIZE} features such as age:income,hour:season:temp"
    return InputError("invalid_option", f"The interactions must be {expected}; got {quoted(value)}.")
