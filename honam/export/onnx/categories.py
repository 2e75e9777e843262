"""From a category's text to its table row, by the rules of `Spellings`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
from onnx import TensorProto

from honam.export.onnx.graph import ML_DOMAIN, Graph, Tensor
from honam.export.spellings import SPACES, Row, Spellings
from honam.export.table_rows import Accepted
from honam.schema.columns import Column
from honam.schema.values import NUMBER, loose_key

MISSING, REFUSED, UNLISTED = -1, -2, -3
WORDS_IN_A_PATTERN = 500  # RE2 refuses a pattern that needs over 8 MB
DATE = r"\d{4}-\d\d-\d\d"
# The spellings that are listed for every known number or date, and so are unknown if they are not listed.
PLAIN_NUMBER = r"\d+|-[1-9]\d*|-?[1-9]\d*\.0|-?(0|[1-9]\d*)\.\d*[1-9]"
PLAIN_DATE = rf"{DATE}( ([01]\d|2[0-3]):\d\d:\d\d)?"


def read_category(graph: Graph, column: Column, accepted: Accepted) -> Tensor:
    """[rows]: the table row, with NaN for a missing value, and infinity for text that is refused."""
    text, spellings = Tensor(column.name), Spellings(column)
    rows = _listed(column, spellings) | {"": MISSING}
    codes = graph.op(
        "LabelEncoder",
        text,
        domain=ML_DOMAIN,
        keys_strings=list(rows),
        values_int64s=[REFUSED if row is None else row for row in rows.values()],
        default_int64=UNLISTED,
    )
    if accepted.unknown:
        is_unlisted = graph.op("Equal", codes, UNLISTED)
        unlisted = graph.op("Where", is_unlisted, text, np.array("", object))  # which spares the rest the search
        is_unknown = graph.op("And", is_unlisted, graph.op("Not", _may_be_known(graph, unlisted, spellings)))
        codes = graph.op("Where", is_unknown, column.unknown_row, codes)
    numbers = graph.op("Where", graph.op("Less", codes, 0), np.inf, graph.op("Cast", codes, to=TensorProto.DOUBLE))
    return graph.op("Where", graph.op("Equal", codes, MISSING), np.nan, numbers)


def _listed(column: Column, spellings: Spellings) -> dict[str, Row]:
    """The usual spellings. ONNX can change letter case only through a locale, which a machine may not have."""
    listed = spellings.dates | spellings.numbers
    listed |= {f"{number}.0": row for number, row in spellings.numbers.items() if "." not in number}
    for category in spellings.exact:
        for text in (category, category.lower(), category.upper(), category.title(), category.capitalize()):
            if isinstance(key := loose_key(text, column.has_dates), str) and key in spellings.words:
                forms = unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)
                listed |= {form: spellings.words[key] for form in forms if loose_key(form, column.has_dates) == key}
    return listed | spellings.exact


def _may_be_known(graph: Graph, text: Tensor, spellings: Spellings) -> Tensor:
    def matches(pattern: str) -> Tensor:
        return graph.op("RegexFullMatch", text, pattern=f"(?s){pattern}")

    spaces, words = f"{_any_of(SPACES)}*", ["", *_word_patterns(spellings)]
    batches = (words[start : start + WORDS_IN_A_PATTERN] for start in range(0, len(words), WORDS_IN_A_PATTERN))
    tests = [matches(f"{spaces}(?:{'|'.join(batch)}){spaces}") for batch in batches]
    if spellings.doubtful_characters:
        tests.append(matches(f".*{_any_of(spellings.doubtful_characters)}.*"))
    shapes = (spellings.numbers, NUMBER.pattern, PLAIN_NUMBER), (spellings.dates, f"{DATE}.*", PLAIN_DATE)
    for known, shape, plain in shapes:
        if known:
            tests.append(graph.op("And", matches(f"{spaces}{shape}{spaces}"), graph.op("Not", matches(plain))))
    return reduce(lambda left, right: graph.op("Or", left, right), tests)


def _word_patterns(spellings: Spellings) -> Iterator[str]:
    """For each word, a pattern that matches whatever folds to it."""
    unfolded: dict[str, str] = {}
    for character, folded in spellings.folds.items():
        unfolded[folded] = unfolded.get(folded, "") + character
    pieces = re.compile("|".join([*(pair for pair in unfolded if len(pair) > 1), "."]), re.DOTALL)

    def pattern(piece: str) -> str:
        letters = "".join(_any_of(letter + unfolded.get(letter, "")) for letter in piece)
        return letters if len(piece) == 1 else f"(?:{letters}|{_any_of(unfolded[piece])})"

    return ("".join(map(pattern, pieces.findall(word))) for word in spellings.words)


def _any_of(characters: Iterable[str]) -> str:
    return "[" + "".join(each if each.isalnum() else f"\\x{{{ord(each):x}}}" for each in characters) + "]"
