"""A table as a list of cells, which a row indexes and interpolates.

A CASE would need several numbers for each of thousands of cells, and a join for each table would soon pass SQLite's 64.
"""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from sqlglot import exp
from sqlglot.dialects import Dialect
from sqlglot.expressions import Expr

from honam.arrays import Floats, Ints
from honam.export.sql.cases import table_case
from honam.export.sql.inputs import Input
from honam.export.sql.query import Query, Step
from honam.export.sql.syntax import MAX_CHAIN, cast, chain, double, integer, minus, times, total
from honam.kinds.compact.tables import Table, TableAxis

DIGITS = 10
"""Of a table's largest cell. All 17 would nearly double the query, and take more models past BigQuery's limit."""


class Position(NamedTuple):
    """Where a row lies on one axis: its cell, and for a number the fraction of the way to the next."""

    cell: Expr
    fraction: Expr | None


class Stored(NamedTuple):
    """One table's cells: an array, or else text that gives each the same width."""

    cells: Expr
    cell_width: Expr | None


class Lookups:
    """Defines terms by their cells. Tables that cut a feature alike share the position on that axis."""

    def __init__(self, query: Query, inputs: dict[int, Input]) -> None:
        self._query, self._inputs = query, inputs
        self._positions: dict[tuple[int, bytes], Position] = {}
        self._cell_widths: dict[int, Expr] = {}
        self._first_index: int = Dialect.get_or_raise(query.engine.dialect).INDEX_OFFSET

    def term(self, table: Table, hints: Sequence[Sequence[str]]) -> list[Expr]:
        """The term's value for each output. `hints` has the words to name each output's cells by."""
        values, positions = table.values, []
        for place, (feature, axis) in enumerate(zip(table.features, table.axes, strict=True)):
            kept, cell_of = _distinct_cells(axis, np.moveaxis(values, place, 0))
            values = values.take(kept, place)
            positions.append(self._position(feature, axis, cell_of))
        shape = values.shape[:-1]
        strides = [int(np.prod(shape[place + 1 :])) for place in range(len(shape))]
        steps = [
            position.cell if stride == 1 else times(position.cell, integer(stride))
            for position, stride in zip(positions, strides, strict=True)
        ]
        names = [axis.column.name for axis in table.axes]
        first_cell = self._query.define(Step.CELLS, "cell", names, total(steps))
        sloping = [(fraction, stride) for (_, fraction), stride in zip(positions, strides, strict=True) if fraction]
        # A cell past the row's own is read even where its weight is 0, so the list ends in zeros.
        padding = np.zeros(sum(stride for _, stride in sloping))
        results = []
        for output, own_hints in enumerate(hints):
            cells = np.append(_rounded(values[..., output]), padding)
            stored = self._store(cells.tolist(), shape[-1], own_hints)
            results.append(self._interpolate(stored, first_cell, 0, sloping))
        return results

    def _position(self, feature: int, axis: TableAxis, cell_of: Ints) -> Position:
        key = feature, axis.levels.tobytes() + cell_of.tobytes()
        if key not in self._positions:
            query, names = self._query, [axis.column.name]
            value = table_case(query.syntax, [(self._inputs[feature], axis)], cell_of.astype(np.float64))
            if axis.column.is_continuous:
                position = query.define(Step.EFFECTS, "position", names, double(value))
                whole = exp.Floor(this=position)
                fraction = query.define(Step.CELLS, "fraction", names, minus(position, whole))
                self._positions[key] = Position(cast(whole, exp.DType.INT), fraction)
            else:
                self._positions[key] = Position(query.define(Step.EFFECTS, "position", names, value), None)
        return self._positions[key]

    def _store(self, cells: list[float], row_length: int, hints: Sequence[str]) -> Stored:
        query, packed_type = self._query, self._query.engine.packed_type
        per_line = row_length * ceil(len(cells) / row_length / MAX_CHAIN)
        starts = range(0, len(cells), per_line)
        if packed_type is None:
            texts = [query.syntax.digits(cell) for cell in cells]
            lines = [exp.Var(this=", ".join(texts[start : start + per_line])) for start in starts]
            value: Expr = exp.Array(expressions=lines)
            if query.engine.dialect == "postgres":
                value = cast(value, "DOUBLE PRECISION[]")  # an array of decimals is searched from its start
            return Stored(query.define(Step.TABLES, "table", hints, value), None)
        width = max(len(repr(cell)) for cell in cells) + 1
        texts = [repr(cell).rjust(width) for cell in cells]
        parts: list[Expr] = [exp.Literal.string("".join(texts[start : start + per_line])) for start in starts]
        if query.engine.dialect == "tsql":
            parts[0] = cast(parts[0], packed_type)  # or the joined text is cut at 8,000 bytes
        packed = query.define(Step.TABLES, "table", hints, cast(chain(exp.DPipe, parts), packed_type))
        if width not in self._cell_widths:
            # Measured by the database, as SQLite may take two bytes for a character.
            length = exp.Length(this=cast(exp.Literal.string("0" * width), packed_type))
            self._cell_widths[width] = query.define(Step.TABLES, "width", [str(width)], length)
        return Stored(packed, self._cell_widths[width])

    def _interpolate(self, stored: Stored, first_cell: Expr, shift: int, axes: Sequence[tuple[Expr, int]]) -> Expr:
        """Multilinear interpolation along `axes`, each of which is a fraction and a stride."""
        if not axes:
            return self._read(stored, first_cell, shift)
        (fraction, stride), inner_axes = axes[0], axes[1:]
        below = self._interpolate(stored, first_cell, shift, inner_axes)
        above = self._interpolate(stored, first_cell, shift + stride, inner_axes)
        return total([times(minus(integer(1), fraction), below), times(fraction, above)])

    def _read(self, stored: Stored, first_cell: Expr, shift: int) -> Expr:
        if stored.cell_width is None:
            index = _shifted(first_cell, shift + self._first_index)
            cell = exp.Bracket(this=stored.cells, expressions=[index], offset=self._first_index)
            # Snowflake's arrays have no type, and a list of whole numbers has the wrong one.
            return cell if self._query.engine.dialect == "postgres" else double(cell)
        start = total([times(_shifted(first_cell, shift), stored.cell_width), integer(1)])
        return double(exp.Substring(this=stored.cells, start=start, length=stored.cell_width))


def _distinct_cells(axis: TableAxis, values: Floats) -> tuple[Ints, Ints]:
    """The cells to keep, and the place of each cell among them. The categories of a group need only one."""
    if axis.column.is_continuous:
        return np.arange(axis.size), np.arange(axis.size)
    _, kept, cell_of = np.unique(values.reshape(axis.size, -1), axis=0, return_index=True, return_inverse=True)
    return kept, cell_of.ravel()


def _shifted(index: Expr, shift: int) -> Expr:
    return total([index, integer(shift)]) if shift else index


def _rounded(values: Floats) -> list[float]:
    largest = float(np.abs(values).max())
    decimals = DIGITS - 1 - floor(log10(largest)) if largest else 0
    return [round(value, decimals) for value in values.ravel().tolist()]
