"""Weka's and OpenML's ARFF files.

The cells are split by `csv` and stay text. SciPy's reader refuses string attributes, and makes floats of ids.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import pandas as pd

from honam.errors import quoted
from honam.schema.binding import refuse_repeats
from honam_training.problems import refusal
from honam_training.reading.delimited import decoded_lines
from honam_training.reading.lines import Cells, Line
from honam_training.reading.part import Part

ATTRIBUTE = re.compile(r"""@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(.+)""", re.IGNORECASE)
QUOTE = re.compile("['\"]")


def arff_parts(file: IO[bytes], encoding: str | None, cells_per_part: int) -> Iterator[Part]:
    """Parts of text, indexed by line number. Nominal attributes are categorical, even if their levels are numbers."""
    numbered = enumerate(map(str.strip, decoded_lines(file, encoding)), 1)
    lines = ((number, text) for number, text in numbered if text and not text.startswith("%"))
    types = _attribute_types(lines)
    nominal = frozenset(name for name, declared in types.items() if declared.startswith("{"))
    rows = (_row(number, text, len(types)) for number, text in lines)
    size = max(1, cells_per_part // len(types))
    chunk = list(islice(rows, size))
    while True:
        index = pd.Index([number for number, _ in chunk], dtype="int64", name="line")
        frame = pd.DataFrame([cells for _, cells in chunk], index, list(types), dtype="string[pyarrow]")
        yield Part(frame, categorical=nominal)
        if not (chunk := list(islice(rows, size))):
            return


def _attribute_types(lines: Iterator[tuple[int, str]]) -> dict[str, str]:
    """Reads up to and including the line `@data`."""
    attributes: list[tuple[str, str]] = []
    for number, text in lines:
        if text.lower().startswith("@data") and attributes:
            refuse_repeats(name for name, _ in attributes)
            return dict(attributes)
        if match := ATTRIBUTE.fullmatch(text):
            name = re.sub(r"\\(.)", r"\1", match[1][1:-1]) if QUOTE.match(match[1]) else match[1]
            if match[2].lower().startswith("relational"):
                raise refusal(f"The attribute {quoted(name)} is relational, so the file is not one table.")
            attributes.append((name, match[2]))
        elif not text.lower().startswith("@relation"):
            raise refusal(f"Line {number} is not part of an ARFF header: {quoted(text)}.")
    raise refusal("The ARFF file has no @data line.")


def _row(number: int, text: str, width: int) -> Line:
    if text.startswith("{"):
        raise refusal(f"Line {number} is sparse ARFF, which cannot be read. Save the file as dense ARFF or CSV.")
    cells = _split(number, text)
    if len(cells) != width:
        raise refusal(f"Line {number} has {len(cells)} cells, and the header {width} attributes.")
    return number, ["" if cell.strip() == "?" else cell for cell in cells]


def _split(number: int, text: str) -> Cells:
    quote = match[0] if (match := QUOTE.search(text)) else "'"
    try:
        cells = next(csv.reader([text], quotechar=quote, escapechar="\\", skipinitialspace=True))
    except csv.Error as error:
        raise refusal(f"Line {number} cannot be split into cells: {error}.") from None
    # A line may use both kinds of quote, of which `csv` knows one.
    other = '"' if quote == "'" else "'"
    return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == other else cell for cell in cells]
