"""A user's own bands for protected numbers, such as ages of 62 and over."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from honam.errors import InputError, quoted
from honam.records.findings import MAX_GROUPS
from honam.schema.precision import readable_texts
from honam.schema.values import CellError, read_number

Bands = Mapping[str, Sequence[float]]
"""For each column, the ascending values at which a new band starts."""


def parse_bands(given: Bands | str | None) -> dict[str, list[float]]:
    """From a mapping, or from text such as `age=25,62;income=30000`."""
    if isinstance(given, str):
        parts = [part.rpartition("=") for part in given.split(";") if part.strip()]
        bands = {name.strip(): _edges(name.strip(), edges.split(","), given) for name, _, edges in parts}
        if len(bands) < len(parts):
            raise _invalid(given)
        return bands
    if given is not None and not isinstance(given, Mapping):
        raise _invalid(given)
    return {name: _edges(name, edges, given) for name, edges in (given or {}).items()}


def band_names(edges: Sequence[float]) -> list[str]:
    """One more than there are edges."""
    texts = readable_texts(edges)
    inner = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return [f"under {texts[0]}", *inner, f"{texts[-1]} and over"]


def _edges(name: str, cells: Any, given: object) -> list[float]:
    try:
        edges = [] if isinstance(cells, str) else [read_number(cell) for cell in cells]
    except (CellError, TypeError):
        raise _invalid(given) from None
    is_ascending = all(low < high for low, high in pairwise(edges))
    if not (name and 0 < len(edges) < MAX_GROUPS and is_ascending and all(map(math.isfinite, edges))):
        raise _invalid(given)
    return edges


def _invalid(given: object) -> InputError:
    rule = f"each column once, with 1 to {MAX_GROUPS - 1} ascending numbers at which a band starts"
    return InputError("invalid_option", f"Bands name {rule}, as in age=25,62;income=30000. Got {quoted(given)}.")
