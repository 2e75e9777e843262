"""What had to be assumed about a batch of inputs, kept compactly until a message is wanted."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from honam.arrays import Ints
from honam.errors import quoted
from honam.kernels.locate import CLAMPED, UNEXPECTED_MISSING, UNSEEN_CATEGORY

MAX_WARNINGS = 100
MAX_RECORDED_EXTRA_KEYS = 3
# Flags that the encoder adds to those of the knot search.
RARE_CATEGORY, UNSEEN_CODE = UNSEEN_CATEGORY + 1, UNSEEN_CATEGORY + 2


class FlagText(NamedTuple):
    code: str
    problem: str
    handling: str


FLAGS = {
    CLAMPED: FlagText("out_of_range", "the number is outside the training range", "it is held at the edge"),
    # Release 1's files must give the answers that they gave, and this wording is part of them.
    UNEXPECTED_MISSING: FlagText(
        "unexpected_missing", "it is missing, and training had no gaps", "the average effect is used"
    ),
    UNSEEN_CATEGORY: FlagText("unseen_category", "the category was not seen in training", "the average effect is used"),
    RARE_CATEGORY: FlagText(
        "unseen_category", "the category was rare or not seen in training", "the rare categories' effect is used"
    ),
    UNSEEN_CODE: FlagText("unseen_category", "the special code was not seen in training", "the average effect is used"),
}


@dataclass(frozen=True)
class InputWarning:
    """Something that was assumed in order to score a row.

    Attributes:
        code: `out_of_range`, `unexpected_missing`, `unseen_category` or `extra_column`.
        row: Counted from 0. None for a whole column of a data frame.
        feature: The feature, or the extra key.
        message: The same in words.
    """

    code: str
    row: int | None
    feature: str
    message: str


def as_of_a_table(warnings: list[InputWarning]) -> list[InputWarning]:
    """For a table that was scored as a list of rows: its extra column is in no one row."""
    return [replace(each, row=None) if each.code == "extra_column" else each for each in warnings]


class InputWarnings(NamedTuple):
    """Every warning about one batch."""

    features: tuple[str, ...]
    flags: Ints
    """[rows, features]: 0, or a key of `FLAGS`."""
    flag_count: int
    extra_keys: dict[int | None, tuple[str, ...]]
    """The keys that are not inputs, for each row that has any. A data frame's are under None."""

    def first_row_of_extra_keys(self) -> dict[str, int | None]:
        first_rows: dict[str, int | None] = {}
        previous = None
        for row, keys in self.extra_keys.items():
            if keys is not previous:  # rows with the same keys share one tuple
                for key in keys:
                    first_rows.setdefault(key, row)
            previous = keys
        return first_rows

    def for_response(self) -> tuple[list[InputWarning], int]:
        """The first `MAX_WARNINGS`, with each extra key named once, and the number that were left out."""
        if not self.flag_count and not self.extra_keys:
            return [], 0
        extra = self.first_row_of_extra_keys()
        room = MAX_WARNINGS - min(self.flag_count, MAX_WARNINGS // 2)  # ignored keys must not hide what changed a score
        listed = [_extra_key_warning(key, row) for key, row in islice(extra.items(), room)]
        for cell in np.flatnonzero(self.flags != 0)[: MAX_WARNINGS - len(listed)].tolist():
            row, feature = divmod(cell, len(self.features))
            listed.append(self._flag_warning(row, feature, place=f"Row {row}, "))
        return listed, self.flag_count + len(extra) - len(listed)

    def rows_with_any(self) -> Container[int | None]:
        if None in self.extra_keys:
            return range(len(self.flags))
        flagged = np.flatnonzero(self.flags.any(axis=1)).tolist() if self.flag_count else ()
        return {*self.extra_keys, *flagged}

    def for_row(self, row: int) -> list[InputWarning]:
        """One row's own, for its audit record. The response's list stops at a limit, so it cannot supply them."""
        listed = _recorded_key_warnings(self.extra_keys.get(row) or self.extra_keys.get(None, ()), row)
        if self.flag_count:
            place = "Row 0, " if len(self.flags) == 1 else ""  # a single row's record repeats its response
            listed += [self._flag_warning(row, feature, place) for feature in np.flatnonzero(self.flags[row]).tolist()]
        return listed[:MAX_WARNINGS]

    def _flag_warning(self, row: int, feature: int, place: str = "") -> InputWarning:
        text, name = FLAGS[int(self.flags[row, feature])], self.features[feature]
        return InputWarning(text.code, row, name, f"{place}{quoted(name)}: {text.problem}, so {text.handling}.")


def _recorded_key_warnings(keys: tuple[str, ...], row: int) -> list[InputWarning]:
    """One for each of a few extra keys. With more, the last counts the rest, which would outweigh the decision."""
    listed = [_extra_key_warning(key, row) for key in keys[:MAX_RECORDED_EXTRA_KEYS]]
    if (unlisted := len(keys) - len(listed)) > 0:
        key = listed[-1].feature
        message = f"{quoted(key)} and {unlisted:,} more key(s) are not inputs of this model, and are ignored."
        listed[-1] = InputWarning("extra_column", row, key, message)
    return listed


def _extra_key_warning(key: str, row: int | None) -> InputWarning:
    return InputWarning("extra_column", row, key, f"{quoted(key)} is not an input of this model, and is ignored.")
