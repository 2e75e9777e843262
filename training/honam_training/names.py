"""Lists of column names, as flags give them."""

import csv
import io
from collections.abc import Iterable
from typing import Any


def split_names(value: Any) -> Any:
    """Text is split at commas, and a name that holds one can be put in double quotes. A list is left as it is."""
    if not isinstance(value, str):
        return value
    lines = csv.reader(io.StringIO(value, newline=""), skipinitialspace=True)
    return [name.strip() for line in lines for name in line if name.strip()]


def join_names(names: Iterable[str]) -> str:
    """The text that `split_names` reads as these names."""
    text = io.StringIO()
    csv.writer(text).writerow(names)
    return text.getvalue().removesuffix("\r\n")
