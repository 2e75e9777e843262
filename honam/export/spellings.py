"""The other spellings that the service reads as a known category, in a form that SQL and ONNX can test.

Neither can normalise Unicode or parse a date as `loose_key` does. So an export matches the spellings that it can, and
takes text for an unknown category only where it could be no other spelling of a known one. The rest gets no score.
"""

import unicodedata
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache, cached_property
from itertools import pairwise

from honam.export.table_rows import category_rows
from honam.schema.columns import Column
from honam.schema.dates import temporal_text
from honam.schema.values import loose_key, normalise_text

LAST_FOLDED = 0x2FFFF  # no later character is a space, or has a letter case or a decomposition
LAST_IN_ONE_UNIT = "\uffff"  # of UTF-16, which SQL Server translates unit by unit
SPACES = "".join(filter(str.isspace, map(chr, range(ord(LAST_IN_ONE_UNIT)))))

Row = int | None
"""A table row, or None for a spelling that fits several categories, which the service refuses."""


class Spellings:
    """Of one categorical column.

    Attributes:
        exact: Each category's own text, which is tried first.
        words: The categories that are no number or date, as `normalise_text` gives them.
        numbers: The categories that are numbers, with no exponent and no needless zero.
        dates: The categories that are dates, in the spellings that databases print.
    """

    def __init__(self, column: Column) -> None:
        self.exact = category_rows(column)
        rows: dict[str | Decimal | datetime, Row] = {}
        for text, row in self.exact.items():
            key = loose_key(text, column.has_dates)
            rows[key] = row if rows.get(key, row) == row else None
        self.words = {key: row for key, row in rows.items() if isinstance(key, str)}
        self.numbers = {_plain_number(key): row for key, row in rows.items() if isinstance(key, Decimal)}
        self.dates = {text: row for key, row in rows.items() if isinstance(key, datetime) for text in _printed(key)}
        self._all_words = "\0".join(self.words)

    @cached_property
    def folds(self) -> dict[str, str]:
        """What to put for a character, so that a word in another letter case becomes one of `words`."""
        letters = set(self._all_words + unicodedata.normalize("NFD", self._all_words))
        folds = {
            character: folded
            for character, folded in _folds().items()
            if folded in letters and character.isascii() == folded.isascii()
            if max(character, folded) <= LAST_IN_ONE_UNIT
        }
        # The two letters in everyday use that fold to a pair. In "sss", it would not be known which pair.
        pairs = {"İ": "i\u0307"} if "sss" in self._all_words else {"İ": "i\u0307", "ß": "ss"}
        return folds | {character: pair for character, pair in pairs.items() if pair in self._all_words}

    @cached_property
    def doubtful_characters(self) -> list[str]:
        """After `folds`, only text that holds one of these can still be another spelling of one of `words`."""
        marks = {mark for letter in set(self._all_words) for mark in unicodedata.normalize("NFD", letter)[1:]}
        decomposed = unicodedata.normalize("NFD", self._all_words)
        for pair in set(pairwise(decomposed)):
            if all(map(unicodedata.combining, pair)):  # which may come in either order
                marks.update(pair)
        letters = set(self._all_words)
        unfolded = {
            character
            for character, folded in _folds().items()
            if character not in self.folds
            if not marks.isdisjoint(folded) or (letters.issuperset(folded) and folded in self._all_words)
        }
        return sorted(marks | unfolded)


@cache
def _folds() -> dict[str, str]:
    """Each character that `normalise_text` changes, other than a space."""
    pairs = ((character, normalise_text(character)) for character in map(chr, range(LAST_FOLDED + 1)))
    return {character: folded for character, folded in pairs if folded and folded != character}


def _plain_number(number: Decimal) -> str:
    text = format(number, "f") if number else "0"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def _printed(moment: datetime) -> Iterator[str]:
    texts = [temporal_text(moment), moment.isoformat(" "), moment.isoformat("T"), moment.isoformat(" ", "milliseconds")]
    return (text for text in texts if datetime.fromisoformat(text) == moment)
