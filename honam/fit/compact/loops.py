"""Sparse products for many right-hand sides at once, in float32.

A sparse matrix is its CSR arrays. A dense one is [rows, columns], with the columns padded to whole SIMD vectors.
"""

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled
from honam.kernels.simd import LANES, fma, load, splat, store

ZERO = np.float32(0)


@compiled
def multiply(row_starts: Ints, columns: Ints, entries: Floats, dense: Floats, result: Floats) -> None:
    """result = matrix @ dense"""
    width = dense.shape[1]
    for row in range(len(result)):
        for lane in range(0, width, LANES):
            total = splat(ZERO)
            for entry in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
                total = fma(splat(entries[entry]), load(dense, columns[entry] * width + lane), total)
            store(result, row * width + lane, total)


@compiled
def add_transposed_product(row_starts: Ints, columns: Ints, entries: Floats, dense: Floats, result: Floats) -> None:
    """result += matrix.T @ dense"""
    width = dense.shape[1]
    for row in range(len(dense)):
        for lane in range(0, width, LANES):
            value = load(dense, row * width + lane)
            for entry in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
                at = columns[entry] * width + lane
                store(result, at, fma(splat(entries[entry]), value, load(result, at)))


@compiled
def centre(axes: Ints, sum_weights: Floats, subtract_weights: Floats, cells: Floats) -> None:
    """Along each axis of each table, in place: cells −= subtract_weights × (sum_weights · cells).

    With densities and then ones, that centres the tables. With the two swapped, it is the transpose.

    Args:
        axes: [axes, 5]: the table's first cell, its number of cells, the axis's size and stride, and its first weight.
    """
    width = cells.shape[1]
    for axis in range(len(axes)):
        first, count, size, stride, first_weight = axes[axis]
        for slab in range(first, first + count, size * stride):
            for start in range(slab * width, (slab + stride) * width, LANES):
                total = splat(ZERO)
                for cell in range(size):
                    weight = splat(sum_weights[np.uint64(first_weight + cell)])
                    total = fma(weight, load(cells, start + cell * stride * width), total)
                for cell in range(size):
                    at = start + cell * stride * width
                    store(cells, at, load(cells, at) - splat(subtract_weights[np.uint64(first_weight + cell)]) * total)
