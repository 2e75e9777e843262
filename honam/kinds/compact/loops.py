"""The compact HONAM's compiled loops, in float64. `KernelTables` gives the shapes.

Rows go in blocks, from their values to their results, so that nothing in between leaves the cache. Within a block they
go one term at a time, which keeps that term's table in cache, and `LANES` rows at once. Places in a table are held as
floats, which they are exactly. Indices are unsigned, which spares Numba a check for a negative one at every read.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.locate import BLOCK, copy_block, locate_block
from honam.kernels.ranking import largest_in_block
from honam.kernels.simd import LANES, Vector, borrowed, floor, gather, load, splat, store
from honam.kinds.compact.layout import FIRST_AXIS, FIRST_CELL, FIRST_STRIDE, SIZE
from honam.kinds.evaluation import HIGHEST


@inlined
def _in_whole_vectors(rows: int) -> int:
    return (rows + LANES - 1) // LANES * LANES


@inlined
def _linear(table: Floats, first: int, at: Vector, stride: int, fraction: Vector) -> Vector:
    below = gather(table, first, at)
    return below + fraction * (gather(table, first + stride, at) - below)


@inlined
def _bilinear(
    table: Floats, first: int, at: Vector, outer_stride: int, inner_stride: int, outer: Vector, inner: Vector
) -> Vector:
    below = _linear(table, first, at, inner_stride, inner)
    return below + outer * (_linear(table, first + outer_stride, at, inner_stride, inner) - below)


@compiled
def _find_cells(count: int, located: Floats, axes: Ints, cell_positions: Floats, cells_on_axes: Floats) -> None:
    """From positions as [features, block], each row's cell on each axis with its fraction past it, as [axes, block]."""
    table, size = borrowed(cell_positions), located.shape[1]
    for axis in range(len(axes)):
        feature, shift = axes[axis, 0], axes[axis, 1]
        for row in range(0, count, LANES):
            position = load(located, feature * size + row)
            store(cells_on_axes, axis * size + row, _linear(table, shift, position, 1, position - floor(position)))


@compiled
def _main_effects(count: int, outputs: Floats, located: Floats, features: Ints, mains: Floats, values: Floats) -> None:
    """Fills the rows of `values`, [features, block], for the `features` that have a main effect."""
    table, output_stride, size = borrowed(mains), splat(float(mains.shape[1])), located.shape[1]
    for feature in features:
        for row in range(0, count, LANES):
            position = load(located, feature * size + row)
            at = load(outputs, row) * output_stride + floor(position)
            store(values, feature * size + row, _linear(table, 0, at, 1, position - floor(position)))


@compiled
def _interactions(
    count: int, outputs: Floats, cells_on_axes: Floats, terms: Ints, cells: Floats, values: Floats
) -> None:
    """Fills `values`, [interactions, block], by multilinear interpolation."""
    table, output_stride, size = borrowed(cells), splat(float(cells.shape[1])), values.shape[1]
    for term in range(len(terms)):
        first, stride_a, stride_b = terms[term, FIRST_CELL], terms[term, FIRST_STRIDE], terms[term, FIRST_STRIDE + 1]
        stride_c, stride_d = terms[term, FIRST_STRIDE + 2], terms[term, FIRST_STRIDE + 3]
        for row in range(0, count, LANES):
            a = load(cells_on_axes, terms[term, FIRST_AXIS] * size + row)
            b = load(cells_on_axes, terms[term, FIRST_AXIS + 1] * size + row)
            along_a, along_b = a - floor(a), b - floor(b)
            at = load(outputs, row) * output_stride
            at = at + floor(a) * splat(float(stride_a)) + floor(b) * splat(float(stride_b))
            if terms[term, SIZE] == 2:
                store(values, term * size + row, _bilinear(table, first, at, stride_a, 1, along_a, along_b))
                continue
            c = load(cells_on_axes, terms[term, FIRST_AXIS + 2] * size + row)
            d = load(cells_on_axes, terms[term, FIRST_AXIS + 3] * size + row)
            at, along_c = at + floor(c) * splat(float(stride_c)) + floor(d) * splat(float(stride_d)), c - floor(c)
            near = _bilinear(table, first, at, stride_b, stride_c, along_b, along_c)
            far = _bilinear(table, first + stride_a, at, stride_b, stride_c, along_b, along_c)
            value = near + along_a * (far - near)
            if terms[term, SIZE] == 4:
                near = _bilinear(table, first + stride_d, at, stride_b, stride_c, along_b, along_c)
                far = _bilinear(table, first + stride_d + stride_a, at, stride_b, stride_c, along_b, along_c)
                value = value + (d - floor(d)) * (near + along_a * (far - near) - value)
            store(values, term * size + row, value)


@compiled
def _add_terms(count: int, values: Floats, totals: Floats) -> None:
    """Adds [terms, block] to [block], in order."""
    for term in range(len(values)):
        for row in range(count):
            totals[row] += values[term, row]


@compiled
def _add_shares(count: int, axes: Ints, terms: Ints, values: Floats, attributions: Floats) -> None:
    """Terms are centred, so a feature's Shapley value is an equal share of each term that holds it."""
    for term in range(len(terms)):
        share = 1 / terms[term, SIZE]
        for place in range(terms[term, SIZE]):
            feature = np.uint64(axes[terms[term, FIRST_AXIS + place], 0])
            for row in range(count):
                attributions[feature, row] += share * values[term, row]


@compiled
def evaluate_rows(
    first: int, stop: int, values: Floats, points: Floats, layout: Ints, baseline: Floats, main_features: Ints,
    mains: Floats, axes: Ints, cell_positions: Floats, terms: Ints, cells: Floats, flags: Ints, scores: Floats,
    outputs: Ints, positions: Floats, main_values: Floats, indices: Ints, listed: Floats, listed_sums: Floats,
    attributions: Floats, every_interaction: Floats,
) -> None:  # fmt: skip
    """Fills rows `first` to `stop` of an `Evaluation`'s arrays, and of `every_interaction`, [rows, interactions].

    An array with no rows is skipped. Where that is `values`, [slots, rows], the `positions` are given instead.
    """
    size, features = min(BLOCK, _in_whole_vectors(stop - first)), flags.shape[1]
    located, searched = np.empty((features, size)), np.empty(size, np.uint64)
    cells_on_axes = np.empty((len(axes), size))
    block_mains, block_interactions = np.zeros((features, size)), np.empty((len(terms), size))
    block_outputs, totals = np.zeros(size), np.empty(size)
    wants_terms = len(main_values) > 0 or len(attributions) > 0
    for start in range(first, stop, BLOCK):
        count = min(BLOCK, stop - start)
        if len(values):
            locate_block(start, count, points, layout, values, searched, located, flags)
            if len(positions):
                copy_block(start, count, located, positions)
        else:
            for row in range(count):
                for feature in range(features):
                    located[feature, row] = positions[start + row, feature]
        for row in range(count, _in_whole_vectors(count)):  # the last vector's spare lanes must stay within the tables
            for feature in range(features):
                located[feature, row] = located[feature, 0]
        _find_cells(count, located, axes, cell_positions, cells_on_axes)

        for output in range(len(baseline) if len(scores) else 0):
            block_outputs[:] = output
            _main_effects(count, block_outputs, located, main_features, mains, block_mains)
            _interactions(count, block_outputs, cells_on_axes, terms, cells, block_interactions)
            totals[:] = baseline[output]
            _add_terms(count, block_mains, totals)
            _add_terms(count, block_interactions, totals)
            for row in range(count):
                scores[start + row, output] = totals[row]
        for row in range(count):
            if outputs[start + row] == HIGHEST:
                outputs[start + row] = scores[start + row].argmax()
            block_outputs[row] = outputs[start + row]
        if not wants_terms:
            continue

        if len(baseline) > 1 or not len(scores):  # otherwise the block holds its terms already
            _main_effects(count, block_outputs, located, main_features, mains, block_mains)
            _interactions(count, block_outputs, cells_on_axes, terms, cells, block_interactions)
        if len(main_values):
            largest_in_block(start, count, block_interactions, indices, listed)
            copy_block(start, count, block_mains, main_values)
            totals[:] = 0
            _add_terms(count, block_mains, totals)
            for row in range(count):
                listed_total = 0.0
                for place in range(listed.shape[1]):
                    listed_total += listed[start + row, place]
                listed_sums[start + row] = totals[row] + listed_total
        if len(every_interaction):
            copy_block(start, count, block_interactions, every_interaction)
        if len(attributions):
            block_attributions = block_mains.copy()
            _add_shares(count, axes, terms, block_interactions, block_attributions)
            copy_block(start, count, block_attributions, attributions)
