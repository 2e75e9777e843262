"""A feature's levels as a table prints them: its bands, knots or categories, then its codes and missing value."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from honam.export.table_rows import code_rows, row_for_missing
from honam.export.workbook.sheets import Cell
from honam.kinds.compact.tables import TableAxis
from honam.schema.columns import Column
from honam.schema.precision import number_text

LevelType = Literal[
    "Value", "Just below", "Just above", "Band", "Band above", "Category", "Group", "Unseen", "Code", "Missing"
]
AMOUNT_TYPES = ("Value", "Just below", "Just above", "Band", "Band above")


class Level(NamedTuple):
    type: LevelType
    label: str | float
    row: int
    """A table row of the feature, at which the term has this level's value."""
    cells: Sequence[int]
    """The cells of the axis whose training rows it counts."""
    lower_edge: float | None = None
    members: Sequence[str] = ()
    """A group's categories."""

    @property
    def text(self) -> str:
        """The level in a sentence."""
        label = self.label if isinstance(self.label, str) else number_text(self.label)
        return f"{self.type.lower()} {label}" if self.type in ("Just below", "Just above", "Code") else label


@dataclass(frozen=True)
class PrintedAxis:
    column: Column
    levels: list[Level]
    is_banded: bool

    @property
    def is_curve(self) -> bool:
        """Whether values between its levels are interpolated."""
        return self.column.is_continuous and not self.is_banded

    @property
    def key_titles(self) -> list[Cell]:
        """The headings of the cells that identify a level."""
        return ["Type", self.column.name, "Lower edge"] if self.is_banded else ["Type", self.column.name]

    def key(self, level: Level) -> list[Cell]:
        return [level.type, level.label, level.lower_edge] if self.is_banded else [level.type, level.label]


def printed_axis(axis: TableAxis, edges: Sequence[float] | None) -> PrintedAxis:
    """`edges` are the feature's band edges, or None if it is not banded."""
    column = axis.column
    if edges is not None:
        ordinary = _bands(axis, edges)
    elif column.is_continuous:
        ordinary = _knots(axis)
    elif column.type.is_flag:
        ordinary = [Level("Category", text, row, _cell(axis, row)) for row, text in enumerate(("false", "true"))]
    else:
        ordinary = _categories(axis)
    codes = [
        Level("Code", code, row, _cell(axis, row) if code in column.special_codes else [])
        for code, row in code_rows(column).items()
    ]
    missing = Level("Missing", "Missing", row_for_missing(column), _cell(axis, column.missing_row))
    return PrintedAxis(column, [*ordinary, *codes, missing], is_banded=edges is not None)


def _cell(axis: TableAxis, row: int) -> list[int]:
    return [int(axis.cell_positions[row])]


def _knots(axis: TableAxis) -> list[Level]:
    knots, all_knots = axis.column.knots, set(axis.column.knots)
    return [Level(*_as_written(knots[row], all_knots), row, [cell]) for cell, row in enumerate(axis.levels.tolist())]


def _as_written(knot: float, all_knots: Collection[float]) -> tuple[LevelType, float]:
    """Of a jump's two knots, one is the number that a person wrote, and the other is the nearest double to it."""
    above, below, digits = float(np.nextafter(knot, np.inf)), float(np.nextafter(knot, -np.inf)), len(repr(knot))
    if below in all_knots and len(repr(below)) < digits:
        return "Just above", below
    if above in all_knots and len(repr(above)) <= digits:
        return "Just below", above
    return "Value", knot


def _bands(axis: TableAxis, edges: Sequence[float]) -> list[Level]:
    knots = axis.column.knots
    band_of_cell = np.searchsorted(edges, np.array(knots)[axis.levels], side="right")
    # An edge that is just above a written number is printed as that number, which the lower band then includes.
    bounds = []
    for edge in edges:
        side, number = _as_written(edge, {float(np.nextafter(edge, -np.inf))})
        bounds.append((number, side == "Just above"))
    levels = []
    for band, (lower, upper) in enumerate(zip([None, *bounds], [*bounds, None], strict=True)):
        start = f"{number_text(lower[0])} {'<' if lower[1] else '≤'} " if lower else ""
        end = f" {'≤' if upper[1] else '<'} {number_text(upper[0])}" if upper else ""
        level = Level(
            type="Band above" if lower and lower[1] else "Band",
            label=f"{start}x{end}" if edges else "Any number",
            row=knots.index(edges[band - 1]) if lower else 0,
            cells=np.flatnonzero(band_of_cell == band).tolist(),
            lower_edge=lower[0] if lower else None,
        )
        levels.append(level)
    return levels


def _categories(axis: TableAxis) -> list[Level]:
    """Those with a cell of their own, the groups that share one, and then any other text."""
    column, pooled_row = axis.column, len(axis.column.categories)
    own_rows = [row for row in axis.levels.tolist() if row < pooled_row]
    levels = [Level("Category", column.categories[row], row, _cell(axis, row)) for row in own_rows]
    if others := sorted(set(range(pooled_row)).difference(own_rows)):
        members = [column.categories[row] for row in others]
        levels.append(Level("Group", "Less common categories", others[0], _cell(axis, others[0]), members=members))

    def uncounted_cell(row: int) -> list[int]:
        return [cell for cell in _cell(axis, row) if not any(cell in level.cells for level in levels)]

    if column.pooled:
        levels.append(Level("Group", "Rare categories", pooled_row, uncounted_cell(pooled_row), members=column.pooled))
    # Training rows count as unseen only if they were rare, and their names were not kept.
    cells = uncounted_cell(pooled_row) if column.pools_unknown else []
    return [*levels, Level("Unseen", "Any other category", column.unknown_row, cells)]
