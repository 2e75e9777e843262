"""Reads the `interactions` option, as Python, a job file or a flag gives it."""

import csv
import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Literal

from honam.errors import InputError, quoted
from honam.kinds.compact.tables import MAX_TERM_SIZE

Interactions = Literal["auto", "all"] | int | list[tuple[str, ...]]

MAX_INTERACTIONS = 200
GROUP = re.compile(r'(?:"[^"]*"|[^,])+')  # up to the next comma that is outside double quotes


def parse_interactions(value: Any) -> Interactions:
    """From a word, a count, text such as `a:b,c:d:e`, or a list whose items are text such as `a:b` or lists of names.

    In text, a name that holds a comma or a colon goes in double quotes.
    """
    if isinstance(value, str):
        text = value.strip()
        if text in ("auto", "all"):
            return "auto" if text == "auto" else "all"
        groups = GROUP.findall(text)
        if not groups:
            raise _invalid(value)
        value = int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else groups
    if isinstance(value, Integral) and not isinstance(value, bool):
        count = int(value)
        _check_count(count)
        return count
    # An iterator would be empty at a second fit, and a set's order would change the model from run to run.
    if not isinstance(value, list | tuple):
        raise _invalid(value)
    terms = [_names(item) for item in value]
    _check_count(len(terms))
    return terms


def parse_named_interactions(text: str) -> list[list[str]]:
    """From text such as `a:b,c:d:e`, where no word or count may stand for them."""
    return [_split_at_colons(group) for group in GROUP.findall(text.strip())]


def interactions_text(terms: Iterable[Sequence[str]]) -> str:
    """The text that is read as these interactions."""

    def written(name: str) -> str:
        return '"' + name.replace('"', '""') + '"' if set(name) & set(',:"') else name

    return ",".join(":".join(map(written, term)) for term in terms)


def _names(item: Any) -> tuple[str, ...]:
    names = _split_at_colons(item) if isinstance(item, str) else item
    if not isinstance(names, list | tuple) or not 2 <= len(names) <= MAX_TERM_SIZE:
        raise _invalid(item)
    return tuple(names)


def _split_at_colons(text: str) -> list[str]:
    lines = csv.reader(text.splitlines(), delimiter=":", skipinitialspace=True)
    return [part.strip() for line in lines for part in line if part.strip()]


def _check_count(count: int) -> None:
    if not 0 <= count <= MAX_INTERACTIONS:
        message = f"A compact model has 0 to {MAX_INTERACTIONS} interactions, got {count}. 'all' gives the dense model."
        raise InputError("invalid_option", message)


def _invalid(value: Any) -> InputError:
    expected = f"'auto', 'all', a count, or a list of groups of 2 to {MAX_TERM_SIZE} features, such as a:b,c:d:e"
    return InputError("invalid_option", f"The interactions must be {expected}; got {quoted(value)}.")
