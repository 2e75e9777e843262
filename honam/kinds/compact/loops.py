"""The compact HONAM's compiled loops, in float64. `KernelTables` gives the shapes.

Each `…_rows` function fills rows `first` to `stop` of its last arguments, so that threads can share a batch. Rows go in
blocks, one term at a time, which keeps that term's table in cache and its branches out of the inner loop. Indices are
unsigned, which spares Numba a check for a negative one at every read.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined
from honam.kernels.locate import locate_rows
from honam.kernels.ranking import largest_by_insertion
from honam.kinds.compact.layout import FIRST_AXIS, FIRST_CELL, FIRST_STRIDE, SIZE
from honam.kinds.row_kernel import pack_row

BLOCK = 128


@inlined
def _linear(table: Floats, at: int, stride: int, fraction: float) -> float:
    below = table[np.uint64(at)]
    value: float = below + fraction * (table[np.uint64(at + stride)] - below)
    return value


@inlined
def _bilinear(table: Floats, at: int, outer_stride: int, inner_stride: int, outer: float, inner: float) -> float:
    below = _linear(table, at, inner_stride, inner)
    return below + outer * (_linear(table, at + outer_stride, inner_stride, inner) - below)


@inlined
def _main_effect(mains: Floats, output: int, position: float) -> float:
    """From `KernelTables.mains`."""
    low = int(position)
    below = mains[np.uint64(output), np.uint64(low)]
    value: float = below + (position - low) * (mains[np.uint64(output), np.uint64(low + 1)] - below)
    return value


@compiled
def _find_cells(positions: Floats, axes: Ints, cell_positions: Floats, lows: Ints, fractions: Floats) -> None:
    """From a block's positions, each row's cell on each axis and its fraction past it, both [axes, block]."""
    for axis in range(len(axes)):
        feature, shift = np.uint64(axes[axis, 0]), axes[axis, 1]
        for row in range(len(positions)):
            position = positions[row, feature]
            table_row = int(position)
            cell = _linear(cell_positions, table_row + shift, 1, position - table_row)
            lows[axis, row] = int(cell)
            fractions[axis, row] = cell - int(cell)


@compiled
def _interactions(outputs: Ints, lows: Ints, fractions: Floats, terms: Ints, cells: Floats, values: Floats) -> None:
    """Fills `values`, [block, interactions], by multilinear interpolation."""
    table, output_stride = cells.reshape(-1), cells.shape[1]
    for term in range(len(terms)):
        size, first_cell = terms[term, SIZE], terms[term, FIRST_CELL]
        a, b = np.uint64(terms[term, FIRST_AXIS]), np.uint64(terms[term, FIRST_AXIS + 1])
        c, d = np.uint64(terms[term, FIRST_AXIS + 2]), np.uint64(terms[term, FIRST_AXIS + 3])
        stride_a, stride_b = terms[term, FIRST_STRIDE], terms[term, FIRST_STRIDE + 1]
        stride_c, stride_d = terms[term, FIRST_STRIDE + 2], terms[term, FIRST_STRIDE + 3]
        if size == 2:
            for row in range(len(outputs)):
                at = outputs[row] * output_stride + first_cell + lows[a, row] * stride_a + lows[b, row]
                values[row, term] = _bilinear(table, at, stride_a, 1, fractions[a, row], fractions[b, row])
            continue
        for row in range(len(outputs)):
            at = outputs[row] * output_stride + first_cell
            at += lows[a, row] * stride_a + lows[b, row] * stride_b + lows[c, row] * stride_c + lows[d, row] * stride_d
            along_a, along_b, along_c = fractions[a, row], fractions[b, row], fractions[c, row]
            near = _bilinear(table, at, stride_b, stride_c, along_b, along_c)
            value = near + along_a * (_bilinear(table, at + stride_a, stride_b, stride_c, along_b, along_c) - near)
            if size == 4:
                at += stride_d
                near = _bilinear(table, at, stride_b, stride_c, along_b, along_c)
                above = near + along_a * (_bilinear(table, at + stride_a, stride_b, stride_c, along_b, along_c) - near)
                value += fractions[d, row] * (above - value)
            values[row, term] = value


@compiled
def score_rows(
    first: int, stop: int, positions: Floats, baseline: Floats, main_features: Ints, mains: Floats, axes: Ints,
    cell_positions: Floats, terms: Ints, cells: Floats, scores: Floats,
) -> None:  # fmt: skip
    size = min(BLOCK, stop - first)
    lows, fractions = np.empty((len(axes), size), np.int64), np.empty((len(axes), size))
    values, outputs = np.empty((size, len(terms))), np.empty(size, np.int64)
    for start in range(first, stop, BLOCK):
        block = positions[start : min(start + BLOCK, stop)]
        _find_cells(block, axes, cell_positions, lows, fractions)
        for output in range(len(baseline)):
            outputs[:] = output
            _interactions(outputs[: len(block)], lows, fractions, terms, cells, values)
            for row in range(len(block)):
                score = baseline[output]
                for feature in main_features:
                    score += _main_effect(mains, output, block[row, np.uint64(feature)])
                for term in range(len(terms)):
                    score += values[row, term]
                scores[start + row, output] = score


@compiled
def terms_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, main_features: Ints, mains: Floats, axes: Ints,
    cell_positions: Floats, terms: Ints, cells: Floats, main_values: Floats, interaction_values: Floats,
) -> None:  # fmt: skip
    size = min(BLOCK, stop - first)
    lows, fractions = np.empty((len(axes), size), np.int64), np.empty((len(axes), size))
    for start in range(first, stop, BLOCK):
        end = min(start + BLOCK, stop)
        _find_cells(positions[start:end], axes, cell_positions, lows, fractions)
        _interactions(outputs[start:end], lows, fractions, terms, cells, interaction_values[start:end])
        main_values[start:end] = 0
        for row in range(start, end):
            for feature in main_features:
                at = np.uint64(row), np.uint64(feature)
                main_values[at] = _main_effect(mains, outputs[np.uint64(row)], positions[at])


@compiled
def top_terms_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, main_features: Ints, mains: Floats, axes: Ints,
    cell_positions: Floats, terms: Ints, cells: Floats, main_values: Floats, indices: Ints, values: Floats,
) -> None:  # fmt: skip
    interaction_values = np.empty((min(BLOCK, stop - first), len(terms)))
    for start in range(first, stop, BLOCK):
        end = min(start + BLOCK, stop)
        terms_of_rows(
            0, end - start, positions[start:end], outputs[start:end], main_features, mains, axes, cell_positions, terms,
            cells, main_values[start:end], interaction_values,
        )  # fmt: skip
        largest_by_insertion(interaction_values[: end - start], indices[start:end], values[start:end])


@compiled
def attributions_of_rows(
    first: int, stop: int, positions: Floats, outputs: Ints, main_features: Ints, mains: Floats, axes: Ints,
    cell_positions: Floats, terms: Ints, cells: Floats, attributions: Floats,
) -> None:  # fmt: skip
    """Terms are centred, so a feature's Shapley value is an equal share of each term that holds it."""
    interaction_values = np.empty((min(BLOCK, stop - first), len(terms)))
    for start in range(first, stop, BLOCK):
        end = min(start + BLOCK, stop)
        block = attributions[start:end]
        terms_of_rows(
            0, end - start, positions[start:end], outputs[start:end], main_features, mains, axes, cell_positions, terms,
            cells, block, interaction_values,
        )  # fmt: skip
        for term in range(len(terms)):
            share = 1 / terms[term, SIZE]
            for place in range(terms[term, SIZE]):
                feature = np.uint64(axes[terms[term, FIRST_AXIS + place], 0])
                for row in range(len(block)):
                    block[row, feature] += share * interaction_values[row, term]


@compiled
def explain_row(
    values: Floats, count: int, buffer: Floats, baseline: float, points: Floats, layout: Ints, main_features: Ints,
    mains: Floats, axes: Ints, cell_positions: Floats, terms: Ints, cells: Floats,
) -> bool:  # fmt: skip
    """As `RowKernel` describes. The score is summed in `score_rows`'s order, so that it has the same bits."""
    features = len(values)
    positions, flags = np.empty((1, features)), np.zeros((1, features), np.int8)
    if locate_rows(0, 1, points, layout, values.reshape(features, 1), positions, flags):
        return False
    main_values, interaction_values = np.empty((1, features)), np.empty((1, len(terms)))
    terms_of_rows(
        0, 1, positions, np.zeros(1, np.int64), main_features, mains, axes, cell_positions, terms, cells, main_values,
        interaction_values,
    )  # fmt: skip
    score = baseline
    for feature in main_features:
        score += main_values[0, feature]
    for term in range(len(terms)):
        score += interaction_values[0, term]
    top_indices, top_values = np.empty((1, count), np.int64), np.empty((1, count))
    largest_by_insertion(interaction_values, top_indices, top_values)
    pack_row(buffer, baseline, np.full((1, 1), score), main_values, top_indices, top_values)
    return True
