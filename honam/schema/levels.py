"""Which of a feature's values a user points at, with a `level` or with a range."""

import math
from collections.abc import Mapping

from honam.errors import InputError, nearest_hint, quoted
from honam.schema.columns import Column
from honam.schema.precision import readable_texts
from honam.schema.target import Label
from honam.schema.values import UNSEEN, CategoryReader, CellError

MISSING, RARE = "missing", "rare"


def range_ends(start: float | None, to: float | None, before: float | None) -> tuple[float, float]:
    """The least and the greatest number in a range. `start` and `to` are in it, and `before` is not."""
    if to is not None and before is not None:
        raise ValueError("A range has one upper end, 'to' or 'before', not both")
    low = -math.inf if start is None else start
    if before is not None:
        return low, math.nextafter(before, -math.inf)
    return low, math.inf if to is None else to


def describe_range(start: float | None, to: float | None, before: float | None) -> str:
    """The ends that it has, each after a space: " from 1 up to 5"."""
    ends = {"from": start, "up to": to, "until before": before}
    return "".join(f" {end}" for end in describe_ends(ends))


def describe_ends(ends: Mapping[str, float | None]) -> list[str]:
    """Each end that is given, after its words."""
    given = {words: end for words, end in ends.items() if end is not None}
    return [f"{words} {text}" for words, text in zip(given, readable_texts(list(given.values())), strict=True)]


def level_row(column: Column, level: Label | None, *, code: str) -> int:
    """The row of a category, the rare categories, a special code or the missing value, within the feature.

    Raises:
        InputError: With this `code`, if the feature has no such level.
    """

    def refusal(cause: str) -> InputError:
        return InputError(code, f"{quoted(column.name)} {cause}", feature=column.name)

    try:
        value = _read_level(column, level)
    except CellError as error:
        raise refusal(f"has no such level: {error}.") from None
    if math.isnan(value):
        return column.missing_row
    if column.is_continuous:
        if value not in column.special_codes:
            advice = "For an amount, give a range that starts and ends at it."
            raise refusal(f"had no special code {quoted(level)} in training. {advice}")
        return column.levels + column.special_codes.index(value)
    if value == UNSEEN:
        hint = nearest_hint(str(level), column.categories)
        if column.pooled_count:
            hint += f" Rare categories share the level {quoted(RARE)}."
        raise refusal(f"has no category {quoted(level)} with an effect of its own.{hint}")
    return int(value)


def _read_level(column: Column, level: Label | None) -> float:
    """As the cell of a request is read, but for two words. A category of the same name comes before either."""
    if isinstance(level, str) and level.casefold() not in map(str.casefold, column.categories):
        if level.casefold() == MISSING:
            return math.nan
        if level.casefold() == RARE and column.pooled_count:
            return len(column.categories)
    if column.type.is_text:
        return CategoryReader((name, code) for code, name in enumerate(column.categories))(level)
    return column.reader()(level)
