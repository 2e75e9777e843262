"""A caller's choice of the rows that a report is measured on, and of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from honam.records.bands import Bands
from honam.schema.conversion import Rows


class ColumnOptions(TypedDict, total=False):
    """`Registry.fairness` describes each."""

    outcome: str | None
    duration: str | None
    weight: str | None
    protected: Sequence[str] | None
    bands: Bands | str | None


class RowOptions(ColumnOptions, total=False):
    data: Rows | None


@dataclass(frozen=True)
class RowChoice:
    """`RowOptions`, with None for what was not given."""

    data: Rows | None = None
    outcome: str | None = None
    weight: str | None = None
    protected: Sequence[str] | None = None
    bands: Bands | str | None = None
    duration: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.protected, str):
            object.__setattr__(self, "protected", [self.protected])
