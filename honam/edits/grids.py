"""Changes to one table: along one of its axes, or to the cells that it is stored on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

import numpy as np
import scipy  # which imports `sparse` on first use, so that no command's start waits for it

from honam.arrays import Floats, Ints
from honam.errors import LimitError, quoted
from honam.kinds.compact.tables import Table, TableAxis

MAX_TABLE_CELLS = 500_000
EMPTY_WEIGHT = 1e-15  # of a knot with no training rows, so that a mean over such knots exists

Change = Callable[[Floats], Floats]
"""From a copy of a table's values, as [cells of one axis, ..., outputs], to new ones. It may work in place."""


def axis_of(table: Table, feature: int) -> TableAxis:
    return table.axes[table.features.index(feature)]


def changed_along(table: Table, feature: int, change: Change) -> Table:
    """Make the same change to a table and to each of its estimators, whose mean it therefore remains."""
    dimension = table.features.index(feature)

    def changed(array: Floats) -> Floats:
        return np.moveaxis(change(np.moveaxis(array, dimension, 0).astype(np.float64)), 0, dimension)

    return replace(table, values=changed(table.values), estimator_values=changed(table.estimator_values))


def weighted_sums(weights: "Floats | scipy.sparse.csr_array", array: Floats | Ints) -> Floats:
    """[sums, cells] and [cells, ...] to [sums, ...].

    A sparse product adds in one order everywhere, which BLAS does not. Equal cells so stay equal, and bands flat.
    """
    sums: Floats = scipy.sparse.csr_array(weights) @ array.reshape(len(array), -1)
    return sums.reshape(-1, *array.shape[1:])


def interpolation_matrix(positions: Floats, cells: int) -> "scipy.sparse.csr_array":
    """[positions, cells]: the weights of the two cells that each position lies between."""
    low, high = np.floor(positions).astype(np.int64), np.ceil(positions).astype(np.int64)
    weights, rows = np.append(1 - (positions - low), positions - low), np.tile(np.arange(len(positions)), 2)
    return scipy.sparse.csr_array((weights, (rows, np.append(low, high))), (len(positions), cells))


def cell_shares(axis: TableAxis, density: Floats) -> Floats:
    """[cells]: the share of the training rows at each, from that at each of the feature's table rows."""
    shares: Floats = density @ interpolation_matrix(axis.cell_positions, axis.size)
    return shares


def regridded(table: Table, feature: int, levels: Ints, density: Floats) -> Table:
    """The table read at other `levels` of one feature. If they include the old ones, it is the same function."""
    dimension = table.features.index(feature)
    old = table.axes[dimension]
    if np.array_equal(old.levels, levels):
        return table
    new = TableAxis(old.column, levels)
    axes = with_axis(table, feature, new)
    check_size(axes)
    rows = [axis.rows for axis in axes]
    counts = moved_counts(np.moveaxis(table.counts, dimension, 0), old.cell_positions, new, density)
    return replace(
        table,
        axes=axes,
        values=table.interpolate(table.values, rows),
        estimator_values=table.interpolate(table.estimator_values, rows),
        counts=np.moveaxis(counts, 0, dimension),
    )


def without_idle_knots(curve: Table, density: Floats, tolerance: float) -> Table:
    """A number's main effect, which has a cell at every knot, on only those where it bends."""
    knots, values = curve.axes[0].column.knots, curve.values
    kept = [0]
    for knot in range(1, len(knots) - 1):
        share = (knots[knot] - knots[kept[-1]]) / (knots[knot + 1] - knots[kept[-1]])
        on_line = values[kept[-1]] + share * (values[knot + 1] - values[kept[-1]])
        if np.abs(values[knot] - on_line).max() > tolerance:
            kept.append(knot)
    return regridded(curve, curve.features[0], np.union1d(kept, [len(knots) - 1]), density)


def with_axis(table: Table, feature: int, axis: TableAxis) -> tuple[TableAxis, ...]:
    """The table's axes, with this one for the feature's."""
    return tuple(axis if own == feature else old for own, old in zip(table.features, table.axes, strict=True))


def check_size(axes: Sequence[TableAxis]) -> None:
    cells = prod(axis.size for axis in axes)
    if cells > MAX_TABLE_CELLS:
        names = quoted([axis.column.name for axis in axes])
        message = f"The table of {names} would have {cells:,} cells, which is past the limit of {MAX_TABLE_CELLS:,}."
        raise LimitError("limit_exceeded", message)


def moved_counts(counts: Ints, old_cells: Floats, new: TableAxis, density: Floats) -> Ints:
    """Share each old cell's rows among the new cells, as the density does. The feature's axis is the first.

    `old_cells` is [the new column's table rows]: where each lies on the old axis.
    """
    # Beside a main effect's knots, a new one takes rows from both. Otherwise each knot is in its nearest cell.
    is_main = counts.ndim == 1
    sources = interpolation_matrix(old_cells if is_main else np.rint(old_cells), len(counts))
    targets = interpolation_matrix(np.rint(new.cell_positions), new.size)
    flows = targets.T @ scipy.sparse.diags_array(density + EMPTY_WEIGHT) @ sources
    shares = flows @ scipy.sparse.diags_array(1 / np.maximum(flows.sum(axis=0), EMPTY_WEIGHT**2))
    # Rounding the running total loses no row.
    totals = np.rint(weighted_sums(shares, counts).cumsum(axis=0)).astype(np.int64)
    moved: Ints = np.diff(totals, axis=0, prepend=0)
    return moved
