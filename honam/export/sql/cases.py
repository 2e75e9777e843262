"""A table as a CASE on its features' values, with one level of nesting for each feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlglot import exp
from sqlglot.expressions import Expr

from honam.arrays import Floats
from honam.export.sql.inputs import Input
from honam.export.sql.syntax import Branch, Syntax, case, is_null, minus, one_of, over, times
from honam.export.table_rows import row_for_missing
from honam.kinds.compact.bands import is_jump
from honam.kinds.compact.tables import TableAxis

NEAR_ZERO = 1e-100


class Piece(NamedTuple):
    """The numbers from one knot up to, but without, a later one. Both are indices, and `stop` may be past the end."""

    start: int
    stop: int
    slopes: bool


def table_case(syntax: Syntax, axes: Sequence[tuple[Input, TableAxis]], values: Floats) -> Expr:
    """From `values` as [*cells], which may slope only along the last axis."""
    if (values == values.flat[0]).all():
        return syntax.number(float(values.flat[0]))
    (item, axis), inner_axes = axes[0], axes[1:]

    def at(cell: int) -> Expr:
        return table_case(syntax, inner_axes, values[cell])

    cell_of_row = axis.cell_positions.astype(int).tolist()
    first_alike: dict[bytes, int] = {}  # the categories of a group share a branch
    choices: dict[int, list[Expr]] = {}
    for literal, row in item.choices:
        cell = first_alike.setdefault(values[cell_of_row[row]].tobytes(), cell_of_row[row])
        choices.setdefault(cell, []).append(literal)
    branches: list[Branch] = [(is_null(item.value), at(cell_of_row[row_for_missing(item.column)]))]
    branches += [(one_of(item.value, literals), at(cell)) for cell, literals in choices.items()]
    if not item.column.is_continuous:
        return case(branches, at(cell_of_row[item.column.unknown_row]))

    knots = np.array(item.column.knots)[axis.levels]
    *pieces, last = _pieces(knots, values)
    for piece in pieces:
        result = _line(syntax, item.value, knots, values, piece.start) if piece.slopes else at(piece.start)
        branches.append((_below(syntax, item.value, knots, piece.stop), result))
    return case(branches, at(last.start))


def _pieces(knots: Floats, values: Floats) -> list[Piece]:
    """The fewest pieces that cover every number. The first and the last are flat, as the model is past its knots."""
    pieces = [Piece(0, 0, slopes=False)]
    jumps = is_jump(knots)
    for knot in range(len(knots)):
        is_last, previous = knot == len(knots) - 1, pieces[-1]
        if not (is_last or jumps[knot] or np.array_equal(values[knot], values[knot + 1])):
            pieces.append(Piece(knot, knot + 1, slopes=True))
            continue
        continues_flat = not previous.slopes and np.array_equal(values[previous.start], values[knot])
        # The lower knot of a jump is a single number, which the line that leads to it covers.
        ends_line = previous.slopes and previous.start == knot - 1 and not is_last and jumps[knot]
        if continues_flat or ends_line:
            pieces[-1] = previous._replace(stop=knot + 1)
        else:
            pieces.append(Piece(knot, knot + 1, slopes=False))
    return pieces


def _below(syntax: Syntax, value: Expr, knots: Floats, knot: int) -> Expr:
    """At a jump, `< upper` and `<= lower` mean the same. The shorter number is the one that a person chose."""
    upper = float(knots[knot])
    lower = float(np.nextafter(upper, -np.inf))
    if knot and knots[knot - 1] == lower and len(repr(lower)) < len(repr(upper)):
        return exp.LTE(this=value, expression=syntax.number(lower))
    return exp.LT(this=value, expression=syntax.number(upper))


def _line(syntax: Syntax, value: Expr, knots: Floats, values: Floats, knot: int) -> Expr:
    """The straight line from one knot to the next."""
    run, rise = knots[knot + 1] - knots[knot], values[knot + 1] - values[knot]
    # A distance from zero can be so small that its product underflows, which is an error in PostgreSQL.
    anchor = knot + 1 if abs(knots[knot]) < NEAR_ZERO else knot
    if knots[anchor] < 0:
        distance: Expr = exp.Add(this=value, expression=syntax.number(-knots[anchor]))
    else:
        distance = minus(value, syntax.number(knots[anchor]))
    # Dividing is exact at both knots, so that a position, which rises by 1, never strays outside its table.
    change = over(distance, syntax.number(run)) if rise == 1 else times(syntax.number(abs(rise / run)), distance)
    return (exp.Add if rise > 0 else exp.Sub)(this=syntax.number(values[anchor]), expression=change)
