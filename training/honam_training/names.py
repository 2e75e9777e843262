"""Lists of column names, as flags give them."""

import csv
from typing import Any


def split_names(value: Any) -> Any:
    """Text is split at commas, and a name that holds one can be put in double quotes. A list is left as it is."""
    if not isinstance(value, str):
        return value
    return [
        name.strip() for line in csv.reader(value.splitlines(), skipinitialspace=True) for name in line if name.strip()
    ]
