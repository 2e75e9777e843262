"""The compact HONAM's compiled loops, in float64. `KernelTables` gives the shapes.

Rows go in blocks, from their values to their results, so that nothing in between leaves the cache. Within a block they
go one term at a time, which keeps that term's table in cache and its branches out of the inner loop. Indices are
unsigned, which spares Numba a check for a negative one at every read.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.locate import BLOCK, copy_block, locate_block
from honam.kernels.ranking import largest_in_block
from honam.kinds.compact.layout import FIRST_AXIS, FIRST_CELL, FIRST_STRIDE, SIZE
from honam.kinds.evaluation import HIGHEST


@inlined
def linear(table: Floats, at: int, stride: int, fraction: float) -> float:
    below = table[np.uint64(at)]
    value: float = below + fraction * (table[np.uint64(at + stride)] - below)
    return value


@inlined
def bilinear(table: Floats, at: int, outer_stride: int, inner_stride: int, outer: float, inner: float) -> float:
    below = linear(table, at, inner_stride, inner)
    return below + outer * (linear(table, at + outer_stride, inner_stride, inner) - below)


@compiled
def _find_cells(count: int, located: Floats, axes: Ints, cell_positions: Floats, lows: Ints, fractions: Floats) -> None:
    """From positions as [features, block], each row's cell on each axis and its fraction past it, as [axes, block]."""
    for axis in range(len(axes)):
        feature, shift = np.uint64(axes[axis, 0]), axes[axis, 1]
        for row in range(count):
            position = located[feature, row]
            table_row = int(position)
            cell = linear(cell_positions, table_row + shift, 1, position - table_row)
            lows[axis, row] = int(cell)
            fractions[axis, row] = cell - int(cell)


@compiled
def _main_effects(count: int, outputs: Ints, located: Floats, features: Ints, mains: Floats, values: Floats) -> None:
    """Fills the rows of `values`, [features, block], for the `features` that have a main effect."""
    table, output_stride = mains.reshape(-1), mains.shape[1]
    for signed_feature in features:
        feature = np.uint64(signed_feature)
        for row in range(count):
            position = located[feature, row]
            low = int(position)
            values[feature, row] = linear(table, outputs[row] * output_stride + low, 1, position - low)


@compiled
def _interactions(
    count: int, outputs: Ints, lows: Ints, fractions: Floats, terms: Ints, cells: Floats, values: Floats
) -> None:
    """Fills `values`, [interactions, block], by multilinear interpolation."""
    table, output_stride = cells.reshape(-1), cells.shape[1]
    for term in range(len(terms)):
        size, first_cell = terms[term, SIZE], terms[term, FIRST_CELL]
        a, b = np.uint64(terms[term, FIRST_AXIS]), np.uint64(terms[term, FIRST_AXIS + 1])
        c, d = np.uint64(terms[term, FIRST_AXIS + 2]), np.uint64(terms[term, FIRST_AXIS + 3])
        stride_a, stride_b = terms[term, FIRST_STRIDE], terms[term, FIRST_STRIDE + 1]
        stride_c, stride_d = terms[term, FIRST_STRIDE + 2], terms[term, FIRST_STRIDE + 3]
        if size == 2:
            for row in range(count):
                at = outputs[row] * output_stride + first_cell + lows[a, row] * stride_a + lows[b, row]
                values[term, row] = bilinear(table, at, stride_a, 1, fractions[a, row], fractions[b, row])
            continue
        for row in range(count):
            at = outputs[row] * output_stride + first_cell
            at += lows[a, row] * stride_a + lows[b, row] * stride_b + lows[c, row] * stride_c + lows[d, row] * stride_d
            along_a, along_b, along_c = fractions[a, row], fractions[b, row], fractions[c, row]
            near = bilinear(table, at, stride_b, stride_c, along_b, along_c)
            value = near + along_a * (bilinear(table, at + stride_a, stride_b, stride_c, along_b, along_c) - near)
            if size == 4:
                at += stride_d
                near = bilinear(table, at, stride_b, stride_c, along_b, along_c)
                above = near + along_a * (bilinear(table, at + stride_a, stride_b, stride_c, along_b, along_c) - near)
                value += fractions[d, row] * (above - value)
            values[term, row] = value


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
    size, features = min(BLOCK, stop - first), flags.shape[1]
    located, searched = np.empty((features, size)), np.empty(size, np.uint64)
    lows, fractions = np.empty((len(axes), size), np.int64), np.empty((len(axes), size))
    block_mains, block_interactions = np.zeros((features, size)), np.empty((len(terms), size))
    block_outputs, totals = np.empty(size, np.int64), np.empty(size)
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
        _find_cells(count, located, axes, cell_positions, lows, fractions)

        for output in range(len(baseline) if len(scores) else 0):
            block_outputs[:] = output
            _main_effects(count, block_outputs, located, main_features, mains, block_mains)
            _interactions(count, block_outputs, lows, fractions, terms, cells, block_interactions)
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
            _interactions(count, block_outputs, lows, fractions, terms, cells, block_interactions)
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
