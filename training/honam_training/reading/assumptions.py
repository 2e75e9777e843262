"""What was assumed in order to read a file, and the one line that tells the user."""

from collections.abc import Iterable
from typing import NamedTuple

from honam.errors import quoted
from honam_training.reading.lines import name_lines

LISTED_NAMES = 5


class Assumption(NamedTuple):
    template: str
    """Such as "a title on {}"."""
    subject: int | str
    """A line's number, or the name of a column or a sheet."""


def describe(assumed: Iterable[Assumption], file: str = "the file") -> list[str]:
    """One line, or none if nothing was assumed."""
    subjects: dict[str, list[int | str]] = {}
    for template, subject in dict.fromkeys(assumed):
        subjects.setdefault(template, []).append(subject)
    phrases = [template.format(_listed(own)) for template, own in subjects.items()]
    return [f"Assumed of {file}: {'; '.join(phrases)}."] if phrases else []


def _listed(subjects: list[int | str]) -> str:
    if lines := [subject for subject in subjects if isinstance(subject, int)]:
        return name_lines(lines)
    more = f" and {len(subjects) - LISTED_NAMES:,} more" if len(subjects) > LISTED_NAMES else ""
    return ", ".join(map(quoted, subjects[:LISTED_NAMES])) + more
