"""The compact HONAM's one-row kernel: the sums of `loops.py` in the same order, so that they give the same bits.

Setting up a block would take longer than the row does. Numba also takes time over each array that it is passed,
so the small tables come packed together.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, compiled_for_one_row, inlined
from honam.kernels.locate import Grid, locate_block
from honam.kernels.ranking import largest_by_insertion
from honam.kernels.simd import borrowed
from honam.kinds.compact.layout import FIRST_AXIS, FIRST_CELL, FIRST_STRIDE, SIZE, TERM_COLUMNS, KernelTables
from honam.kinds.evaluation import HIGHEST
from honam.kinds.row_kernel import pack_row

COUNTS = 5  # which start the packed integers


def packed_tables(grid: Grid, tables: KernelTables) -> tuple[Ints, Floats, Floats, Floats]:
    """The last arguments of `explain_row`: two flat arrays, and the two tables that are too large to copy."""
    counts = [len(grid.layout), len(tables.main_features), len(tables.axes), len(tables.terms), len(grid.points)]
    integers = np.concatenate([counts, grid.layout, tables.main_features, tables.axes, tables.terms], axis=None)
    return integers, np.concatenate([tables.baseline, grid.points, tables.cell_positions]), tables.mains, tables.cells


@inlined
def _linear(table: Floats, at: int, stride: int, fraction: float) -> float:
    below = table[np.uint64(at)]
    value: float = below + fraction * (table[np.uint64(at + stride)] - below)
    return value


@inlined
def _bilinear(table: Floats, at: int, outer_stride: int, inner_stride: int, outer: float, inner: float) -> float:
    below = _linear(table, at, inner_stride, inner)
    return below + outer * (_linear(table, at + outer_stride, inner_stride, inner) - below)


@compiled
def _interactions(table: Floats, terms: Ints, cells_on_axes: Floats, values: Floats) -> None:
    """Fills `values`, [interactions], from one output's cells. `cells_on_axes`, [axes], has a cell and its fraction."""
    cells = borrowed(table)
    for term in range(len(terms)):
        a, b = cells_on_axes[terms[term, FIRST_AXIS]], cells_on_axes[terms[term, FIRST_AXIS + 1]]
        stride_a, stride_b = terms[term, FIRST_STRIDE], terms[term, FIRST_STRIDE + 1]
        along_a, along_b = a - int(a), b - int(b)
        at = terms[term, FIRST_CELL] + int(a) * stride_a + int(b) * stride_b
        if terms[term, SIZE] == 2:
            values[term] = _bilinear(cells, at, stride_a, 1, along_a, along_b)
            continue
        c, d = cells_on_axes[terms[term, FIRST_AXIS + 2]], cells_on_axes[terms[term, FIRST_AXIS + 3]]
        stride_c, stride_d, along_c = terms[term, FIRST_STRIDE + 2], terms[term, FIRST_STRIDE + 3], c - int(c)
        at += int(c) * stride_c + int(d) * stride_d
        near = _bilinear(cells, at, stride_b, stride_c, along_b, along_c)
        value = near + along_a * (_bilinear(cells, at + stride_a, stride_b, stride_c, along_b, along_c) - near)
        if terms[term, SIZE] == 4:
            at += stride_d
            near = _bilinear(cells, at, stride_b, stride_c, along_b, along_c)
            above = near + along_a * (_bilinear(cells, at + stride_a, stride_b, stride_c, along_b, along_c) - near)
            value += (d - int(d)) * (above - value)
        values[term] = value


@compiled_for_one_row
def explain_row(
    values: Floats, offset: float, output: int, count: int, wants_attributions: bool, buffer: Floats, integers: Ints,
    floats: Floats, mains: Floats, cells: Floats,
) -> None:  # fmt: skip
    """As `RowKernel` describes. `Grid` and `KernelTables` give the shapes of what is unpacked."""
    values, buffer, integers, floats = borrowed(values), borrowed(buffer), borrowed(integers), borrowed(floats)
    mains, cells = borrowed(mains), borrowed(cells)
    features, axis_count, term_count, outputs = integers[0], integers[2], integers[3], len(mains)
    mains_at = COUNTS + 5 * features
    axes_at = mains_at + integers[1]
    terms_at = axes_at + 2 * axis_count
    layout, main_features = integers[COUNTS:mains_at].reshape(features, 5), integers[mains_at:axes_at]
    axes = integers[axes_at:terms_at].reshape(axis_count, 2)
    terms = integers[terms_at:].reshape(term_count, TERM_COLUMNS)
    points, cell_positions = floats[outputs : outputs + integers[4]], floats[outputs + integers[4] :]

    flags, searched = np.zeros((1, features), np.int8), np.empty(1, np.uint64)
    positions, scores, cells_on_axes = np.empty((1, features)), np.empty((1, outputs)), np.empty(axis_count)
    all_mains, all_interactions = np.zeros((outputs, features)), np.empty((outputs, term_count))
    locate_block(0, 1, points, layout, values.reshape(-1, 1), searched, positions.reshape(-1, 1), flags)
    for axis in range(axis_count):
        position = positions[0, axes[axis, 0]]
        cells_on_axes[axis] = _linear(cell_positions, int(position) + axes[axis, 1], 1, position - int(position))
    for each in range(outputs):
        for feature in main_features:
            position = positions[0, feature]
            all_mains[each, feature] = _linear(mains[each], int(position), 1, position - int(position))
        _interactions(cells[each], terms, cells_on_axes, all_interactions[each])
        score = floats[each]
        for feature in range(features):
            score += all_mains[each, feature]
        for term in range(term_count):
            score += all_interactions[each, term]
        scores[0, each] = score

    explained = scores[0].argmax() if output == HIGHEST else output
    main_values = all_mains[explained : explained + 1]
    indices, listed = np.empty((1, count), np.int64), np.empty((1, count))
    largest_by_insertion(all_interactions[explained : explained + 1], indices, listed)
    attributions = main_values.copy() if wants_attributions else main_values[:0]
    for term in range(term_count if wants_attributions else 0):
        share = 1 / terms[term, SIZE] * all_interactions[explained, term]
        for place in range(terms[term, SIZE]):
            attributions[0, axes[terms[term, FIRST_AXIS + place], 0]] += share
    listed_sum = main_values.sum() + listed.sum()
    pack_row(
        buffer, offset, flags, scores, explained, positions, main_values, indices, listed, listed_sum, attributions
    )
