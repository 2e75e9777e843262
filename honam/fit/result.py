"""What every recipe returns."""

from typing import Any, NamedTuple

from honam.arrays import Floats
from honam.kinds.interface import ScoreFunction


class RecipeResult(NamedTuple):
    function: ScoreFunction
    summary: dict[str, Any]
    """What the recipe chose, for the record. Each has its own keys."""
    intervals: Floats | None = None
    """As `Model.intervals`."""
    dense: ScoreFunction | None = None
    """For a compact model, the dense one that it was distilled from."""
    was_cut_short: bool = False
    """Whether the time budget stopped any of the work."""
