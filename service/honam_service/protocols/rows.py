"""Rows from the column-wise and positional forms that both protocols allow."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from honam.errors import InputError, quoted
from honam.kinds.interface import Decomposition
from honam.schema.binding import refuse_repeats
from honam.schema.target import Label
from honam.scoring.options import ScoringOptions
from honam_service.settings import Settings

Row = dict[str, Any]


class Parameters(BaseModel):
    """Clients add their own, such as `priority`, so unknown ones are let through."""

    model_config = ConfigDict(strict=True)

    top_interactions: NonNegativeInt = 10
    decomposition: Decomposition = "centred"
    strict: bool | None = None
    explained_class: Label | None = Field(None, alias="class")

    def options(self, settings: Settings, contributions: bool) -> ScoringOptions:
        return ScoringOptions(
            contributions=contributions,
            top_interactions=self.top_interactions,
            decomposition=self.decomposition,
            strict=settings.strict if self.strict is None else self.strict,
            explained_class=self.explained_class,
        )


def rows_from_columns(names: Sequence[str], columns: Sequence[Sequence[Any]], settings: Settings) -> list[Row]:
    """Dict rows from one sequence of values for each column."""
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            message = f"{quoted(name)} has {len(column)} values, and {quoted(names[0])} has {len(columns[0])}."
            raise InputError("invalid_rows", message, feature=name)
    settings.enforce("max_score_rows", len(columns[0]) if columns else 0, "rows")
    return rows_from_lists(names, list(zip(*columns, strict=True)), settings)


def rows_from_lists(names: Sequence[str], lists: Sequence[Any], settings: Settings) -> list[Row]:
    """Dict rows from one list of values for each row, in the order of `names`."""
    refuse_repeats(names)
    settings.enforce("max_score_rows", len(lists), "rows")
    for number, cells in enumerate(lists):
        if not isinstance(cells, list | tuple) or len(cells) != len(names):
            raise InputError("invalid_row", f"Row {number} must list one value for each of {quoted(names)}.", number)
    return [dict(zip(names, cells, strict=True)) for cells in lists]
